"""Tell from a compressed stream's header whether its codec has changed the values."""

import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import imagecodecs

JPEG_COMPRESSIONS = (6, 7, 33007, 34892)

_JPEG_XR_AND_JETRAW = (22610, 34934, 48124)
_LERC, _LERC_PARAMETERS = 34887, 50674


def is_lossy_page(page: Any) -> bool:
    """Judge a TIFF page by its compression, and if that can be either, by its first segment."""
    if page.compression in _JPEG_XR_AND_JETRAW:
        return True
    if page.compression not in (*_JUDGES, _LERC):
        return False
    segments = zip(page.dataoffsets, page.databytecounts, strict=False)
    if not (first := next(filter(all, segments), None)):
        return False
    with Path(page.parent.filehandle.path).open("rb") as file:
        file.seek(first[0])
        data = file.read(first[1])
    if page.compression == _LERC:
        return _is_lossy_lerc(data, page.tags.valueof(_LERC_PARAMETERS, (0, 0))[1])
    return _JUDGES[page.compression](data)


def is_lossy_webp(data: bytes) -> bool:
    """Look for a chunk of the lossy codec, also among the frames of an animation."""
    at = 12
    while at + 8 <= len(data):
        kind, size = struct.unpack_from("<4sI", data, at)
        if kind == b"VP8 ":
            return True
        at += 8 + (16 if kind == b"ANMF" else size + size % 2)
    return False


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
    start_of_tile, coding_style, reversible_wavelet = 0x90, 0x52, b"\1"
    stream = data[max(0, data.find(b"\xff\x4f\xff\x51")) :]
    return (
        _marker_segments(stream, start_of_tile).get(coding_style, b"")[9:10] != reversible_wavelet
    )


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
    **dict.fromkeys((34927, 50001), is_lossy_webp),
    **dict.fromkeys((50002, 52546), _is_lossy_jpeg_xl),
}
