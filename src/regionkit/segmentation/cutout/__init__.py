"""``cutout`` and ``Cutter``: one object, from a box, clicks or a rough mask.

Boykov and Jolly, "Interactive graph cuts" (2001); Boykov and Kolmogorov, "An experimental
comparison of min-cut/max-flow algorithms" (2004); Li et al., "Lazy snapping" (2004), for cutting
regions first; Lombaert et al., "A multilevel banded graph cuts method" (2005).

1. Choose a window around the object, shrink it to a photograph's size, and build its hierarchy.
2. Give each leaf its log-odds of belonging to the object, with a small graph network.
3. Find the minimum s-t cut of the leaves.
4. Cut again pixel by pixel, in a band along that outline: in the shrunk window, then in the image.

Only step 1 is slow, and a `Cutter` keeps its results. Read in this order:

- ``method``: the public functions. ``prompts`` and ``rough`` check their arguments.
- ``one_colour``: a box that needs no cut.
- ``windows``, ``search``, ``view``, ``leaf_graph``, ``tree``: step 1.
- ``features``, ``averaging``, ``model``: step 2. ``loose_box`` repeats it for tighter boxes.
- ``leaf_cut``: step 3, with ``max_flow``. ``correction`` first lets clicks mend a rough mask.
- ``pixel_cut``: step 4, with ``band`` for its graph and ``depths`` for where it lies.
- ``matte``: soft edges for the finished mask.
"""
