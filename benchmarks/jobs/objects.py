"""``objects`` against the usual scikit-image recipe, and the trace of Dask's chunks in it."""

import functools

import dask.array as da
import numpy as np
from scipy import ndimage
from skimage import feature, filters, segmentation

import regionkit as rk
from benchmarks.harness import Job

CHUNK = 256
WAYS = {"split": {"split_touching": True}, "network": {"model": "nuclei"}}


def jobs(inputs):
    nuclei = rk.read(inputs.data / "real" / "bbbc022_cells_3ch_16bit.tif").pixels[..., 0]
    field = np.pad(nuclei, [(0, 2048 - size) for size in nuclei.shape], "symmetric")
    images = {"0.27 MP of nuclei": nuclei, "4.2 MP, mirrored": field}
    for way, options in WAYS.items():
        find = functools.partial(rk.objects, **options)
        for name, image in images.items():
            yield Job(
                f"`objects`, {way}",
                name,
                ours=functools.partial(find, image),
                peer_name="scikit-image",
                peer=functools.partial(usual_recipe, image),
                check=same_foreground,
            )
        lazy = da.from_array(field, CHUNK)
        yield Job(
            f"`objects` on Dask, {way}",
            f"4.2 MP, mirrored, in chunks of {CHUNK}",
            ours=lambda find=find, lazy=lazy: find(lazy).compute(),
            check=lambda labels, _, find=find: chunk_trace(labels, find(field)),
        )


def usual_recipe(image):
    smooth = filters.gaussian(image)
    inside = smooth > filters.threshold_otsu(smooth)
    distances = ndimage.distance_transform_edt(inside)
    peaks = feature.peak_local_max(distances, min_distance=7, exclude_border=False)
    markers = np.zeros(image.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return segmentation.watershed(-distances, markers, mask=inside)


def same_foreground(ours, theirs):
    overlap = np.sum((ours > 0) & (theirs > 0)) / np.sum((ours > 0) | (theirs > 0))
    assert overlap > 0.9
    return f"{ours.max():,} and {theirs.max():,} objects, {overlap:.1%} overlap"


def chunk_trace(labels, in_memory):
    equal = np.mean(labels == in_memory)
    assert equal > 0.99
    return (
        f"boundaries are {on_borders(labels):.2f}× as common on chunk borders as elsewhere "
        f"({on_borders(in_memory):.2f}× in memory); {equal:.2%} of pixels as in memory"
    )


def on_borders(labels):
    changes = (np.diff(labels, axis=0) != 0).mean(1) + (np.diff(labels, axis=1) != 0).mean(0)
    return changes[CHUNK - 1 :: CHUNK].mean() / changes.mean()
