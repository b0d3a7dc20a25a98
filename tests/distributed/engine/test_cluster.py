"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import socket
import time
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import tifffile
import zarr
from distributed import Client, LocalCluster

import regionkit as rk
from regionkit.distributed.files import read as lazy_reading

CLASSES = np.random.default_rng(0).integers(0, 3, (60, 75), np.uint8)


@pytest.fixture(scope="module")
def address():
    rk.components(da.from_array(CLASSES, 40)).compute()  # or each worker would compile
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def test_commands_spread_one_image_and_share_out_a_folder(run, address, monkeypatch):
    monkeypatch.setattr(lazy_reading, "_CHUNK_SIDES", {2: (32, 48)})
    Path("in").mkdir()
    tifffile.imwrite("in/a.tif", CLASSES, tile=(16, 16), compression="zlib")
    zarr.create_array("in/b.zarr", data=CLASSES, chunks=(16, 16))
    Path("in/c.png").write_text("no picture")
    with Client(address, set_as_default=False) as watcher:
        watcher.get_task_stream()
        run("components", "in/a.tif", "-o", "one.zarr", "-o", "one.tif", "--scheduler", address)
        result = run("components", "in", "-o", "out/{stem}.tif", "--scheduler", address, status=1)
        done = str([task["key"] for task in watcher.get_task_stream()])
    assert "write_block-" in done
    assert "on_worker-" in done
    assert "1 of 3 files failed" in result.stderr
    assert not result.stdout
    for path in ("one.zarr", "one.tif", "out/a.tif", "out/b.tif"):
        assert np.array_equal(rk.read(path, lazy=False).pixels, rk.components(CLASSES))


def test_a_worker_killed_mid_run_changes_nothing(address, tmp_path):
    note = tmp_path / "killed"

    def read(block, block_id):
        if block_id == (2, 2) and not note.exists():
            time.sleep(0.3)  # so that it has results to lose
            note.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    classes = da.from_array(CLASSES, (20, 25)).map_blocks(read, meta=CLASSES[:0, :0])
    with Client(address) as client:
        workers = set(client.run(os.getpid).values())
        rk.write(tmp_path / "labels.zarr", rk.components(classes))
    assert int(note.read_text()) in workers
    labels = rk.read(tmp_path / "labels.zarr", lazy=False).pixels
    assert np.array_equal(labels, rk.components(CLASSES))


def test_an_unreachable_scheduler_is_named(run, monkeypatch):
    monkeypatch.setattr("regionkit.distributed.engine.schedulers._SECONDS_TO_CONNECT", 0.2)
    rk.write("a.png", CLASSES)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        result = run("components", "a.png", "--scheduler", address, status=1)
    assert f"no Dask scheduler answered at {address}" in result.stderr
    assert not Path("a.labels.tif").exists()
