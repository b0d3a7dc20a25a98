"""The boundaries of regions: exact polygons, simplified polygons and sub-pixel outlines.

The pixel corners at which boundaries turn or meet form a plane graph, and boundary following walks
it into rings. To simplify, the graph is cut into arcs between junctions, and each is split once
(Douglas and Peucker 1973), keeping the topology (after Saalfeld 1999).

method.py       ``polygons``, and its steps in order
corners.py      the plane graph
rings.py        boundary following
result.py       ``Polygons``
arcs.py         the arcs between junctions
splitting.py    Douglas–Peucker
farthest.py     its search for the point farthest from a chord
coverage.py     its test that a chord keeps the topology
outlines.py     marching squares, by way of the same rings
half_height.py  its default level for a picture in two tones
label_guess.py  whether an integer image holds labels
scale.py        the factors from pixels to lengths
"""
