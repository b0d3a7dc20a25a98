"""The sparse affinity graph of an image's pixels."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit._core.checks import check_number
from regionkit.cluster.cuts.affinity import check_pairs, pair_weights, sparse_affinity
from regionkit.image.arguments import as_raster
from regionkit.image.colour import feature_planes
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.missing import valid_rows
from regionkit.image.raster import Raster
from regionkit.image.texture import AVERAGING_SIGMA, averaged_magnitudes, shifted
from regionkit.segmentation.cuts.cues import color_unit, neighbour_cue

# The default σ, in root mean square differences. Less makes islands of single noisy pixels.
_SHARE = 2.0
_MOST_RADIUS = 50


def affinity(
    image: ImageLike,
    *,
    radius: float = 1,
    sigma_position: float | None = None,
    sigma_color: float | None = None,
    sigma_texture: float | None = None,
    use_texture: bool = False,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Any:
    """Link each pixel to those near it, by how alike they are. See `regionkit.cluster.affinity`.

    Parameters
    ----------
    image : Image or array_like
    radius : float
        In pixels along each axis: 1 gives 4 neighbours, and 1.5 gives 8.
    sigma_position : float, optional
        In pixels of the finest axis. By default the radius.
    sigma_color : float, optional
        In CIELAB for RGB, and otherwise in the image's own units. By default twice the root mean
        square difference between linked pixels.
    sigma_texture : float, optional
        In the units of `texture`, with a default like that of ``sigma_color``.
    use_texture : bool
        Whether texture counts. Giving ``sigma_texture`` implies it.
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    scipy.sparse.csr_array
        One row for each valid pixel, in raster order.

    Examples
    --------
    >>> affinity([[0, 20]], sigma_color=20, sigma_position=1e9).toarray().round(5).tolist()
    [[1.0, 0.60653], [0.60653, 1.0]]
    """
    radius = check_number("radius", radius, least=1, most=_MOST_RADIUS)
    reach = check_number(
        "sigma_position", radius if sigma_position is None else sigma_position, above=0
    )
    raster = as_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    pairs, distances = pixel_pairs(raster, radius)
    features = feature_planes(raster)
    colours = valid_rows(np.stack(list(features), axis=-1), raster.valid)
    unit = color_unit(raster)
    cues = [neighbour_cue("sigma_color", colours, sigma_color, pairs, unit=unit, share=_SHARE)]
    if use_texture or sigma_texture is not None:
        magnitudes = averaged_magnitudes(raster, features, AVERAGING_SIGMA)
        textures = valid_rows(magnitudes, raster.valid)
        cues.append(neighbour_cue("sigma_texture", textures, sigma_texture, pairs, share=_SHARE))
    weights = pair_weights(cues, pairs) * np.exp(-0.5 * (distances / reach) ** 2)
    return sparse_affinity(pairs, weights, raster.n_valid)


def pixel_pairs(raster: Raster, radius: float) -> tuple[Array, Array]:
    """Return each pair of near valid pixels once, as their rows among those, and its distance."""
    shape = raster.bands.shape[:3]
    steps = (range(-min(int(radius), size - 1), min(int(radius), size - 1) + 1) for size in shape)
    offsets = [
        it for it in itertools.product(*steps) if it > (0, 0, 0) and math.hypot(*it) <= radius
    ]
    check_pairs(len(offsets) * raster.n_valid, f"radius={radius:g} on {raster.n_valid:,} pixels")
    rows = valid_labels(raster) - 1
    sizes = np.divide(raster.spacing, min(raster.spacing[-raster.ndim :]))
    pairs, distances = [np.empty((0, 2), np.int32)], [np.empty(0)]
    for offset in offsets:
        first, second = (rows[window].ravel() for window in shifted(offset, shape))
        linked = np.column_stack([first, second])
        pairs.append(linked if raster.valid is None else linked[(first >= 0) & (second >= 0)])
        distances.append(np.full(len(pairs[-1]), math.hypot(*sizes * offset)))
    return np.concatenate(pairs), np.concatenate(distances)


def valid_labels(raster: Raster) -> Array:
    """Return (Z, H, W) labels that give each valid pixel its own."""
    shape = raster.bands.shape[:3]
    if raster.valid is None:
        return np.arange(1, raster.n_valid + 1, dtype=np.int32).reshape(shape)
    return np.cumsum(raster.valid, dtype=np.int32).reshape(shape) * raster.valid
