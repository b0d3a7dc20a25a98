"""Regions as one self-contained web page, in which a slider moves through a hierarchy."""

import base64
import html
import shlex
import string
import zlib
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.ids import run_starts, to_slots
from regionkit.draw.labels import COLOUR_STEP, false_colours, slot_colours
from regionkit.image.arguments import as_raster
from regionkit.io.write.export import Export
from regionkit.io.write.picture_files import encode_jpeg, encode_png
from regionkit.regions.sums import sum_bands

# Browsers make no larger canvas, and the selection is saved through one.
_MOST_PIXELS, _LONGEST_SIDE = 2**27, 32767
_MOST_LOSSLESS_PIXELS = 1_000_000
_CUT_OPTIONS = ("--n-regions=", "--level=", "--region-size=")


def write_explorer(path: Path, export: Export) -> None:
    height, width = export.labels.shape
    if height * width > _MOST_PIXELS or max(height, width) > _LONGEST_SIDE:
        raise ValueError(
            f"a page holds up to {_MOST_PIXELS:,} pixels and {_LONGEST_SIDE:,} a side, not "
            f"{height:,} × {width:,}; write .tif or .gpkg"
        )
    parts = resources.files("regionkit.io") / "page"
    page = string.Template((parts / "page.html").read_text("utf-8")).substitute(
        title=html.escape(export.name or "Regions"),
        style=(parts / "style.css").read_text("utf-8"),
        # With no "<" left, no name can end the script element.
        data=msgspec.json.encode(_page_data(export)).decode().replace("<", "\\u003c"),
        script="\n".join(
            (parts / f"{name}.js").read_text("utf-8") for name in ("regions", "viewer", "page")
        ),
    )
    path.write_text(page, "utf-8")


def _page_data(export: Export) -> dict[str, Any]:
    tree, image, reference = export.hierarchy, export.image, export.reference
    slots, ids = to_slots(export.labels if tree is None else tree.leaves)
    flat = slots.ravel()
    starts = run_starts(flat)
    picture = export.picture
    colours = slot_colours(picture, slots, len(ids)) if picture else false_colours(ids)
    arrays = {
        "runSlots": flat[starts].astype("<i4"),
        "runLengths": np.diff(starts, append=flat.size).astype("<i4"),
        "ids": ids.astype("<f8"),
        "colours": colours.astype("<i4"),
    }
    words = [word for word in shlex.split(export.command) if not word.startswith(_CUT_OPTIONS)]
    data: dict[str, Any] = {
        "name": export.name,
        "shape": slots.shape,
        "spacing": (reference and reference.spacing) or (1, 1),
        "unit": (reference.unit or "unit") if reference and reference.spacing else "px",
        "command": export.command if tree is None else shlex.join(words),
        "colourStep": COLOUR_STEP,
        "picture": _picture(picture.to_rgb() if picture else colours[slots]),
        "bands": [],
    }
    if image:
        raster = as_raster(image)
        sums, counts = np.hsplit(sum_bands(slots, len(ids), raster)[:, 1:], 2)
        arrays |= {"sums": sums.astype("<f8"), "counts": counts.astype("<f8")}
        data["bands"] = image.band_names or _band_names(raster.n_channels, raster.is_photo)
    if tree is not None:
        arrays["merges"] = tree.merges.astype("<i4")
        data |= {"nLeaves": tree.n_leaves, "nRegions": int(export.labels.max())}
    return data | {"arrays": {name: _packed(array) for name, array in arrays.items()}}


def _band_names(count: int, is_photo: bool) -> list[str]:
    if is_photo:
        return ["red", "green", "blue"] if count == 3 else ["value"]
    return [f"band {band}" for band in range(count)]


def _picture(rgb: Array) -> str:
    is_small = rgb.size <= 3 * _MOST_LOSSLESS_PIXELS
    kind, encoded = ("png", encode_png(rgb)) if is_small else ("jpeg", encode_jpeg(rgb))
    return f"data:image/{kind};base64,{base64.b64encode(encoded).decode()}"


def _packed(array: Array) -> dict[str, str]:
    deflated = zlib.compress(array.tobytes(), 1)
    return {"type": array.dtype.name, "bytes": base64.b64encode(deflated).decode()}
