"""From geometries to pixels, by scan conversion (Foley et al., *Computer Graphics*).

A geometry's footprint is its runs of pixels along the rows. Unlike labels, footprints may overlap,
and they take memory by their outlines, not by the image's area. Read in this order:

- ``scan.py``: the runs of polygons, lines and points.
- ``result.py``: ``Footprints``, which paints them as labels.
- ``layers.py``: sets of footprints that do not overlap, so that each can be measured whole.
"""
