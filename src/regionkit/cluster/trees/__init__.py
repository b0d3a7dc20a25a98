"""Hierarchical clustering.

Ward, "Hierarchical grouping to optimize an objective function" (1963); Steinbach, Karypis and
Kumar, "A comparison of document clustering techniques" (2000), for bisecting k-means.

Agglomerative clustering starts from single points, and keeps joining the closest pair of clusters.
Divisive clustering starts from one cluster, and keeps splitting the worst. Both give a dendrogram,
and each cut through it is a partition.

Read in this order:

- ``method.py``: ``agglomerative`` and ``divisive``.
- ``hierarchy.py``: the dendrogram, and its cuts.
- ``linkage.py``: the five distances between clusters, when only neighbours may join.
- ``merging.py``: the greedy loop, which every method that merges regions shares.
- ``contraction.py``: the graph that the loop contracts.
- ``links.py``: how the merges of several tiles become one dendrogram.
"""
