"""Tell whether a TIFF's compression has changed the values."""

import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import imagecodecs

JPEG_COMPRESSIONS = (6, 7, 33007, 34892)

_JPEG_XR_AND_JETRAW = (22610, 34934, 48124)
_LERC, _LERC_PARAMETERS = 34887, 50674
_MOST_BYTES_ENCODED_AGAIN = 1 << 16  # which takes milliseconds, and labels seldom need more
_JPEG_2000_HEADER_BYTES = 64  # by which two encoders' comments may differ
_LEAST_SHARE_OF_EXACT = 0.8


def is_lossy_page(page: Any) -> bool:
    """Judge a TIFF page by its compression, and if that can be either, by its fullest segment."""
    if page.compression in _JPEG_XR_AND_JETRAW:
        return True
    if page.compression not in (*_JUDGES, _LERC):
        return False
    segments = zip(page.dataoffsets, page.databytecounts, strict=False)
    offset, count = max(segments, key=lambda segment: segment[1], default=(0, 0))
    if not offset or not count:
        return False
    with Path(page.parent.filehandle.path).open("rb") as file:
        file.seek(offset)
        data = file.read(count)
    if page.compression == _LERC:
        return _is_lossy_lerc(data, page.tags.valueof(_LERC_PARAMETERS, (0, 0))[1])
    return _JUDGES[page.compression](data)


def _marker_segments(data: bytes, last: int) -> dict[int, bytes]:
    """Return the header of a JPEG or JPEG 2000 stream, by the second byte of each marker."""
    segments, at = {}, 2
    while at + 4 <= len(data) and data[at] == 0xFF and data[at + 1] != last:
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        segments[data[at + 1]], at = data[at + 4 : end], end
    return segments


def _is_lossy_jpeg(data: bytes) -> bool:
    start_of_scan, lossless_frame = 0xDA, 0xC3
    return lossless_frame not in _marker_segments(data, start_of_scan)


def _is_lossy_jpeg_2000(data: bytes) -> bool:
    start_of_tile, coding_style = 0x90, 0x52
    stream = data[max(0, data.find(b"\xff\x4f\xff\x51")) :]
    header = _marker_segments(stream, start_of_tile)
    mixes_colours, n_levels, is_reversible = struct.unpack_from(
        "4x?B3x?", header.get(coding_style, b"")
    )
    if not is_reversible or len(stream) > _MOST_BYTES_ENCODED_AGAIN:
        return not is_reversible
    # A reversible stream can still be cut short to save space, and no header says so. It is then
    # much shorter than an exact stream of the values that it decodes to.
    values = imagecodecs.jpeg2k_decode(data)
    exact = imagecodecs.jpeg2k_encode(
        values, codecformat="j2k", reversible=True, mct=mixes_colours, resolutions=n_levels + 1
    )
    return len(stream) + _JPEG_2000_HEADER_BYTES < _LEAST_SHARE_OF_EXACT * len(exact)


def _is_lossy_jpeg_xl(data: bytes) -> bool:
    """Read the image header up to ``xyb_encoded``, the colour space of the lossy mode."""
    stream = data[max(0, data.find(b"\xff\x0a", 0, 4096)) + 2 :]
    bits = int.from_bytes(stream[:1024], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def choice(*ranges: tuple[int, int]) -> int:
        least, count = ranges[take(2)]
        return least + take(count)

    def enumeration() -> int:
        return choice((0, 0), (1, 0), (2, 4), (18, 6))

    def skip_depth() -> None:
        is_float = take(1)
        choice((0, 0), (0, 0), (0, 0), (0, 6))
        take(4 * is_float)

    is_small = take(1)
    for is_height in (True, False):
        if is_height or not take(3):  # else a ratio gives the width
            take(5 if is_small else (9, 13, 18, 30)[take(2)])
    if take(1) or take(1):  # all defaults, which are lossy; or an animation or preview
        return True
    skip_depth()
    take(1)
    for _ in range(choice((0, 0), (1, 0), (2, 4), (1, 12))):  # extra channels
        if take(1):
            continue
        kind = enumeration()
        skip_depth()
        choice((0, 0), (3, 0), (4, 0), (1, 3))
        take(8 * choice((0, 0), (0, 4), (16, 5), (48, 10)))  # its name
        take({0: 1, 2: 64}.get(kind, 0))  # of alpha, and of a spot colour
    return bool(take(1))


def _is_lossy_lerc(data: bytes, second_codec: int) -> bool:
    if second_codec:
        data = zlib.decompress(data) if second_codec == 1 else bytes(imagecodecs.zstd_decode(data))
    (version,) = struct.unpack_from("<i", data, 6)
    n_integers = 7 + (version >= 3) + (version >= 4) + 2 * (version >= 6)
    (largest_error,) = struct.unpack_from("<d", data, 6 + 4 * n_integers)
    return largest_error not in (0, 0.5)  # a half keeps whole numbers exact


_JUDGES: dict[int, Callable[[bytes], bool]] = {
    **dict.fromkeys(JPEG_COMPRESSIONS, _is_lossy_jpeg),
    **dict.fromkeys((33003, 33004, 33005, 34712), _is_lossy_jpeg_2000),
    **dict.fromkeys((34927, 50001), lambda data: b"VP8L" not in data),
    **dict.fromkeys((50002, 52546), _is_lossy_jpeg_xl),
}
