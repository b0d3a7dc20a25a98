"""``cutout`` and ``Cutter``."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask
from regionkit.image.arguments import as_image, as_raster
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.masks import as_mask
from regionkit.segmentation.cutout.correction import corrected
from regionkit.segmentation.cutout.leaf_cut import cut_leaves
from regionkit.segmentation.cutout.matte import soft_rgba
from regionkit.segmentation.cutout.one_colour import cut_one_colour
from regionkit.segmentation.cutout.pixel_cut import cut_cells, cut_pixels, keep_fine_rough
from regionkit.segmentation.cutout.prompts import Prompts, Rectangle, check_prompts
from regionkit.segmentation.cutout.rough import Rough, check_rough
from regionkit.segmentation.cutout.search import find_clicked
from regionkit.segmentation.cutout.view import View
from regionkit.segmentation.cutout.windows import KNOWN_BOUNDS, window_around

_KEPT_VIEWS = 12  # of about 4 MB each, for three bands


def cutout(
    image: ImageLike,
    *,
    box: ArrayLike | None = None,
    points: ArrayLike | None = None,
    background: ArrayLike | None = None,
    rough: ImageLike | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Mask:
    """Cut one object out of an image, given a box, clicks, a rough mask or any mix of them.

    For several prompts on one image, or a picture with soft edges, use `Cutter`.

    Parameters
    ----------
    image : array_like or Image
        Grey, RGB or bands, in 2-D.
    box : (x0, y0, x1, y1), optional
        Two corners around the object, in pixels. The result lies inside.
    points, background : (x, y) or (N, 2) array_like, optional
        Clicks on the object, and off it. The result obeys each.
    rough : array_like or Image, optional
        A Boolean mask, or probabilities from 0 to 1. It covers the whole image, on any grid.
    mask : array_like of bool, optional
        True where pixels are valid. The others are never part of the object.
    spacing : sequence of float, optional
        Pixel size along each axis.
    channel_axis : int, None or "auto"
        Where the channels are.

    Returns
    -------
    (H, W) ndarray of bool
        True on the object. A box alone on a blank part of the image finds none.

    Examples
    --------
    >>> image = np.zeros((8, 10), np.uint8)
    >>> image[2:6, 3:8] = 200
    >>> np.array_equal(cutout(image, box=(2, 1, 9, 7)), image > 0)
    True
    """
    cutter = Cutter(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    return cutter.cut(box=box, points=points, background=background, rough=rough)


class Cutter:
    """Answers many prompts on one image, and keeps the work that they share.

    It does not copy the image, which must stay unchanged while it is in use.

    Parameters
    ----------
    image, mask, spacing, channel_axis
        As in `cutout`.
    """

    def __init__(
        self,
        image: ImageLike,
        *,
        mask: ArrayLike | None = None,
        spacing: Sequence[float] | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> None:
        self._image = as_image(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
        if "Z" in self._image.axes:
            raise ValueError(
                f"cutout needs a 2-D image, not a volume of shape {self._image.bands.shape[:3]}; "
                "pick a slice with select(z=0), or use watershed with markers"
            )
        self._raster = as_raster(self._image)
        self._view = functools.lru_cache(_KEPT_VIEWS)(functools.partial(View, self._raster))

    def cut(
        self,
        *,
        box: ArrayLike | None = None,
        points: ArrayLike | None = None,
        background: ArrayLike | None = None,
        rough: ImageLike | None = None,
    ) -> Mask:
        """Return what `cutout` does. Give all prompts each time: earlier calls change no result."""
        prompts = check_prompts(self._raster, box, points, background)
        if rough is not None:
            given = check_rough(rough, self._image)
            if len(marked := given.bounds()):
                return self._cut_rough(prompts, given, marked)
        if prompts.box:
            if (plain := cut_one_colour(self._raster, prompts.box, prompts)) is not None:
                return plain
            view = self._view(window_around(prompts.box, self._raster.shape, KNOWN_BOUNDS))
            cells = cut_leaves(view, view.in_cells(prompts))
        elif len(prompts.points):
            view, cells = find_clicked(self._view, self._raster.shape, prompts)
        elif rough is not None:  # a network that found nothing is no mistake
            return np.zeros(self._raster.shape, np.bool_)
        else:
            raise ValueError(
                "say which object to cut out: give a box, a point on it or a rough mask"
            )
        cut_cells(view, cells, view.in_cells(prompts))
        return cut_pixels(view, cells, prompts)

    def rgba(self, mask: ArrayLike) -> Array:
        """Return the image with all but a mask transparent, as (H, W, 4).

        The edges are soft, and free of the background's colour. A picture of 8 or 16 bits keeps its
        values, and any other image becomes uint8 as `overlay` shows it. Alpha is not premultiplied.
        """
        return soft_rgba(self._image, self._raster, np.asarray(as_mask(mask, self._raster.shape)))

    def __repr__(self) -> str:
        return f"<Cutter of {self._image!r}>"

    def _cut_rough(self, prompts: Prompts, rough: Rough, marked: Array) -> Mask:
        shape, valid = self._raster.shape, self._raster.valid
        around = Rectangle.around(np.vstack([marked, prompts.points]))
        bounds = prompts.box or around.grown(int(rough.cell.max()), shape)
        if valid is not None and not valid[0][bounds.slices].any():
            return np.zeros(shape, np.bool_)
        view = self._view(window_around(bounds, shape, KNOWN_BOUNDS))
        in_cells = view.in_cells(prompts)
        given = in_cells, corrected(view, in_cells, rough.in_cells(view))
        cells = keep_fine_rough(view, cut_leaves(view, *given), *given)
        cut_cells(view, cells, *given)
        return cut_pixels(view, cells, prompts)
