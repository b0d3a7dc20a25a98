"""The same methods on Dask arrays. No other package imports Dask.

engine/   chunks, halos, trees of reductions and the numbering of regions
methods/  one file a method, with the run that its ``on_dask`` step is handed to
files/    lazy reading, and writing chunk by chunk
"""
