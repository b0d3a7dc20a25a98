"""Leave out regions by their size, or for touching the border."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import regionkit as rk
from regionkit.cli.frame.options import Option, Section
from regionkit.cli.frame.sizes import LEAST_SIZE, MOST_SIZE, Size, in_pixels

# The commands whose regions are things to count. The ids of the first two mean nothing, so their
# gaps are closed.
_RENUMBERED = ("objects", "components")
_FILTERED = (*_RENUMBERED, "cells", "watershed", "export")


class Filter(NamedTuple):
    """Which regions to leave out."""

    min_size: int | Size | None = None
    max_size: int | Size | None = None
    no_border: bool = False

    @property
    def is_set(self) -> bool:
        return self != Filter()

    def keeps(self, table: Mapping[str, Any], image: "rk.Image") -> Any:
        """Tell which rows of a table with the groups ``area`` and ``border`` pass."""
        least, most = (in_pixels(it, image) for it in (self.min_size, self.max_size))
        is_kept = table["n_pixels"] >= (least or 0)
        if most is not None:
            is_kept &= table["n_pixels"] <= most
        if self.no_border:
            is_kept &= table["touches_border"] == 0
        return is_kept

    def apply(self, labels: Any, image: "rk.Image", command: str) -> tuple[Any, int]:
        """Return the other regions, and how many are left out."""
        import numpy as np

        from regionkit._core.arrays import label_dtype

        table = rk.measure(labels, properties=["area", "border"])
        is_kept = self.keeps(table, image)
        ids, n_left_out = table["label"][is_kept], int(np.count_nonzero(~is_kept))
        if command not in _RENUMBERED or not len(ids):
            return rk.keep(labels, ids), n_left_out
        numbers = np.arange(1, len(ids) + 1, dtype=label_dtype(len(ids)))
        return rk.paint(labels, dict(zip(ids.tolist(), numbers, strict=True))), n_left_out


_MIN_SIZE, *_OTHERS = Section("Leaving out regions", "filter", Filter).of(
    Option("--min-size", type=LEAST_SIZE, help="Leave out smaller regions."),
    Option("--max-size", type=MOST_SIZE, help="Leave out larger regions."),
    Option("--no-border", is_flag=True, help="Leave out regions that touch the image's border."),
)
FILTER_OPTIONS = (_MIN_SIZE, *_OTHERS)


def with_filters(command: str, options: Sequence[Option]) -> list[Option]:
    """Add a command's filters to its options. A --min-size of its own takes units as they do."""
    own = [_with_units(it) if it.name == _MIN_SIZE.name else it for it in options]
    names = {it.name for it in own}
    return own + [it for it in FILTER_OPTIONS if command in _FILTERED and it.name not in names]


def _with_units(option: Option) -> Option:
    option = copy.copy(option)
    option.type, option.metavar = LEAST_SIZE, None
    return option
