"""The OME-XML in a TIFF's description."""

import math
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from regionkit.io.errors import DamagedError
from regionkit.io.units import Length, length


class OmeXmlImage(NamedTuple):
    name: str
    pixels: Element
    is_stored: bool
    """Whether any file that holds its planes is there."""


def images_of(text: str | None, folder: Path) -> list[OmeXmlImage]:
    if not text:
        return []
    root = ElementTree.fromstring(text)

    def is_there(planes: Element) -> bool:
        file = planes.find("{*}UUID")
        if file is None or file.text == root.get("UUID"):
            return True
        return (folder / file.get("FileName", "")).is_file()

    return [
        OmeXmlImage(image.get("Name", ""), it, any(map(is_there, it.iterfind("{*}TiffData"))))
        for image in root.iterfind("{*}Image")
        for it in image.iterfind("{*}Pixels")
    ]


def companion_of(path: Path, text: str | None) -> str | None:
    """Return the metadata of a file that keeps them in a ``.companion.ome`` file beside it."""
    if not text or "BinaryOnly" not in text:
        return None
    link = ElementTree.fromstring(text).find("{*}BinaryOnly")
    name = "" if link is None else Path(link.get("MetadataFile", "")).name
    if not name.lower().endswith((".ome", ".xml")) or not path.with_name(name).is_file():
        return None
    return path.with_name(name).read_text("utf-8")


def check_planes(pixels: Element, page: Any, n_samples: int) -> None:
    """Refuse pages that are those of an image, but too few. Other metadata are merely stale."""
    width, height, *others = (length(pixels.get(f"Size{axis}"), "") for axis in "XYZCT")
    if width and height and (width.size, height.size) == (page.imagewidth, page.imagelength):
        promised = math.prod(it.size for it in (width, height, *others) if it)
        if n_samples < promised:
            raise DamagedError("some of the planes that its OME metadata list are missing")


def pixel_sizes(pixels: Element) -> list[Length | None]:
    return [
        length(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "um"))
        for axis in "ZYX"
    ]


def channel_names(pixels: Element) -> list[str]:
    return [channel.get("Name", "") for channel in pixels.iterfind("{*}Channel")]
