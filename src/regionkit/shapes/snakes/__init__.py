"""Snakes: curves that move downhill on an energy of stretching, bending and edge strength.

The greedy snake (Williams and Shah 1992) moves one point at a time. The variational snake (Kass,
Witkin and Terzopoulos 1988) moves all at once. Both converge at each of a falling series of blurs.

method.py   checks the options, and runs the stages from coarse to fine
greedy.py   the greedy snake's energy, and its search of each point's neighbourhood
kass.py     the variational snake's energy, and its semi-implicit step
field.py    the edge strength around a snake, interpolated between pixels
banded.py   the linear solver of the variational step
options.py  the options that the stages share, and point_count.py the points of a rough start

At all blurs but the last, the greedy snake is also smoothed and respaced every four passes. At the
last, its window's step shrinks from one pixel to a quarter.
"""
