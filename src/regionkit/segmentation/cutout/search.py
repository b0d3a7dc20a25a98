"""Find the window for an object of which only clicks are known, and so not the size."""

import math
from collections.abc import Callable

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.segmentation.cutout.leaf_cut import cut_leaves
from regionkit.segmentation.cutout.prompts import Prompts, Rectangle
from regionkit.segmentation.cutout.view import View
from regionkit.segmentation.cutout.windows import GUESSED_BOUNDS, whole, window_around

# Chosen by trial. A click stands out of its leaf if its colour differs by more than this much
# CIELAB plus this many times the leaf's own spread.
_LEAST_DIFFERENCE = 12
_SPREADS = 4
_LEAVES_AROUND = 2  # such a speck is sought within this many leaves' sides of its clicks


def find_clicked(
    view_of: Callable[[Rectangle], View], shape: tuple[int, ...], prompts: Prompts
) -> tuple[View, Mask]:
    """Cut the whole image's leaves, then ever smaller windows' while the object fits in them."""
    view = view_of(whole(shape))
    cells = cut_leaves(view, view.in_cells(prompts))
    found = view, cells
    while True:
        window = window_around(_likely_bounds(view, cells, prompts), shape, GUESSED_BOUNDS)
        if math.prod(window.shape) > GUESSED_BOUNDS.largest_share * math.prod(view.window.shape):
            return found
        view = view_of(window)
        cells = cut_leaves(view, view.in_cells(prompts))
        if not _spills(view, cells):
            found = view, cells


def _likely_bounds(view: View, cells: Mask, prompts: Prompts) -> Rectangle:
    clicked = Rectangle.around(prompts.points)
    if view.step > 1 and all(_stands_out(view, pixel) for pixel in prompts.points):
        leaf_side = view.step * math.sqrt(view.leaf_sizes.mean())
        return clicked.grown(round(_LEAVES_AROUND * leaf_side), view.raster.shape)
    bounds = Rectangle.of_mask(cells)
    return view.in_pixels(bounds) if bounds else clicked


def _stands_out(view: View, pixel: Array) -> bool:
    """Tell whether a click seems to be on something too small to have a leaf of its own."""
    (leaf,) = view.leaves_at((pixel[None] - view.window.corners[0]) // view.step)
    colours = view.colours[view.leaves == leaf + 1]
    usual = np.median(colours, axis=0)
    spread = np.median(np.linalg.norm(colours - usual, axis=1))
    patch = Rectangle.around(pixel[None]).grown(1, view.raster.shape)
    y, x = np.mgrid[patch.slices].reshape(2, -1)
    is_valid = slice(None) if view.raster.valid is None else view.raster.valid[0, y, x]
    clicked = np.median(view.colours_at(x[is_valid], y[is_valid]), axis=0)
    return bool(np.linalg.norm(clicked - usual) > _LEAST_DIFFERENCE + _SPREADS * spread)


def _spills(view: View, cells: Mask) -> bool:
    """Tell whether a mask reaches a side of its window beyond which the image goes on."""
    sides = cells[:, 0], cells[0], cells[:, -1], cells[-1]
    is_inner = np.not_equal(view.window, whole(view.raster.shape))
    return any(side.any() for side, inner in zip(sides, is_inner, strict=True) if inner)
