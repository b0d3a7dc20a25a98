"""Sets of cells, as occupancy arrays and as region quadtrees (Samet 1984).

A square that is neither full nor empty is divided into four. The tree is stored as its nodes in
preorder, and a set operation walks two trees at once.

occupancy.py  the set operators, and the plain Boolean grid
tree.py       ``QuadTree``
nodes.py      building, combining and painting nodes in preorder
"""
