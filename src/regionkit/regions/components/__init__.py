"""Connected components: each piece of equal value gets its own label.

Rosenfeld and Pfaltz, "Sequential operations in digital picture processing" (1966), on runs as in
He, Chao and Suzuki, "A run-based two-scan labeling algorithm" (2008).

1. Cut each row into runs of equal pixels.
2. Unite each run with the equal runs that it touches in earlier rows, in a union-find.
3. Number the sets by their first runs, and paint each run with its number.

Read in this order:

- ``method``: the public function, and how any dtype becomes integers to compare.
- ``runs``: the three steps.

Rows are compared 64 pixels at a time, which leaves one bit a pixel to mark where runs start.
Counting bits then gives any pixel's run. Slabs of rows, or of slices, run on separate threads.
"""
