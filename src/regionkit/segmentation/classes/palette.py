"""The distinct colours of an image whose pixels fit in 24 bits, with their counts.

One bit marks each colour that occurs, and counting the bits below it gives its row in the palette.
That takes neither a sort nor a table with an entry for every possible colour.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionkit._core.arrays import Array, frozen
from regionkit._core.bits import ONE, count_bits, up_to_lowest_bit
from regionkit._core.jit import kernel
from regionkit._core.threads import parallel_map, spans

Keys = NDArray[np.uint32]
Words = NDArray[np.uint64]

KEY_BYTES = 3  # one bit for each such key takes 2 MB
_SPAN = 1 << 19  # chosen by trial


class Palette(NamedTuple):
    keys: Keys
    """Packed colours, ascending."""
    counts: NDArray[np.int64]

    def colours(self, dtype: np.dtype, n_channels: int) -> Array:
        """Return the (N, C) colours that the keys stand for."""
        samples = self.keys.astype("<u4", copy=False).view(dtype.newbyteorder("<"))
        return samples.reshape(-1, 4 // dtype.itemsize)[:, :n_channels]


def index_colours(colours: Array) -> tuple[Palette, Keys]:
    """Return the palette of (N, C) colours, and each one's row in it."""
    colours = frozen(colours)
    rows, width = np.empty(len(colours), np.uint32), colours.itemsize * colours.shape[1]
    parts = spans(len(rows), span_size=_SPAN)
    if width == KEY_BYTES:
        parallel_map(lambda span: _pack_rgb(colours[span].reshape(-1), rows[span]), parts)
    else:
        rows[:] = colours.view(f"<u{width}")[:, 0]
    keys = _index(rows, 8 * width)
    counts = np.zeros(len(keys), np.int64)
    for span in parts:
        _count(rows[span], counts)
    return Palette(keys, counts), rows


def merge_palettes(palettes: Sequence[Palette]) -> Palette:
    rows = np.concatenate([palette.keys for palette in palettes])
    keys = _index(rows, 8 * KEY_BYTES)
    counts = np.zeros(len(keys), np.int64)
    np.add.at(counts, rows, np.concatenate([palette.counts for palette in palettes]))
    return Palette(keys, counts)


def _index(keys: Keys, n_bits: int) -> Keys:
    """Return the distinct keys in order, and replace each key by its place among them."""
    words, parts = np.zeros(1 << n_bits >> 6, np.uint64), spans(len(keys), span_size=_SPAN)
    for span in parts:
        _mark(keys[span], words)
    distinct = np.empty(min(len(keys), 1 << n_bits), np.uint32)
    below = np.empty(len(words), np.uint32)
    count = _list_marks(words, below, distinct)
    parallel_map(lambda span: _rank(keys[span], words, below), parts)
    return distinct[:count].copy()


@kernel
def _pack_rgb(samples: Array, keys: Keys) -> None:
    """Fill ``keys`` with each three bytes, the first lowest."""
    for i in range(keys.size):
        at = np.uintp(3 * i)
        green, blue = samples[at + np.uintp(1)], samples[at + np.uintp(2)]
        keys[i] = np.uint32(samples[at]) | np.uint32(green) << 8 | np.uint32(blue) << 16


@kernel
def _mark(keys: Keys, words: Words) -> None:
    """Set each key's bit."""
    for key in keys:
        words[np.uintp(key >> 6)] |= ONE << np.uint64(key & 63)


@kernel
def _list_marks(words: Words, below: Keys, distinct: Keys) -> int:
    """List the set bits in ``distinct`` and count them. ``below`` gets the count before a word."""
    count = 0
    for i in range(words.size):
        word = words[i]
        if word != 0:
            below[i] = count
            while word != 0:
                distinct[np.uintp(count)] = 64 * i + count_bits(up_to_lowest_bit(word)) - 1
                word &= word - ONE
                count += 1
    return count


@kernel
def _rank(keys: Keys, words: Words, below: Keys) -> None:
    """Replace each key by the number of set bits below its own."""
    for i in range(keys.size):
        word, lower = np.uintp(keys[i] >> 6), (ONE << np.uint64(keys[i] & 63)) - ONE
        keys[i] = below[word] + count_bits(words[word] & lower)


@kernel
def _count(rows: Keys, counts: Array) -> None:
    """Add 1 to ``counts`` at each row."""
    for row in rows:
        counts[row] += 1
