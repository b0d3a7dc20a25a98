"""Curves, and what can be fitted to them or said about them.

curves/          checked points, polylines, smoothing and splines
fitting/         lines, circles and ellipses, by least squares, M-estimators and RANSAC
descriptors/     the Ψ–s curve, Fourier descriptors and matching
lines_and_arcs/  an outline as its sides and fillets
snakes/          curves that move onto the edges of an image

``fitting`` builds on ``curves``. The other three build on those two, and not on each other.
"""
