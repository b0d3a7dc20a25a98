"""Graph cuts of an image.

The methods and their papers are in ``cluster/cuts``. On an image:

1. Cut it into superpixels, which are the vertices.
2. Weight each pair of neighbours by their boundary's length and their likeness.
3. Cut that graph, and give each pixel its superpixel's cluster.

Read in this order:

- ``methods.py``: ``normalized_cut``, ``min_cut``, ``eigenvector`` and ``superpixel_affinity``.
- ``superpixel_graph.py``: steps 1 and 2.
- ``cues.py``: the units and the default σ of colour and texture.
- ``shading.py``: the part of a difference in colour that is only shading.
- ``pixel_graph.py``: ``affinity``, the graph of single pixels.

Each superpixel carries its area as a loop, which stands for the ties inside it, and a speck is tied
firmly to its most similar neighbour. A difference in colour that a steady slope through both
neighbours explains is shading.
"""
