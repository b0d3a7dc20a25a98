"""Decoders, from a file to an ``Image`` or a table.

file.py picks the decoder by ``io.formats``. Each takes a path and the ``ReadOptions`` of
options.py, and hands over its samples window by window, so that it serves memory and Dask.

pictures.py, netpbm.py, npy.py    plain pictures and arrays
tiff/                             TIFF, with the metadata of microscopes
gdal_rasters.py, geotiff.py       all that lies on a map
zarr_files.py, ome_zarr.py        Zarr folders
bio.py                            other microscope formats, through BioIO
points.py, graph_text.py          tables and graphs as text
table_*.py                        a table's cells, header, identifiers and summary rows
weight_matrix.py                  the affinity matrix of a graph
annotations/                      vector files, COCO and YOLO, as labels
imagej_rois.py, roi_shapes.py     ImageJ ROIs, as labels
truth.py                          the annotations of BSDS500
axes.py, lossy.py, per_process.py what several decoders share
"""
