import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import regionkit as rk

# Seeded, and with no deadline because a first call compiles.
settings.register_profile(
    "regionkit",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("regionkit")

os.environ["MPLBACKEND"] = "Agg"
DATA = Path(os.environ.get("REGIONKIT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
# What each file of images/ must decode to, by name.
CORPUS = json.loads((DATA / "images" / "expected.json").read_bytes()) if DATA.is_dir() else {}


def pytest_configure():
    if "REGIONKIT_TEST_DATA" in os.environ and not DATA.is_dir():
        raise pytest.UsageError(f"REGIONKIT_TEST_DATA names {DATA}, which is no folder")


@pytest.fixture(scope="session")
def data():
    """The folder of outside test files: bsds500/, images/ and real/.

    Only the lack of the whole folder skips a test. Name the files in it, or check how many a
    search finds, so that a missing one fails.
    """
    if not DATA.is_dir():
        pytest.skip("no outside test files; set REGIONKIT_TEST_DATA to their folder")
    return DATA.resolve()


@pytest.fixture(scope="session")
def val_photographs(data):
    """The paths of all of BSDS500's val photographs, in order."""
    paths = sorted((data / "bsds500/images/val").glob("*.jpg"))
    assert len(paths) == 100
    return paths


@pytest.fixture(autouse=True)
def _default_threads():
    yield
    rk.set_threads(None)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command in an empty folder. It must end with the status given, and no traceback."""
    from click.testing import CliRunner

    from regionkit.cli.main import cli

    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=None, status=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
