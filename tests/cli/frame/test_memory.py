"""The estimates of memory, against what the commands really allocate."""

import numpy as np
import pytest

import regionkit as rk
from benchmarks import memory
from regionkit.cli.frame.memory import Extent
from regionkit.cli.frame.region_command import RegionCommand
from regionkit.cli.main import cli

PICTURE, VOLUME = (512, 512), (32, 96, 96)
COMMANDS = [cli.get_command(None, name) for name in cli.list_commands(None)]
REGION_COMMANDS = [it for it in COMMANDS if isinstance(it, RegionCommand)]


@pytest.mark.parametrize(
    ("job", "shape", "n_bands"),
    [
        ("segment --region-size 100", PICTURE, 3),
        ("segment --leaves pixels", (160, 160), 3),
        ("superpixels -n {hundredth}", PICTURE, 12),
        ("felzenszwalb", VOLUME, 1),
        ("felzenszwalb --connectivity {faces}", VOLUME, 3),
        ("kmeans -k 4", PICTURE, 3),
        ("components", PICTURE, 1),
    ],
)
def test_the_estimate_is_above_the_peak_but_near_it(tmp_path, monkeypatch, job, shape, n_bands):
    monkeypatch.chdir(tmp_path)
    rk.set_threads(1)
    axes = "YXS" if (len(shape), n_bands) == (2, 3) else "ZYXC"[-len(shape) - 1 :]
    arguments, bands = memory.prepare(job, memory.noise(shape, n_bands), axes)
    memory.run(arguments)  # imports and compiles
    peak = memory.traced_peak(arguments, bands)
    assert peak <= memory.estimate(arguments, bands) <= 4 * peak


@pytest.mark.parametrize("command", REGION_COMMANDS, ids=lambda command: command.name)
def test_every_region_command_has_a_cost_that_grows_with_the_image(command):
    job = command.job(command.make_context(command.name, [], resilient_parsing=True))
    grey, larger, bands = (
        job.method.memory(Extent(shape, n_bands), job.arguments)
        for shape, n_bands in [((9000, 9000), 1), ((9000, 18000), 1), ((9000, 9000), 12)]
    )
    assert 9000**2 * np.dtype(np.int32).itemsize < grey < min(larger, bands)


def test_the_region_commands_are_found():
    assert {"segment", "export", "kmeans", "min-cut"} <= {it.name for it in REGION_COMMANDS}


@pytest.mark.parametrize("size", [0, -5, float("nan"), float("inf")])
def test_a_senseless_option_is_left_for_the_method_to_refuse(size):
    estimate, extent = cli.get_command(None, "segment").method.memory, Extent(PICTURE, 3)
    assert estimate(extent, {"region_size": size}) == estimate(extent, {})
