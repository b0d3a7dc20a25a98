"""The areas expected of each kind of ROI are those that ImageJ 1.53t gives."""

import zipfile

import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi, roiread, roiwrite

import regionkit as rk

BLANK = np.zeros((100, 100))
VOLUME = rk.Image(np.zeros((3, 100, 100)), "ZYX")
KITE = [[10, 10], [50, 5], [70, 45], [30, 90]]


def box(left, top, width, height, roitype=ROI_TYPE.RECT, **fields):
    bounds = {"left": left, "top": top, "right": left + width, "bottom": top + height}
    return ImagejRoi(roitype=roitype, **bounds, **fields)


def through(points, **fields):
    roi = ImagejRoi.frompoints(points)
    vars(roi).update(fields)
    return roi


def composite(*path):
    return box(0, 0, 9, 9, multi_coordinates=np.float32(path), shape_roi_size=len(path))


@pytest.fixture
def read(tmp_path):
    def read(*rois, like=BLANK):
        roiwrite(tmp_path / "set.zip", rois, name=map(str, range(len(rois))), mode="w")
        return rk.read_labels(tmp_path / "set.zip", like).pixels

    return read


@given(
    arrays(
        int,
        array_shapes(min_dims=2, max_dims=3, max_side=6),
        elements=st.sampled_from([0, 1, 1, 7, 2**60 + 1]),
    )
)
def test_any_labels_come_back_with_their_ids(tmp_path, labels):
    rk.write(tmp_path / "a.zip", labels)
    like = rk.Image(labels, "ZYX"[-labels.ndim :])
    assert_array_equal(rk.read_labels(tmp_path / "a.zip", like), labels)


def test_what_imagej_finds_in_a_set(tmp_path):
    labels = np.zeros((5, 70_000), int)
    labels[1:4, 1:4], labels[2, 2], labels[:2, 66_000:66_003] = 12, 0, 3
    rk.write(tmp_path / "a.zip", labels)
    far, ring = roiread(tmp_path / "a.zip")
    assert (far.name, far.roitype, ring.name) == ("0003", ROI_TYPE.POLYGON, "0012")
    assert far.coordinates().tolist() == [[66_000, 0], [66_003, 0], [66_003, 2], [66_000, 2]]
    assert [np.ptp(it, axis=0).tolist() for it in ring.coordinates(multi=True)] == [[3, 3], [1, 1]]


@pytest.mark.parametrize(
    ("roi", "area"),
    [
        (box(5, 7, 30, 20), 600),
        (box(5, 7, 60, 40, rounded_rect_arc_size=20), 2316),
        (box(10, 12, 41, 26, ROI_TYPE.OVAL), 838),
        (box(-10, -12, 41, 46, ROI_TYPE.OVAL), 937),
        (through(KITE), 2900),
        (through(KITE, options=ROI_OPTIONS.SPLINE_FIT), pytest.approx(4511, abs=6)),
        (through([[10, 10], [60, 47], [10, 47], [60, 10]]), 924),
        (through([[30, 10], [50, 30], [30, 50], [10, 30]]), 800),
    ],
)
def test_each_kind_covers_imagejs_pixels(read, roi, area):
    assert read(roi).sum() == area


def test_a_composite_may_have_curves(read):
    parabola = composite(0, 0, 0, 2, 30, 90, 60, 0, 4)
    assert read(parabola).sum() == pytest.approx(2 / 3 * 60 * 45, abs=10)


def test_points_and_lines_serve_as_markers(read, caplog):
    line = ImagejRoi(roitype=ROI_TYPE.LINE, x1=2, y1=50, x2=8, y2=50)
    text = box(0, 0, 99, 99, subtype=ROI_SUBTYPE.TEXT, text="a note")
    labels = read(through([[3, 4], [20, 9]], roitype=ROI_TYPE.POINT), text, line)
    assert (labels[4, 3], labels[9, 20], *labels[50, 2:9]) == (1, 2, *[3] * 7)
    assert np.count_nonzero(labels) == 9
    assert "1 ROI(s) of set.zip are text" in caplog.text


def test_a_small_roi_shows_within_a_large_one_and_a_lost_one_is_reported(read, caplog):
    labels = read(box(5, 5, 2, 2), box(0, 0, 10, 10), box(200, 0, 5, 5))
    assert np.bincount(labels.ravel())[1:].tolist() == [4, 96]
    assert "1 ROI(s) of set.zip have no pixel" in caplog.text


def test_rois_added_to_our_set_get_new_ids(read, tmp_path):
    rk.write(tmp_path / "a.zip", [[8]])
    (ours,), (copy,) = roiread(tmp_path / "a.zip"), roiread(tmp_path / "a.zip")
    copy.left, copy.right = 2, 3
    assert read(box(1, 0, 1, 1), ours, copy)[0, :3].tolist() == [8, 9, 10]


def test_slices_in_memory_and_in_chunks(read):
    rois = box(0, 0, 2, 2), through(KITE, position=2), box(90, 90, 5, 5, z_position=3)
    labels = read(*rois, like=VOLUME)
    assert [np.unique(plane).tolist() for plane in labels] == [[0, 1], [0, 1, 2], [0, 1, 3]]
    lazy = read(*rois, like=VOLUME.map_arrays(lambda it: da.from_array(it, (2, 33, 41))))
    assert_array_equal(lazy.compute(), labels)


@pytest.mark.parametrize(
    ("rois", "like", "cause"),
    [
        ([box(0, 0, 2, 2, t_position=t) for t in (1, 2)], BLANK, "2 time points"),
        ([box(0, 0, 2, 2, position=z) for z in (1, 2)], BLANK, "the image is 2-D"),
        ([box(0, 0, 2, 2, position=4)], VOLUME, "slice 4, but the image has 3"),
        ([composite(0, 1, 1, 9, 9)], BLANK, "damaged"),
        ([composite(0, 1, np.nan)], BLANK, "damaged"),
    ],
)
def test_rois_that_do_not_fit_name_the_cause(read, rois, like, cause):
    with pytest.raises(ValueError, match=cause):
        read(*rois, like=like)


def test_other_and_damaged_files_name_the_cause(tmp_path):
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("notes.txt", "")
        archive.writestr("__MACOSX/._a.roi", "")
    (tmp_path / "text.zip").write_text("no archive")
    (tmp_path / "cut.roi").write_bytes(through(KITE).tobytes()[:70])
    for name, cause in {
        "other.zip": "no ImageJ",
        "text.zip": "damaged",
        "cut.roi": "damaged",
    }.items():
        with pytest.raises(ValueError, match=cause):
            rk.read_labels(tmp_path / name, BLANK)
    with pytest.raises(ValueError, match="read_labels"):
        rk.read(tmp_path / "cut.roi")


def test_the_commands_take_rois_as_labels_masks_and_truth(run, tmp_path):
    labels = np.array([[0, 4, 4], [9, 0, 0]])
    for folder, name in ("images", "a.png"), ("rois", "a.zip"):
        (tmp_path / folder).mkdir()
        rk.write(f"{folder}/{name}", labels)
    run("export", "rois", "--image", "images", "-o", "a.npy", "-o", "a.csv", "--properties", "sum")
    assert_array_equal(np.load("a.npy"), labels)
    assert (tmp_path / "a.csv").read_text() == "image,label,sum_0\na.zip,4,8.0\na.zip,9,9.0\n"
    assert run("score", "a.npy", "--truth", "rois", "--objects").stdout.endswith(",1.0\n")
    run("components", "images/a.png", "--background", "none", "--mask", "rois", "-o", "b.npy")
    assert_array_equal(np.load("b.npy") > 0, labels > 0)
    assert "--image" in run("export", "rois/a.zip", "-o", "b.csv", status=1).output
