"""Weighted graphs as text: a line ``Nv Ne c``, then ``Ne`` lines ``u v w``."""

import io
import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels

MOST_VERTICES = 20_000_000

_WHOLE = re.compile(r"\+?0*([0-9]{1,19})(?:\.0*)?")
_REAL = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_LARGEST_EXACT_SCALE = 2**53 - 1
_QUOTED_LENGTH = 40
_VERTICES_PER_PIECE = 1 << 16


class Graph(NamedTuple):
    """The arguments of ``cluster.felzenszwalb``."""

    n: int
    edges: Array
    weights: Array
    """uint64 if all are written as whole numbers, or else float64."""
    scale: float


class _Line(NamedTuple):
    number: int
    fields: list[str]


def parse_graph(content: bytes) -> Graph:
    """Parse UTF-8 text. Any white space parts the numbers, and blank lines do not count."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("this is not UTF-8 text; save it as plain text in UTF-8") from None
    lines = _lines(text)
    if (header := next(lines, None)) is None:
        raise ValueError("there is nothing to read; the first line should be 'Nv Ne c'")
    n, n_edges, scale = _parse_header(header)

    ends, weights, line = [], [], header
    for line in itertools.islice(lines, min(n_edges, len(text))):
        _check_width(line, "u v w")
        ends += [_vertex(line, 0, n), _vertex(line, 1, n)]
        weights.append(_amount(line, 2, "the weight"))
    if len(weights) < n_edges:
        raise ValueError(
            f"the text ends after line {line.number}, with {len(weights)} of the {n_edges} edges "
            f"that line {header.number} announces"
        )
    if extra := next(lines, None):
        raise ValueError(
            f"line {extra.number} goes beyond the {n_edges} edges that line {header.number} "
            "announces"
        )
    dtype = np.uint64 if all(isinstance(weight, int) for weight in weights) else np.float64
    return Graph(n, np.array(ends, np.uint32).reshape(-1, 2), np.array(weights, dtype), scale)


def format_clusters(labels: Labels) -> Iterator[str]:
    """Yield, piece by piece, one line of ascending vertices for each label in turn."""
    vertices = np.argsort(labels, kind="stable")
    ends_line = np.diff(labels[vertices], append=0) != 0
    for start in range(0, len(labels), _VERTICES_PER_PIECE):
        piece = slice(start, start + _VERTICES_PER_PIECE)
        pairs = zip(vertices[piece].tolist(), ends_line[piece].tolist(), strict=True)
        yield "".join([f"{vertex}\n" if is_last else f"{vertex} " for vertex, is_last in pairs])


def _lines(text: str) -> Iterator[_Line]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if fields := line.split():
            yield _Line(number, fields)


def _parse_header(line: _Line) -> tuple[int, int, float]:
    _check_width(line, "Nv Ne c")
    n, n_edges = _whole(line.fields[0]), _whole(line.fields[1])
    if n is None or n > MOST_VERTICES:
        raise _bad_field(line, 0, "Nv", f"a whole number from 0 to {MOST_VERTICES:,}")
    if n_edges is None:
        raise _bad_field(line, 1, "Ne", "the number of edges")
    scale = _amount(line, 2, "c")
    if scale > _LARGEST_EXACT_SCALE:
        raise _bad_field(line, 2, "c", f"at most {_LARGEST_EXACT_SCALE}")
    return n, n_edges, scale


def _check_width(line: _Line, form: str) -> None:
    if len(line.fields) != 3:
        found = " ".join(line.fields)[:_QUOTED_LENGTH]
        raise ValueError(
            f"line {line.number} should be three numbers parted by spaces, '{form}', not {found!r}"
        )


def _vertex(line: _Line, column: int, n: int) -> int:
    vertex = _whole(line.fields[column])
    if vertex is None or vertex >= n:
        known = f"from 0 to {n - 1}" if n else "below Nv, which is 0"
        raise _bad_field(line, column, "a vertex", f"a whole number {known}")
    return vertex


def _amount(line: _Line, column: int, name: str) -> int | float:
    field = line.fields[column]
    if (whole := _whole(field)) is not None:
        return whole
    if _REAL.fullmatch(field) and 0 <= float(field) < math.inf:
        return float(field)
    raise _bad_field(line, column, name, "a finite number of at least 0, such as 12 or 0.5")


def _whole(field: str) -> int | None:
    """Return a whole number below 10**19, which uint64 holds, or else ``None``."""
    if len(field) < 20 and field.isascii() and field.isdigit():  # the usual case, and far faster
        return int(field)
    match = _WHOLE.fullmatch(field)
    return int(match[1]) if match else None


def _bad_field(line: _Line, column: int, name: str, wanted: str) -> ValueError:
    found = line.fields[column][:_QUOTED_LENGTH]
    return ValueError(f"line {line.number} has {found!r} for {name}, which must be {wanted}")
