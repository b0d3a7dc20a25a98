"""Write labels as a label file, a table, polygons, COCO annotations or a graph.

``write`` checks the destination, pairs the labels with their image, lets the format's writer fill
a draft, and moves that into place. Read in this order:

- ``file.py``: those steps. ``../output_formats.py`` names each format's writer.
- ``export.py``: what every writer is given. ``columns.py`` checks the caller's own columns.
- ``classes.py``: the regions' classes. ``feature_export.py``: an input's own features.
- ``drafts.py``: files that appear whole or not at all.
- ``replacing.py``: what an output may replace, with ``dataset_files.py`` and ``zarr_nodes.py``.

Then the writers, each of which stands alone:

- ``label_files.py``, ``picture_files.py``, with ``tiff_options.py`` and ``georeferencing.py``.
- ``zarr_labels.py``, ``table.py``, ``svg.py``, ``graph_npz.py``, ``imagej_rois.py``.
- ``geojson.py`` with ``wgs84.py``, and ``geopackage.py`` with ``geopackage_layers.py``.
- ``shapefile.py``, which shares ``ogr_layer.py`` and ``field_names.py`` with the GeoPackage.
- ``coco.py`` and ``yolo.py``, with ``instances.py`` and ``coco_masks.py``.

``part_drawing.py`` is ``write_part``, for lines and arcs. It writes SVG, and ``dxf.py`` DXF.
"""
