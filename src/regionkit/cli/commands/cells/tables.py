"""One row a cell, and one row an image."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

import regionkit as rk
from regionkit._core.arrays import Array, Labels, Table
from regionkit.cli.commands.cells.compartments import Compartments, smoothed
from regionkit.regions.by_region import ByRegion
from regionkit.regions.measure.totals import MEASUREMENTS

_USUAL_GROUPS = ("area", "perimeter", "moments", "convex", "intensity", "sum", "diameter")
_OF_IMAGE = {group for kind in MEASUREMENTS if kind.needs_image for group in kind.groups}


def with_short_names(image: rk.Image, typed: Mapping[int, str]) -> rk.Image:
    """Name channels alike throughout a plate: as typed, or without the words that all share."""
    if not (names := image.band_names):
        return image
    words = [set(re.split(r"[_.]", name)) for name in names]
    shared = set.intersection(*words) if len(names) > 1 else set()
    short = ["_".join(it for it in re.split(r"[_.]", name) if it not in shared) for name in names]
    chosen = [(own if shared else name) or name for own, name in zip(short, names, strict=True)]
    for at, word in typed.items():
        if not word.isdecimal():
            chosen[at] = chosen[at] if chosen[at].casefold() == word.casefold() else word
    return dataclasses.replace(image, band_names=tuple(chosen))


def cell_table(parts: Compartments, image: rk.Image, properties: Sequence[str] | None) -> Table:
    """Return each cell's place, then the columns of its parts under their prefixes."""
    groups = {*(properties or ["default"])}
    if "default" in groups:
        groups = groups - {"default"} | {*_USUAL_GROUPS}
    table = rk.measure(parts.cells, image, properties=["centroid", "border"])
    ids = table["label"]
    of_content = groups & {"area", *_OF_IMAGE}
    measured = [
        ("cell", parts.cells, groups),
        ("nucleus", parts.nuclei, groups),
        ("cytoplasm", np.where(parts.nuclei > 0, 0, parts.cells), of_content),
    ]
    if parts.spots is not None:
        owners = rk.relate(parts.spots, parts.cells)["parent"]
        in_nuclei = rk.relate(parts.spots, parts.nuclei > 0)["share"] > 0.5
        table["spot_count"] = _counts(owners, ids)
        table["nucleus_spot_count"] = _counts(owners[in_nuclei], ids)
        measured.append(("spot", rk.paint(parts.spots, owners), of_content))
    for name, labels, wanted in measured:
        own = rk.measure(labels, image, properties=wanted, named_columns=True)
        table |= _columns(name, own, ids)
    return table


def quality_row(parts: Compartments, channels: Mapping[str, rk.Image]) -> dict[str, float]:
    """Return the figures by which a bad field stands out among a plate's."""
    nuclei, cells = channels["nucleus"], parts.cells
    n_valid = cells.size if nuclei.mask is None else np.count_nonzero(nuclei.mask)
    n_nuclei = int(parts.nuclei.max())
    with_cytoplasm = np.count_nonzero(np.bincount(cells[parts.nuclei == 0])[1:])
    row: dict[str, float] = {
        "nuclei": n_nuclei,
        "nucleus_diameter": parts.diameter * min(nuclei.spacing or [1]) or math.nan,
        "without_cytoplasm": n_nuclei - int(with_cytoplasm),
        "confluence": np.count_nonzero(cells) / max(int(n_valid), 1),
        "focus": _focus(nuclei),
    }
    if parts.cell_threshold is not None:
        row["cell_threshold"] = parts.cell_threshold
    if parts.spots is not None:
        owners = rk.relate(parts.spots, cells)["parent"]
        row |= {"spots": len(owners), "spots_outside_cells": int(np.sum(owners == 0))}
    return row | {
        f"{role}_saturation": _saturation(channels[role]) for role in reversed([*channels])
    }


def _columns(prefix: str, table: Table, ids: Labels) -> Table:
    """Give every cell a row. One that lacks this part has a size and sums of 0, and no others."""
    rows, has_part = ByRegion(table["label"], table["label"]).find(ids)
    columns = {}
    for name, values in table.items():
        if name != "label":
            adds_up = name in ("n_pixels", "area") or name.startswith("sum_")
            padded = np.append(values, 0 if adds_up else np.nan)
            columns[f"{prefix}_{name}"] = padded[np.where(has_part, rows, -1)]
    return columns


def _counts(owners: Labels, ids: Labels) -> Array:
    return np.bincount(owners, minlength=ids.max(initial=0) + 1)[ids]


def _focus(channel: rk.Image) -> float:
    """Return the typical step between neighbours over the spread of values. Blur lowers it."""
    values = smoothed(channel).astype(np.float64)
    if (valid := channel.mask) is not None:
        values[~valid] = np.nan
    steps = np.concatenate([np.diff(values, axis=axis).ravel() for axis in (-2, -1)])
    steps = steps[~np.isnan(steps)]
    return float(steps.std() / np.nanstd(values)) if steps.any() else math.nan


def _saturation(channel: rk.Image) -> float:
    """Return the share of pixels that have the greatest value."""
    values = channel.bands if channel.mask is None else channel.bands[channel.mask]
    return float(np.mean(values == values.max())) if values.size else math.nan
