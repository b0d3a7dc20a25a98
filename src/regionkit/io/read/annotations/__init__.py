"""Labels that come as shapes: vector files, COCO and YOLO. Read in this order:

- ``features.py``: ``Features``, which every decoder gives, and the ids of its classes.
- ``file.py``: picks the decoder.
- ``ogr.py`` with ``ogr_source.py``, ``geojson.py`` and ``coco.py`` with ``json_text.py``, and
  ``yolo.py``: the decoders.
- ``placing.py``: from the file's coordinates to those of an image's pixels.
- ``drawing.py``: from there to labels, through ``regions/footprints``.
"""
