"""Curves as rows of (x, y): checked, simplified, smoothed and interpolated.

``simplify`` opens a closed curve at its two farthest points, and then splits it recursively (Ramer
1972; Douglas and Peucker 1973) with ``regions.polygons.splitting``, or by a running line fit.

points.py     what callers pass, as checked points
batch.py      many curves in one array, with their edges and turns
polyline.py   ``simplify``, and a polyline's lengths and turns
diameter.py   the two farthest points of a closed curve
moments.py    running sums of points, and the line and circle that they give
tracing.py    whether a curve was traced from pixels
smoothing.py  a Gaussian blur along curves
spline.py     interpolating cubic B-splines
in_image.py   the curves of an image's regions or objects, less a scanner_border.py
"""
