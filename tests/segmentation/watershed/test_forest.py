"""minstpixel and watershed."""

import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from scipy import ndimage, sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from skimage import filters, segmentation

import regionkit as rk
from regionkit.segmentation.watershed import growth, minstpixel

shapes = array_shapes(min_dims=2, max_dims=3, max_side=9)
seeds = st.integers(0, 10_000)
tile_sizes = st.sampled_from([3, 12, 40, 1000])


def edge_list(weights, shape):
    """Return the ends and weight of each edge, in the order that breaks ties."""
    index = np.arange(np.prod(shape)).reshape(shape)
    first = [np.delete(index, -1, axis).ravel() for axis in range(len(shape))]
    second = [np.delete(index, 0, axis).ravel() for axis in range(len(shape))]
    return tuple(map(np.concatenate, (first, second, [along.ravel() for along in weights])))


def random_weights(rng, shape, levels):
    return [
        rng.integers(1, levels, np.diff(np.empty(shape), axis=a).shape) for a in range(len(shape))
    ]


def slow_forest(weights, markers, valid):
    labels = (markers * valid).ravel()
    tree = np.arange(labels.size)
    for a, b, _ in sorted(zip(*edge_list(weights, markers.shape), strict=True), key=lambda e: e[2]):
        if valid.flat[a] and valid.flat[b] and not (labels[a] and labels[b]):
            tree[tree == tree[b]] = tree[a]
            labels[tree == tree[a]] = labels[a] or labels[b]
    return labels.reshape(markers.shape)


def spanning_weight(first, second, weights, size):
    """SciPy's minimum spanning forest of a graph with positive weights and repeated edges."""
    matrix = np.full((size, size), np.inf)
    np.minimum.at(matrix, (first, second), weights)
    np.fill_diagonal(matrix, np.inf)
    return minimum_spanning_tree(sparse.csr_array(np.nan_to_num(matrix, posinf=0))).sum()


def assert_optimal(labels, weights, is_seed):
    """The regions' own trees weigh as little as the tree in which all seeds are one vertex."""
    first, second, weight = edge_list(weights, labels.shape)
    inner = labels.flat[first] == labels.flat[second]
    vertex = np.where(is_seed.ravel(), np.argmax(is_seed), np.arange(labels.size))
    ours = spanning_weight(vertex[first[inner]], vertex[second[inner]], weight[inner], labels.size)
    assert ours == pytest.approx(
        spanning_weight(vertex[first], vertex[second], weight, labels.size)
    )
    assert_connected(labels)


def assert_connected(labels):
    faces = 2 * labels.ndim
    assert rk.components(labels, connectivity=faces).max() == len(np.unique(labels[labels > 0]))


def scattered_markers(rng, shape):
    is_seed = rng.random(shape) < 0.1
    is_seed.flat[rng.integers(is_seed.size)] = True
    return is_seed * np.cumsum(is_seed).reshape(shape)


@given(shapes, seeds, tile_sizes)
def test_watershed_is_kruskals_forest_on_any_tiles(monkeypatch, shape, seed, tile_size):
    monkeypatch.setattr(growth, "TILE_SIZE", tile_size)
    rng = np.random.default_rng(seed)
    weights = [along - 2.5 for along in random_weights(rng, shape, 5)]
    markers = rng.integers(1, 4, shape) * (rng.random(shape) < 0.1)
    valid = rng.random(shape) < rng.choice([0.7, 1])
    labels = rk.watershed(np.zeros(shape, np.uint8), markers, weights=weights, mask=valid)
    np.testing.assert_array_equal(labels, slow_forest(weights, markers, valid))


@given(shapes, seeds, tile_sizes, st.sampled_from(["contrast", "relief"]))
def test_watershed_stays_optimal_on_plateaus(monkeypatch, shape, seed, tile_size, rule):
    monkeypatch.setattr(growth, "TILE_SIZE", tile_size)
    rng = np.random.default_rng(seed)
    image, markers = rng.integers(0, 3, shape, np.uint8), scattered_markers(rng, shape)
    ends = [(np.delete(image, 0, a), np.delete(image, -1, a)) for a in range(len(shape))]
    weights = [1 + np.maximum(*pair) - (rule == "contrast") * np.minimum(*pair) for pair in ends]
    labels = rk.watershed(image, markers, weights=rule, spacing=rng.uniform(1, 3, len(shape)))
    assert (labels > 0).all()
    assert_optimal(labels, weights, markers > 0)


@given(shapes, seeds)
def test_minstpixel_is_the_optimum_for_its_seeds(monkeypatch, shape, seed):
    calls, grow_tile = [], minstpixel.grow_tile
    rng = np.random.default_rng(seed)
    n = rng.integers(np.prod(shape)) // 4 + 1
    with monkeypatch.context() as patch:
        patch.setattr(minstpixel, "grow_tile", lambda *args: calls.append(args) or grow_tile(*args))
        labels = rk.minstpixel(rng.integers(0, 256, (*shape, 3), np.uint8), n)
    ((_, weights, planted, _),) = calls
    weights = [np.delete(along.reshape(shape), -1, a) + 1 for a, along in enumerate(weights)]
    assert sorted(labels[planted.reshape(shape) > 0]) == list(range(1, n + 1))
    assert_optimal(labels, weights, planted > 0)


@given(shapes, seeds, tile_sizes, st.sampled_from([0.3, 0.8, 1]))
def test_minstpixel_gives_n_connected_regions(monkeypatch, shape, seed, tile_size, share):
    rng = np.random.default_rng(seed)
    image, valid = rng.integers(0, 3, (*shape, 1), np.uint8), rng.random(shape) < share
    valid.flat[0] = True
    n = int(valid.sum() ** rng.random() + 0.5)
    options = {"mask": valid, "spacing": rng.uniform(1, 5, len(shape))}
    labels = rk.minstpixel(image, n, **options)
    assert labels.max() == max(n, ndimage.label(valid)[1])
    assert ((labels > 0) == valid).all()
    np.testing.assert_array_equal(labels, rk.components(labels, connectivity=2 * len(shape)))
    with monkeypatch.context() as patch:
        patch.setattr(growth, "TILE_SIZE", tile_size)
        np.testing.assert_array_equal(rk.minstpixel(image, n, **options), labels)


@pytest.mark.parametrize("shape", [(3, 3, 1), (4, 5, 2), (5, 1, 3), (2, 7, 1)])
def test_a_narrow_volume_takes_every_count(shape):
    for n in range(1, np.prod(shape) + 1):
        assert rk.minstpixel(np.zeros(shape, np.uint8), n, channel_axis=None).max() == n


def test_threads_change_nothing():
    image = np.random.default_rng(0).integers(0, 4, (300, 500, 3), np.uint8)
    rk.set_threads(1)
    alone = rk.minstpixel(image, 100)
    rk.set_threads(3)
    np.testing.assert_array_equal(rk.minstpixel(image, 100), alone)


@pytest.mark.parametrize(
    ("shape", "n"),
    [
        ((64, 64), 2),
        ((64, 64), 30),
        ((64, 64), 2000),
        ((64, 64), 4096),
        ((4, 200), 4),
        ((9, 200), 4),
        ((1, 200), 10),
        ((200, 1), 10),
        ((1, 1), 1),
    ],
)
def test_a_constant_image_gives_even_regions(shape, n):
    labels = rk.minstpixel(np.zeros(shape, np.uint8), n, channel_axis=None)
    sizes = np.bincount(labels.ravel())[1:]
    assert len(sizes) == n
    assert sizes.max() <= 2.5 * labels.size / n
    assert_connected(labels)


@pytest.mark.parametrize("bands", [1, 3])
def test_no_superpixel_mixes_a_disc_with_its_background(bands):
    y, x = np.indices((64, 64))
    disc = (y - 29) ** 2 + (x - 35) ** 2 <= 289
    labels = rk.minstpixel(np.dstack([np.where(disc, 200, 50).astype(np.uint8)] * bands), 16)
    assert not set(labels[disc]) & set(labels[~disc])


@pytest.mark.parametrize("n", [2, 4, 9])
def test_a_small_island_has_its_own_label(n):
    valid = np.zeros((40, 40), bool)
    valid[10:, 10:] = valid[1:3, 1:3] = True
    labels = rk.minstpixel(np.zeros((40, 40), np.uint8), n, mask=valid)
    assert (labels.max(), (labels > 0).sum(), (labels == labels[1, 1]).sum()) == (n, 904, 4)


def test_masked_values_influence_nothing():
    image = np.random.default_rng(0).random((40, 40), np.float32)
    valid = np.indices(image.shape)[1] >= 8
    markers = scattered_markers(np.random.default_rng(1), image.shape)
    for call in (
        lambda filled: rk.minstpixel(filled, 9, sigma=1, mask=valid),
        lambda filled: rk.watershed(filled, markers, sigma=1, mask=valid),
        lambda filled: rk.watershed(filled, markers, sigma=1, mask=valid, weights="relief"),
    ):
        first, *others = (call(np.where(valid, image, fill)) for fill in (0, -9999, np.nan))
        assert ((first > 0) == valid).all()
        assert all(np.array_equal(first, other) for other in others)


def test_an_all_missing_image_has_no_regions():
    image = np.full((5, 5), np.nan, np.float32)
    assert not rk.minstpixel(image, 3).any()
    assert not rk.watershed(image, np.eye(5, dtype=int)).any()


def test_cells_follow_the_spacing():
    labels = rk.minstpixel(np.zeros((8, 32, 32), np.uint8), 8, spacing=(4, 1, 1), channel_axis=None)
    assert [len(np.unique(line)) for line in (labels[:, 4, 4], labels[1, :, 4], labels[1, 4])] == [
        2
    ] * 3


def test_minstpixel_follows_given_weights():
    across = np.ones((6, 11))
    across[:, 6] = 99
    labels = rk.minstpixel(np.zeros((6, 12), np.uint8), 2, weights=[np.ones((5, 12)), across])
    assert labels.tolist() == [[1] * 7 + [2] * 5] * 6


@pytest.mark.parametrize("weights", ["auto", "contrast"])
def test_flat_ground_is_parted_midway(weights):
    markers = np.zeros((30, 100), int)
    markers[20, 10], markers[20, 69] = 5, 3_000_000_000
    labels = rk.watershed(np.full((30, 100), 7, np.uint8), markers, weights=weights)
    assert labels.tolist() == [[5] * 40 + [3_000_000_000] * 60] * 30


def test_a_grey_picture_and_its_gradient_both_part_at_the_edge():
    y, x = np.indices((64, 64))
    disc = np.hypot(y - 30, x - 36) < 15
    image = (50 + 100 * disc + np.random.default_rng(0).normal(0, 3, disc.shape)).astype(np.float32)
    markers = np.zeros(disc.shape, int)
    markers[2, 2], markers[30, 36] = 1, 2
    np.testing.assert_array_equal(rk.watershed(image, markers) == 2, disc)
    np.testing.assert_array_equal(rk.watershed(filters.sobel(image), markers) == 2, disc)


def test_a_distance_map_parts_discs_at_their_neck():
    y, x = np.indices((60, 90))
    both = (np.hypot(y - 30, x - 30) < 25) | (np.hypot(y - 30, x - 62) < 11)
    markers = np.zeros(both.shape, bool)
    markers[30, 30] = markers[30, 62] = True
    labels = rk.watershed(-ndimage.distance_transform_edt(both), markers, mask=both)
    assert ((labels > 0) == both).all()
    assert x[labels == 1].max() <= 55
    assert x[labels == 2].min() >= 53


def test_a_relief_floods_as_in_scikit_image():
    relief = ndimage.gaussian_filter(np.random.default_rng(0).random((80, 80)), 2).astype(
        np.float32
    )
    markers = ndimage.label(relief == ndimage.minimum_filter(relief, 15))[0]
    labels = rk.watershed(relief, markers, weights="relief")
    assert (labels == segmentation.watershed(relief, markers)).mean() > 0.97


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda image: rk.minstpixel(image, 21), "number of valid pixels, 20, not 21"),
        (lambda image: rk.minstpixel(image, 0), "n must be"),
        (lambda image: rk.minstpixel(image, 2, weights=[image]), "shaped as np.diff"),
        (lambda image: rk.watershed(image, np.ones((5, 4))), r"markers must have .* \(4, 5\)"),
        (lambda image: rk.watershed(image, -np.ones((4, 5))), "markers must not be negative"),
        (lambda image: rk.watershed(image, np.ones((4, 5)), weights="relief"), "one band"),
        (lambda image: rk.watershed(image, np.ones((4, 5)), weights="depth"), "one of"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.zeros((4, 5, 3), np.uint8))


def test_an_inverted_distance_map_is_flooded_though_its_small_basins_lie_high():
    y, x = np.indices((70, 130))
    discs = [(35, 30), (100, 10), (116, 9)]
    inside = np.any([np.hypot(x - centre, y - 35) < radius for centre, radius in discs], axis=0)
    depth, markers = ndimage.distance_transform_edt(inside), np.zeros(inside.shape, int)
    markers[35, [35, 100, 116]] = 1, 2, 3
    flooded = rk.watershed(depth.max() - depth, markers, weights="relief", mask=inside)
    assert np.array_equal(rk.watershed(depth.max() - depth, markers, mask=inside), flooded)


def test_boolean_markers_may_be_a_list():
    assert rk.watershed([[0, 0, 9, 9]], [[True, False, False, True]]).tolist() == [[1, 1, 2, 2]]


Y, X = np.indices((100, 140))
DISCS = (np.hypot(Y - 50, X - 45) < 35) | (np.hypot(Y - 50, X - 95) < 22)
DEPTH = ndimage.distance_transform_edt(DISCS)
SMOOTH_DEPTH = ndimage.gaussian_filter(DEPTH, 2)
BUMPS = np.exp(-((Y - 50) ** 2 + (X - 45) ** 2) / 800) + 0.1
BUMPS += 0.5 * np.exp(-((Y - 50) ** 2 + (X - 100) ** 2) / 400)
FIELDS = np.where(X < 100, -20.0, -8.0)
NOISE = np.random.default_rng(0).normal(size=X.shape)
SPOTS = np.hypot(Y % 20 - 10, X % 20 - 10)
BLURRED = ndimage.gaussian_filter(-100.0 * DISCS, 2)


def marked(*places):
    markers = np.zeros(X.shape, int)
    for marker, place in enumerate(places, 1):
        markers[place] = marker
    return markers


CENTRES = [tuple(place) for place in np.argwhere(SPOTS == 0)]
CHOICES = {
    "two fields": (FIELDS, marked((50, 10), (50, 120)), "contrast"),
    "noisy fields": (FIELDS + 3 * NOISE, marked((50, 10), (50, 120)), "contrast"),
    "dark discs": (-100.0 * DISCS, marked((50, 45), (2, 2)), "contrast"),
    "two thresholds": (BLURRED, marked(BLURRED < -90, BLURRED > -10), "contrast"),
    "dark spots": (-100.0 * (SPOTS < 5) + NOISE, marked(*CENTRES, SPOTS > 8), "contrast"),
    "background point": (-SMOOTH_DEPTH, marked((50, 45), (50, 95), (2, 2)), "relief"),
    "background area": (-SMOOTH_DEPTH, marked((50, 45), (50, 95), ~DISCS), "relief"),
    "small cones": (np.minimum(SPOTS, 6), marked(*CENTRES, SPOTS >= 6), "relief"),
    "noisy bowls": (SPOTS + X / 8 + NOISE, marked(*CENTRES), "relief"),
    "a pixel off": (-BUMPS, marked((50, 45), (50, 100)), "relief"),
    "rough clicks": (-DEPTH, marked((55, 50), (45, 100)), "relief"),
}


@pytest.mark.parametrize("offset", [0, 30, -1000])
@pytest.mark.parametrize("case", CHOICES)
def test_auto_floods_only_basins_and_says_what_it_chose(caplog, case, offset):
    image, markers, rule = CHOICES[case]
    with caplog.at_level(logging.INFO, "regionkit"):
        labels = rk.watershed(image + offset, markers)
    assert [(it.levelname, f"by {rule}" in it.message) for it in caplog.records] == [("INFO", True)]
    np.testing.assert_array_equal(labels, rk.watershed(image + offset, markers, weights=rule))
