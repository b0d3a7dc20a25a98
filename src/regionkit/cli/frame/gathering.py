"""One CSV for many images or time points, which also names the inputs that failed."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from regionkit.cli.frame.batch import ERROR_COLUMN
from regionkit.io.write.drafts import atomic_path

Rows: TypeAlias = Mapping[str, Any]
"""Columns, of which the first names the input. A lone value stands for a whole column."""


def save_gathered(path: Path, parts: Sequence[Rows], failures: Mapping[str, str]) -> None:
    """Write parts under one header, with empty cells where one lacks a column, then failures."""
    from regionkit.io.write.table import save_csv

    key = next(iter(parts[0]))
    parts = [*parts, *({key: name, ERROR_COLUMN: cause} for name, cause in failures.items())]
    names = dict.fromkeys(name for part in parts for name in part)

    def aligned(part: Rows) -> Rows:
        shape = np.broadcast_shapes(1, *map(np.shape, part.values()))
        return {name: np.broadcast_to(part.get(name, math.nan), shape) for name in names}

    with atomic_path(path) as draft:
        save_csv(draft, map(aligned, parts))
