"""The columns of the rows that merging adds up.

A region's row holds sums over its pixels, and a boundary's row sums along its length.
"""

AREA = 0
# The network's inputs.
LIGHTNESS = slice(1, 2)
CHROMA = slice(2, 4)
DARKNESS = slice(4, 5)
CONTRAST = slice(5, 9)  # across, down and along both diagonals
# Its outputs.
INNER_PROBABILITY = 9  # of a boundary
EMBEDDING = slice(10, 17)  # coordinates that lie close together within one object
# Squared lengths, for variances.
LIGHTNESS_SQUARED = 17
CHROMA_SQUARED = 18
EMBEDDING_SQUARED = 19
TEXTURE_SQUARED = 20
TEXTURE = slice(21, 22)  # the mean of the four contrasts
N_MAPS = 22
"""The columns up to here are the sums of one map each."""
PERIMETER = 22
PERIMETER_PROBABILITY = 23
TEXTURE_HISTOGRAM = slice(24, 48)  # six strengths in four directions
COLOUR_HISTOGRAM = slice(48, 112)  # over the image's own palette
BANDS = slice(112, 115)  # of the image itself, not resampled
N_COLUMNS = 115
"""After these come the components that the network does not see, if there are any."""

# A boundary's row. A step is the distance between the means of the leaves on either side.
(
    LENGTH,
    PROBABILITY,
    PROBABILITY_SQUARED,
    INVERSE_PROBABILITY,
    LOG_ODDS,
    BOUNDARY_TEXTURE,
    LIGHTNESS_STEP,
    CHROMA_STEP,
    EMBEDDING_STEP,
) = range(9)
