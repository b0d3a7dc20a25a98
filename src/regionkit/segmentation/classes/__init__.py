"""Classes of pixels by colour, or by colour and position: k-means, its variants, and hierarchies.

The methods and their papers are in ``cluster/kmeans`` and ``cluster/trees``. On an image:

1. Make each valid pixel a point.
2. Cluster the distinct colours with their counts, or else a sample of the pixels.
3. Label each pixel with its nearest centre.

Read in this order:

- ``kmeans.py``: ``kmeans``, ``heng`` and ``isodata``.
- ``pixels.py``: the three steps, for an image in memory.
- ``features.py``: steps 1 and 3.
- ``fitting.py``: step 2.
- ``palette.py``: the distinct colours.
- ``result.py``: ``PixelClustering``.
- ``trees.py``: ``agglomerative`` and ``divisive``.
"""
