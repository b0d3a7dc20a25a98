"""Labels in, labels out: changes to regions that keep their ids.

- ``remove_small``: a size filter, which sends small regions to the background.
- ``merge_small``: greedy merging on the adjacency graph, until no small region has a neighbour.
- ``despeckle``: that merging, for the connected pieces of a class image.
"""
