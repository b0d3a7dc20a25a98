"""The pictures that --overlay, --colorize and --mean-colors write."""

import math
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from regionkit._core.arrays import Labels
from regionkit._core.routing import is_lazy
from regionkit.draw.labels import colorize, mean_colors, overlay
from regionkit.image.image import Image
from regionkit.io.output_formats import Trait, has_trait
from regionkit.io.write.picture_files import write_picture

_MOST_PREVIEW_PIXELS = 1 << 24


def write_drawing(
    option: str,
    labels: Labels,
    image: Image | None,
    path: Path,
    like: Image | None = None,
    outlines: Mapping[tuple[int, int, int], Labels] = {},
) -> None:
    """Draw labels. Of a volume, a TIFF shows every slice, and other formats the fullest.

    A TIFF gets the spacing and georeferencing of ``like``. An overlay also shows ``outlines``,
    which are further labels in memory, by colour.
    """
    if labels.ndim == 3 and not has_trait(path, Trait.VOLUMES):
        filled = np.asarray(np.count_nonzero(labels, axis=(1, 2)))
        fullest = np.flatnonzero(filled == filled.max())
        z = int(fullest[len(fullest) // 2])
        labels, image = labels[z], image and image.select(z=z)
        outlines = {color: others[z] for color, others in outlines.items()}
    if is_lazy(labels):
        from regionkit.distributed.files.lazy_export import computed

        kept = _preview_lines(labels, path)
        labels = np.asarray(labels[..., kept, kept])
        image = computed(image.crop(kept, kept)) if image and option != "colorize" else None
        like = like and like.crop(kept, kept)
    if option == "colorize":
        write_picture(path, colorize(labels), like)
    elif option == "mean_colors":
        write_picture(path, mean_colors(image or colorize(labels), labels), like)
    else:
        drawn = overlay(image or colorize(labels), labels)
        for color, others in outlines.items():
            drawn = overlay(drawn, others, color=color)
        write_picture(path, drawn, like)


def _preview_lines(labels: Labels, path: Path) -> slice:
    """Return the rows and columns of lazy labels that a picture in memory has room for."""
    from regionkit._core.progress import Progress

    step = math.ceil(math.sqrt(labels.size / _MOST_PREVIEW_PIXELS))
    if step > 1:
        Progress.write(f"{path.name} shows the image at 1/{step} of its size", sys.stderr)
    return slice(None, None, step)
