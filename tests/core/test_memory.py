import subprocess
import sys
from types import SimpleNamespace

import pytest

from regionkit._core import memory

GB = 10**9


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine of 64 GB. Call it with the process's control groups and their limit files."""
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=64 * GB))
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)

    def confine(groups, limits):
        (tmp_path / "cgroup").write_text(groups)
        for name, limit in limits.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{limit}\n")

    return confine


def test_without_control_groups_the_whole_machine_is_usable(machine):
    assert memory.usable_memory() == 64 * GB


@pytest.mark.parametrize(
    ("groups", "limits", "expected"),
    [
        ("0::/\n", {"memory.max": 2 * GB}, 2),
        ("0::/\n", {"memory.max": "max"}, 64),
        ("0::/job/step\n", {"job/memory.max": 4 * GB, "job/step/memory.max": "max"}, 4),
        ("3:cpu:/a\n2:memory:/docker/a\n", {"memory/memory.limit_in_bytes": 3 * GB}, 3),
        ("2:memory:/job\n0::/\n", {"memory/job/memory.limit_in_bytes": 2**63 - 4096}, 64),
    ],
)
def test_a_container_or_batch_job_lowers_it(machine, groups, limits, expected):
    machine(groups, limits)
    assert memory.usable_memory() == expected * GB


def test_a_job_leaves_room_for_the_system(machine):
    assert memory.fits(50 * GB)
    assert not memory.fits(60 * GB)
    memory.check_fits(50 * GB, "the image")
    with pytest.raises(ValueError, match=r"the image needs about 60\.0 GB .* only 51\.2 GB"):
        memory.check_fits(60 * GB, "the image")


def test_a_small_job_does_not_ask_the_system():
    code = (
        "import sys; from regionkit._core.memory import fits;"
        "assert fits(10**8) and 'psutil' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
