"""``cells``: nuclei, the cells round them and their spots, as one row a cell.

The steps are those of CellProfiler's primary, secondary and tertiary objects:

1. ``objects`` finds the nuclei.
2. ``expand`` grows them along the cells' stain, as far as that reaches, or else by a distance.
3. ``objects`` finds the spots, and ``relate`` gives each to a cell.
4. ``measure`` takes the cell, its nucleus, its cytoplasm and its spots.

Read ``command`` first, then ``compartments`` and ``background`` for steps 2 and 3, and
``tables`` for step 4.
"""
