import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client

from regionkit.distributed.engine.chunks import from_array, grid_of, map_chunks
from regionkit.distributed.engine.rereading import afresh
from regionkit.distributed.engine.tree import gather, reduce_tree

PIXELS = np.arange(24.0).reshape(4, 6)
TOP, BOTTOM = PIXELS[:2], PIXELS[2:]


def second_pass(array, on_sum=lambda: None):
    """Sum the array, and then return it as the second pass sees it."""
    blocks = from_array(array, grid_of(2, array))
    total = reduce_tree(map_chunks(np.sum, blocks), lambda _, parts: on_sum() or sum(parts))
    return np.concatenate(gather(afresh(blocks, total)), axis=1)[0]


def test_tasks_in_the_older_notation_run_again_after_the_first_pass():
    events = []

    def read(rows):
        events.append("read")
        return rows

    graph = {
        "top": TOP,
        "stored": (read, "top"),
        ("rows", 0, 0): "stored",
        ("rows", 1, 0): (np.vstack, [(read, BOTTOM[:1]), BOTTOM[1:]]),
    }
    array = da.Array(graph, "rows", ((2, 2), (6,)), dtype=float)
    assert np.array_equal(second_pass(array, lambda: events.append("sum")), PIXELS)
    assert events == ["read", "read", "sum", "read", "read"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: da.from_array(PIXELS, (2, 6)),
        lambda: da.from_array(PIXELS, (3, 2)).rechunk((2, 6)),
        lambda: da.from_array(PIXELS, (2, 6)).persist(),
        lambda: da.concatenate([da.from_array(TOP), da.from_array(BOTTOM)]),
        lambda: da.stack([da.from_array(row) for row in PIXELS]),
        lambda: da.from_delayed(dask.delayed(np.copy)(PIXELS), PIXELS.shape, float),
        lambda: da.overlap.map_overlap(np.copy, da.from_array(PIXELS, (2, 6)), depth=1),
    ],
)
def test_the_second_pass_sees_the_same_pixels(make):
    assert np.array_equal(second_pass(make()), PIXELS)


def test_chunks_that_a_cluster_holds_are_used_as_they_are():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, n_workers=1, protocol="tcp", **options) as client:
        held = (da.from_array(PIXELS, (2, 6)) + 0).persist()
        assert np.array_equal(second_pass(held), PIXELS)
        graph = {("rows", 0, 0): (np.copy, client.scatter(PIXELS))}
        array = da.Array(graph, "rows", ((4,), (6,)), dtype=float)
        assert np.array_equal(second_pass(array), PIXELS)
