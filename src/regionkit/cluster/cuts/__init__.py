"""Graph cuts: clusters as the parts of a graph that only light edges join.

Shi and Malik, "Normalized cuts and image segmentation" (2000); Yu and Shi, "Multiclass spectral
clustering" (2003); Stoer and Wagner, "A simple min-cut algorithm" (1997); Forsyth and Ponce,
"Computer Vision: A Modern Approach" (2003), for clustering by eigenvectors.

1. Weight each pair of points by how alike they are. That is the affinity matrix W.
2. Find a partition: by the lightest cut, by the leading eigenvectors of W, or by the least
   normalized cut, which the eigenvectors of (D − W)y = λDy approximate. D holds W's row sums.

Read in this order:

- ``affinity.py``: step 1. ``point_graphs.py`` chooses its options for each method.
- ``graph.py``: W in compressed rows, with its components, subgraphs and contraction.
- ``normalized_cut.py``: recursive two-way cuts, and the thresholds ``max_ncut`` and ``stability``.
- ``k_way.py``: normalized cuts into k parts at once.
- ``spectrum.py``: the eigensolvers.
- ``multilevel.py``: coarsening, which keeps the eigenproblems small, and the way back.
- ``min_cut.py``: minimum cuts. ``flow_cut.py`` takes over on graphs that do not contract.
- ``eigenvector.py``: clustering by the eigenvectors of W. ``cluster_count.py`` counts the clusters.

Coarsening joins strongly tied pairs, which keeps every partition's Ncut. The coarse graph gets a
dense eigensolver, and on the way back boundary vertices move by annealing while that lowers Ncut.
Minimum cuts use the contractions of Nagamochi and Ibaraki, which stall on an even ring. A large
sparse spectrum comes from ARPACK, or subspace iteration where that stalls; residuals are checked.
"""
