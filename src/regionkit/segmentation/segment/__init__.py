"""``segment`` and ``hierarchy``: region merging, from superpixels up to the whole image.

The result is a binary partition tree (Salembier and Garrido, 2000):

1. Cut the image into leaves, usually superpixels.
2. Sum the image over each leaf and each boundary. That gives the region adjacency graph.
3. Merge the cheapest pair of neighbours and add their sums, until no pair is left.
4. Cut the tree at a level or a count.

A large image takes steps 2 and 3 tile by tile. Read in this order:

- ``method``: the public functions.
- ``plan``: their checks and defaults.
- ``leaves``: step 1.
- ``leaf_sums``: step 2.
- ``merging``: step 3, with ``seams`` for what a tile must leave to a larger box.
- ``costs``: what merging asks of a cost.
- ``contrast``: the cost for volumes, one formula. ``slopes`` prepares its means.
- ``learned``: the cost for 2-D images, a trained model.
"""
