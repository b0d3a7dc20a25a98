"""What the command prints must not depend on the console's or the locale's encoding."""

import os
import subprocess
import sys

import numpy as np
import pytest

import regionkit as rk

NAME = "細胞.tif"
COMMAND = [sys.executable, "-c", "from regionkit.cli.main import main; main()"]
ENCODINGS = {
    "cp1252": {"PYTHONIOENCODING": "cp1252"},
    "ascii": {"PYTHONIOENCODING": "ascii"},
    "C locale": {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's devices")


@pytest.fixture(autouse=True)
def _labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    rk.write(NAME, np.arange(1, 5).repeat(16).reshape(8, 8))


def launch(*arguments, encoding="cp1252", stdout=subprocess.PIPE):
    environment = os.environ | ENCODINGS[encoding]
    return subprocess.run(
        [*COMMAND, *arguments], env=environment, stdout=stdout, stderr=subprocess.PIPE
    )


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_redirected_csv_is_the_utf8_that_a_file_gets(tmp_path, encoding):
    printed = launch("score", NAME, "--truth", NAME, encoding=encoding)
    written = launch("score", NAME, "--truth", NAME, "-o", "a.csv")
    assert (printed.returncode, written.returncode) == (0, 0), printed.stderr + written.stderr
    assert NAME in printed.stdout.decode("utf-8")
    assert printed.stdout == (tmp_path / "a.csv").read_bytes()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_help_and_messages_survive(encoding):
    assert "The σ of a blur" in " ".join(
        launch("describe", "--help", encoding=encoding).stdout.decode("utf-8").split()
    )
    done = launch("export", NAME, "-o", "核.csv", encoding=encoding)
    assert (done.returncode, b"4 regions: wrote" in done.stderr) == (0, True)
    failed = launch("export", "無.tif", encoding=encoding)
    assert (failed.returncode > 0, b"Traceback" in failed.stderr) == (True, False)


@on_linux
def test_a_terminal_gets_escapes_for_what_it_cannot_show():
    screen, terminal = os.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "wb") as stdout:
        assert launch("score", NAME, "--truth", NAME, stdout=stdout).returncode == 0
        assert rb"\u7d30\u80de.tif" in shown.read(4096)


@on_linux
def test_output_to_a_full_disk_fails():
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        result = launch("score", NAME, "--truth", NAME, stdout=full)
    assert (result.returncode, b"No space left" in result.stderr) == (1, True)
