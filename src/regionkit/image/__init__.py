"""Images, and the checked forms in which methods see them.

image.py       ``Image``: pixels with all that their file says
arguments.py   checks an image argument, and gives the ``Raster`` of raster.py
labels.py      the same for labels, and masks.py for masks
gate.py        converts other libraries' objects, through foreign.py

colour.py, planes.py, smoothing.py, texture.py and ranges.py are the shared arithmetic.
georeference.py, crs.py, regridding.py and stacking.py place pixels on the map.
"""
