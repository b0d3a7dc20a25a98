"""The rows of a table, and the numbers and words in their cells."""

import contextlib
import math
import re
from collections import Counter
from typing import NamedTuple

SAMPLE_ROWS = 200
GROUP_MARKS = {".": ",' \u00a0\u202f’", ",": ".' \u00a0\u202f’"}
NUMBER = {
    decimal: re.compile(
        rf"[-+−]?(?:(?:[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:[eE][-+−]?\d+)?"
    )
    for decimal, groups in GROUP_MARKS.items()
}
_TO_PYTHON = {
    decimal: str.maketrans(decimal + "−", ".-", groups) for decimal, groups in GROUP_MARKS.items()
}
_PLAIN_CHARACTERS = {decimal: re.compile(f"[-+0-9eE{decimal}]*") for decimal in GROUP_MARKS}
NO_VALUE = {"", "nan", "na", "n/a", "#n/a", "null", "inf", "-inf", "-", "?", "nd", "n.d.", "bdl"}
_DIGITS = r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
# Measurements that are no plain numbers: <0.1 and (2), and then $5, 12%, 3 mm and 7 ± 1.
BOUND = re.compile(rf"[<>≤≥~≈]=? ?{_DIGITS}|\({_DIGITS}\)")
_QUANTITY = re.compile(
    rf"(?:[-(]?[$€£¥'] ?)?{_DIGITS}"
    rf"(?: ?(?:[-%‰$€£¥*)]+|°[CF]?|[kcmµμun]?[mgs]|px|± ?{_DIGITS})| [^\W\d]{{1,4}}(?:/\w+)?)?"
)
_WORD = re.compile(r"[^\W_]+|#")
_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DATE = re.compile(r"\d+(?:\.\d+){2,}")


class TableRow(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in NUMBER.values())


def is_measurement(cell: str) -> bool:
    """Tell whether a cell is meant as a number, though it may be none that can be used."""
    if is_number(cell):
        return True
    return bool(BOUND.fullmatch(cell) or (_QUANTITY.fullmatch(cell) and not _DATE.fullmatch(cell)))


def is_comment(row: TableRow) -> bool:
    return row.cells[0].startswith(("# ", "##", "```")) or row.cells[0] == "#"


def check_width(rows: list[TableRow], header: list[str]) -> int:
    """Return the table's number of columns, which no row may exceed."""
    width = len(header) or Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    for row in rows:
        if len(row.cells) > width:
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, but the table has {width} columns; "
                "if commas are decimal marks, part the cells with semicolons"
            )
    return width


def cell_value(cell: str, decimal: str | None = None) -> float:
    """Return a cell's number, or NaN. Without ``decimal``, either mark will do."""
    if cell.replace(decimal or ".", "", 1).isdecimal():  # the usual case, and far faster
        return float(cell.replace(",", "."))
    for mark in decimal or ".,":
        if NUMBER[mark].fullmatch(cell):
            return float(cell.translate(_TO_PYTHON[mark]))
    return math.nan


def column_values(cells: list[str], decimal: str) -> list[float]:
    """Return each cell's `cell_value`, at once if all are numbers as programs write them."""
    if _PLAIN_CHARACTERS[decimal].fullmatch("".join(cells)):
        with contextlib.suppress(ValueError):
            return [float(cell.replace(",", ".")) for cell in cells]
    return [cell_value(cell, decimal) for cell in cells]


def cell_words(cell: str) -> list[str]:
    """Part ``sample_id``, ``Sample ID`` and ``SampleID`` alike."""
    return _WORD.findall(_CASE_CHANGE.sub(" ", cell).casefold())


def name_pattern(name: str) -> str:
    """Return what the names of a series share, such as A, B, C or P1, P2, P3."""
    return "A" if len(name) == 1 else re.sub(r"\d+", "0", name)
