"""The histogram of an image's colours."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regionkit._core.checks import check_count
from regionkit._core.threads import spans
from regionkit.image.arguments import as_raster
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.raster import Raster

BINS = 16
_MOST_BINS = 256


def color_histogram(
    image: ImageLike,
    bins: int = BINS,
    *,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> NDArray[np.int64]:
    """Count the valid pixels in each cell of the RGB cube.

    Parameters
    ----------
    image : Image or array_like
        Grey counts as three equal channels. Of more bands, the first three count.
    bins : int
        Cells along each axis, up to 256. Of whole numbers from 0 to 255, v falls in cell
        ⌊v·bins/256⌋. For other values the cube spans the image's range.
    mask, channel_axis
        As for every image function.

    Returns
    -------
    (bins, bins, bins) ndarray of int64

    Examples
    --------
    >>> color_histogram(np.full((2, 3, 3), (255, 0, 128), np.uint8), 2)[1, 0, 1].item()
    6
    """
    return count_cells(as_raster(image, mask=mask, channel_axis=channel_axis), bins)


def count_cells(raster: Raster, bins: int) -> NDArray[np.int64]:
    if (bins := check_count("bins", bins)) > _MOST_BINS:
        raise ValueError(f"bins must be at most {_MOST_BINS}, not {bins}")
    low, high = cube_range(raster)
    rows = raster.samples.reshape(-1, raster.n_channels)
    counts = np.zeros(bins**3, np.int64)
    for span in spans(len(rows), span_size=1 << 16):
        colours = rows[span] if raster.valid is None else rows[span][raster.valid.ravel()[span]]
        cells = np.zeros(len(colours), np.intp)
        for channel in cube_channels(raster.n_channels):
            levels = (colours[:, channel] - np.float64(low)) * (bins / (high - low))
            cells = cells * bins + levels.clip(0, bins - 1).astype(np.intp)
        np.add.at(counts, cells, 1)
    return counts.reshape(bins, bins, bins)


def cube_range(raster: Raster) -> tuple[float, float]:
    """Return the values at which the cube's axes begin and end."""
    low, high = (0, 256) if raster.holds_bytes else raster.value_range
    return (low, high) if low < high else (low, low + max(1, abs(low)))


def cube_channels(n_channels: int) -> list[int]:
    """Return the channel along each of the cube's axes."""
    return [axis % n_channels for axis in range(3)]
