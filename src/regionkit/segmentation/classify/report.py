"""The accuracy of a classifier, as numbers and as text."""

import dataclasses
import math

import numpy as np

from regionkit._core.arrays import Array, Table

_MOST_MATRIX_COLUMNS = 12


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class AccuracyReport:
    """How the pixels of held-out samples were classified. Print it to read it.

    Attributes
    ----------
    names : tuple of str
    ids : (K,) ndarray of int
    n_samples : (K,) ndarray of int
        The polygons or scribbles of each class.
    confusion : (K, K) ndarray of int
        Pixels, with a row for each true class and a column for each class that was found.
    standard_error : float
        Of the accuracy, from how much the samples differ. A few large ones make it large.
    n_folds : int
    """

    names: tuple[str, ...]
    ids: Array
    n_samples: Array
    confusion: Array
    standard_error: float
    n_folds: int

    @property
    def accuracy(self) -> float:
        """The share of the pixels that got their own class. NaN if none could be held out."""
        return float(_share(self.confusion.trace(), self.confusion.sum()))

    @property
    def kappa(self) -> float:
        """Cohen's kappa: 0 is the agreement of chance, and 1 is perfect. It takes two classes."""
        if np.count_nonzero(self.confusion.any(axis=1)) < 2:
            return math.nan
        shares = _share(self.confusion, self.confusion.sum())
        chance = shares.sum(axis=0) @ shares.sum(axis=1)
        return float(_share(self.accuracy - chance, 1 - chance))

    @property
    def recall(self) -> Array:
        """(K,): the share of each class that was found, or producer's accuracy."""
        return _share(self.confusion.diagonal(), self.confusion.sum(axis=1))

    @property
    def precision(self) -> Array:
        """(K,): the share of what was called each class that is it, or user's accuracy."""
        called = self.confusion.sum(axis=0) * self.confusion.any(axis=1)
        return _share(self.confusion.diagonal(), called)

    @property
    def columns(self) -> Table:
        """A row for each class, ending in its row of ``confusion``."""
        return {
            "class": np.array(self.names, object),
            "class_id": self.ids,
            "n_samples": self.n_samples,
            "n_pixels": self.confusion.sum(axis=1),
            "recall": self.recall,
            "precision": self.precision,
            **{f"as_{name}": it for name, it in zip(self.names, self.confusion.T, strict=True)},
        }

    def __repr__(self) -> str:
        if not self.n_folds:
            return (
                "The accuracy is unknown: to hold out a sample, its class needs a second one, "
                "in another place."
            )
        lines = [
            f"Accuracy {self.accuracy:.1%} (standard error {_shown(self.standard_error, '.1%')}), "
            f"kappa {_shown(self.kappa, '.2f')}, on whole samples held out in {self.n_folds} folds",
            "",
            *self._table_lines(),
        ]
        if lone := [it for it, n in zip(self.names, self.n_samples, strict=True) if n == 1]:
            lines += ["", f"Not tested, for lack of a second sample: {', '.join(lone)}"]
        return "\n".join(lines)

    def _table_lines(self) -> list[str]:
        n_shown = len(self.ids) * (len(self.ids) <= _MOST_MATRIX_COLUMNS)
        header = ["", "class", "samples", "pixels", "recall", "precision"]
        rows = [header + [f"as {it}" for it in self.ids[:n_shown]]]
        for at, pixels in enumerate(self.confusion):
            counts = [f"{it:,}" for it in (self.n_samples[at], pixels.sum(), *pixels[:n_shown])]
            shares = [_shown(it[at], ".1%") for it in (self.recall, self.precision)]
            rows.append([str(self.ids[at]), self.names[at], *counts[:2], *shares, *counts[2:]])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        sides = "><".ljust(len(widths), ">")
        return ["  ".join(map("{:{}{}}".format, row, sides, widths)) for row in rows]


def _share(part: Array | float, whole: Array | float) -> Array:
    share: Array = part / np.where(np.greater(whole, 0), whole, np.nan)
    return share


def _shown(number: float, form: str) -> str:
    return "-" if math.isnan(number) else format(number, form)
