"""The part of a scene that was read, and the way from it back to the whole scene."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Table
from regionkit._core.memory import check_fits
from regionkit._core.routing import is_lazy
from regionkit.image.georeference import ground_spacing
from regionkit.image.regridding import MapGrid


class Window(NamedTuple):
    """Some rows and columns of a scene."""

    scene: MapGrid
    rows: range
    columns: range

    def padded(self, pixels: Array) -> Array:
        """Return the window's pixels on the scene's grid, with 0 round them. Lazy ones stay so."""
        shape = (*pixels.shape[:-2], *self.scene.shape)
        if not is_lazy(pixels):
            check_fits(math.prod(shape) * pixels.itemsize, "unlike .tif, a file of the whole scene")
        whole, rows, columns = np.zeros_like(pixels, shape=shape), self.rows, self.columns
        whole[..., rows.start : rows.stop, columns.start : columns.stop] = pixels
        return whole

    def in_scene(self, table: Table, spacing: tuple[float, ...]) -> Table:
        """Count boxes and centroids from the scene's corner. ``spacing`` is the table's."""
        own, part = spacing[-2:], self.scene.window(self.rows, self.columns)
        # In longitude and latitude the spacing is that at the centre, unless the caller gave one.
        is_given = not np.allclose(own, _spacing_of(part), rtol=1e-9, atol=0)
        sizes, moved = own if is_given else _spacing_of(self.scene), dict(table)
        for at, (axis, start) in enumerate([("y", self.rows.start), ("x", self.columns.start)]):
            for name, column in table.items():
                if name.endswith((f"bbox_min_{axis}", f"bbox_max_{axis}")):
                    moved[name] = column + start
                elif name.endswith(f"centroid_{axis}"):
                    moved[name] = column * (sizes[at] / own[at]) + start * sizes[at]
        return moved


def _spacing_of(grid: MapGrid) -> tuple[float, ...]:
    return ground_spacing(grid.transform, grid.crs, grid.shape)
