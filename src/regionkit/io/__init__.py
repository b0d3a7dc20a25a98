"""Reading and writing files.

- ``formats.py``: the formats that we read, and how a file's own bytes tell which it is.
- ``annotation_formats.py``: the same for the files that hold shapes.
- ``output_formats.py``: the formats that we write, and what each can hold.
- ``read/``: a file into an ``Image``, or into a table of points.
- ``write/``: labels into a file of any format.
- ``page/``: the interactive page, which is one of those formats.
- ``zones.py``: the statistics of a file's features, which may overlap.
- ``window.py``: positions in a scene of which only a part was read.

The other files hold what reading and writing share: errors, limits, units, sidecar files, GDAL,
ImageJ's ROIs, COCO's run lengths, the ids and names of classes, and
how a Zarr folder is known and placed on the map.
"""
