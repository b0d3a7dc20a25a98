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

Tiles leave no trace, since a region whose next merge depends on a tile's border waits for a larger
box. The classic linkages merge the whole image at once. Under the learned cost, over 32,768 leaves
are superpixels without their merging stage, which is quicker. The contrast cost first turns each
blurred edge into a step at half its height, so that no shell forms round an object.
"""
