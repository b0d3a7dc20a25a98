"""``watershed`` and ``minstpixel``: the minimum spanning forest with one seed in each tree.

That this forest is a watershed is shown by Cousty, Bertrand, Najman and Couprie, "Watershed cuts:
minimum spanning forests and the drop of water principle" (2009).

1. Weigh the edge between each two pixels that share a side.
2. Take the seeds: the caller's markers, or for ``minstpixel`` one in each cell of a grid.
3. Take the edges from light to heavy, and join their trees unless both hold a seed (Kruskal).
   Borůvka's rounds find the same forest with less sorting, and tiles let threads share the work.

Read in this order:

- ``method``: ``watershed``. ``drawn_markers`` reads a painted image as its markers.
- ``weights``: step 1, by contrast, by relief or as given.
- ``relief``: how ``weights="auto"`` chooses between those.
- ``plateaus``: ties between equal weights, broken as water would run.
- ``kruskal``: step 3 on any graph.
- ``tile``, ``links``, ``growth``: step 3 on one tile, between tiles, and on a box of tiles.
- ``minstpixel``: the function, with its ``seed_grid`` and the ``seeds`` in the cells of that.

Each tile drops the heaviest edge of every square of four pixels, and runs Borůvka's rounds until
all its trees hold a seed or a pixel shared with another tile. Kruskal's algorithm keeps the
spanning forest among those, and only that is joined with the neighbouring tiles'. On Dask, the call
first reads the image to place the seeds, or to measure the plateaus that cross chunks.
"""
