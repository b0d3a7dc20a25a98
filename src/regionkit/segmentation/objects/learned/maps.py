"""Run the network on tiles, which the image's size and the zoom alone decide."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Box
from regionkit._core.grid import TileGrid
from regionkit._core.threads import one_thread, parallel_map
from regionkit.image.raster import RasterInfo
from regionkit.image.smoothing import gaussian
from regionkit.network.forward import forward
from regionkit.network.layers import interior
from regionkit.network.logistic import logistic
from regionkit.network.weights import Network
from regionkit.segmentation.objects.learned.inputs import network_inputs
from regionkit.segmentation.objects.learned.model import BLOCK, DEPTH, INSIDE, TOUCHING

ReadPlanes: TypeAlias = Callable[[Box], Array]
"""Gives `Exposure.planes` for part of one slice."""
Zooms: TypeAlias = tuple[float, float]
"""Along y and x."""

# In the network's pixels.
_TILE_SIDE = 500
_HALO = 40  # the network sees further, but what lies there hardly counts
_RELIEF_BLUR = 1.0

_MOST_ASPECT = 8  # of a pixel; this bounds the work that an extreme spacing takes


class ObjectMaps(NamedTuple):
    """What the network makes of each (z, y, x) pixel."""

    chance: Array
    """The probability of an object, from 0 to 255. It is 0 where a pixel is missing."""
    relief: Array
    """Float32 from 0 to 1. It is highest in an object's middle, and low where two touch."""
    contrast: Array | None = None
    """How far the image lies from its median, if objects fade out of focus in a stack."""

    @property
    def inside(self) -> Mask:
        return self.chance > 127


def zooms_of(raster: RasterInfo, zoom: float) -> Zooms:
    """Return the zooms that make the pixels square, given that of the finer axis."""
    _, y, x = raster.spacing
    return zoom * min(max(y / x, 1), _MOST_ASPECT), zoom * min(max(x / y, 1), _MOST_ASPECT)


def zoomed_shape(shape: Sequence[int], zooms: Zooms) -> tuple[int, ...]:
    return tuple(max(round(length * zoom), 1) for length, zoom in zip(shape, zooms, strict=True))


def tile_grid(shape: Sequence[int], zooms: Zooms) -> TileGrid:
    """Cut each slice evenly, into tiles of about one size once they are zoomed."""
    counts = shape[0], *(math.ceil(n / _TILE_SIDE) for n in zoomed_shape(shape[1:], zooms))
    cuts = (
        tuple(length * at // count for at in range(count + 1))
        for length, count in zip(shape, counts, strict=True)
    )
    return TileGrid(tuple(cuts))


def halo_of(zooms: Zooms) -> tuple[int, ...]:
    return 0, *(math.ceil(_HALO / zoom) for zoom in zooms)


class Mapper:
    """Makes the maps of an image's tiles. What it has only looked at, it keeps for later."""

    def __init__(self, network: Network, read: ReadPlanes) -> None:
        self._network, self._read = network, read
        self._seen: dict[tuple[Box, Zooms], tuple[Array, Array]] = {}

    def look(self, tile: Box, zooms: Zooms) -> ObjectMaps:
        """Return the maps of a tile with its halo, at the network's scale."""
        planes = self._read(tile.grown(halo_of(zooms)))
        log_odds, relief = self._seen[tile, zooms] = _run_network(self._network, planes, zooms)
        return ObjectMaps(_chance(log_odds)[None], relief[None])

    def maps(self, box: Box, zooms: Zooms, *, with_contrast: bool = False) -> ObjectMaps:
        """Return the maps of a box that consists of whole tiles, at the image's scale."""
        contrast = np.empty(box.shape, np.float32) if with_contrast else None
        maps = ObjectMaps(np.empty(box.shape, np.uint8), np.empty(box.shape, np.float32), contrast)
        grid = tile_grid(box.image_shape, zooms)

        def fill(tile: Box) -> None:
            window = tile.grown(halo_of(zooms))
            planes, core = self._read(window), tile.within(window)[1:]
            zoomed = self._seen.pop((tile, zooms), ()) or _run_network(self._network, planes, zooms)
            log_odds, relief = (resized(it, window.shape[1:])[core] for it in zoomed)
            maps.chance[tile.within(box)] = _chance(log_odds) * (planes[-1][core] > 0)
            maps.relief[tile.within(box)] = relief
            if contrast is not None:
                contrast[tile.within(box)] = abs(planes[:-1, *core].mean(axis=0))

        parallel_map(fill, [grid.boxes[index] for index in grid.under(box)])
        return maps


def resized(planes: Array, shape: tuple[int, ...]) -> Array:
    """Resample the last two axes. Shrinking averages."""
    if planes.shape[-2:] == shape:
        return planes
    if planes.ndim > 2:
        return np.array([resized(plane, shape) for plane in planes])
    if planes.min() == planes.max():  # as the presence of pixels usually is
        return np.full(shape, planes[0, 0])
    return np.asarray(
        Image.fromarray(planes).resize((shape[1], shape[0]), Image.Resampling.BICUBIC)
    )


def _run_network(network: Network, planes: Array, zooms: Zooms) -> tuple[Array, Array]:
    """Return the log-odds of an object, and the relief, of zoomed planes."""
    height, width = shape = zoomed_shape(planes.shape[1:], zooms)
    inputs = network_inputs(resized(planes, shape), network.architecture.n_inputs)
    outputs = interior(forward(network, inputs))
    outputs = outputs.reshape(-1, BLOCK, *outputs.shape[1:])
    relief = _from_blocks(logistic(outputs[DEPTH]) * logistic(-outputs[TOUCHING]))
    with one_thread():
        relief = gaussian(relief[None, None], (0, _RELIEF_BLUR, _RELIEF_BLUR))[0, 0]
    return _from_blocks(outputs[INSIDE])[:height, :width], relief[:height, :width]


def _chance(log_odds: Array) -> Array:
    return (255.9 * logistic(log_odds)).astype(np.uint8)


def _from_blocks(blocks: Array) -> Array:
    """Interleave the four channels that hold each block's pixels."""
    pixels = np.empty((2 * blocks.shape[1], 2 * blocks.shape[2]), np.float32)
    for at in range(BLOCK):
        pixels[at // 2 :: 2, at % 2 :: 2] = blocks[at]
    return pixels
