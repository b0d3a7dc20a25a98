"""The points on an image's edges, to a fraction of a pixel.

Canny, "A computational approach to edge detection" (1986); Devernay, "A non-maxima suppression
method for edge detection with sub-pixel accuracy" (1995); Di Zenzo, "A note on the gradient of a
multi-image" (1986); Elder and Zucker, "Local scale control for edge detection and blur estimation"
(1998).

1. Blur the image, and find the pixels where the gradient peaks across an edge.
2. Keep the chains of peaks that stand out from the slope beside them by more than the local noise.
3. Place each peak between its neighbours.
4. Halve the image and repeat, for edges that were too faint or too soft.

method.py       ``edge_points``: the scales of step 4, and the least contrast
peaks.py        steps 1 to 3 at one scale
gradient.py     the derivatives of a blurred image with any number of channels
noise.py        the gradient's noise, block by block
jpeg_blocks.py  the steps between JPEG's blocks, which are no edges
fits.py         ``fit_edges``: RANSAC along each chain, and then among all edges
"""
