"""How much memory each region command needs to work on a whole image at once.

The figures come from ``benchmarks/memory.py``. Each covers the worst content measured, since the
choice of memory or chunks is made from a file's header: ``felzenszwalb`` takes ten times as much
on a smooth slope as on a photograph. The costly rows also cover the process's resident size, which
the allocator keeps up to a half above the traced peak.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from regionkit._core.threads import get_threads


class _Cost(NamedTuple):
    """The bytes that one item takes."""

    in_2d: int
    in_3d: int
    per_band: int


_COSTS = {
    # A pixel, with the default outputs.
    "components": _Cost(20, 18, 1),
    "export": _Cost(20, 10, 1),
    "minstpixel": _Cost(10, 16, 5),
    "watershed": _Cost(24, 36, 5),
    "objects": _Cost(58, 58, 6),
    "objects, split": _Cost(88, 88, 6),
    "felzenszwalb": _Cost(175, 320, 6),
    "felzenszwalb, by faces": _Cost(175, 125, 6),
    "superpixels": _Cost(8, 12, 9),
    "classes": _Cost(12, 10, 4),
    "agglomerative, adjacent": _Cost(210, 290, 28),
    "cuts": _Cost(18, 18, 10),
    # What some commands hold besides.
    "pixel of a tile": _Cost(80, 100, 20),
    "distinct colour": _Cost(60, 60, 26),
    "seed": _Cost(200, 200, 0),
    "superpixel": _Cost(1400, 2000, 40),
    "superpixel to merge": _Cost(2800, 3400, 20),
    "superpixel to cut": _Cost(2000, 2000, 1400),
    "pixel to merge": _Cost(450, 550, 20),
    "pixel to merge, learned": _Cost(1700, 1700, 20),
}
_MERGING = ("segment", "hierarchy")
_CLASSES = ("kmeans", "isodata", "heng", "agglomerative", "divisive")
_FORESTS = ("minstpixel", "watershed")
_CUTS = ("normalized-cut", "min-cut", "eigenvector")

# These follow the methods' own constants, whose modules would import Numba.
_TILE_PIXELS = 1 << 18
_LARGE_TILE_VOXELS = 1 << 21
_SAMPLED_PIXELS = 1 << 20
_SAMPLED_VALUES = 1 << 24
_RGB_COLOURS = 1 << 24
_LEAVES_PER_REGION = 4


def working_bytes(
    command: str, shape: tuple[int, ...], n_bands: int, options: Mapping[str, Any]
) -> int:
    """Estimate a command's peak memory beyond its decoded input, with the default outputs.

    ``shape`` is spatial, and ``options`` are the command's own Click values.
    """
    total = 0
    for item, count in _items(command, shape, n_bands, options):
        cost = _COSTS[item]
        total += count * ((cost.in_3d if len(shape) == 3 else cost.in_2d) + cost.per_band * n_bands)
    return total


def _items(
    command: str, shape: tuple[int, ...], n_bands: int, options: Mapping[str, Any]
) -> Iterator[tuple[str, int]]:
    """Yield the rows of the table that a job takes, and how many of each."""
    n_pixels, is_volume = math.prod(shape), len(shape) == 3
    yield _pixel_row(command, options), n_pixels
    makes_superpixels = command in ("superpixels", *_MERGING, *_CUTS)
    if (is_large := makes_superpixels or command == "felzenszwalb") or command in _FORESTS:
        tile = _LARGE_TILE_VOXELS if is_large and is_volume else _TILE_PIXELS
        yield "pixel of a tile", min(n_pixels, get_threads() * tile)
    if command in _CLASSES:  # 8-bit colours are all counted, and other values sampled
        most = _RGB_COLOURS if n_bands == 3 else min(_SAMPLED_PIXELS, _SAMPLED_VALUES // n_bands)
        yield "distinct colour", min(n_pixels, most)
    elif command in ("minstpixel", "superpixels"):
        yield "seed" if command == "minstpixel" else "superpixel", _clip(options.get("n"), n_pixels)
    elif command in _MERGING and options.get("leaves") == "pixels":
        is_picture = not is_volume and n_bands in (1, 3)
        learned = is_picture and options.get("linkage", "auto") in ("auto", "learned")
        yield "pixel to merge, learned" if learned else "pixel to merge", n_pixels
    elif makes_superpixels:
        row = "superpixel to cut" if command in _CUTS else "superpixel to merge"
        yield row, _clip(_leaves(n_pixels, options), n_pixels)


def _pixel_row(command: str, options: Mapping[str, Any]) -> str:
    if options.get("split_touching"):
        return "objects, split"
    if options.get("adjacent"):
        return "agglomerative, adjacent"
    if command == "felzenszwalb" and options.get("connectivity") in (4, 6):
        return "felzenszwalb, by faces"
    families = {"superpixels": _MERGING, "classes": _CLASSES, "cuts": _CUTS}
    return next((row for row, commands in families.items() if command in commands), command)


def _leaves(n_pixels: int, options: Mapping[str, Any]) -> float:
    """Return how many superpixels the options ask for. The usual few cost next to nothing."""
    if given := options.get("leaves") or options.get("n_superpixels"):
        return int(given)
    size = options.get("region_size")
    return _LEAVES_PER_REGION * (n_pixels / size if size else options.get("n_regions") or 0)


def _clip(count: float | None, n_pixels: int) -> int:
    """Keep a count in range. One that makes no sense is for the method to refuse."""
    return int(min(count, n_pixels)) if count and count > 0 else 0
