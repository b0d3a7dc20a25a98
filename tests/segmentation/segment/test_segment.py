import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import data as samples
from skimage import measure
from sklearn import cluster, feature_extraction

import regionkit as rk
from regionkit.io.read.truth import read_truths
from regionkit.segmentation.segment.method import segment_with_tree

PHOTO = samples.chelsea()[::2, ::2]


def count_pieces(labels):
    return measure.label(labels, connectivity=1).max()


def assert_valid(labels, valid=True):
    """Regions are connected, cover the valid pixels, and are numbered by first pixel."""
    ids, firsts = np.unique(labels[labels > 0], return_index=True)
    assert labels.dtype == np.int32
    assert ((labels > 0) == valid).all()
    assert ids.tolist() == list(range(1, count_pieces(labels) + 1))
    assert (np.diff(firsts) > 0).all()


def quadrants(side, noise):
    truth = np.kron([[0, 1], [2, 3]], np.ones((side // 2, side // 2), int))
    rng = np.random.default_rng(0)
    return np.array([40, 90, 150, 210])[truth] + rng.integers(0, noise, truth.shape), truth


def test_quality_on_the_val_photographs(data, val_photographs):
    rows = []
    for path in val_photographs:
        labels = rk.segment(rk.read(path))
        truths = read_truths(data / "bsds500/groundTruth/val" / f"{path.stem}.mat")
        scores = rk.metrics.covering, rk.metrics.rand_index, rk.metrics.variation_of_information
        rows.append([len(truths), *(score(labels, truths) for score in scores)])
    annotators, covering, rand_index, variation = np.transpose(rows)
    assert np.average(covering, weights=annotators) >= 0.625
    assert rand_index.mean() >= 0.81
    assert variation.mean() <= 1.48


def test_every_cut_of_the_hierarchy_is_a_segmentation_and_they_nest():
    tree = rk.hierarchy(PHOTO)
    assert np.array_equal(tree.cut(), rk.segment(PHOTO))
    assert np.array_equal(tree.cut(level=0.2), rk.segment(PHOTO, level=0.2))
    finer = tree.leaves
    for count in (tree.n_leaves, 500, 37, 2, 1):
        labels = rk.segment(PHOTO, n_regions=count)
        assert_valid(labels)
        assert labels.max() == count
        assert np.array_equal(labels, tree.cut(count))
        assert rk.metrics.asa(finer, labels) == 1
        finer = labels


@pytest.mark.parametrize("linkage", ["learned", "contrast", "ward"])
def test_region_size_gives_regions_of_about_that_area(linkage):
    labels = rk.segment(PHOTO, region_size=30, linkage=linkage)
    assert_valid(labels)
    assert labels.max() == round(labels.size / 30)
    assert np.median(np.bincount(labels.ravel())) > 10


def test_a_count_beyond_the_usual_leaves_is_exact():
    assert rk.segment(PHOTO, n_regions=2500).max() == 2500
    assert rk.segment(PHOTO[:9, :9], n_regions=81).max() == 81


@pytest.mark.parametrize("side", [32, 200])
@pytest.mark.parametrize("bands", [1, 3, 5])
def test_finds_exactly_four_noisy_quadrants(side, bands):
    image, truth = quadrants(side, noise=6)
    assert np.array_equal(rk.segment(np.dstack([image] * bands).astype(np.uint8)), truth + 1)


def test_a_logo_has_its_shapes_and_no_slivers():
    canvas = Image.new("RGB", (1600, 1200), "white")
    pen = ImageDraw.Draw(canvas)
    pen.ellipse((100, 200, 700, 800), outline="#d22", width=120)
    pen.regular_polygon((1150, 500, 350), 5, fill="#15a")
    pen.regular_polygon((1150, 520, 150), 3, fill="#fc0")
    pen.line((200, 1000, 1400, 1100), "#0a5", 30)
    assert rk.segment(np.array(canvas.reduce(4))).max() == 6


def test_boundaries_of_a_large_image_are_sharp_at_full_resolution():
    y, x = np.indices((900, 1200))
    disc = (y - 431) ** 2 + (x - 617) ** 2 < 300**2
    labels = rk.segment(np.where(disc[..., None], (200, 60, 40), (30, 80, 160)).astype(np.uint8))
    assert labels.max() == 2
    assert np.count_nonzero(labels - 1 != disc) < 20


def test_enlarged_photographs_give_much_the_same_regions():
    agreements = []
    for name in ("astronaut", "camera", "chelsea", "coffee", "coins"):
        photo = getattr(samples, name)()
        size = 3 * photo.shape[1], 3 * photo.shape[0]
        labels = rk.segment(np.array(Image.fromarray(photo).resize(size, Image.BICUBIC)))
        assert_valid(labels)
        agreements.append(rk.metrics.rand_index(labels[1::3, 1::3], rk.segment(photo)))
    # One merge of two large regions at about even odds moves a single picture by a tenth.
    assert min(agreements) > 0.85
    assert np.mean(agreements) > 0.93


def test_dtype_and_range_do_not_matter():
    expected = rk.segment(PHOTO)
    assert np.array_equal(rk.segment(PHOTO.astype(np.uint16) * 16), expected)
    assert np.array_equal(rk.segment(PHOTO / 256), expected)


def test_the_same_labels_on_any_number_of_threads():
    image = np.tile(PHOTO, (1, 4, 1))  # wide enough for two tiles
    results = []
    for threads in (1, 3):
        rk.set_threads(threads)
        results.append(rk.segment(image, region_size=200))
    assert np.array_equal(*results)


@pytest.mark.parametrize("linkage", ["learned", "contrast", "average"])
def test_missing_values_influence_nothing(linkage):
    image = np.random.default_rng(0).random((40, 40))
    mask = np.indices(image.shape)[1] >= 8
    results = [
        rk.segment(np.where(mask, image, fill), n_regions=9, linkage=linkage, mask=mask)
        for fill in (0, -9999, np.nan)
    ]
    assert_valid(results[0], mask)
    assert all(np.array_equal(results[0], other) for other in results[1:])


def test_a_large_masked_image_keeps_its_islands():
    image = samples.coffee()
    mask = np.zeros(image.shape[:2], bool)
    mask[:, 100:] = mask[7::9, 1:98:3] = True
    labels = rk.segment(image, mask=mask)
    assert_valid(labels, mask)
    assert len(np.unique(labels[:, 100:])) > 3  # the islands have not used up the leaves
    assert np.array_equal(labels, rk.segment(image * mask[..., None], mask=mask))


@settings(max_examples=40)
@given(
    st.sampled_from([(1, 1), (1, 200), (200, 1), (4, 200), (2, 2), (33, 47)]),
    st.sampled_from([1, 3, 4]),
    st.sampled_from([1, 256]),
    st.sampled_from([0, 0.3, 1]),
)
def test_degenerate_images_give_valid_labels(shape, bands, values, valid_share):
    rng = np.random.default_rng(0)
    image, mask = (
        rng.integers(0, values, (*shape, bands), np.uint8),
        rng.random(shape) < valid_share,
    )
    labels = rk.segment(image, mask=mask)
    assert_valid(labels, mask)
    if values == 1:
        assert labels.max() == count_pieces(mask)
    if mask.any():
        count = min(10, mask.sum())
        assert rk.segment(image, n_regions=count, mask=mask).max() == max(count, count_pieces(mask))


@pytest.mark.parametrize("bands", [1, 3, 5])
def test_pure_noise_is_one_region(bands):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, bands), np.uint8)
    assert rk.segment(noise).max() == 1


def test_finds_balls_in_an_anisotropic_volume():
    z, y, x = np.indices((16, 64, 64))
    balls = sum((3 * z - 24) ** 2 + (y - at) ** 2 + (x - at) ** 2 < 144 for at in (16, 46))
    volume = 100.0 * balls + np.random.default_rng(0).normal(0, 5, balls.shape)
    labels = rk.segment(volume, spacing=(3, 1, 1), channel_axis=None)
    assert np.array_equal(labels, ndimage.label(balls)[0] + 1)


def test_ward_from_single_pixels_matches_scikit_learn():
    image = np.random.default_rng(0).random((12, 15, 3))
    grid = feature_extraction.image.grid_to_graph(12, 15)
    peer = cluster.AgglomerativeClustering(7, connectivity=grid).fit_predict(image.reshape(-1, 3))
    labels = rk.hierarchy(image, linkage="ward", leaves="pixels").cut(7)
    assert rk.metrics.rand_index(labels, peer.reshape(12, 15)) == 1


@pytest.mark.parametrize(("bands", "distance"), [(1, 10), (4, 20)])
def test_classic_levels_are_in_the_images_units(bands, distance):
    image, leaves = (
        np.dstack([[[10, 10, 20, 20]] * 2] * bands),
        [[7, 7, 3_000_000_000, 3_000_000_000]] * 2,
    )
    assert rk.hierarchy(image, linkage="centroid", leaves=leaves).levels.tolist() == [distance]


def test_the_callers_leaves_are_merged_whole():
    leaves = rk.minstpixel(PHOTO, 60)
    leaves[leaves == 30] = 0
    labels = rk.segment(PHOTO, n_regions=5, leaves=leaves)
    assert_valid(labels, leaves > 0)
    assert (labels.max(), rk.metrics.asa(leaves, labels)) == (5, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_regions": 65}, "n_regions must be at most the image's 64 valid pixels, not 65"),
        ({"n_regions": 0}, "n_regions must be a whole number"),
        ({"n_regions": 2, "region_size": 9}, "not n_regions=2 and region_size=9"),
        ({"region_size": 0}, "region_size must be"),
        ({"level": np.nan}, "level must be"),
        ({"linkage": "median"}, "linkage must be one of"),
        ({"linkage": "learned", "channel_axis": None}, "not a volume"),
        ({"min_size": -1}, "min_size must be"),
        ({"linkage": "ward", "evenness": 1}, "evenness must be 0"),
        ({"leaves": "pixel"}, "leaves must be a count"),
        ({"leaves": [[1, 2]]}, r"leaves must have the image's shape \(8, 8\)"),
        ({"leaves": 4, "n_regions": 5}, "at most the 4 leaves"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        rk.segment(np.zeros((8, 8, 4)), **options)


@pytest.mark.parametrize(
    ("options", "cut", "chosen"),
    [
        ({}, {"n_regions": 5}, {}),
        ({}, {"region_size": 20}, {"leaves": 480, "evenness": 0.2}),
        ({}, {"region_size": 600}, {"evenness": 0.2}),
        ({"linkage": "ward"}, {"n_regions": 300}, {"leaves": 1200}),
        ({"leaves": 500, "evenness": 0.5}, {"region_size": 20}, {}),
    ],
)
def test_the_chosen_options_rebuild_the_hierarchy_that_was_cut(options, cut, chosen):
    image = PHOTO[:40, :60]
    result = segment_with_tree(image, **options, **cut)
    assert result.chosen == chosen
    assert np.array_equal(result.labels, rk.segment(image, **options, **cut))
    assert np.array_equal(result.tree.merges, rk.hierarchy(image, **options, **chosen).merges)
