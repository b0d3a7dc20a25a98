"""What a Zarr folder holds, from its metadata files. Zarr itself is slow to import."""

import json
import os
import re
import threading
import warnings
from pathlib import Path
from typing import Any, NamedTuple

MADE_BY_US = {"creator": "regionkit"}
"""The attribute of an array that we put into a group, whose other arrays are not ours."""

_METADATA = {"zarr.json", ".zarray", ".zgroup", ".zattrs", ".zmetadata"}
# Left by programs that only look.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "pam.aux.xml"}
_CHUNK_KEY = re.compile(r"(c|\d+)([./]\d+)*")
_INTEGER_TYPE = re.compile(r"u?int\d+|[<>|][iu]\d")
_consolidating = threading.Lock()  # a batch may put many arrays into one group


class ZarrNode(NamedTuple):
    """An array or a group."""

    zarr_format: int
    dtype: str | None
    """A group has none."""
    attributes: dict[str, Any]


def read_node(folder: Path) -> ZarrNode | None:
    """Return the array or group in a folder, if it has one."""
    if metadata := _read_json(folder / "zarr.json"):
        dtype = None if metadata.get("node_type") == "group" else str(metadata.get("data_type"))
        return ZarrNode(3, dtype, metadata.get("attributes") or {})
    if metadata := _read_json(folder / ".zarray"):
        return ZarrNode(2, str(metadata.get("dtype")), _read_json(folder / ".zattrs"))
    return (
        ZarrNode(2, None, _read_json(folder / ".zattrs"))
        if _read_json(folder / ".zgroup")
        else None
    )


def enclosing_group(path: Path) -> ZarrNode | None:
    node = read_node(Path(os.path.realpath(path)).parent)
    return node if node and node.dtype is None else None


def harm_to_store(path: Path) -> str | None:
    """Say how writing at a path would damage the Zarr array or group around it."""
    target = path.resolve()
    if target.name in _METADATA and read_node(target.parent):
        return "it is the metadata of a Zarr folder"
    for folder in target.parents:
        if (node := read_node(folder)) and node.dtype:
            return f"it lies inside the Zarr array {folder}"
    if (group := enclosing_group(target)) and target.name in _levels(group):
        return f"it is a level of the image {target.parent}"
    return None


def why_not_labels(path: Path) -> str | None:
    """Say why a path is neither a lone integer array nor an OME label image."""
    folder = path.resolve()
    if (node := read_node(folder)) is None:
        return f"it is a {'folder' if folder.is_dir() else 'file'} that is no Zarr array"
    if node.dtype is None and "image-label" not in _ome(node):
        return "it is a Zarr group"
    if node.dtype and not path.suffix and not MADE_BY_US.items() <= node.attributes.items():
        return "it is an array that another program put into the group"
    arrays = [folder] if node.dtype else [folder / level for level in _levels(node)]
    for array in filter(None, map(read_node, arrays)):
        if not _INTEGER_TYPE.fullmatch(str(array.dtype)):
            return f"it holds values of type {array.dtype}"
    for parent, _, names in os.walk(folder):
        here = Path(parent)
        array_folder = next((it for it in arrays if here.is_relative_to(it)), None)
        for name in set(names) - _LITTER:
            is_metadata = name in _METADATA and any(it.is_relative_to(here) for it in arrays)
            key = (here / name).relative_to(array_folder).as_posix() if array_folder else ""
            if not (is_metadata or _CHUNK_KEY.fullmatch(key)):
                return f"it also holds {(here / name).relative_to(folder)}"
    return None


def update_consolidated(member: Path) -> None:
    """Renew the groups' summaries of their members, which would hide or misstate a new one."""
    import zarr

    while enclosing_group(member):
        member = member.parent
        store = zarr.storage.LocalStore(member)
        if zarr.open_group(store, mode="r").metadata.consolidated_metadata is not None:
            # Zarr warns of the draft's folder, and that format 3 has yet to specify summaries.
            with _consolidating, warnings.catch_warnings(action="ignore"):
                zarr.consolidate_metadata(store)


def _ome(group: ZarrNode) -> dict[str, Any]:
    nested = group.attributes.get("ome")
    return nested if isinstance(nested, dict) else group.attributes


def _levels(group: ZarrNode) -> list[str]:
    """Return the paths of an OME image's arrays. Other conventions also say "multiscales"."""
    images = [it for it in _ome(group).get("multiscales", ()) if isinstance(it, dict)]
    return [str(level.get("path")) for image in images for level in image.get("datasets", ())]


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
