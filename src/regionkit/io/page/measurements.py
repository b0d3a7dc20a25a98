"""The page's table: the CSV's columns, for the regions of every cut. The page measures nothing."""

from typing import Any

import numpy as np

from regionkit._core.arrays import Array, Labels, Table
from regionkit._core.notices import notice
from regionkit.image.arguments import as_raster
from regionkit.image.image import Image
from regionkit.io.page.packing import pack_array
from regionkit.io.write.export import Export
from regionkit.regions.measure.method import plan_table
from regionkit.regions.measure.nodes import measure_nodes
from regionkit.regions.measure.properties.histogram import Histogram

# Each region of the finest measured cut costs the page about 400 bytes, with the merges above it.
MOST_MEASURED = 10_000


def pack_measurements(export: Export, ids: Labels) -> dict[str, Any]:
    """Return the columns, the node that each row is of, and the finest cut that they cover.

    ``ids`` are the labels of the leaves, ascending.
    """
    if export.hierarchy is None:
        nodes, table = _measure_labels(export, ids)
        most = len(ids)
    else:
        most = max(MOST_MEASURED, 2 * export.largest)
        nodes, table = _measure_cuts(export, most)
    return {
        "nodes": pack_array(nodes),
        "mostRegions": most,
        "columns": [{"name": name, **_pack_column(values)} for name, values in table.items()],
        "units": _units(export.reference),
        "bands": _bands(export.image, table),
    }


def _measure_labels(export: Export, ids: Labels) -> tuple[Array, Table]:
    """Take the CSV's rows, less those of features that others hide entirely."""
    batches = list((export.by_feature or export).tables())
    table = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    is_shown = np.isin(table["label"], ids)
    table = {name: values[is_shown] for name, values in table.items()}
    return np.searchsorted(ids, table["label"]), table


def _measure_cuts(export: Export, most: int) -> tuple[Array, Table]:
    assert export.hierarchy
    wanted, shape = export.options, export.labels.shape
    image, options = plan_table(
        export.placed_labels, export.image, shape, wanted.properties, wanted.named_columns
    )
    # A histogram for each node could take many times the memory of the image.
    if left_out := options.groups & {*Histogram.groups}:
        notice(f"a page with a slider has no {' or '.join(sorted(left_out))}; write a CSV for that")
    options = options._replace(groups=options.groups - left_out)
    raster = None if image is None else as_raster(image)
    nodes, table = measure_nodes(export.hierarchy, raster, options, most)
    return nodes, export.in_scene(table)


def _pack_column(values: Array) -> dict[str, Any]:
    """Pack numbers, or else the position of each cell among the column's distinct texts."""
    if values.dtype.kind in "biuf":
        return {"values": pack_array(values)}
    cells = values.tolist()
    if all(cell is None or _fits_float(cell) for cell in cells):
        return {"values": pack_array(np.array(cells, np.float64))}
    texts = ["" if cell is None else str(cell) for cell in cells]
    positions = {text: at for at, text in enumerate(dict.fromkeys(texts))}
    codes = np.array([positions[text] for text in texts], np.int32)
    return {"values": pack_array(codes), "texts": list(positions)}


def _fits_float(cell: object) -> bool:
    return isinstance(cell, float) or (type(cell) is int and cell.bit_length() <= 53)


def _units(reference: Image | None) -> str:
    if not (reference and reference.spacing):
        return "Sizes are in pixels."
    if not reference.unit:
        return "Sizes are in the unit of the pixel spacing, and boxes in pixels."
    return f"Lengths are in {reference.unit}, areas in {reference.unit}², and boxes in pixels."


def _bands(image: Image | None, table: Table) -> str:
    """Say what the numbers in the columns' names stand for."""
    if image is None or "mean_0" not in table:
        return ""
    is_colour = image.channels == "colour" and image.bands.shape[-1] == 3
    names = image.band_names or (("red", "green", "blue") if is_colour else ())
    listed = ", ".join(f"{band} = {name}" for band, name in enumerate(names) if name)
    return listed and f"Bands: {listed}."
