"""Regions as a set of ImageJ ROIs, which the ROI Manager opens."""

import itertools
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from regionkit._core.arrays import Array
from regionkit.io.imagej_rois import CLOSE, LABEL_PROPERTY, LINE_TO, MOVE_TO
from regionkit.io.write.export import Export
from regionkit.regions.polygons.method import polygons

_MOST_SHORT = np.iinfo(np.int16).max


def write_rois(path: Path, export: Export) -> None:
    """Write one ROI a region, or in a volume one for each of its slices."""
    with zipfile.ZipFile(path, "w") as archive:
        for roi in _rois(export):
            # With no date, the same labels give the same bytes.
            entry = zipfile.ZipInfo(f"{roi.name}.roi")
            archive.writestr(entry, roi.tobytes(), zipfile.ZIP_DEFLATED)


def _rois(export: Export) -> Iterator[ImagejRoi]:
    labels, digits = export.labels, max(4, len(str(export.largest)))
    for z, plane in enumerate(labels.reshape(-1, *labels.shape[-2:]), 1):
        traced = polygons(plane, tolerance=export.options.tolerance)
        # ImageJ closes a ring by itself.
        rings = [traced.points[a : b - 1] for a, b in itertools.pairwise(traced.ring_offsets)]
        ends = itertools.pairwise(traced.polygon_offsets[traced.region_offsets])
        for label, (first, stop) in zip(traced.ids.tolist(), ends, strict=True):
            roi = _roi_of(rings[first:stop])
            roi.name, roi.properties = f"{label:0{digits}}", {LABEL_PROPERTY: label}
            if labels.ndim == 3:
                # A plain stack reads the first, and a hyperstack the second.
                roi.position = roi.z_position = z
                roi.name += f"-z{z:04}"
            yield roi


def _roi_of(rings: list[Array]) -> ImagejRoi:
    """Return a polygon, or for holes or several pieces a composite, which is filled even-odd."""
    points = np.concatenate(rings)
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    roi = ImagejRoi(left=int(left), top=int(top), right=int(right), bottom=int(bottom))
    if len(rings) > 1:
        roi.roitype = ROI_TYPE.RECT
        roi.multi_coordinates = np.concatenate([_path_of(ring) for ring in rings], dtype=np.float32)
        roi.shape_roi_size = len(roi.multi_coordinates)
        return roi
    roi.n_coordinates = len(points)
    roi.integer_coordinates = (points - (left, top)).astype(np.int32)
    if max(right, bottom) > _MOST_SHORT:
        roi.options, roi.subpixel_coordinates = (
            ROI_OPTIONS.SUB_PIXEL_RESOLUTION,
            points.astype(np.float32),
        )
    return roi


def _path_of(ring: Array) -> Array:
    segments = np.column_stack([np.full(len(ring), LINE_TO), ring])
    segments[0, 0] = MOVE_TO
    return np.append(segments, CLOSE)
