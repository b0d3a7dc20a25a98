"""Tables as CSV."""

import functools
import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TextIO

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit._core.threads import spans
from regionkit.io.write.export import Export

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def write_measurements(path: Path, export: Export) -> None:
    save_csv(path, export.tables())


def save_csv(path: Path, tables: Iterable[Mapping[str, ArrayLike]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, tables)


def write_csv(file: TextIO, tables: Iterable[Mapping[str, ArrayLike]]) -> None:
    """Write the tables under one header. NaN is an empty cell, and text is never a formula."""
    for index, table in enumerate(tables):
        if index == 0:
            file.write(",".join(map(_text_cell, table)) + "\n")
        columns = [np.asarray(column) for column in table.values()]
        for rows in spans(len(columns[0]), len(columns)) if len(columns[0]) else ():
            parts: list[list[str]] = []
            part = (column[rows] for column in columns)
            for are_numbers, group in itertools.groupby(part, _are_json_numbers):
                alike = list(group)
                parts += [_number_rows(alike)] if are_numbers else map(_cells, alike)
            lines = parts[0] if len(parts) == 1 else list(map(",".join, zip(*parts, strict=True)))
            if len(columns) == 1:  # readers skip an empty line
                lines = [line or '""' for line in lines]
            file.write("\n".join(lines) + "\n")


def _are_json_numbers(column: Array) -> bool:
    return column.dtype.kind in "iu" or (column.dtype.kind == "f" and not np.isinf(column).any())


def _number_rows(columns: list[Array]) -> list[str]:
    """Format numbers through JSON, which msgspec does many times faster than ``csv`` does."""
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    return msgspec.json.encode(rows)[2:-2].replace(b"null", b"").decode().split("],[")


def _cells(column: Array) -> list[str]:
    spell = functools.cache(_text_cell)  # a column of classes or file names repeats itself
    return [
        spell(it) if isinstance(it, str) else "" if it is None or it != it else str(it)
        for it in column.tolist()
    ]


def _text_cell(text: str) -> str:
    """Quote text as RFC 4180 says."""
    text = f"'{text}" if text.startswith(_FORMULA_STARTS) else text
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text
