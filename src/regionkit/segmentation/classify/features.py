"""What is known of each region. Nothing is scaled by the image's range, so it serves in another.

Any change to what a feature means needs a new ``FORMAT_VERSION`` in ``training_file``.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Table
from regionkit.image.image import Image
from regionkit.regions.graph.adjacency import adjacency
from regionkit.regions.measure.method import measure
from regionkit.segmentation.classify.neighbours import Neighbours, diffuse
from regionkit.segmentation.classify.texture_sums import N_DIRECTIONS, N_SCALES, sum_texture

# Steps of diffusion to the near and to the far surroundings, chosen by trial.
_BAND_STEPS = (2, 8)
_TEXTURE_STEPS = (2, 24)
_MOST_RATIO_BANDS = 10
_LARGEST_VALUE = 1e30  # so that sums of undeclared fill values stay within float32

_MEANS = ("mean", "near_mean", "far_mean")
_SHAPE = ("size", "roundness", "circularity")
_TEXTURE = ("fine_texture", "coarse_texture", "fine_anisotropy", "coarse_anisotropy", "contrast")
_SURROUNDINGS = tuple(
    f"{reach}_{name}" for reach in ("near", "far") for name in (*_TEXTURE, "prominence")
)


class Source(NamedTuple):
    """What features were taken from. They compare only with those of a source like it."""

    bands: tuple[str, ...]
    """The name of each band, or else its number."""
    ndim: int
    region_size: float | None
    """None if the regions were the caller's."""
    pixel_size: float | None
    unit: str


class DescribedRegions(NamedTuple):
    """An image's regions, with their features."""

    labels: Labels
    ids: Labels
    features: Array
    """(regions, features) float32, in the order of `feature_names`."""
    source: Source
    place: Image
    """One pixel with the image's spacing and georeferencing."""


def feature_names(bands: Sequence[str]) -> list[str]:
    by_band = [f"{name}_{band}" for name in (*_MEANS, "std") for band in bands]
    return [*by_band, *_SHAPE, *_TEXTURE, *_SURROUNDINGS]


def band_names(image: Image) -> tuple[str, ...]:
    numbers = tuple(map(str, range(image.bands.shape[-1])))
    names = tuple(name or at for name, at in zip(image.band_names or (), numbers, strict=False))
    return names if len({*names}) == len(numbers) else numbers


def describe(labels: Labels, image: Image, region_size: float | None) -> DescribedRegions:
    """Take the features of checked regions, which hold no missing pixel."""
    ndim, sizes = labels.ndim, np.array(image.spacing or (1.0,) * labels.ndim)
    pixel_size = float(sizes[-1]) if image.spacing else None
    source = Source(band_names(image), ndim, region_size, pixel_size, image.unit or "")
    place = Image(np.zeros((1,) * ndim), "ZYX"[-ndim:], **image.place)
    spacing = (sizes / sizes.min()).tolist()  # shapes as they are in space, in any unit
    groups = ["area", "perimeter", "moments", "intensity"]
    table = measure(labels, image, properties=groups, spacing=spacing)
    features = np.empty((len(table["label"]), len(feature_names(source.bands))), np.float32)
    if len(features):
        np.concatenate(_columns(labels, image, table, spacing), axis=1, out=features)
    return DescribedRegions(labels, table["label"], features, source, place)


def with_ratios(features: Array, n_bands: int) -> Array:
    """Add the normalised difference of each two bands, such as NDVI, which shade hardly changes."""
    bands = np.linspace(0, n_bands - 1, min(n_bands, _MOST_RATIO_BANDS)).round().astype(int)
    pairs = np.array(list(itertools.combinations(bands, 2)), int).reshape(-1, 2)
    columns = np.concatenate([pairs + n_bands * at for at in range(len(_MEANS))])
    first, second = (features.take(side, axis=1) for side in columns.T)
    return np.hstack([features, _ratio(first - second, np.abs(first) + np.abs(second))])


def _columns(labels: Labels, image: Image, table: Table, spacing: list[float]) -> list[Array]:
    n_bands = image.bands.shape[-1]
    sums = sum_texture(labels, image).regions[1:]
    sizes, filled, counts, responses = np.hsplit(sums, [1, 1 + n_bands, 2 + n_bands])
    means, deviations = (
        np.column_stack([table[f"{name}_{band}"] for band in range(n_bands)])
        for name in ("mean", "std")
    )
    # A region that wholly lacks a band has that band's nearest values in its place.
    means = np.where(np.isnan(means), filled / sizes, means).clip(-_LARGEST_VALUE, _LARGEST_VALUE)
    deviations = np.nan_to_num(deviations).clip(max=_LARGEST_VALUE)
    roundness = _ratio(table["axis_minor"], table["axis_major"])
    shape = np.column_stack([sizes, roundness, np.nan_to_num(table["circularity"])])

    neighbours = Neighbours(adjacency(labels, spacing=spacing).to_scipy(), means)
    responses = _ratio(responses, counts)
    neighbours.fill_in(responses, counts[:, 0] > 0)
    texture = np.column_stack([*_without_direction(responses), neighbours.contrast])
    brightness = means.mean(axis=1, keepdims=True)
    around = diffuse(np.hstack([texture, brightness]), neighbours.plain_step, _TEXTURE_STEPS)
    surroundings = [part for it in around for part in (it[:, :-1], brightness - it[:, -1:])]
    smoothed = diffuse(means, neighbours.edge_stopping_step(), _BAND_STEPS)
    return [means, *smoothed, deviations, shape, texture, *surroundings]


def _without_direction(responses: Array) -> tuple[Array, Array]:
    """Return each scale's mean response, and how much that differs between directions."""
    by_direction = np.ascontiguousarray(responses.reshape(-1, N_SCALES, N_DIRECTIONS).T)
    strength = by_direction.mean(axis=0)
    return strength.T, _ratio(np.ptp(by_direction, axis=0), strength).T


def _ratio(above: Array, below: Array) -> Array:
    ratio: Array = np.divide(above, below, out=np.zeros_like(above), where=below > 0)
    return ratio
