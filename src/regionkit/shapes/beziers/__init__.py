"""The boundaries between labels as lines and cubic Bézier curves, each fitted once for both sides.

The boundaries are cut into arcs between junctions, and sampled at every pixel side. Each arc is cut
into spans at its corners and at the ends of its straight runs. The knots between spans go where the
spans' lines meet. A curved span then gets the fewest cubics within the tolerance, each by least
squares on the distances along its normals (Plass and Stone 1983; Wang, Pottmann and Liu 2006).

method.py    ``fit_boundaries``, and its steps in order
arcs.py      rings, and the arcs that they share
samples.py   points along each arc
plane.py     points as complex numbers, and lines through them
corners.py   the test for a corner
straight.py  the search for straight runs
spans.py     each arc's spans
guides.py    the lines at the spans' ends
knots.py     the points between spans
cubic.py     one cubic by least squares
chain.py     the fewest cubics for a span
result.py    ``Contours``, and their SVG path data
"""
