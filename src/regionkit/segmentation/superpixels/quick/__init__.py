"""``superpixels(quick=True)``: cluster a sparse grid of pixels, then fill in the pixels between.

1. Sample a grid of anchors, about five along each side of a region.
2. Cluster them as SLIC does (Achanta et al., 2012), but with a variance for each cluster.
3. Keep the n largest connected pieces, and let them grow over the others.
4. Halve the grid's stride until it is 1. A new pixel takes the better label of the two that it lies
   between, so every region stays in one piece, and only the pixels on boundaries are ever read.

Read in this order:

- ``plan``: the strides and the weights. ``features``: what pixels are compared by.
- ``anchors``: step 1.
- ``clusters``: step 2.
- ``pieces``: step 3.
- ``bisection``: step 4.
"""
