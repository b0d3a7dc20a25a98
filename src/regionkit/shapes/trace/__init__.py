"""A logo, a map or a scanned drawing as filled Bézier paths.

A drawing is a few flat colours, and the pixels between them are blends. So the palette comes from
flat areas, each other pixel is unmixed into the two colours that make it, and their shares tell
where the boundary lies within it. ``beziers`` then fits the curves.

method.py     ``trace``, and its steps in order
colours.py    how colours are stored and compared
labelling.py  from pixels to labels, by the next nine
paper.py      uneven paper, made even
flatness.py   the noise, and the pixels that are flat within it
palette.py    the colours of flat areas
unmixing.py   each pixel's two colours
inks.py       the colours of strokes too thin to be flat
hues.py       the same where noise hides all but their hue
hairlines.py  strokes that cover less than half of any pixel
specks.py     the specks of noise, and the dots that are none
poster.py     a photograph, which has no palette of its own
edges.py      where each boundary lies within its pixels
pixel_art.py  pictures whose pixels are meant as squares
layers.py     the order of painting
drawing.py    ``Drawing``, and its SVG
"""
