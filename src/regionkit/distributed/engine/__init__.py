"""What every run on Dask is built from. No task holds the whole image.

A run labels each chunk once and puts those labels aside. Only what touches a seam goes up a tree of
neighbouring chunks; the answers come back down, and each chunk is painted with them.

Read in this order:

grid.py        where the chunks lie
chunks.py      ``PerChunk``, one lazy value a chunk, and ``map_chunks``
windows.py     chunks with halos
raster.py      a checked image on a grid; labels.py does the same for labels
tree.py        reductions up a tree, and answers back down
stored.py      values that wait between passes; paged.py does the same for large arrays
pieces.py      a chunk's own labels, as runs
tally.py       one value a region, combined over the chunks that hold it
numbering.py   numbers 1..n in raster order
stitching.py   joins connected pieces across seams

gaps.py, rereading.py, streaming.py and schedulers.py each stand alone.
"""
