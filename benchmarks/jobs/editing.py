"""From nuclei to a table of cells, against scikit-image and SciPy."""

from functools import partial

import numpy as np
from scipy import ndimage
from skimage import metrics, segmentation, util

import regionkit as rk
from benchmarks.harness import Job

DISTANCE = 12


def jobs(inputs):
    field = rk.read(inputs.data / "real" / "bbbc022_cells_3ch_16bit.tif").pixels
    large = np.pad(field, [*((0, 2048 - size) for size in field.shape[:2]), (0, 0)], "symmetric")
    for size, image in {"0.27 MP": field, "4.2 MP": large}.items():
        nuclei = rk.objects(image[..., 0], split_touching=True)
        cells, stain = rk.expand(nuclei, DISTANCE), np.ascontiguousarray(image[..., 1])
        name, ids = f"{size}, {nuclei.max():,} nuclei", np.arange(1, nuclei.max() + 1)
        against = partial(Job, input=name, check=equal, peer_name="scikit-image")
        yield against(
            f"`expand` by {DISTANCE} pixels",
            ours=partial(rk.expand, nuclei, DISTANCE),
            peer=partial(segmentation.expand_labels, nuclei, DISTANCE),
        )
        yield Job(
            "`expand` along an image",
            name,
            partial(rk.expand, nuclei, image=stain, mask=stain > np.median(stain) * 1.15),
            partial(none_lost, nuclei),
        )
        yield against(
            "`paint`",
            ours=partial(rk.paint, cells, ids / 2),
            peer=partial(util.map_array, cells, ids.astype(cells.dtype), ids / 2),
        )
        yield against(
            "`relate`",
            ours=lambda a=nuclei, b=cells: rk.relate(a, b)["parent"],
            peer=partial(largest_overlaps, nuclei, cells),
        )
        yield against(
            "`measure`: five quantiles, against the median alone",
            ours=lambda a=cells, b=stain: rk.measure(a, b, properties="quantiles")["median_0"],
            peer=partial(ndimage.median, stain, cells, ids),
            peer_name="SciPy",
        )


def largest_overlaps(children, parents):
    return np.ravel(metrics.contingency_table(children, parents)[1:, 1:].argmax(axis=1)) + 1


def equal(ours, theirs):
    np.testing.assert_array_equal(ours, theirs)
    return "same values"


def none_lost(nuclei, cells, _):
    np.testing.assert_array_equal(cells[nuclei > 0], nuclei[nuclei > 0])
    return "every nucleus lies in its cell"
