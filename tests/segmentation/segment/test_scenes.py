"""Bands, blemishes, volumes and very many regions."""

import dask.array as da
import numpy as np
import pytest
from scipy import ndimage
from skimage import data as samples

import regionkit as rk
from benchmarks import fields, scene_quality
from regionkit.segmentation.segment import leaves, merging

BANDS, PARCELS = fields.farmland(1, 256, 100)
SIZE = PARCELS.size / PARCELS.max()
Y, X = np.indices((160, 200))


def as_bands(values):
    return rk.Image(values, "YXC", channels="bands")


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def covering(bands):
    return rk.metrics.covering(rk.segment(bands, region_size=SIZE), PARCELS)


def sizes_of(labels):
    return np.bincount(labels.ravel())[1:]


def test_fields_are_found_better_than_by_a_tuned_felzenszwalb_blemished_or_not():
    peer = max(scene_quality.peer(BANDS, PARCELS, it) for it in scene_quality.PEER_SETTINGS)
    clean = covering(BANDS)
    assert clean > peer + 0.02
    for spoil in scene_quality.BLEMISHES.values():
        assert covering(spoil(BANDS)) > clean - 0.03  # one scene varies more than their mean


def test_units_do_not_matter_and_a_band_of_noise_adds_nothing():
    expected = rk.segment(BANDS, region_size=SIZE)
    for other in (BANDS * [1, 2**-12, 64, 1], fields.with_a_band_of_noise(BANDS)):
        assert np.array_equal(rk.segment(other, region_size=SIZE), expected)


@pytest.mark.parametrize("n_bands", [2, 3])
def test_an_index_beside_a_height_keeps_both_edges(n_bands):
    bands = np.dstack([np.where(X < 90, 0.2, 0.7), np.where(Y < 70, 120, 300), 0 * X + 5])
    labels = rk.segment((bands + noise(*bands.shape) * [0.03, 3, 40])[..., :n_bands])
    assert rk.metrics.covering(labels, 1 + (X < 90) + 2 * (Y < 70)) > 0.99


@pytest.mark.parametrize("n_bands", [5, 40])
def test_an_edge_in_any_one_band_is_found(n_bands):
    stripes, is_disc = X // 34, np.hypot(Y - 80, X - 51) < 13
    bands = np.random.default_rng(1).random((6, n_bands))[stripes] + 0.02 * noise(*X.shape, n_bands)
    bands[is_disc, n_bands // 2] += 0.6
    labels = rk.segment(as_bands(bands))
    assert rk.metrics.covering(labels == labels[80, 51], is_disc) > 0.99


@pytest.mark.parametrize("blur", [1, 2, 4])
def test_a_blurred_disc_in_two_bands_is_two_regions(blur):
    disc = ndimage.gaussian_filter((np.hypot(Y - 80, X - 110) < 45) * 1.0, blur)
    assert rk.segment(np.dstack([200 * disc, 500 - 80 * disc]) + 2 * noise(*X.shape, 2)).max() == 2


@pytest.mark.parametrize("n_bands", [2, 8])
def test_bands_of_nothing_but_noise_are_one_region(n_bands):
    assert rk.segment(noise(70, 70, n_bands)).max() == 1


def test_hot_pixels_and_a_fill_value_leave_cells_as_they_were(data):
    nuclei = rk.read(data / "real/bbbc022_cells_3ch_16bit.tif").pixels[..., :1]
    filled = nuclei.astype(np.float32)
    filled[:, :14] = -9999
    expected = rk.segment(nuclei)
    in_clumps = ndimage.maximum_filter(fields.with_hot_pixels(nuclei, 0.0025), (2, 2, 1))
    in_clumps = np.where(in_clumps == 65_535, in_clumps, nuclei)
    for spoilt in (fields.with_hot_pixels(nuclei), in_clumps, filled):
        labels = rk.segment(spoilt)
        assert abs(labels.max() - expected.max()) <= 3
        assert rk.metrics.covering(labels, expected) > 0.95


@pytest.mark.parametrize(("blur", "deviation"), [(1, 0), (2, 10), (4, 10), (2, 80)])
def test_a_blurred_ball_has_no_shell(blur, deviation):
    is_ball = np.linalg.norm(np.indices((44, 56, 56)).T - (22, 28, 26), axis=-1).T < 13
    volume = 100 + 1000 * ndimage.gaussian_filter(is_ball * 1.0, blur)
    labels = rk.segment(volume + deviation * noise(*volume.shape), channel_axis=None)
    assert labels.max() == 2
    assert rk.metrics.covering(labels, is_ball + 1) > 0.95


def test_a_real_coat_round_a_ball_stays():
    radii = np.linalg.norm(np.indices((44, 56, 56)).T - (22, 28, 26), axis=-1).T
    truth = 1 + (radii < 16) + (radii < 10)
    labels = rk.segment(500 * truth + 10 * noise(*truth.shape), channel_axis=None)
    assert np.array_equal(labels, truth)


def test_a_uniform_field_is_not_sliced_unless_even_sizes_are_asked_for():
    bands = BANDS.copy()
    bands[:, :100] = fields.SOIL[:4] + 18 * noise(256, 100, 4)
    whole, sliced = (rk.segment(bands, region_size=SIZE, evenness=it) for it in (None, 1))
    assert sizes_of(whole[:, :100]).max() > 0.97 * 256 * 100
    assert sizes_of(sliced[:, :100]).max() < 0.2 * 256 * 100


def test_coarser_scales_nest_over_the_segmentation_of_a_size():
    tree, fine = rk.hierarchy(BANDS, region_size=200), rk.segment(BANDS, region_size=200)
    assert np.array_equal(tree.cut(region_size=200), fine)
    coarse = tree.cut(region_size=1000)
    assert (coarse.max(), rk.metrics.asa(fine, coarse)) == (round(PARCELS.size / 1000), 1)
    with pytest.raises(ValueError, match="build the hierarchy with that region_size"):
        tree.cut(region_size=3)


@pytest.mark.parametrize("linkage", ["learned", "contrast", "single", "ward"])
def test_no_region_is_below_min_size_unless_it_is_an_island(linkage):
    mask = np.ones(PARCELS.shape, bool)
    mask[3, :4] = mask[:4, 3] = False
    labels = rk.segment(BANDS, region_size=300, min_size=90, linkage=linkage, mask=mask)
    assert sizes_of(labels)[0] == 9
    assert sizes_of(labels)[1:].min() >= 90
    assert np.array_equal(labels, rk.components(labels, connectivity=4))


def test_min_size_keeps_an_exact_count_or_says_why_not():
    labels = rk.segment(BANDS, n_regions=40, min_size=400)
    assert (labels.max(), sizes_of(labels).min() >= 400) == (40, True)
    assert sizes_of(rk.segment(BANDS, region_size=100, min_size=400)).min() >= 400
    with pytest.raises(ValueError, match="min_size=400 leaves"):
        rk.segment(BANDS, n_regions=500, min_size=400)


@pytest.fixture
def as_if_large(monkeypatch):
    """Make unmerged cells the leaves, and tiles small."""
    monkeypatch.setattr(leaves, "CHEAP_LEAVES", 0)
    monkeypatch.setattr("regionkit.segmentation.superpixels.unmerged._TILE_SIDE", 128)
    monkeypatch.setattr("regionkit.segmentation.segment.learned.pooling.TILE", 64)
    monkeypatch.setattr("regionkit.segmentation.segment.learned.resampling._LEAST_SHRINKING", 1)
    monkeypatch.setattr("regionkit.segmentation.segment.costs._LEAVES_A_TILE", {2: 300})
    monkeypatch.setattr(merging, "_MOST_AT_ONCE", 0)


@pytest.mark.usefixtures("as_if_large")
@pytest.mark.parametrize("linkage", ["learned", "contrast"])
def test_merging_by_tiles_leaves_no_seams_and_gives_much_the_same(linkage, monkeypatch):
    photo = samples.coffee()[:384, :576]
    options = {"region_size": 125, "leaves": 7000, "linkage": linkage}
    labels = rk.segment(photo, **options)
    assert labels.max() == rk.components(labels, connectivity=4).max() == round(labels.size / 125)
    shares = [(np.diff(labels, axis=axis) != 0).mean(axis=1 - axis) for axis in (0, 1)]
    # Cells lie on a lattice of pairs of pixels, so compare with the other odd lines.
    on_seams, elsewhere = (np.concatenate([it[at] for it in shares]) for at in np.s_[63::64, 1::2])
    assert on_seams.mean() < 1.15 * elsewhere.mean()
    monkeypatch.setattr(merging, "_MOST_AT_ONCE", np.inf)
    assert rk.metrics.covering(labels, rk.segment(photo, **options)) > 0.93


@pytest.mark.usefixtures("as_if_large")
@pytest.mark.parametrize(
    "options",
    [
        {"region_size": 125},
        {
            "region_size": 400,
            "min_size": 60,
            "mask": ndimage.gaussian_filter(noise(256, 256), 3) > -0.1,
        },
        {"region_size": 9000, "leaves": 100},
        {"region_size": 200, "linkage": "contrast"},
        {"region_size": 200, "spacing": (1, 4)},
    ],
    ids=["small", "masked", "large", "contrast", "oblong pixels"],
)
def test_many_tiles_give_the_same_on_dask_and_on_any_threads(options):
    bands = fields.with_hot_pixels(BANDS)
    expected = rk.segment(bands, **options)
    assert np.array_equal(expected, rk.components(expected, connectivity=4))
    rk.set_threads(3)
    assert np.array_equal(rk.segment(bands, **options), expected)
    lazy = rk.segment(da.from_array(bands, ((100, 27, 1, 128), 129, 4)), **options)
    assert np.array_equal(lazy.compute(), expected)


@pytest.mark.usefixtures("as_if_large")
def test_a_count_of_leaves_is_exact_when_they_are_cells():
    assert rk.hierarchy(BANDS, leaves=1999).n_leaves == 1999
