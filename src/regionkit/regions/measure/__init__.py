"""Region properties, as in Gonzalez and Woods, *Digital Image Processing* (region descriptors).

Every property comes from sums, which may be taken over any parts of the image:

1. Total: scan a strip of rows, one run of equal labels at a time, into sums for each region.
2. Merge: combine the sums of strips, or of Dask's chunks, by region.
3. Report: derive the columns from the sums.

Read in this order:

- ``method``: the public function.
- ``measurement``: the three steps, which each file in ``properties/`` fills in.
- ``totals``: the list of measurements, and the steps run for all of them.
- ``row_runs``: runs of equal labels.
- ``spreads``: the sums behind a range, a mean and a variance.
- ``coordinates``: those sums for the pixels' positions, which all measurements share.
- ``staircase``, ``step_savings``: the steps of a 2-D boundary, and its smooth length from them.
- ``nodes``, ``node_perimeters``: the sums of every node of a hierarchy, from those of its leaves.
- ``planar_hulls``: convex hulls in 2-D (Andrew 1979), and their Feret diameters.
- ``polyhedra``, ``solid_hulls``: the same in 3-D, by the incremental algorithm.
"""
