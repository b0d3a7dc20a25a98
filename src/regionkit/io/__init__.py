"""Reading and writing files.

- ``formats.py``: the formats that we read, and how a file's own bytes tell which it is.
- ``output_formats.py``: the formats that we write, and what each can hold.
- ``read/``: a file into an ``Image``, or into a table of points.
- ``write/``: labels into a file of any format.
- ``page/``: the interactive page, which is one of those formats.

The other files hold what reading and writing share: errors, limits, units, sidecar files, GDAL,
ImageJ's ROIs, and how a Zarr folder is known and placed on the map.
"""
