"""Pillow's images as ``Image``, whether we opened the file or the caller did."""

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageSequence

from regionkit._core.arrays import Array
from regionkit.image.image import Image
from regionkit.image.orientation import upright


def decode(picture: PIL.Image.Image) -> Image:
    """Return an upright image. The frames of an animation are its time points."""
    grey = picture.mode in ("1", "L", "LA")
    mode = ("L" if grey else "RGB") + "A" * picture.has_transparency_data
    if getattr(picture, "n_frames", 1) > 1:
        frames = [np.asarray(frame.convert(mode)) for frame in ImageSequence.Iterator(picture)]
        return picture_image(np.stack(frames), "TYX")
    indices = np.array(picture) if picture.mode == "P" else None
    pixels = np.array(picture if picture.mode == mode else picture.convert(mode))
    return upright(picture_image(pixels, indices=indices), orientation_of(picture))


def picture_image(pixels: Array, axes: str = "YX", indices: Array | None = None) -> Image:
    """Wrap grey or RGB pixels, whose second or fourth channel is alpha."""
    if pixels.ndim == len(axes):
        return Image(pixels, axes)
    return Image(pixels, axes + "C", has_alpha=pixels.shape[-1] in (2, 4), indices=indices)


def orientation_of(picture: PIL.Image.Image) -> int:
    return int(picture.getexif().get(ExifTags.Base.Orientation, 1))
