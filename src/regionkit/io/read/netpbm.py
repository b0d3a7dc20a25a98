"""PBM, PGM, PPM and PAM files."""

import io
import math
import re
from pathlib import Path

import netpbmfile
import numpy as np

from regionkit.image.image import Image
from regionkit.io.errors import DamagedError, parsed_by
from regionkit.io.read.options import ReadOptions

_COMMENT = rb"#[^\r\n]*+"
_FIELD = rb"(?:\s|%b)++\d++" % _COMMENT
_HEADER = re.compile(rb"(?:P[14](?:%b){2}|P[2356](?:%b){3})(?:%b)?\s" % (_FIELD, _FIELD, _COMMENT))
_LONGEST_HEADER = 1 << 20


def read_netpbm(path: Path, options: ReadOptions) -> Image:
    """Read a file's first image."""
    with path.open("rb") as stored:
        header, start = _plain_header(stored.read(_LONGEST_HEADER))
        with parsed_by("netpbmfile"):
            file = netpbmfile.NetpbmFile(io.BytesIO(header))
        options.check_size((file.height, file.width, file.depth), "YXC", file.dtype)
        stored.seek(start or file.dataoffset)
        data = header[: file.dataoffset] + stored.read()
    shape, axes = (file.height, file.width, file.depth), "YXC" if file.depth > 1 else "YX"
    with parsed_by("netpbmfile"):
        frames = netpbmfile.imread(io.BytesIO(data))
    if frames.size < math.prod(shape):
        raise DamagedError("it ends before its samples do")
    pixels = frames.reshape(-1, *shape[: len(axes)])[0]
    has_alpha = file.tupltype.endswith("_ALPHA")
    if pixels.dtype == np.bool_:  # in a bitmap, 1 is black
        pixels = ~pixels * np.uint8(255)
    return Image(
        pixels.astype(pixels.dtype.newbyteorder("="), copy=False), axes, has_alpha=has_alpha
    )


def _plain_header(head: bytes) -> tuple[bytes, int]:
    """Return a header without comments, which netpbmfile misreads, and where the samples start."""
    if not (match := _HEADER.match(head)):  # PAM
        return head, 0
    # Where all lines end in CRLF, the last LF is no sample.
    is_crlf = b"\r\n" in match[0] and head.startswith(b"\r\n", match.end() - 1)
    return b" ".join(re.sub(_COMMENT, b"", match[0]).split()) + b"\n", match.end() + is_crlf
