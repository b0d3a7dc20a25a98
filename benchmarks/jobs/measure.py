"""Region tables against scikit-image's and cc3d's, on Felzenszwalb labels."""

from functools import partial

import cc3d
import numpy as np
from skimage.measure import regionprops_table

import regionkit as rk
from benchmarks.harness import Job

BASIC = ["area", "bbox", "centroid"]
USUAL = [*BASIC, "perimeter", "moments", "intensity"]
THEIR_USUAL = [
    *["label", *BASIC, "perimeter_crofton"],
    *["axis_major_length", "axis_minor_length", "orientation", "eccentricity"],
    *["intensity_mean", "intensity_std", "intensity_min", "intensity_max"],
]
THEIR_NAMES = {
    "label": "label",
    "area": "area",
    "bbox_max_x": "bbox-3",
    "axis_major": "axis_major_length",
    "eccentricity": "eccentricity",
    "mean_0": "intensity_mean-0",
    "std_1": "intensity_std-1",
    "max_2": "intensity_max-2",
}


def jobs(inputs):
    for size, photo in inputs.sizes.items():
        labels = rk.felzenszwalb(photo, scale=300)
        name = f"{size}, {labels.max():,} regions"
        yield Job(
            "`measure`: area, box, centroid, perimeter, moments, intensity",
            name,
            ours=partial(rk.measure, labels, photo, properties=USUAL),
            peer_name="scikit-image",
            peer=partial(regionprops_table, labels, photo, THEIR_USUAL),
            check=same_columns,
        )
        yield Job(
            "`measure`: area, box, centroid",
            name,
            ours=partial(rk.measure, labels, properties=BASIC),
            peer_name="cc3d",
            peer=partial(cc3d.statistics, labels.view(np.uint32), no_slice_conversion=True),
            check=same_statistics,
        )
        yield Job("`measure`: all columns", name, partial(rk.measure, labels, photo), hulls_enclose)


def same_columns(ours, theirs):
    for name, their_name in THEIR_NAMES.items():
        np.testing.assert_allclose(ours[name], theirs[their_name], atol=1e-6)
    # Crofton's figure is 5% short along the grid, and further off for a few pixels.
    assert abs(ours["perimeter"].sum() / theirs["perimeter_crofton"].sum() - 1) < 0.1
    return "same values, but for the perimeter"


def same_statistics(ours, theirs):
    np.testing.assert_array_equal(ours["area"], theirs["voxel_counts"][1:])
    np.testing.assert_array_equal(ours["bbox_min_y"], theirs["bounding_boxes"][1:, 0])
    np.testing.assert_allclose(ours["centroid_x"], theirs["centroids"][1:, 1] + 0.5, rtol=1e-5)
    return "same values"


def hulls_enclose(ours, _):
    assert (ours["area"] <= ours["convex_area"]).all()
    assert (ours["convex_area"] <= ours["feret_min"] * ours["feret_max"]).all()
    return "hulls lie between the regions and their Feret boxes"
