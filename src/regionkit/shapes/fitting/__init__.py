"""Lines, circles and ellipses fitted by their geometric distances, with or without outliers.

An algebraic fit (Taubin 1991; Fitzgibbon et al. 1999) starts a Levenberg–Marquardt search for the
least squared distances. M-estimators reweight the points and fit again. RANSAC (Fischler and Bolles
1981) keeps the model through a random minimal sample that has the most inliers.

model.py      what a model must offer, and Levenberg–Marquardt
line.py, circle.py, ellipse.py   the three models
method.py     ``fit``: least squares, and iteratively reweighted least squares
ransac.py     ``ransac`` and ``ransac_many``
consensus.py  drawing samples and counting inliers, for many samples at once
"""
