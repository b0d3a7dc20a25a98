"""Pillow's images as ``Image``, whether we opened the file or the caller did."""

import dataclasses
import os
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageSequence

from regionkit._core.arrays import Array
from regionkit.image.image import Image
from regionkit.image.orientation import upright


def decode(picture: PIL.Image.Image) -> Image:
    """Return an upright image. The frames of an animation are its time points."""
    if getattr(picture, "n_frames", 1) == 1:
        return _decode_frame(picture)
    mode, size, frames = _plain_mode(picture), picture.size, []
    for frame in ImageSequence.Iterator(picture):
        if frame.size != size:  # Pillow lets a GIF grow, past any check of its header
            raise OSError("one of its frames is larger than its first")
        frames.append(np.asarray(frame.convert(mode)))
    return picture_image(np.stack(frames), "TYX")


def from_pillow(picture: PIL.Image.Image, *, are_labels: bool) -> Image:
    """Return a caller's picture. Of an animation, that is the frame which it is at."""
    source, image = os.fsdecode(getattr(picture, "filename", "")), _decode_frame(picture)
    pixels = image.pixels != 0 if are_labels and picture.mode == "1" else image.pixels
    return dataclasses.replace(
        image, pixels=pixels, is_lossy=_is_lossy(picture, source), name=Path(source).name
    )


def picture_image(pixels: Array, axes: str = "YX", indices: Array | None = None) -> Image:
    """Wrap grey or RGB pixels, whose second or fourth channel is alpha."""
    if pixels.ndim == len(axes):
        return Image(pixels, axes)
    return Image(pixels, axes + "C", has_alpha=pixels.shape[-1] in (2, 4), indices=indices)


def is_lossy_webp(path: Path) -> bool:
    return b"VP8L" not in path.read_bytes()


def orientation_of(picture: PIL.Image.Image) -> int:
    return int(picture.getexif().get(ExifTags.Base.Orientation, 1))


def _decode_frame(picture: PIL.Image.Image) -> Image:
    mode = _plain_mode(picture)
    indices = np.array(picture) if picture.mode == "P" else None
    straight = picture.convert("LA") if picture.mode == "La" else picture
    pixels = np.array(straight if straight.mode == mode else straight.convert(mode))
    return upright(picture_image(pixels, indices=indices), orientation_of(picture))


def _plain_mode(picture: PIL.Image.Image) -> str:
    """Return the mode of grey or RGB, with any alpha, that holds a picture at its full depth."""
    if picture.mode.startswith(("I", "F")):
        return picture.mode
    is_grey = picture.mode in ("1", "L", "LA", "La")
    return ("L" if is_grey else "RGB") + "A" * picture.has_transparency_data


def _is_lossy(picture: PIL.Image.Image, source: str) -> bool:
    if picture.format == "WEBP":  # Pillow does not say which of the two codecs it met
        return Path(source).is_file() and is_lossy_webp(Path(source))
    return picture.format in ("JPEG", "MPO") or "jpeg" in str(picture.info.get("compression"))
