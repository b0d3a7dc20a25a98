"""The commands, one file a family, each with the options that its members share.

A command is any ``@command`` or ``@region_command`` in these files; nothing else lists it.
"""

# As `regionkit --help` lists them, with the common ones first.
FAMILIES = {
    "Divide images into regions": ("regions", "objects", "cells.command", "train"),
    "Classify regions, or cut one out": ("classify", "cutout"),
    "Use label images": ("labels",),
    "Sort pixels into classes": ("classes", "trees"),
    "Cut a graph of superpixels": ("cuts",),
    "Trace, fit, describe and compare shapes": (
        "shapes.trace",
        "shapes.fit",
        "shapes.describe",
        "shapes.match",
        "shapes.snake",
        "quadtree",
    ),
    "Cluster points and graphs": ("points",),
    "Set up": ("warmup",),
}
