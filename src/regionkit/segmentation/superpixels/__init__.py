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

The features are CIELAB or the scaled bands, and a measure of texture that steps and slopes do not
raise. Shrinking does not average across a strong edge. The lattice has at least two cells along
each axis of a region, and some thousands in all. A boundary pixel moves to the neighbouring cell
whose Gaussian explains it best, with a cost for neighbours of other cells, and never splits a cell.
A merge costs more with the difference in mean and spread and with the sizes, and less with the
length of the shared boundary.

With ``learned``, a network multiplies that difference by a bounded factor, and in step 4 the
lighter and more colourful region gets a slight claim on the blurred pixels of an edge, as it does
when people draw the boundary. That claim and the formula's constants come from BSDS500's train set.

Steps 1 to 4 run on tiles with halos. Merges that touch a tile's edge wait for one last round over
about 2n regions, so tiles leave no seams, which ``benchmarks/seams.py`` checks. On Dask the image
is read once for its range, and once more for each of steps 1, 4 (at each level) and 5.
"""
