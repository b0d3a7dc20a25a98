"""Descriptions of a closed curve that ignore its position, rotation, size and start.

The tangent angle Ψ against arc length s is the Ψ–s curve. Fourier descriptors are the series of Ψ
(Zahn and Roskies 1972), or of x and y (Kuhl and Giardina 1982). Matching describes two curves, and
takes the distance between the descriptions at the best start and rotation.

tangent.py            the Ψ–s curve and the slope density
fourier.py            the Fourier series of Ψ
elliptic.py           the Fourier series of x and y, and its normal form
harmonics.py          the sum that all these series need
matching.py           ``match`` and ``shape_distance``
alignment.py          the best shift between two series
area_spectrum.py      the default description: the Fourier transform of the enclosed area
polyline_distance.py  the edit distance between polylines
"""
