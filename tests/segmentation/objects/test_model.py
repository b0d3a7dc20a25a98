import dataclasses
import io
import logging

import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

import regionkit as rk
from regionkit.segmentation.objects.learned import maps
from regionkit.segmentation.objects.learned.maps import ObjectMaps
from regionkit.segmentation.objects.learned.model import NUCLEI_PATH
from regionkit.segmentation.objects.learned.parting import Parting, part_objects
from regionkit.segmentation.segment.learned.model import MODEL_PATH
from tests.segmentation.objects.fields import as_jpeg, disc, noise, painted
from tests.segmentation.objects.nuclei import draw_nuclei, stained

COUNTS, TRUTH = draw_nuclei()


def nuclei(image, **options):
    return rk.objects(image, model="nuclei", **options)


def accuracy(labels, truth=TRUTH, iou=0.5):
    return rk.metrics.match_objects(labels, truth, iou=iou).accuracy


def test_the_bundled_file_is_small():
    assert NUCLEI_PATH.stat().st_size < 300_000


def test_touching_nuclei_are_parted_and_numbered_in_raster_order():
    labels = nuclei(COUNTS)
    assert rk.components(TRUTH > 0).max() < TRUTH.max()
    assert accuracy(labels, iou=0.75) == 1
    assert labels.dtype == np.int32
    assert np.array_equal(labels, rk.components(labels))


@pytest.mark.parametrize("diameter", [9, 16, 60, 140])
def test_any_magnification_is_measured(diameter, caplog):
    counts, truth = draw_nuclei(diameter, (6, 6))
    with caplog.at_level(logging.INFO, "regionkit"):
        assert accuracy(nuclei(counts), truth) > 0.9
    assert float(caplog.text.split("about ")[1].split()[0]) == pytest.approx(diameter, rel=0.2)
    assert accuracy(nuclei(counts, diameter=diameter), truth) > 0.9


@pytest.mark.parametrize(
    "image",
    [
        stained(COUNTS),
        np.dstack([stained(COUNTS), np.full(COUNTS.shape, 255, np.uint8)]),
        stained(COUNTS)[..., 1],
        *(COUNTS[..., None] * np.array(hue) for hue in ([0, 0.2, 1], [0, 1, 0], [1, 0, 0])),
    ],
    ids=["stained", "opaque RGBA", "dark in grey", "in blue", "in green", "in red"],
)
def test_colour_and_polarity_need_no_option(image):
    assert accuracy(nuclei(image)) > 0.9


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (1, -5000), (1e20, 0), (1, 1e9)])
def test_units_do_not_matter(gain, offset):
    assert np.mean(nuclei(COUNTS * np.float64(gain) + offset) == nuclei(COUNTS)) > 0.999


SCATTERED = np.random.default_rng(1).random(COUNTS.shape) < 0.003
CLEARANCE = ndimage.distance_transform_edt(np.pad(TRUTH == 0, 1))[1:-1, 1:-1]
FLECK = disc(*np.unravel_index(CLEARANCE.argmax(), TRUTH.shape), 12)[: len(TRUTH), : TRUTH.shape[1]]


@pytest.mark.parametrize(
    ("where", "value"), [(SCATTERED, 0), (SCATTERED, 65535), (FLECK, 65535), (FLECK, 4095)]
)
def test_blemishes_change_no_count(where, value):
    assert accuracy(nuclei(painted(COUNTS + 3000 * (value == 0), where, value))) == 1


@pytest.mark.parametrize("value", [0, 65535])
def test_blank_margins_change_no_count(value):
    widths = (0, 20), (35, 0)
    labels = nuclei(np.pad(COUNTS + 3000, widths, constant_values=value))
    assert accuracy(labels, np.pad(TRUTH, widths)) == 1


@pytest.mark.parametrize(
    "field",
    [
        np.zeros((60, 60)),
        noise(5),
        noise(5, (200, 200, 3)),
        ndimage.gaussian_filter(noise(5, (500, 500)), 1.5),
        as_jpeg(100 + noise(3)),
        np.random.default_rng(0).poisson(0.3, (280, 280)),
        np.random.default_rng(0).poisson(1000 * np.outer(*[np.hanning(900)[200:700]] * 2)),
    ],
    ids=["flat", "white", "colour", "blurred", "JPEG", "photons", "vignetted"],
)
def test_empty_fields_have_no_objects(field):
    assert not nuclei(field).any()


@pytest.mark.parametrize(("ground", "quality"), [(10, 60), (10, 50), (200, 50)])
def test_faint_noise_in_a_coarse_jpeg_has_no_objects(ground, quality):
    pixels = np.random.default_rng(0).normal(ground, 2, (300, 300)).round().astype(np.uint8)
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
    assert not nuclei(np.array(PIL.Image.open(file))).any()


def test_wide_nuclei_in_one_slice_of_a_stack_are_no_crumbs():
    counts, truth = draw_nuclei(60, (3, 3))
    stack = np.stack([np.full_like(counts, np.median(counts))] * 7)
    stack[3] = counts
    assert nuclei(stack, channel_axis=None).max() == truth.max()


def test_missing_pixels_get_0_and_influence_nothing():
    valid = np.indices(COUNTS.shape).sum(axis=0) > 120
    labels = nuclei(COUNTS, mask=valid)
    assert not labels[~valid].any()
    assert accuracy(labels, TRUTH * valid) > 0.85
    assert np.array_equal(labels, nuclei(painted(COUNTS, ~valid, 60000), mask=valid))
    assert np.array_equal(labels, nuclei(np.where(valid, COUNTS, np.nan)))
    assert not nuclei(COUNTS, mask=np.zeros_like(valid)).any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (3, 5), (1, 9, 9), (5, 1, 1)])
@pytest.mark.parametrize("diameter", [None, 0.01, 1e6])
def test_tiny_images_and_odd_diameters_are_answered(shape, diameter):
    assert nuclei(noise(1, shape), diameter=diameter, channel_axis=None).shape == shape


def test_tiles_leave_no_seams_and_threads_no_trace(monkeypatch):
    whole = nuclei(COUNTS)
    monkeypatch.setattr(maps, "_TILE_SIDE", 70)
    rk.set_threads(1)
    tiled = nuclei(COUNTS)
    assert accuracy(tiled, whole, 0.9) == 1
    rk.set_threads(3)
    assert np.array_equal(tiled, nuclei(COUNTS))


def test_oblong_pixels_are_made_square():
    counts, truth = draw_nuclei(spacing=(3, 1))
    assert accuracy(nuclei(counts, spacing=(3, 1)), truth) > 0.9


@pytest.mark.parametrize("depth", [1, 3])
def test_a_stack_is_parted_in_depth(depth):
    counts, truth = draw_nuclei(20, (3, 4, 4), (depth, 1, 1))
    assert rk.components(truth > 0).max() < truth.max()
    assert accuracy(nuclei(counts, spacing=(depth, 1, 1), channel_axis=None), truth) > 0.9


def test_blur_along_z_neither_stretches_nor_joins_nuclei():
    z, y, x = np.indices((36, 60, 60))
    distances = np.hypot(np.hypot(y - 30, x - 30), 2 * abs(abs(z - 18) - 6))
    truth = rk.components(distances < 9)
    counts = 200 + 1000 * ndimage.gaussian_filter(1.0 * (truth > 0), (1.6, 1, 1))
    labels = nuclei(counts + noise(8, counts.shape), spacing=(2, 1, 1), channel_axis=None)
    assert accuracy(labels, truth, 0.6) == 1


def test_nuclei_are_not_given_up_for_the_cells_around_them(data):
    folder = data / "nuclei" / "brightfield"
    image, truth = (rk.read(sorted((folder / it).iterdir())[1]) for it in ("images", "masks"))
    assert accuracy(nuclei(image), truth) > 0.3


def test_min_size_drops_objects():
    sizes = np.bincount(nuclei(COUNTS).ravel())[1:]
    least = int(np.median(sizes))
    assert nuclei(COUNTS, min_size=least).max() == np.count_nonzero(sizes >= least)


def test_bands_are_averaged_with_a_notice(caplog):
    with caplog.at_level(logging.INFO, "regionkit"):
        assert np.array_equal(nuclei(np.dstack([COUNTS, COUNTS])), nuclei(COUNTS))
    assert "averages the 2 channels" in caplog.text


@pytest.mark.parametrize(
    ("prominence", "confidence", "expected"),
    [
        (0.3, 0.5, [1, 1, 1, 2, 2, 0, 3, 3]),
        (0.6, 0.5, [1, 1, 1, 1, 1, 0, 2, 2]),
        (0.3, 0.7, [1, 1, 1, 2, 2, 0, 0, 0]),
    ],
)
def test_parting_keeps_prominent_peaks_and_sure_objects(prominence, confidence, expected):
    chance = np.array([[[255] * 5 + [0, 150, 150]]], np.uint8)
    relief = np.array([[[0.5, 0.9, 0.4, 0.8, 0.5, 0, 0.9, 0.8]]], np.float32)
    labels = part_objects(ObjectMaps(chance, relief), Parting(prominence, confidence, 2))
    assert labels.ravel().tolist() == expected


def test_a_model_is_a_name_a_file_or_a_network():
    for model in (NUCLEI_PATH, str(NUCLEI_PATH), rk.Network.load(NUCLEI_PATH)):
        assert np.array_equal(rk.objects(COUNTS, model=model), nuclei(COUNTS))


@pytest.mark.parametrize(
    "option", [{"threshold": 3}, {"sigma": 0}, {"fill_holes": False}, {"color": "mean"}]
)
def test_options_of_the_threshold_method_are_refused(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} is for the threshold method"):
        nuclei(COUNTS, **option)


def test_bad_models_name_their_cause(tmp_path):
    whole, network = NUCLEI_PATH.read_bytes(), rk.Network.load(NUCLEI_PATH)
    (tmp_path / "cut.npz").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "flipped.npz").write_bytes(whole[:9000] + bytes(50) + whole[9050:])
    with np.load(NUCLEI_PATH) as arrays:
        np.savez(tmp_path / "newer.npz", **{**arrays, "version": 99})
        np.savez(tmp_path / "pickled.npz", **{**arrays, "zoom": np.array([{}])})
    causes = {
        tmp_path / "cut.npz": r"cannot read .*cut\.npz as a network",
        tmp_path / "flipped.npz": r"cannot read .*flipped\.npz as a network",
        tmp_path / "newer.npz": "needs a newer regionkit",
        tmp_path / "pickled.npz": "Object arrays cannot be loaded",
        MODEL_PATH: "is not a network that train made",
        dataclasses.replace(
            network, extras={**network.extras, "zoom": np.array(np.nan)}
        ): "zoom=nan",
        dataclasses.replace(network, extras={**network.extras, "n_bands": np.array(9)}): "inputs",
    }
    for model, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            rk.objects(COUNTS, model=model)
    with pytest.raises(FileNotFoundError, match=r"must be 'nuclei' or a file.*no file nucleus"):
        rk.objects(COUNTS, model="nucleus")
    with pytest.raises(TypeError, match="model must be 'nuclei', a file or a Network, not bool"):
        rk.objects(COUNTS, model=True)
