"""Each test stands for a fault of Numba's own cache."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import regionkit

MAIN = """
import sys
import numpy as np
from regionkit._core.jit import inline, kernel
from regionkit.probe import STEP

@inline
def double(x): return 2 * x

@inline
def triple(x): return 3 * x

def make(scale):
    @kernel
    def read(values, at): return scale(values[at]) + STEP
    return read

values = np.arange(9)[:2]
try:
    print(*(make(scale)(values, int(sys.argv[1])) for scale in (double, triple)))
except IndexError:
    print("out of bounds")
"""

pytestmark = pytest.mark.skipif("NUMBA_DISABLE_JIT" in os.environ, reason="nothing is compiled")


@pytest.fixture
def project(tmp_path):
    """A copy of the core, with a constant in one file and kernels that use it in another."""
    core = Path(regionkit.__file__).parent / "_core"
    (tmp_path / "regionkit" / "_core").mkdir(parents=True)
    for name in ("jit.py", "cache.py"):
        (tmp_path / "regionkit" / "_core" / name).write_bytes((core / name).read_bytes())
    (tmp_path / "regionkit" / "__init__.py").touch()
    (tmp_path / "regionkit" / "probe.py").write_text("STEP = 10")
    (tmp_path / "main.py").write_text(MAIN)
    return tmp_path


def start(project, at=1, **variables):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    command = [sys.executable, "-B", project / "main.py", str(at)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=clean | variables, text=True, **pipes)


def outcome(process):
    output, messages = process.communicate()
    assert process.returncode == 0, messages
    return output.strip(), messages.count("compiling")


def test_code_is_reused_until_what_it_depends_on_changes(project):
    racers = [start(project), start(project)]
    assert [outcome(racer)[0] for racer in racers] == ["12 13", "12 13"]
    assert outcome(start(project)) == ("12 13", 0)

    (project / "regionkit" / "probe.py").write_text("STEP = 20")
    assert outcome(start(project)) == ("22 23", 1)
    entries = list(project.rglob("*.nbc"))
    assert len(entries) == 2

    for entry in entries:
        entry.write_bytes(b"")
    assert outcome(start(project)) == ("22 23", 1)
    assert outcome(start(project, 5, NUMBA_BOUNDSCHECK="1")) == ("out of bounds", 1)
    assert outcome(start(project, 5)) == ("30 35", 0)


def test_no_writable_folder_means_no_cache(project):
    (project / "__pycache__").touch()
    blocked = str(project / "__pycache__")
    assert outcome(start(project, HOME=blocked, XDG_CACHE_HOME=blocked))[0] == "12 13"


@pytest.mark.parametrize("part", [slice(4096, 8192), slice(None)], ids=["one block", "all"])
def test_a_damaged_entry_is_compiled_again(project, part):
    outcome(start(project))
    for entry in project.rglob("*.nbc"):
        stored = bytearray(entry.read_bytes())
        assert any(stored[part])
        stored[part] = bytes(len(stored[part]))
        entry.write_bytes(stored)
    assert outcome(start(project)) == ("12 13", 1)
    assert outcome(start(project)) == ("12 13", 0)
