"""K-means, and the variants that find k.

Lloyd, "Least squares quantization in PCM" (1982), with the bounds of Hamerly, "Making k-means even
faster" (2010).

1. Place k first centres: the start.
2. Assign each point to its nearest centre.
3. Move each centre to the mean of its points.
4. Repeat from 2 until no label changes.

Read in this order:

- ``method.py``: the public function, its options, and the path from a start to a result.
- ``starts.py``: step 1, with one function for each value of ``init``.
- ``lloyd.py``: steps 2 to 4.
- ``nearest.py``: their kernels.
- ``result.py``: ``Clustering``.
- ``search.py``: breathing k-means, which improves the default start.
- ``neighbourhoods.py``: the cheaper rounds of that search among many centres.
- ``summary.py``: the few weighted points on which that search runs.
- ``choosing_k.py``: ``k="auto"``, by the elbow of the error.
- ``heng.py``, ``farthest_pair.py``: Heng's variant, and its first two centres.
- ``isodata.py``: ISODATA.

The search runs on a few thousand weighted points, or 32 a centre. From 400 centres on, with up to
12 axes, it tries only the 80 centres nearest to a point's own. The rounds after it overshoot the
means while many labels still change, which settles sooner. With over 500 rounds left they also keep
momentum, which may raise the error for a while.
"""
