"""The background of a picture of objects: its level and noise, and the side on which objects lie.

``objects`` and ``outlines`` share this estimate. It rests on samples alone, so it is quick, and the
same for any chunks. No few samples decide any step, however extreme they are.

1. A first look finds blank margins, the mix of the bands that shows the objects, and the noise.
2. The grey samples are parted into zones without edges. The zone that holds most of the area, the
   rim and the edges is the background, and a smooth surface is fitted through it.
3. What stands clear of that surface votes, piece by piece, for bright or dark objects.
4. The threshold is Otsu's, less any few pieces that outshine all others.

Read in this order:

- ``lattice``: the samples.
- ``appearance``: step 1, with ``margins``, ``colour_axis`` and ``noise``.
- ``levels``: steps 2 to 4 in turn, and their result.
- ``ground``: step 2, with its ``zones`` and the ``surface`` that it fits.
- ``polarity``: step 3.
- ``threshold``: step 4.
- ``look_alikes``: the gaps in a crowd, a step and a texture, for which ``levels`` corrects.
- ``blank_paper``: uneven light and the blocks of JPEG, which are no objects.
- ``round_field``: a dish or an eyepiece's view, whose surround ``objects`` leaves out.
- ``edge_level``: the level that ``outlines`` traces. ``object_tops`` corrects it.
- ``statistics``: medians and Otsu's method.
"""
