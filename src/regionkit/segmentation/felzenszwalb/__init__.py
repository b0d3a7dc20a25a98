"""Felzenszwalb and Huttenlocher, "Efficient graph-based image segmentation" (2004).

1. Blur the image, and weigh the edge between each two neighbours by the distance of their values.
2. Start with one component a pixel, and take the edges from light to heavy. An edge of weight w
   merges its two components if both meet the **merge rule**

       w <= Int(C) + scale / |C|

   where the internal difference Int(C) is the heaviest edge that C has merged across, or 0.
3. Take the edges again, and merge wherever a component is smaller than ``min_size``.

``regionkit/cluster/felzenszwalb.py`` is steps 2 and 3 just as they stand here, and its ``accepts``
is the rule. Read it first. This folder gets the same result from tiles, which run side by side:

- ``method``: the public function and its defaults.
- ``sweeps``: steps 2 and 3 on a tile, which defers the edges that other tiles could change.
- ``edges``: the weights of step 1, less the edges that cannot matter.
- ``rounds``: the same edges for a very large tile, a round at a time.
- ``tile``: one tile, from its pixels to its seam of deferred edges.
- ``seams``: neighbouring seams are merged and swept again.
- ``block``: cuts an image into tiles, joins their seams up a tree, and paints the labels.

Threads and Dask run the same code. A seam holds the lightest deferred edge between each pair of
components, with those components' sizes and internal differences. Seams are merged and swept up a
tree until nothing leaves the image, and each region's number then comes back down. Step 3 defers
in the same way as step 2, and only where a small component is open. In volumes and on smooth
slopes most edges get deferred. If the first tiles show that, the image is swept as one tile.
"""
