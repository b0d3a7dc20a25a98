"""Every ``python`` and ``sh`` block of the README and the manual runs, in order, page by page.

An ``output`` block holds the last lines that the block before it prints.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import regionkit as rk
from docs.samples import write_samples

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh|output)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = {
    page.stem: blocks for page in PAGES if (blocks := BLOCK.findall(page.read_text("utf-8")))
}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    return folder


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, samples, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "work"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    for language, code in EXAMPLES[page]:
        if language == "python":
            exec(compile(code, page, "exec"), names)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = run_shell(code)
        else:
            shown = code.splitlines()
            assert printed.splitlines()[-len(shown) :] == shown


def run_shell(code):
    done = subprocess.run(
        ["bash", "-ec", code], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    assert done.returncode == 0, f"{code}\n{done.stdout}"
    return done.stdout


def test_api_reference_has_each_public_name_once():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    listed = re.findall(r"^\.\. auto\w+:: (?:regionkit\.)?(\w+)$", page, re.MULTILINE)
    assert sorted(listed) == sorted(rk.__all__)


def test_readme_leads_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+)\.md", (ROOT / "README.md").read_text("utf-8")))
    only_when_built = {"index", "api", "commands"}
    assert linked == {page.stem for page in PAGES[1:]} - only_when_built


def test_links_lead_to_files_and_every_picture_is_shown():
    targets = {
        (page.parent / link).resolve()
        for page in PAGES
        for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    }
    assert [it for it in targets if not it.exists()] == []
    assert set((ROOT / "docs" / "pictures").resolve().iterdir()) <= targets
