"""``superpixels``."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.checks import check_count, check_number
from regionkit._core.ids import look_up, renumber
from regionkit._core.routing import on_dask
from regionkit._core.threads import get_threads, parallel_map
from regionkit.image.arguments import as_any_raster
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.planes import Planes
from regionkit.image.raster import Raster, RasterInfo
from regionkit.regions.components.method import label_classes
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.superpixels import cells
from regionkit.segmentation.superpixels.graph import merge_to_count
from regionkit.segmentation.superpixels.plan import (
    DEFAULT_COMPACTNESS,
    PyramidPlan,
    plan_pyramid,
)
from regionkit.segmentation.superpixels.pyramid import colours, read_level
from regionkit.segmentation.superpixels.quick.anchors import sample_anchors
from regionkit.segmentation.superpixels.quick.bisection import fill_in
from regionkit.segmentation.superpixels.quick.pieces import anchor_regions
from regionkit.segmentation.superpixels.quick.plan import QuickPlan, plan_quick
from regionkit.segmentation.superpixels.sharpen import (
    coarser_window,
    colour_models,
    graph_of_pieces,
    sharpen,
    sharpening_halo,
)

_TILE_SIZE = {2: 1 << 18, 3: 1 << 22}  # by the number of axes; chosen by trial
_LEAST_TILE_SIZE = 1 << 16  # chosen by trial
_UNEVEN_CUT = 1.05  # room for an odd row, so that it makes no further tile


def superpixels(
    image: ImageLike,
    n: int,
    *,
    compactness: float = DEFAULT_COMPACTNESS,
    learned: bool = True,
    quick: bool = False,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Cut an image or a volume into exactly n connected regions that follow its edges.

    Parameters
    ----------
    image : array_like or Image
        Grey, colour or bands, in 2-D or 3-D, of any dtype and range.
    n : int
        The number of regions, up to the number of valid pixels. There are more only if the valid
        pixels form more than n separate pieces.
    compactness : float
        From 0, where boundaries follow every detail, to 1, where regions are near-regular cells.
    learned : bool
        Whether 2-D grey and colour images use a small trained correction to the merge cost.
        ``quick`` never does.
    quick : bool
        Cluster as SLIC does, with no merging. That is several times faster and a little less
        accurate, and the regions are of more even size.
    mask : array_like of bool, optional
        True where pixels are valid. The others get label 0 and influence nothing.
    spacing : sequence of float, optional
        Pixel size along each axis, so that regions are compact in space.
    channel_axis : int, None or "auto"
        The axis that holds the channels. ``None`` makes a 3-D array a volume.

    Returns
    -------
    ndarray of int32
        Face-connected regions 1 to n, in raster order of their first pixel.

    Examples
    --------
    >>> superpixels([[0, 0, 9, 9, 9], [0, 9, 9, 9, 9]], 2).tolist()
    [[1, 1, 2, 2, 2], [1, 2, 2, 2, 2]]
    """
    raster = as_any_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    return superpixels_of(raster.without_specks(), n, compactness, learned=learned, quick=quick)


def superpixels_of(
    raster: RasterInfo,
    n: int,
    compactness: float = DEFAULT_COMPACTNESS,
    *,
    learned: bool = True,
    quick: bool = False,
) -> Labels:
    """Return the `superpixels` of a checked image."""
    n = check_count("n", n)
    compactness = check_number("compactness", compactness, least=0, most=1)
    if n > raster.n_valid > 0:
        raise ValueError(f"n must be at most the {raster.n_valid:,} valid pixels, not {n:,}")
    if not raster.n_valid:
        return run(raster, None)
    merging = functools.partial(plan_pyramid, raster, n, compactness, learned and not quick)
    plan = plan_quick(raster, n, compactness) if quick else None
    labels = None if plan is None else run_quick(raster, plan, merging)
    return run(raster, merging()) if labels is None else labels


@on_dask("methods.superpixels")
def run_quick(raster: Raster, plan: QuickPlan, merging: Callable[[], PyramidPlan]) -> Labels | None:
    """Take the steps of ``quick``. Return None if the valid pixels slip between the anchors."""
    whole = Box.of(plan.shape)
    found = anchor_regions(sample_anchors(raster, whole, plan, plan.anchor_box(whole)), plan)
    if found is None:
        return None
    labels, count = fill_in(*found, raster, whole, plan, whole), plan.n
    if plan.is_masked:
        labels, count = _reconnect(labels, count, raster, merging())
    renumber(labels, count)
    return labels.reshape(raster.shape)


@on_dask("methods.superpixels")
def run(raster: Raster, plan: PyramidPlan | None) -> Labels:
    """Take the five steps. An image without valid pixels has no plan."""
    if plan is None:
        return np.zeros(raster.shape, np.int32)
    _ = raster.samples  # made once, before the threads ask for it

    labels, rows, top_colours = _merged_cells(raster, plan)
    models = colour_models(rows, plan)

    def colours_in(level: int, window: Box) -> Planes:
        if level == plan.top:
            return top_colours[:, *window.slices]
        return colours(read_level(raster, plan, level, window), plan)

    for level in range(plan.top, -1, -1):
        labels = _sharpen_level(labels, colours_in, models, plan, level)
    count = len(rows) - 1
    if plan.is_masked:
        labels, count = _reconnect(labels, count, raster, plan)
    renumber(labels, count)
    return labels.reshape(raster.shape)


def _merged_cells(raster: Raster, plan: PyramidPlan) -> tuple[Labels, Array, Planes]:
    """Return the coarsest level's labels, each label's sums, and that level's colours."""
    top_colours = np.empty((plan.n_planes, *plan.box(plan.top).shape), np.float32)

    def fit_tile(tile: Box) -> tuple[Labels, RegionSums]:
        planes = read_level(raster, plan, cells.source_level(plan), cells.source_window(plan, tile))
        features = cells.cell_features(planes, plan)
        core = tile.within(cells.cell_window(plan, tile))
        top_colours[:, *tile.slices] = features[1 : 1 + plan.n_planes, *core]
        return cells.fit_cells(features, plan, tile)

    tiles = cells.cell_tiles(plan)
    return *_merge_tiles(tiles, parallel_map(fit_tile, tiles), plan, plan.top), top_colours


def _merge_tiles(
    tiles: list[Box], parts: list[tuple[Labels, RegionSums]], plan: PyramidPlan, level: int
) -> tuple[Labels, Array]:
    """Return a level's labels once its tiles' regions have merged down to n, and their sums."""
    tables, rows = merge_to_count([graph for _, graph in parts], plan, level)
    labels = np.empty(plan.box(level).shape, np.int32)
    for tile, table, (slots, _) in zip(tiles, tables, parts, strict=True):
        labels[tile.slices] = look_up(table, slots)
    return labels, rows


def _sharpen_level(
    coarse: Labels,
    colours_in: Callable[[int, Box], Planes],
    models: Array,
    plan: PyramidPlan,
    level: int,
) -> Labels:
    whole = plan.box(level)
    labels = np.empty(whole.shape, np.int32)

    def sharpen_tile(tile: Box) -> None:
        features = colours_in(level, tile.grown(sharpening_halo(plan, level)))
        above = coarse[coarser_window(plan, level, tile).slices]
        labels[tile.slices] = sharpen(above, features, models, plan, level, tile)

    # The labels do not depend on these tiles, so a small image may be cut to suit the threads.
    share = max(int(_UNEVEN_CUT * math.prod(whole.shape) / get_threads()), _LEAST_TILE_SIZE)
    parallel_map(sharpen_tile, whole.tiles(min(share, _TILE_SIZE[plan.ndim])))
    return labels


def _reconnect(labels: Labels, count: int, raster: Raster, plan: PyramidPlan) -> tuple[Labels, int]:
    """Make each connected piece a region, and merge down to n again. Also return the count."""
    pieces, n_pieces = label_classes(labels, 0, None, reach=1)
    if n_pieces == count:
        return labels, count

    def sum_tile(tile: Box) -> tuple[Labels, RegionSums]:
        window = tile.overlapping
        return graph_of_pieces(
            pieces[window.slices], read_level(raster, plan, 0, window), plan, tile
        )

    tiles = plan.box(0).tiles(_TILE_SIZE[plan.ndim])
    labels, rows = _merge_tiles(tiles, parallel_map(sum_tile, tiles), plan, 0)
    return labels, len(rows) - 1
