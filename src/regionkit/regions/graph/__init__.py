"""The region adjacency graph: a node for each region, and an edge for each two that share a face.

As in Sonka, Hlavac and Boyle, *Image Processing, Analysis, and Machine Vision*. One scan compares
each pixel with the one before it along each axis, and counts a face for each pair of labels that
differ. The graphs of tiles join as ``regions.sums.RegionSums``. Read in this order:

- ``adjacency``: the public function, and its result.
- ``../boundaries``: the scan, into a hash table of pairs.
"""
