"""``segment`` and ``hierarchy``: region merging, from superpixels up to the whole image.

The result is a binary partition tree (Salembier and Garrido, 2000):

1. Cut the image into leaves, usually superpixels.
2. Sum the image over each leaf and each boundary. That gives the region adjacency graph.
3. Merge the cheapest pair of neighbours and add their sums, until no pair is left.
4. Cut the tree at a level or a count.

Read in this order:

- ``method``: the public functions.
- ``plan``: their checks and defaults.
- ``merging``: steps 1 to 3.
- ``contrast``: the merge cost for bands and volumes, one formula.
- ``learned``: the merge cost for photographs, a trained model.
"""
