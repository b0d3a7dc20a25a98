"""Draws every picture of the README and the manual.

``make pictures`` draws them all, and needs Chromium. ``python -m docs.draw_pictures snakes jobs``
draws some. A picture is a function ``draw_NAME``, which runs in a folder of the sample files.

- ``sheets``: lays panels out, and saves them.
- ``start``, ``segmentation``, ``objects``, ``regions``, ``shapes``: the manual's parts.
- ``cutout``, ``explorer``: one picture each.
"""
