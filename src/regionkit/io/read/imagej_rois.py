"""ImageJ ROIs as labels: one .roi file, or the ROI Manager's .zip."""

import itertools
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
from rasterio import Affine, features
from roifile import ROI_TYPE, ImagejRoi

from regionkit._core.arrays import Array, Labels, label_dtype
from regionkit._core.box import Box
from regionkit._core.notices import notice
from regionkit.image.image import Image
from regionkit.io.errors import DamagedError, RefusedError, parsed_by, reading
from regionkit.io.imagej_rois import LABEL_PROPERTY
from regionkit.io.read.roi_shapes import Shape, shapes_of

_MOST_ROI_BYTES = 1 << 28
_EVERY_SLICE = -1
# ImageJ gives a pixel whose centre lies on an edge to the shape on its left, or above it.
_NUDGE = (1e-7, 1e-9)


class RoiSet(NamedTuple):
    """Shapes in the order in which to draw them, with a row for each in the arrays."""

    shapes: list[Shape]
    ids: Labels
    slices: Array
    bounds: Array

    def draw(self, box: Box) -> Labels:
        """Return the (Z, H, W) labels of a part of the image."""
        labels = np.zeros(box.shape, self.ids.dtype)
        start, stop = box.start[:0:-1], box.stop[:0:-1]
        is_near = ((self.bounds[:, 1] >= start) & (self.bounds[:, 0] <= stop)).all(axis=1)
        place = Affine.translation(*np.subtract(start, _NUDGE))
        for z, plane in enumerate(labels, box.start[0]):
            rows = np.flatnonzero(is_near & np.isin(self.slices, (z, _EVERY_SLICE)))
            if len(rows):
                # GDAL burns values as floats, which would round a large id.
                numbered = zip((self.shapes[row] for row in rows), itertools.count(1))
                drawn = features.rasterize(numbered, plane.shape, transform=place, dtype="int32")
                plane[:] = np.r_[0, self.ids[rows]][drawn]
        return labels


def read_rois(path: Path, like: Image) -> RoiSet:
    """Read the ROIs of an image. Where they overlap, the smaller lies on top."""
    with reading(path):
        rois = list(_decode(path))
        if len(times := {roi.t_position for roi in rois} - {0}) > 1:
            raise RefusedError(f"its ROIs belong to {len(times)} time points; save those of one")
        shapes, own, positions, n_others = [], [], [], 0
        for roi in rois:
            parts = shapes_of(roi)
            shapes += parts
            own += [roi.properties.get(LABEL_PROPERTY)] * len(parts)
            positions += _slices(roi, len(parts), like)
            n_others += not parts
        slices = _checked_slices(np.array(positions, np.int64), like)
    if n_others:
        notice(f"{n_others:,} ROI(s) of {path.name} are text, arrows or the like, and are left out")
    ids, bounds = _ids(own, slices), np.array([it.bounds for it in shapes]).reshape(-1, 2, 2)
    sizes = np.diff(bounds, axis=1).prod(axis=(1, 2)) * [it.is_area for it in shapes]
    order = np.argsort(-sizes, kind="stable")
    return RoiSet([shapes[row] for row in order], ids[order], slices[order], bounds[order])


def _decode(path: Path) -> Iterator[ImagejRoi]:
    for data in _entries(path):
        with parsed_by("roifile"):
            roi = ImagejRoi.frombytes(data)
        yield roi


def _entries(path: Path) -> list[bytes]:
    if path.suffix.lower() == ".roi":
        with path.open("rb") as file:
            return [file.read(_MOST_ROI_BYTES)]
    with parsed_by("zipfile"), zipfile.ZipFile(path) as archive:
        # macOS adds a hidden twin of each file.
        named = ((it, PurePosixPath(it.filename)) for it in archive.infolist())
        entries = [
            it for it, name in named if name.suffix.lower() == ".roi" and name.name[0] != "."
        ]
        if archive.infolist() and not entries:
            raise RefusedError("it holds no ImageJ ROIs and no Shapefile; unzip any other format")
        if any(entry.file_size > _MOST_ROI_BYTES for entry in entries):
            raise DamagedError("an entry is too large for a ROI")
        return list(map(archive.read, entries))


def _slices(roi: ImagejRoi, n_shapes: int, like: Image) -> list[int]:
    """Return each shape's slice, from 0. Only a plain stack's ROIs go by ``position``."""
    is_in_hyperstack = roi.c_position or roi.z_position or roi.t_position
    z = max(roi.z_position if is_in_hyperstack else roi.position, 0) - 1
    if roi.roitype != ROI_TYPE.POINT or roi.counter_positions is None:
        return [z] * n_shapes
    # Each point has the number of its plane, among which a hyperstack counts its channels.
    planes_a_slice = like.bands.shape[-1] if like.channels == "bands" else 1
    planes = roi.counter_positions.tolist()[:n_shapes]
    return [(plane - 1) // planes_a_slice if plane else z for plane in planes]


def _checked_slices(slices: Array, like: Image) -> Array:
    *space, n_channels = like.select(time=0).bands.shape
    used = np.unique(slices[slices != _EVERY_SLICE])
    if len(space) == 3 and used.max(initial=0) >= space[0]:
        raise RefusedError(f"a ROI is on slice {used[-1] + 1}, but the image has {space[0]}")
    if len(space) == 3:
        return slices
    if len(used) > 1 and used[-1] >= n_channels:  # the planes of a stack may be channels
        raise RefusedError(f"its ROIs lie on {len(used)} slices or frames, but the image is 2-D")
    return np.full_like(slices, _EVERY_SLICE)


def _ids(own: list[object], slices: Array) -> Labels:
    """Keep the ids that we wrote. Other ROIs, and copies of ours, count on in the file's order."""
    known = [it if isinstance(it, int) and 0 < it < 2**62 else 0 for it in own]
    fresh, seen, ids = itertools.count(max(known, default=0) + 1), set(), []
    for label, z in zip(known, slices.tolist(), strict=True):
        ids.append(label if label and (label, z) not in seen else next(fresh))
        seen.add((label, z))
    return np.array(ids, label_dtype(max(ids, default=0)))
