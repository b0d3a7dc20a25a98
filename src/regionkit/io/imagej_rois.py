"""What the reader and the writer of ImageJ ROIs share. Nothing here is slow to import."""

from pathlib import Path

ROI_SUFFIXES = (".roi", ".zip")
LABEL_PROPERTY = "regionkit_label"
"""Holds a region's id, since users rename and reorder ROIs."""
# The segments of a composite ROI, as java.awt.geom.PathIterator numbers them.
MOVE_TO, LINE_TO, QUADRATIC_TO, CUBIC_TO, CLOSE = range(5)


def holds_rois(path: Path) -> bool:
    return path.suffix.lower() in ROI_SUFFIXES
