"""Clustering of points and graphs. Clusters are numbered from 1.

kmeans/           k-means and the variants that find k
trees/            hierarchies, by merging and by splitting
cuts/             cuts of an affinity graph
felzenszwalb.py   Felzenszwalb's rule on any graph
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
