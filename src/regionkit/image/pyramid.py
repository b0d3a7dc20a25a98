"""The resolution levels of an OME-Zarr image, which its labels must have too."""

from typing import NamedTuple


class Level(NamedTuple):
    """One resolution. Each field has an entry for each spatial axis, in array order."""

    shape: tuple[int, ...]
    scale: tuple[float, ...]
    translation: tuple[float, ...]


class Pyramid(NamedTuple):
    levels: tuple[Level, ...]
    """Finest first."""
    zarr_format: int

    def crop(self, rows: range, columns: range) -> "Pyramid":
        """Return the levels of a window. Their shapes stay, as only their ratios are used."""
        finest = self.levels[0].scale
        starts = (0,) * (len(finest) - 2) + (rows.start, columns.start)
        levels = [
            level._replace(
                translation=tuple(
                    offset + start * size
                    for offset, start, size in zip(level.translation, starts, finest, strict=True)
                )
            )
            for level in self.levels
        ]
        return self._replace(levels=tuple(levels))
