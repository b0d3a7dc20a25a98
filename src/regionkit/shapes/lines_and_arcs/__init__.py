"""An outline as the fewest straight lines and circular arcs that stay within a tolerance.

Dynamic programming over candidate joins (after Bellman 1961) partitions the outline into runs. Each
place is then tried in simpler readings, such as a tangent fillet, and all runs are fitted together
so that they meet.

method.py         the public function, and its steps in order
sampling.py       the points to fit, and the default tolerance
partition.py      the dynamic programme
runs.py           a run of points with its line or circle
joins.py          the points at which runs meet
joint_fit.py      the least-squares fit of runs that cross or touch
pixel_locking.py  the removal of the pixel grid's bias from an interpolated outline
revision.py       the choice between corners, chamfers, fillets and merged runs
piece.py          the result
blur.py           the measure of an image's blur, which the fit allows for
"""
