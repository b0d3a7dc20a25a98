"""Each band's quantiles and most frequent value, from an exact histogram of each region."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from regionkit._core.arrays import Array, Table
from regionkit.regions.measure.measurement import Measurement, RegionGeometry, Strip, by_band
from regionkit.regions.pairs import Pairs, count_pairs, join_pairs

_QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}


@dataclasses.dataclass(frozen=True, eq=False)
class Histogram(Measurement):
    """Its sums count each band's samples."""

    bands: list[Pairs]
    """How often each region, by its position, has each value."""
    groups = ("quantiles", "majority")
    needs_image = True
    is_optional = True

    @classmethod
    def total(cls, strip: Strip) -> Self:
        assert strip.values is not None
        pixels = slice(strip.scan.start * strip.scan.width, strip.scan.stop * strip.scan.width)
        slots, n_bands = strip.scan.flat[pixels], strip.values.shape[-1]
        bands = []
        for band in range(n_bands):
            counted = slots != 0
            if strip.known is not None:
                counted &= strip.known.reshape(-1, n_bands)[pixels, band] != 0
            values = strip.values.reshape(-1, n_bands)[pixels, band]
            pairs = count_pairs(slots[counted], values[counted])
            bands.append(pairs._replace(labels=np.searchsorted(strip.used, pairs.labels)))
        return cls._of(bands, len(strip.used))

    @classmethod
    def merge(cls, parts: Sequence[Self], rows: Array, n_rows: int) -> Self:
        own_rows = np.split(rows, np.cumsum([part.sums.shape[1] for part in parts[:-1]], dtype=int))
        moved = [
            [pairs._replace(labels=own[pairs.labels]) for pairs in part.bands]
            for part, own in zip(parts, own_rows, strict=True)
        ]
        return cls._of([join_pairs(band) for band in zip(*moved, strict=True)], n_rows)

    def take(self, rows: Array) -> Self:
        position = np.full(self.sums.shape[1], -1)
        position[rows] = np.arange(len(rows))
        moved = [pairs._replace(labels=position[pairs.labels]) for pairs in self.bands]
        return self._of([pairs.take(pairs.labels >= 0) for pairs in moved], len(rows))

    def report(self, geometry: RegionGeometry) -> Table:
        statistics: dict[str, list[Array]] = {}
        for pairs, sizes in zip(self.bands, self.sums, strict=True):
            has_samples = sizes > 0
            found: Table = {}
            if "quantiles" in geometry.options.groups:
                found |= _quantiles(pairs, sizes[has_samples])
            if "majority" in geometry.options.groups:
                _, values, counts = pairs.commonest()
                found |= {"majority": values, "majority_share": counts / sizes[has_samples]}
            for name, values in found.items():
                column = np.full(len(sizes), np.nan)
                column[has_samples] = values
                statistics.setdefault(name, []).append(column)
        return by_band(statistics, geometry.options)

    @classmethod
    def _of(cls, bands: list[Pairs], n_rows: int) -> Self:
        sizes = [np.bincount(pairs.labels, pairs.counts, n_rows) for pairs in bands]
        return cls(np.array(sizes, np.int64), bands)


def _quantiles(pairs: Pairs, sizes: Array) -> Table:
    """Interpolate between the two nearest samples, as ``np.quantile`` does."""
    ends, firsts = np.cumsum(pairs.counts), np.cumsum(sizes) - sizes

    def sample(ranks: Array) -> Array:
        places = np.searchsorted(ends, firsts + ranks.astype(np.int64), side="right")
        return np.asarray(pairs.values[places], np.float64)

    def quantile(share: float) -> Array:
        ranks = share * (sizes - 1)
        below = sample(np.floor(ranks))
        return np.asarray(below + (sample(np.ceil(ranks)) - below) * (ranks % 1))

    return {name: quantile(share) for name, share in _QUANTILES.items()}
