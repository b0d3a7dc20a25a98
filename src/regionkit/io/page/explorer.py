"""Regions as one self-contained web page, in which to explore and label them."""

import hashlib
import html
import string
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.ids import run_starts, to_slots
from regionkit.draw.labels import false_colours, slot_colours
from regionkit.io.page.geotiff_tags import geotiff_tags
from regionkit.io.page.measurements import pack_measurements
from regionkit.io.page.packing import pack_array, pack_picture
from regionkit.io.write.export import Export

# Browsers decode and draw no larger picture.
_MOST_PIXELS = 2**27
_LONGEST_SIDE = 32767
# They are joined into one module, as a page in a single file can import nothing.
_SCRIPTS = (
    *("helpers", "unpack", "runs", "regions", "measurements", "work", "brushes", "storage"),
    *("png", "tiff", "downloads", "viewport", "colours", "viewer", "explorer"),
    *("pointer", "keyboard", "toolbar", "label_panel", "region_panel", "table", "page"),
)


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
        script="\n".join((parts / f"scripts/{it}.js").read_text("utf-8") for it in _SCRIPTS),
    )
    path.write_text(page, "utf-8")


def _page_data(export: Export) -> dict[str, Any]:
    tree, picture, reference = export.hierarchy, export.picture, export.reference
    slots, ids = to_slots(export.labels if tree is None else tree.leaves)
    starts = run_starts(slots.ravel())
    # The page numbers the slots that have pixels from 1, and calls them leaves.
    used, run_leaves = np.unique(np.r_[0, slots.ravel()[starts]], return_inverse=True)
    run_leaves, run_lengths = run_leaves[1:], np.diff(starts, append=slots.size)
    colours = slot_colours(picture, slots, len(ids)) if picture else false_colours(ids)
    title, leaf_runs = f"{slots.shape} {export.name!a}", (run_leaves, run_lengths)
    return {
        "name": export.name,
        "shape": slots.shape,
        # The browser keeps the work under these, so a page that is made again finds it.
        "imageId": _digest(title, export.image.bands if export.image else leaf_runs),
        "leavesId": _digest(title, leaf_runs),
        "command": export.command,
        "remark": export.remark,
        "classNames": [(label, name) for label, name in export.names.items() if label > 0],
        "picture": pack_picture(picture.to_rgb() if picture else colours[slots]),
        "geotiffTags": geotiff_tags(reference) if reference and reference.transform else None,
        "runLeaves": pack_array(run_leaves),
        "runLengths": pack_array(run_lengths),
        "leafColours": pack_array(colours[used]),
        "falseColours": pack_array(false_colours(ids[used])),
        "merges": None if tree is None else pack_array(tree.merges),
        "nRegions": len(used) - 1 if tree is None else export.largest,
        "measurements": pack_measurements(export, ids[used[1:]]),
    }


def _digest(title: str, arrays: Iterable[Array]) -> str:
    digest = hashlib.sha256(title.encode())
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()[:32]
