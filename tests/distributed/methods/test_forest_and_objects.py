"""minstpixel, watershed, adjacency and objects on Dask."""

import dataclasses

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from scipy import ndimage

import regionkit as rk
from regionkit.distributed.methods import objects
from regionkit.segmentation.watershed import growth
from tests.distributed.chunkings import chunked

shapes = array_shapes(min_dims=2, max_dims=3, max_side=12)
seeds = st.integers(0, 10_000)
few = settings(max_examples=15)


def random_case(shape, seed):
    """Return a generator, an image with many ties, and options with a mask."""
    rng = np.random.default_rng(seed)
    image = (rng.random((*shape, 1)) < rng.choice([0.05, 0.5])) * rng.integers(1, 4, (*shape, 1))
    valid = rng.random(shape) < rng.choice([0.6, 0.9, 1])
    return rng, image.astype(np.uint8), {"mask": valid, "spacing": rng.uniform(1, 3, len(shape))}


def random_weights(rng, shape):
    return [np.abs(np.diff(rng.integers(0, 2, shape), axis=a)) for a in range(len(shape))]


@few
@given(st.data(), shapes, seeds, st.booleans())
def test_minstpixel_equals_memory(monkeypatch, data, shape, seed, has_weights):
    rng, image, options = random_case(shape, seed)
    options["weights"] = random_weights(rng, shape) if has_weights else None
    n = max(int(options["mask"].sum() ** rng.random()), 1)
    expected = rk.minstpixel(image, n, **options)
    monkeypatch.setattr(growth, "TILE_SIZE", 50)
    lazy = data.draw(chunked(image, len(shape), most_chunks=9))
    np.testing.assert_array_equal(rk.minstpixel(lazy, n, **options).compute(), expected)


@pytest.mark.parametrize("rule", ["auto", "contrast", "relief", "given"])
@settings(max_examples=10)
@given(st.data(), shapes, seeds, st.booleans())
def test_watershed_equals_memory(rule, data, shape, seed, is_mask):
    rng, image, options = random_case(shape, seed)
    options["weights"] = random_weights(rng, shape) if rule == "given" else rule
    options["sigma"] = rng.choice([0, 0, 0.4])
    markers = np.zeros(shape, bool if is_mask else int)
    markers.flat[rng.integers(markers.size, size=3)] = 7, 3_000_000_000, 2
    lazy = data.draw(chunked(image, len(shape), most_chunks=9))
    expected = rk.watershed(image, markers, **options)
    np.testing.assert_array_equal(rk.watershed(lazy, markers, **options).compute(), expected)


def test_a_plateau_is_parted_midway_across_many_chunks():
    markers = np.zeros((10, 100), int)
    markers[5, 10], markers[5, 69] = 1, 2
    labels = rk.watershed(np.zeros((10, 100), np.uint8), da.from_array(markers, (5, 12)))
    assert labels.compute().tolist() == [[1] * 40 + [2] * 60] * 10


@few
@given(st.data(), shapes, seeds, st.booleans())
def test_adjacency_equals_memory(data, shape, seed, has_image):
    rng, _, options = random_case(shape, seed)
    labels = rng.choice([0, 1, 2, 5, 3_000_000_000 if seed % 2 else 9], shape)
    image = np.where(rng.random((*shape, 2)) < 0.05, np.nan, rng.random((*shape, 2)))
    image = image if has_image else None
    ours = dataclasses.asdict(rk.adjacency(data.draw(chunked(labels)), image, **options))
    for name, expected in dataclasses.asdict(rk.adjacency(labels, image, **options)).items():
        if expected is None or "means" not in name:
            np.testing.assert_array_equal(ours[name], expected, strict=True)
        else:
            np.testing.assert_allclose(ours[name], expected, rtol=1e-12)


def field_of_cells(shape, radius):
    """Return noisy, touching balls of unequal brightness."""
    rng = np.random.default_rng(0)
    is_empty = rng.random(shape) > 0.4 / (2 * radius) ** len(shape)
    distances, nearest = ndimage.distance_transform_edt(is_empty, return_indices=True)
    balls = (distances < radius) * rng.uniform(60, 200, shape)[tuple(nearest)]
    return (ndimage.gaussian_filter(balls, 1) + rng.normal(20, 3, shape)).astype(np.float32)


@pytest.mark.parametrize(
    ("shape", "chunks", "options"),
    [
        ((200, 240), (67, 80), {"split_touching": True}),
        ((200, 240), (67, 80), {"threshold": 60, "fill_holes": True, "min_size": 100}),
        ((30, 40, 90), (15, 40, 23), {"split_touching": True, "channel_axis": None}),
    ],
)
def test_objects_within_the_halo_equal_memory(monkeypatch, shape, chunks, options):
    monkeypatch.setattr(objects, "REACH", {2: 40, 3: 24})
    image = field_of_cells(shape, 5)
    expected = rk.objects(image, **options)
    assert expected.max() > 20
    labels = rk.objects(da.from_array(image, chunks), **options).compute()
    np.testing.assert_array_equal(labels, expected)


def test_objects_beyond_the_halo_show_no_chunk_borders(monkeypatch):
    monkeypatch.setattr(objects, "REACH", {2: 8})
    labels = rk.objects(da.from_array(field_of_cells((400, 400), 12), 50), split_touching=True)
    labels = labels.compute()
    np.testing.assert_array_equal(labels, rk.components(labels))
    changes = (np.diff(labels, axis=0) != 0).mean(1) + (np.diff(labels, axis=1) != 0).mean(0)
    assert changes[49::50].mean() < 1.25 * changes.mean()


def test_the_commands_give_the_same_labels_lazily(run):
    np.save("cells.npy", field_of_cells((60, 70), 5))
    markers = np.zeros((60, 70), np.uint8)
    markers[10::20, 10::20] = 255
    np.save("marks.npy", markers)
    for command in (["minstpixel", "-n", 9], ["watershed", "--markers", "marks.npy"], ["objects"]):
        run(*command, "cells.npy", "-o", "memory.npy")
        run(*command, "cells.npy", "-o", "lazy.npy", "--lazy")
        assert np.load("memory.npy").max() > 1
        np.testing.assert_array_equal(np.load("lazy.npy"), np.load("memory.npy"))
