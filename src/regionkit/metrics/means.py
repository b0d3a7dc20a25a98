"""The scores of a set of images."""

from collections.abc import Mapping, Sequence
from statistics import fmean


def mean_scores(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Average each score. As in BSDS500, an image's covering counts once for each annotator."""
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return {
        name: fmean(values, columns["annotators"] if name == "covering" else None)
        for name, values in columns.items()
    }
