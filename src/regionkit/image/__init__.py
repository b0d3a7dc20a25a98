"""Images, and the checked forms in which methods see them.

image.py       ``Image``: pixels with all that their file says
missing.py     which of them are missing
arguments.py   checks an image argument, and gives the ``Raster`` of raster.py
labels.py      the same for labels, and masks.py for masks
gate.py        converts other libraries' objects, through foreign.py, pillow.py and xarrays.py

ranges.py and scaling.py set the scale of the values, from lattice.py, content.py and outliers.py.
colour.py, planes.py, smoothing.py and texture.py are the shared arithmetic.
georeference.py, crs.py, regridding.py, stacking.py and same_place.py place pixels on the map.
calibration.py, channels.py, opacity.py, orientation.py and pyramid.py interpret a file's metadata,
and cf.py and stale_attributes.py those of xarray. display.py and histogram.py show an image.
"""
