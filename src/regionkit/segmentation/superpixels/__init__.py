"""``superpixels``: exactly n small regions, from a coarse image down to the full one.

Boundary pixels move as in SEEDS (Van den Bergh et al., 2012) and ETPS (Yao et al., 2015), and
greedy region merging sets the count:

1. Shrink the image into a pyramid.
2. Lay a lattice of small cells on its top level, and fit their boundaries to the edges.
3. Merge the cheapest pair of neighbours until n regions remain.
4. Sharpen: carry the labels down the pyramid, and fit the boundaries again on each level.
5. Reconnect any region that a mask has cut apart.

Read in this order:

- ``method``: the public function, and the five steps.
- ``plan``: the levels, the lattice and the weights.
- ``pyramid``: step 1, and the features.
- ``cells``: step 2, on one tile.
- ``refine``: moves boundary pixels. ``rings`` tells which moves keep a region connected.
- ``graph``: step 3, by the ``cost`` of a merge.
- ``sharpen``: steps 4 and 5, on one tile.
- ``quick``: another method, with no merging.
- ``unmerged``: steps 1, 2 and 4 alone, for the leaves of a large scene.
"""
