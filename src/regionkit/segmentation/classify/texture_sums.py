"""Each region's sums of the responses of `texture`, in the image's own units."""

import dataclasses

import numpy as np

from regionkit._core.arrays import Labels, frozen
from regionkit._core.box import Box
from regionkit._core.ids import to_slots
from regionkit._core.routing import on_dask
from regionkit._core.threads import parallel_map
from regionkit.image.arguments import as_raster
from regionkit.image.image import Image
from regionkit.image.planes import to_planes
from regionkit.image.raster import Raster
from regionkit.image.texture import magnitudes
from regionkit.regions.sums import RegionSums, sum_pixels

N_SCALES = 2
N_DIRECTIONS = 4
_LONGEST_STEP = 3
HALO = (0, 9, 9)
"""How far the coarser filter reads: its blur, and then its step."""
_TILE_SIZE = 1 << 18


@on_dask("methods.classify")
def sum_texture(labels: Labels, image: Image) -> RegionSums:
    """Return the rows of `sum_tile` for a whole image."""
    raster = as_raster(image)
    samples, valid = raster.samples, raster.valid
    blocks = labels.reshape(samples.shape[:3])

    def sum_box(box: Box) -> RegionSums:
        window = box.grown(HALO)
        own_valid = None if valid is None else frozen(valid[window.slices])
        part = dataclasses.replace(
            raster, bands=samples[window.slices], valid=own_valid, nodata=None
        )
        return sum_tile(blocks[box.slices], part, box.within(window))

    return RegionSums.join(parallel_map(sum_box, Box.of(blocks.shape).tiles(_TILE_SIZE)))


def sum_tile(labels: Labels, window: Raster, core: tuple[slice, ...]) -> RegionSums:
    """Sum over the (Z, H, W) labels of a window's core.

    A row has the region's size, its sum of each band with the gaps filled, its count of pixels at
    which all filters read valid pixels, and over those its sum of each filter's response.
    """
    from scipy import ndimage

    slots, ids = to_slots(labels)
    valid = np.ones(window.bands.shape[:3], np.bool_) if window.valid is None else window.valid
    side = 2 * _LONGEST_STEP + 1
    inner = slots * ndimage.minimum_filter(valid, (1, side, side), mode="constant")[core]
    planes = to_planes(window.samples)
    if window.valid is not None:
        planes[:, ~valid] = 0
    brightness = planes.mean(axis=0, keepdims=True)
    # Slices are filtered one by one, as they are often few and far apart.
    responses = [it[core] for it in magnitudes(dataclasses.replace(window, ndim=2), brightness)]
    rows = np.hstack(
        [
            sum_pixels(slots, len(ids), window.samples[core]),
            sum_pixels(inner, len(ids), np.stack(responses, axis=-1)),
        ]
    )
    is_used = rows[:, 0] > 0
    is_used[0] = True
    return RegionSums(ids[is_used], rows[is_used])
