"""All that a model decides for an image as a whole, and the run in memory."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from regionkit._core.arrays import Labels
from regionkit._core.box import Box, Triple
from regionkit._core.grid import TileGrid
from regionkit._core.notices import notice
from regionkit._core.routing import on_dask
from regionkit._core.threads import parallel_map
from regionkit.image.arguments import notice_averaging
from regionkit.image.raster import Raster, RasterInfo
from regionkit.regions.background.lattice import Samples, sample_patches
from regionkit.segmentation.objects.learned.inputs import count_planes, judge_exposure
from regionkit.segmentation.objects.learned.maps import Mapper, Zooms, tile_grid, zooms_of
from regionkit.segmentation.objects.learned.model import USUAL_DIAMETER, ObjectModel
from regionkit.segmentation.objects.learned.parting import Parting, part_objects
from regionkit.segmentation.objects.learned.zoom import (
    Sighting,
    settle_zoom,
    sight,
    telling_tiles,
    useful_zoom,
    zoom_for,
)

Look: TypeAlias = Callable[[TileGrid, Sequence[Triple], Zooms], Sequence[Sighting]]
"""Gives the `sight` of some of a grid's tiles."""


class ModelOptions(NamedTuple):
    """The checked options of ``objects`` with a model."""

    model: ObjectModel
    diameter: float | None
    min_size: int

    def needs_contrast(self, raster: RasterInfo) -> bool:
        """Tell whether a stack's blur passes for objects, as it does to a model for any image.

        One that was trained on a single kind has learnt from its labels where objects end.
        """
        settings = self.model.settings
        return len(raster.bands) > 1 and not (settings.n_bands or settings.diameter)


def find_by_model(raster: RasterInfo, options: ModelOptions) -> Labels:
    if count_planes(raster, options.model.settings) == 1:
        notice_averaging("objects averages", raster)
    return run(raster.without_specks(), options)


@on_dask("methods.learned_objects")
def run(raster: Raster, options: ModelOptions) -> Labels:
    whole = Box.of(raster.bands.shape[:3])
    patches = sample_patches(raster.samples, raster.valid, whole, whole)
    exposure = judge_exposure(raster, patches, options.model.settings)
    mapper = Mapper(options.model.network, functools.partial(exposure.planes, raster, whole))

    def look(grid: TileGrid, indices: Sequence[Triple], zooms: Zooms) -> list[Sighting]:
        return parallel_map(lambda at: sight(mapper, grid.boxes[at], zooms), indices)

    zooms, parting = plan_scale(raster, patches, look, options)
    maps = mapper.maps(whole, zooms, with_contrast=options.needs_contrast(raster))
    return part_objects(maps, parting).reshape(raster.shape)


def plan_scale(
    raster: RasterInfo, patches: Samples, look: Look, options: ModelOptions
) -> tuple[Zooms, Parting]:
    """Choose the zooms, and how to part the maps, by the objects' diameter."""

    def look_at(zoom: float) -> Sequence[Sighting]:
        zooms = zooms_of(raster, zoom)
        grid = tile_grid(raster.bands.shape[:3], zooms)
        return look(grid, telling_tiles(grid, patches), zooms)

    settings, spacing = options.model.settings, raster.spacing[-raster.ndim :]
    in_plane = min(spacing[-2:]) / min(spacing)  # a slice's pixel, in those of the finest axis
    diameter = (options.diameter or 0) / in_plane or settings.diameter
    source = "as given" if options.diameter else "as in training" if diameter else "as measured"
    if not diameter:
        in_colour = raster.is_photo and count_planes(raster, settings) > 1
        in_colour = in_colour and len(judge_exposure(raster, patches, settings).gains) > 1
        zoom, diameter = settle_zoom(look_at, min(raster.shape[-2:]), in_colour=in_colour)
    elif settings.diameter:
        zoom = useful_zoom(settings.zoom * settings.diameter / diameter)
    else:
        zoom = zoom_for(diameter)
    if diameter:
        notice(f"objects are about {diameter * in_plane:.0f} pixels wide, {source}", routine=True)
    n_axes = 3 if len(raster.bands) > 1 else 2
    parting = Parting(
        settings.prominence,
        settings.confidence,
        (diameter or USUAL_DIAMETER) * in_plane,
        tuple(size / min(spacing) for size in spacing[-n_axes:]),
        options.min_size,
        settings.crumb,
    )
    return zooms_of(raster, zoom), parting
