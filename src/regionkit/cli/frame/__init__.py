"""What all commands share. Read in this order:

- ``options.py``: commands whose options take defaults and choices from a function's signature.
- ``reader.py``, ``tables.py``, ``figures.py``, ``pictures.py``: files in and out.
- ``paths.py``, ``plan.py``: each input's file names, checked before any work.
- ``batch.py``, ``messages.py``: many inputs side by side, and what is said of them.
- ``gathering.py``: their one table.

A region command turns images into labels, and so gets batches, Dask and every export:

- ``region_command.py`` declares one, and makes a ``Job`` (``job.py``) of its command line.
- ``region_run.py`` carries the job out, on each time point of ``scenes.py``.
- ``features.py``: inputs that are vector files, COCO or YOLO, and the window round them.
- ``command_line.py``: the command that the interactive page shows.
- ``fields.py``: a plate that comes as one file a channel.
- ``sizes.py``, ``filters.py``: sizes with units, and the regions to leave out.
- ``memory.py``, ``placement.py``: whether that is in memory, in chunks or on a cluster.
"""
