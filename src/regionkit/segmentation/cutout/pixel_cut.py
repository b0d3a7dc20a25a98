"""Move the outline of the chosen leaves onto the image's edges, cell by cell and then by pixel."""

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit.regions.components.method import label_classes
from regionkit.segmentation.cutout.band import Band, Guide, cut_band
from regionkit.segmentation.cutout.depths import signed_depths
from regionkit.segmentation.cutout.prompts import Prompts, Rectangle
from regionkit.segmentation.cutout.rough import RoughCells
from regionkit.segmentation.cutout.view import View

# Chosen by trial, on the train split of BSDS500. Lengths count cells.
_REACH = 2.2  # how far the outline may move
_STRIDE = 3
_DEPTH_WEIGHT = 0.4  # log-odds for each cell of depth
_ROUGH_REACH = 6.0
_SOFT_WEIGHT = 3.5  # log-odds where a rough mask is sure
_HARD_WEIGHT = 1.0
_ROUGH_DEPTH_WEIGHT = 0.15
_FINE_ROUGH_CELL = 5.0  # a rough mask of smaller pixels knows the outline better than the leaves do
_ON_EDGES = 0.9  # as does one whose outline has this share of their contrast
_PIXEL_REACH = 1.0
_PIXEL_DEPTH_WEIGHT = 1.0

_RIM = 1.5  # of settled pixels around a band; enough for a diagonal step
_MARGIN = 12  # around the object, for the band and its samples


def keep_fine_rough(view: View, cells: Mask, prompts: Prompts, rough: RoughCells) -> Mask:
    """Return the rough mask in place of the leaves if it is finer, but for what clicks reject."""
    own = (rough.probabilities > 0.5) & view.valid
    is_fine = 0 < rough.coarseness < _FINE_ROUGH_CELL
    if not is_fine and _outline_contrast(view, own) <= _ON_EDGES * _outline_contrast(view, cells):
        return cells
    pieces, _ = label_classes((own.view(np.int8) - cells).astype(np.int32)[None], 0, None, reach=1)
    x, y = np.vstack([prompts.points, prompts.background]).T
    return np.where(np.isin(pieces[0], pieces[0, y, x]), cells, own)


def cut_cells(view: View, cells: Mask, prompts: Prompts, rough: RoughCells | None = None) -> None:
    """Cut a band along the outline of a view's mask, in place. Prompts are in cells."""
    if prompts.box:
        clear_outside(cells, prompts.box)
    set_clicks(cells, prompts)
    if not (part := _around(cells)):
        return
    guide, reach = _guide(view, cells, part, 1, _STRIDE), _REACH if rough is None else _ROUGH_REACH
    y, x = np.divmod(
        np.flatnonzero((abs(guide.depths) < reach + _RIM) & (guide.depths != 0)), part.shape[1]
    )
    if not len(y):
        return
    depths = guide.depths[y, x]
    priors = _DEPTH_WEIGHT * depths
    if rough is not None:
        weight = _SOFT_WEIGHT if rough.is_soft else _HARD_WEIGHT
        leanings = 2 * rough.probabilities[part.slices][y, x] - 1
        priors = _ROUGH_DEPTH_WEIGHT * depths + weight * leanings
    priors = np.where(abs(depths) < reach, priors, depths * np.inf)
    _settle(priors, x + part.left, y + part.top, prompts)
    cells[part.slices][y, x] = cut_band(Band(x, y, guide.colours[y, x], priors), guide)


def cut_pixels(view: View, cells: Mask, prompts: Prompts) -> Mask:
    """Return a view's mask on the image's own grid. Prompts are in its pixels."""
    mask, step, valid = np.zeros(view.raster.shape, np.bool_), view.step, view.raster.valid
    if part := _around(cells):
        area = view.in_pixels(part)
        height, width = area.shape
        inside = mask[area.slices]
        if step == 1:
            inside[:] = cells[part.slices]
        else:
            inside[:] = cells[part.slices].repeat(step, 1)[:, :width].repeat(step, 0)[:height]
            _cut_between_cells(view, _guide(view, cells, part, step, 1), area, prompts, inside)
        if valid is not None:
            inside &= valid[0][area.slices]
        if prompts.box:
            clear_outside(mask, prompts.box)
    set_clicks(mask, prompts)
    return mask


def clear_outside(mask: Mask, box: Rectangle) -> None:
    rows, _ = box.slices
    mask[: box.top] = mask[box.bottom :] = mask[rows, : box.left] = mask[rows, box.right :] = False


def set_clicks(mask: Mask, prompts: Prompts) -> None:
    for (x, y), value in (prompts.background.T, False), (prompts.points.T, True):
        mask[y, x] = value


def _cut_between_cells(
    view: View, guide: Guide, area: Rectangle, prompts: Prompts, mask: Mask
) -> None:
    """Cut the pixels near the outline of the cells, in the mask of an area."""
    step, limit = guide.step, _PIXEL_REACH + _RIM / guide.step
    rows, columns = np.nonzero((abs(guide.depths) < limit + 0.5) & (guide.depths != 0))
    # Each of these cells gets a block of depths, by bilinear interpolation among its neighbours.
    padded, near = np.pad(guide.depths, 1, mode="edge"), np.arange(3)
    around = padded[rows[:, None, None] + near[:, None], columns[:, None, None] + near]
    weights = 1 - abs((np.arange(step, dtype=np.float32)[:, None] + 0.5) / step + 0.5 - near)
    weights = weights.clip(0).astype(np.float32)
    depths = np.einsum("yi,nix->nyx", weights, np.einsum("nij,xj->nix", around, weights))
    cell, y, x = np.nonzero(abs(depths) < limit)
    depths, y, x = depths[cell, y, x], y + step * rows[cell], x + step * columns[cell]
    is_kept = (y < mask.shape[0]) & (x < mask.shape[1])
    if view.raster.valid is not None:
        is_kept[is_kept] = view.raster.valid[0][area.slices][y[is_kept], x[is_kept]]
    if not is_kept.any():
        return
    depths, y, x = depths[is_kept], y[is_kept], x[is_kept]
    is_free = abs(depths) < _PIXEL_REACH
    priors = np.where(is_free, _PIXEL_DEPTH_WEIGHT * depths, np.copysign(np.inf, depths))
    _settle(priors, x + area.left, y + area.top, prompts)
    mask[y, x] = cut_band(Band(x, y, view.colours_at(x + area.left, y + area.top), priors), guide)


def _around(cells: Mask) -> Rectangle | None:
    bounds = Rectangle.of_mask(cells)
    return bounds and bounds.grown(_MARGIN, cells.shape)


def _guide(view: View, cells: Mask, part: Rectangle, step: int, stride: int) -> Guide:
    valid = view.valid[part.slices]
    depths = signed_depths(cells[part.slices], valid, _MARGIN)
    depths *= valid
    return Guide(frozen(view.colours[part.slices]), frozen(depths), step, stride)


def _settle(priors: Array, x: Array, y: Array, prompts: Prompts) -> None:
    """Make the priors infinite at clicks, and outside the box."""
    if box := prompts.box:
        priors[(x < box.left) | (x >= box.right) | (y < box.top) | (y >= box.bottom)] = -np.inf
    keys = (y << 32) + x
    for clicks, prior in (prompts.background, -np.inf), (prompts.points, np.inf):
        priors[np.isin(keys, (clicks[:, 1] << 32) + clicks[:, 0], kind="sort")] = prior


def _outline_contrast(view: View, cells: Mask) -> float:
    """Return the mean colour step across a mask's outline."""
    steps = []
    for mask, valid, colours in (
        (cells, view.valid, view.colours),
        (cells.T, view.valid.T, view.colours.swapaxes(0, 1)),
    ):
        y, x = np.nonzero((mask[1:] != mask[:-1]) & valid[1:] & valid[:-1])
        steps.append(np.linalg.norm(colours[y + 1, x] - colours[y, x], axis=1))
    every = np.concatenate(steps)
    return float(every.mean()) if len(every) else 0.0
