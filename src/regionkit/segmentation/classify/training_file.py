"""A training table as CSV: one header, and the same facts about its source at each row's end."""

import csv
import io
import os
from pathlib import Path

import numpy as np

from regionkit._core.arrays import Table
from regionkit.segmentation.classify.features import Source, feature_names

FORMAT_VERSION = 1

_TEXT = ("class", "sample")
_COUNTS = ("class_id", "region", "n_pixels")
_FACTS = ("ndim", "region_size", "pixel_size", "unit", "format_version")
# Text that starts with anything but a letter or a digit gets this before it, so that no
# spreadsheet runs it as a formula.
_TEXT_MARK = "'"


def write_table(path: str | os.PathLike[str], columns: Table, source: Source) -> None:
    if Path(path).suffix.lower() != ".csv":
        raise ValueError(f"a training table's file must end in .csv, unlike {path}")
    facts = source.ndim, source.region_size, source.pixel_size, _marked(source.unit), FORMAT_VERSION
    # As text, a float32 has the fewest digits that give it back.
    cells = [
        map(_marked, column) if name in _TEXT else map(str, column)
        for name, column in columns.items()
    ]
    writer = csv.writer(content := io.StringIO())
    writer.writerow([*columns, *_FACTS])
    writer.writerows(row + facts for row in zip(*cells, strict=True))
    Path(path).write_text(content.getvalue(), encoding="utf-8", newline="")


def read_table(path: str | os.PathLike[str]) -> tuple[Table, Source]:
    if Path(path).suffix.lower() != ".csv":
        raise ValueError(
            f"{path} is no training table, which ends in .csv; "
            "regionkit.read_labels(path, image, field=...) reads samples, as --samples does"
        )
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            header, *rows = list(filter(None, csv.reader(file))) or [[]]
        return _parse(header, rows)
    except KeyError as error:
        cause = f"it lacks the column {error}"
    except (ValueError, OverflowError, csv.Error) as error:
        cause = str(error)
    raise ValueError(f"cannot read {path} as a training table: {cause}")


def _parse(header: list[str], rows: list[list[str]]) -> tuple[Table, Source]:
    if not rows:
        raise ValueError("it has no rows")
    for number, row in enumerate(rows, 2):
        if len(row) != len(header):
            raise ValueError(f"row {number} has {len(row)} cells, and the header {len(header)}")
    cells = dict(zip(header, zip(*rows, strict=True), strict=True))
    if (version := max(map(int, {*cells["format_version"]}))) > FORMAT_VERSION:
        raise ValueError(f"its format {version} needs a newer regionkit")
    if len({*zip(cells["ndim"], cells["region_size"], strict=True)}) > 1:
        raise ValueError("its rows differ in ndim or region_size")
    bands = tuple(name.removeprefix("mean_") for name in header if name.startswith("mean_"))
    if not bands:
        raise ValueError("it has no column of a band's mean")
    sizes = (float(it) if (it := cells[name][0]) else None for name in _FACTS[1:3])
    unit = cells["unit"][0].removeprefix(_TEXT_MARK)
    source = Source(bands, int(cells["ndim"][0]), next(sizes), next(sizes), unit)
    columns = {
        name: np.array([cell.removeprefix(_TEXT_MARK) for cell in cells[name]], object)
        for name in _TEXT
    }
    columns |= {name: np.array(cells[name], np.int64) for name in _COUNTS}
    columns |= {name: np.array(cells[name], np.float32) for name in feature_names(bands)}
    for name, column in columns.items():
        if name in _COUNTS and column.min() < 1:
            raise ValueError(f"its column {name!r} must count from 1, but holds {column.min()}")
        if name not in _TEXT and not np.isfinite(column).all():
            raise ValueError(f"its column {name!r} holds numbers that are not finite")
    return columns, source


def _marked(text: str) -> str:
    return text if not text or text[0].isalnum() else _TEXT_MARK + text
