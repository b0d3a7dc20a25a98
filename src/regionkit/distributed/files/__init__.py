"""Files as Dask arrays, and Dask labels as files.

read.py           cuts a file's samples into chunks
regridding.py     moves them onto another grid on the map
write.py          computes labels once for any number of outputs, as a lazy_export.py
label_files.py    Zarr, TIFF and NPY, chunk by chunk; tiff_segments.py compresses the TIFF's parts
source_files.py   which files an array has yet to read, so that none is overwritten
"""
