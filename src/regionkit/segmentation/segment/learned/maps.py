"""What the model makes of each 2×2 block of the resampled image: its maps and histogram bins."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import kernel
from regionkit.cluster.kmeans.lloyd import nearest
from regionkit.image.raster import RasterInfo
from regionkit.network.forward import forward
from regionkit.network.layers import interior
from regionkit.network.logistic import logistic
from regionkit.network.weights import Architecture, Network
from regionkit.segmentation.segment.leaf_sums import MEAN_LIMITS
from regionkit.segmentation.segment.learned import columns
from regionkit.segmentation.segment.learned.columns import CHROMA, CONTRAST, LIGHTNESS, TEXTURE
from regionkit.segmentation.segment.learned.projection import (
    LAB_UNIT,
    MID_GREY,
    Projection,
    scaled_samples,
)

# The numbers in this file were chosen by trial, and the weights were trained with them.
ARCHITECTURE = Architecture(n_inputs=8, n_outputs=8)
# The (y, x) of two neighbours: across, down, and along both diagonals.
_DIRECTIONS = ((0, 0, 0, 1), (0, 0, 1, 0), (0, 0, 1, 1), (0, 1, 1, 0))
_N_COLOURS = columns.COLOUR_HISTOGRAM.stop - columns.COLOUR_HISTOGRAM.start
_COLOUR_WEIGHTS = np.array([1, 1.5, 1.5])
_PALETTE_SAMPLES = 1600
_PALETTE_ROUNDS = 4
_TEXTURE_STRENGTHS = 6


class Maps(NamedTuple):
    values: Array
    """One map for each of the first `N_MAPS` columns of a region's row."""
    bins: Array
    """Each block's column in the texture histogram, and in the colour histogram."""
    along_boundaries: Array
    """The log-odds of a boundary, and the texture."""


def make_maps(network: Network, palette: Array, lab: Array) -> Maps:
    """Run the network on a (3, h, w) tile of the resampled image."""
    inputs = network_inputs(_filled(lab))
    outputs = interior(forward(network, inputs))
    values = np.empty((columns.N_MAPS, *outputs.shape[1:]), np.float32)
    values[columns.AREA] = 1
    values[LIGHTNESS.start : CONTRAST.stop] = interior(inputs)
    values[columns.INNER_PROBABILITY] = logistic(outputs[0])
    values[columns.EMBEDDING] = outputs[1:]
    values[TEXTURE] = values[CONTRAST].mean(axis=0)
    groups = LIGHTNESS, CHROMA, columns.EMBEDDING, TEXTURE
    for squared, group in enumerate(groups, columns.LIGHTNESS_SQUARED):
        np.einsum("cyx,cyx->yx", values[group], values[group], out=values[squared])
    points = np.empty((values[0].size, 3))
    colours = values[LIGHTNESS.start : CHROMA.stop].reshape(3, -1)
    np.multiply(colours, _COLOUR_WEIGHTS[:, None], out=points.T)
    colour_bins = columns.COLOUR_HISTOGRAM.start + nearest(points, palette)[0]
    bins = np.array([_texture_bins(values), colour_bins.reshape(values[0].shape)], np.uint8)
    return Maps(values, bins, np.array([outputs[0], values[TEXTURE.start]]))


def network_inputs(lab: Array) -> Array:
    """Return each block's colour, darkness and contrast in four directions, in a zero border."""
    _, height, width = lab.shape
    padded = np.pad(lab, ((0, 0), (0, 1 + height % 2), (0, 1 + width % 2)), mode="edge")
    inputs = np.zeros((ARCHITECTURE.n_inputs, (height + 5) // 2, (width + 5) // 2), np.float32)
    _fill_inputs(np.ascontiguousarray(padded), inputs)
    return inputs


def choose_palette(raster: RasterInfo, projection: Projection) -> Array:
    """Return the colours of a few rounds of k-means, in the units of the network's inputs."""
    samples = scaled_samples(raster, _PALETTE_SAMPLES).clip(*MEAN_LIMITS)
    if samples.size == 0:
        return np.zeros((1, 3))
    lab = projection.to_lab(np.array(samples.T, np.float32, order="C"))
    points = np.ascontiguousarray((lab.T - [MID_GREY, 0, 0]) / LAB_UNIT * _COLOUR_WEIGHTS)
    colours: Array = points[np.linspace(0, len(points) - 1, _N_COLOURS).astype(int)]
    # Unlike `cluster.kmeans`, this leaves an empty cluster in place: a logo has fewer colours.
    for _ in range(_PALETTE_ROUNDS):
        labels = nearest(points, colours)[0]
        counts = np.bincount(labels, minlength=_N_COLOURS)[:, None]
        sums = np.column_stack([np.bincount(labels, axis, _N_COLOURS) for axis in points.T])
        colours = np.divide(sums, counts, out=colours.copy(), where=counts > 0)
    return colours


def _filled(lab: Array) -> Array:
    """Give missing pixels the nearest colour, so that a mask's edge does not look like one."""
    missing = np.isnan(lab[0])
    if not missing.any():
        return lab
    if missing.all():
        return np.zeros_like(lab)
    from scipy import ndimage

    y, x = ndimage.distance_transform_edt(missing, return_distances=False, return_indices=True)
    return np.ascontiguousarray(lab[:, y, x])


def _texture_bins(values: Array) -> Array:
    """Bin each block by the strength of its texture, and by the direction of most contrast."""
    across, down, falling, rising = values[CONTRAST]
    straight, slanted = across - down, falling - rising
    is_slanted = abs(slanted) > abs(straight)
    is_second = (is_slanted & (slanted < 0)) | (~is_slanted & (straight < 0))
    strength = (3 * values[TEXTURE.start] + 1.8).clip(0, _TEXTURE_STRENGTHS - 1).astype(np.uint8)
    bins: Array = 4 * strength + 2 * is_slanted.view(np.uint8) + is_second
    return columns.TEXTURE_HISTOGRAM.start + bins


@kernel
def _fill_inputs(lab: Array, inputs: Array) -> None:
    """Fill the eight maps of `network_inputs` inside their border."""
    width = inputs.shape[2] - 2
    for y in range(inputs.shape[1] - 2):
        for channel in range(3):
            top, bottom = lab[channel, 2 * y], lab[channel, 2 * y + 1]
            mean, centre = inputs[channel, y + 1, 1:], np.float32(4 * MID_GREY * (channel == 0))
            for x in range(width):
                total = top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1]
                mean[x] = (total - centre) * np.float32(1 / (4 * LAB_UNIT))
        lightness, darkness = inputs[0, y + 1, 1:], inputs[3, y + 1, 1:]
        for x in range(width):  # steepest near black, to bring out shadows
            darkness[x] = np.float32(3) / (abs(lightness[x] + np.float32(3.4)) + np.float32(1))
        for direction, (y0, x0, y1, x1) in enumerate(_DIRECTIONS):
            a, b = lab[0, 2 * y + y0, x0:], lab[0, 2 * y + y1, x1:]
            c, d = lab[0, 2 * y + y0 + 1, x0:], lab[0, 2 * y + y1 + 1, x1:]
            contrast = inputs[4 + direction, y + 1, 1:]
            for x in range(width):
                total = abs(a[2 * x] - b[2 * x]) + abs(a[2 * x + 1] - b[2 * x + 1])
                total += abs(c[2 * x] - d[2 * x]) + abs(c[2 * x + 1] - d[2 * x + 1])
                contrast[x] = np.sqrt(np.sqrt(total + np.float32(1))) - np.float32(1.8)
