"""COCO's compressed run lengths, as ``rleToString`` and ``rleFrString`` in its API define them.

Each count is signed, and spelled five bits a character, lowest first. From the fourth on, a count
is stored less the one two before it.
"""

import numpy as np

from regionkit._core.arrays import Array

_BITS = 5  # of a count in each character
_SIGN = 0x10
_MORE = 0x20  # the flag that another character follows
_FIRST_CHARACTER = 48


def spell(values: Array, written: Array) -> tuple[str, Array]:
    """Spell those numbers that are to be written. Return each one's length too."""
    sizes = (np.frexp(np.where(values < 0, ~values, values))[1] // _BITS + 1) * written
    owner = np.repeat(np.arange(len(values)), sizes)
    place = np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
    codes = (values[owner] >> _BITS * place) & (_MORE - 1) | _MORE * (place + 1 < sizes[owner])
    return (codes + _FIRST_CHARACTER).astype(np.uint8).tobytes().decode(), sizes


def decode_counts(text: str) -> Array:
    """Return the run lengths of one mask.

    Examples
    --------
    >>> decode_counts("52203").tolist()
    [5, 2, 2, 2, 5]
    """
    codes = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - _FIRST_CHARACTER
    lasts = np.flatnonzero(codes & _MORE == 0)
    sizes = np.diff(lasts, prepend=-1)
    firsts = lasts + 1 - sizes
    place = np.arange(sizes.sum()) - np.repeat(firsts, sizes)
    counts: Array = np.add.reduceat((codes[: len(place)] & (_MORE - 1)) << _BITS * place, firsts)
    counts -= (codes[lasts] & _SIGN != 0).astype(np.int64) << _BITS * sizes
    counts[1::2], counts[2::2] = np.cumsum(counts[1::2]), np.cumsum(counts[2::2])
    return counts
