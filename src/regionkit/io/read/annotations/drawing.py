"""Features as labels on the grid of an image."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from regionkit._core.arrays import Labels, Mask
from regionkit._core.notices import notice
from regionkit._core.routing import is_lazy, on_dask
from regionkit.image.image import Image
from regionkit.image.regridding import MapGrid
from regionkit.io.read.annotations.features import Features
from regionkit.io.read.annotations.placing import in_pixels, outside_error
from regionkit.regions.annotations import Annotations
from regionkit.regions.footprints.result import Footprints
from regionkit.regions.footprints.scan import scan


@dataclasses.dataclass(frozen=True, eq=False)
class PlacedFeatures:
    """Features with their pixels in an image."""

    features: Features
    footprints: Footprints
    like: Image

    def paint(self, ids: Labels) -> Image:
        """Give each feature's pixels its id. In a volume, every slice gets them."""
        labels: Any = paint_like(self.like, self.footprints, ids)
        return Image(labels, "ZYX"[-labels.ndim :], name=self.features.name, **self._place)

    def labels(self, field: str | None = None, *, is_quiet: bool = False) -> Image:
        """Return one id a feature, or one a class of a field."""
        if field is not None:
            return self.classes(*self.features.classes(field))
        labels = self.paint(self.features.ids)
        if not is_quiet:
            self.report_hidden(self.features.ids, labels)
        if (crowds := self._crowds(self.features.ids)) is None:
            return labels
        return Annotations(
            labels.pixels, labels.axes, crowds=crowds, name=labels.name, **self._place
        )

    def classes(self, ids: Labels, names: Mapping[int, str]) -> Annotations:
        """Give each feature's pixels its class. One of class 0 is left out."""
        features, painted = self.features, self.paint(ids)
        self.report_hidden(ids, painted)
        return Annotations(
            painted.pixels,
            painted.axes,
            class_names=names,
            feature_ids=paint_like(self.like, self.footprints, features.ids * (ids > 0)),
            crowds=self._crowds(ids),
            # Features of one number are the same only under one name.
            name=f"{features.picture} in {features.name}" if features.picture else features.name,
            **self._place,
        )

    @property
    def is_anchored(self) -> bool:
        """Whether the file itself ties the features to this image: by the map, or by its name."""
        is_on_map = self.like.transform and self.features.coordinates != "pixels"
        return bool(is_on_map or self.features.picture)

    @property
    def _place(self) -> dict[str, Any]:
        return self.like.place

    def _crowds(self, ids: Labels) -> Mask | None:
        """Return the pixels that a crowd gets when these ids are painted, if there is one."""
        if not (is_crowd := self.features.is_crowd).any():
            return None
        kinds = np.where(is_crowd, 2, 1).astype(np.int32) * (ids > 0)
        crowds: Mask = paint_like(self.like, self.footprints, kinds) == 2
        return crowds

    def report_hidden(self, ids: Labels, labels: Image) -> None:
        """Say how many features others cover wholly, unless that would mean computing labels."""
        if is_lazy(labels):
            return
        if n_hidden := self.footprints.count_hidden(ids, labels.select(z=0).pixels):
            notice(
                f"{n_hidden:,} feature(s) of {labels.name} lie wholly under smaller or later "
                "ones, and have no pixel in the labels"
            )


def place_features(features: Features, like: Image, *, is_mask: bool = False) -> PlacedFeatures:
    """Find each feature's pixels. A mask must have some, but may reach far beyond the image."""
    grid, name = MapGrid.of(like), features.name
    if like.control_points and not grid and features.crs:
        raise ValueError(
            f"{name} lies on a map, but the image has only ground control points; warp it first, "
            "as gdalwarp does"
        )
    footprints = scan(in_pixels(features, grid), like.plane_shape)
    n_outside = int(np.count_nonzero(~footprints.is_inside))
    if n_outside == len(features) and (n_outside or is_mask):
        raise outside_error(features, grid)
    if n_outside and not is_mask:
        notice(
            f"{n_outside:,} of the {len(features):,} features of {name} lie outside the image or "
            "have no geometry, and get no pixel"
        )
    if footprints.n_tiny and not is_mask:
        notice(
            f"{footprints.n_tiny:,} polygon(s) of {name} hold no pixel's centre, and get the "
            "one pixel under them",
            routine=True,
        )
    return PlacedFeatures(features, footprints, like)


@on_dask("files.footprints")
def paint_like(like: Image, footprints: Footprints, ids: Labels) -> Labels:
    plane = footprints.paint(ids)
    return np.tile(plane, (like.shape[like.axes.index("Z")], 1, 1)) if "Z" in like.axes else plane
