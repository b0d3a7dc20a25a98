"""An outline as the fewest straight lines and circular arcs that stay within a tolerance.

Dynamic programming over candidate joins (after Bellman 1961) partitions the outline into runs. Each
run gets its geometric fit, and neighbouring fits are made to meet.

method.py         the public function, and its steps in order
sampling.py       the points to fit, and the default tolerance
partition.py      the dynamic programme
joins.py          the fits, tangent fillets, and the points at which pieces meet
pixel_locking.py  the removal of the pixel grid's bias from an interpolated outline
"""
