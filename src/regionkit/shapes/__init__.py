"""Curves, and what can be fitted to them or said about them.

curves/          checked points, polylines, smoothing and splines
fitting/         lines, circles and ellipses, by least squares, M-estimators and RANSAC
edges/           the points on an image's edges, to a fraction of a pixel
descriptors/     the Ψ–s curve, Fourier descriptors and matching
lines_and_arcs/  an outline as its sides and fillets
snakes/          curves that move onto the edges of an image
beziers/         the boundaries between labels as lines and cubic curves
trace/           a drawing as filled paths

``fitting`` builds on ``curves``, the next four on those two, and ``trace`` on ``beziers``.
"""
