"""The pictures that --overlay, --colorize and --mean-colors write."""

import math
import sys
from pathlib import Path

import numpy as np

from regionkit._core.arrays import Labels
from regionkit._dispatch import is_lazy
from regionkit.draw.labels import colorize, mean_colors, overlay
from regionkit.image.image import Image
from regionkit.io.picture_files import TIFF_SUFFIXES, write_picture

_MOST_PREVIEW_PIXELS = 1 << 24


def write_drawing(option: str, labels: Labels, image: Image | None, path: Path) -> None:
    """Draw labels. Of a volume, a TIFF shows every slice, and other formats the fullest."""
    if labels.ndim == 3 and path.suffix.lower() not in TIFF_SUFFIXES:
        filled = np.asarray(np.count_nonzero(labels, axis=(1, 2)))
        fullest = np.flatnonzero(filled == filled.max())
        z = int(fullest[len(fullest) // 2])
        labels, image = labels[z], image and image.select(z=z)
    if is_lazy(labels):
        labels, image = _preview(labels, image, path)
    if option == "colorize":
        write_picture(path, colorize(labels))
    else:
        draw = overlay if option == "overlay" else mean_colors
        write_picture(path, draw(image or colorize(labels), labels))


def _preview(labels: Labels, image: Image | None, path: Path) -> tuple[Labels, Image | None]:
    """Bring lazy labels and their image into memory, leaving out rows and columns if need be."""
    from tqdm import tqdm

    from regionkit.distributed.write import computed

    step = math.ceil(math.sqrt(labels.size / _MOST_PREVIEW_PIXELS))
    if step > 1:
        tqdm.write(f"{path.name} shows the image at 1/{step} of its size", sys.stderr)
    kept = np.s_[:, ::step, ::step][-labels.ndim :]
    return np.asarray(labels[kept]), image and computed(image, kept)
