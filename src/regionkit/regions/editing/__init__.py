"""Labels in, labels out: changes to regions that keep their ids.

- ``paint``: a look-up by id, which gives ``keep`` its subsets and ``paint`` its images.
- ``expand``: growth into the background, by ``nearest_label`` or by ``propagation``.
- ``remove_small``: a size filter, which sends small regions to the background.
- ``merge_small``: greedy merging on the adjacency graph, until no small region has a neighbour.
- ``despeckle``: that merging, for the connected pieces of a class image.

On Dask, ``expand`` takes a halo of its distance, or twice that with an image or a mask. ``paint``
reads the labels once beforehand, unless its values are a dict.
"""
