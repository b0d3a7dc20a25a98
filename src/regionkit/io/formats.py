"""Tell an image file's format by its first bytes, since extensions are often wrong."""

import re
from pathlib import Path
from typing import NamedTuple

from regionkit.io.errors import RefusedError
from regionkit.io.sidecars import files_beside
from regionkit.io.zarr_folder import is_zarr

HEAD_BYTES = 1024
POINT_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xy")
_TIFF_SUFFIXES = ".tif .tiff .btf .lsm .ndpi .qptiff .scn .stk .svs"


class InputFormat(NamedTuple):
    name: str
    signature: bytes | None
    """A regular expression for the start of a file."""
    suffixes: str
    """By which a folder's images are found."""
    decoder: str | None
    """The module and function that read it. Without one, GDAL does."""
    driver: str | None = None
    """GDAL's driver. No other is ever tried, as some of them read from the network."""
    has_series: bool = False
    """Whether one file can hold several images."""


TIFF = InputFormat(
    "TIFF", rb"II[*+]\0|MM\0[*+]", _TIFF_SUFFIXES, "tiff.file.read_tiff", "GTiff", True
)
VRT = InputFormat("VRT", rb"(\xef\xbb\xbf)?\s*(<[?!][^>]*>\s*)*<VRTDataset", ".vrt", None, "VRT")
ZARR = InputFormat("Zarr", None, ".zarr", "zarr_files.read_zarr", has_series=True)
ENVI = InputFormat("ENVI", None, ".bil .bip .bsq .envi", None, "ENVI")
ESRI_RAW = InputFormat("Esri BIL", None, ".flt", None, "EHdr")
MICROSCOPE = InputFormat("CZI, ND2, LIF", None, ".czi .lif .nd2", "bio.read_bio", has_series=True)
FORMATS = (
    TIFF,
    InputFormat("PNG", rb"\x89PNG", ".png", "pictures.read_png", "PNG"),
    InputFormat("JPEG", rb"\xff\xd8", ".jpeg .jpg", "pictures.read_jpeg", "JPEG"),
    InputFormat("JPEG 2000", rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", ".j2k .jp2", None, "JP2OpenJPEG"),
    InputFormat("WebP", rb"RIFF....WEBP", ".webp", "pictures.read_webp", "WEBP"),
    InputFormat("BMP", rb"BM", ".bmp", "pictures.read_bmp", "BMP"),
    InputFormat("GIF", rb"GIF8", ".gif", "pictures.read_gif", "GIF"),
    InputFormat("Netpbm", rb"P[1-7][\s#]", ".pam .pbm .pgm .pnm .ppm", "netpbm.read_netpbm", "PNM"),
    InputFormat("NPY", rb"\x93NUMPY", ".npy", "npy.read_npy"),
    VRT,
    InputFormat("Erdas Imagine", rb"EHFA_HEADER_TAG", ".img", None, "HFA"),
    InputFormat("Esri ASCII", rb"(?i:ncols|nrows)\s+\d", ".asc", None, "AAIGrid"),
    ENVI,
    ESRI_RAW,
    ZARR,
    MICROSCOPE,
)
IMAGE_SUFFIXES = frozenset(suffix for it in FORMATS for suffix in it.suffixes.split())


def format_of(path: Path) -> InputFormat:
    """Return the format of a file or a Zarr folder."""
    if is_zarr(path) and path.is_dir():
        return ZARR
    head = head_of(path)
    signed = (it for it in FORMATS if it.signature and re.match(it.signature, head, re.DOTALL))
    format = next(signed, None)
    if format and (format is TIFF or path.suffix.lower() in format.suffixes.split()):
        return format
    if header := raw_header(path):  # bare samples may well begin as a BMP or JPEG does
        return ENVI if head_of(header).startswith(b"ENVI") else ESRI_RAW
    if format:
        return format
    if head and path.suffix.lower() in MICROSCOPE.suffixes.split():
        return MICROSCOPE
    *others, last = (it.name for it in FORMATS if it not in (ESRI_RAW, ZARR))
    raise RefusedError(
        f"it is no {', '.join(others)} or {last} image" if head else "the file is empty"
    )


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def raw_header(path: Path) -> Path | None:
    """Return the text file that describes a file of bare samples, if it has one."""
    headers = (it for base in (path.name, path.stem) for it in files_beside(path, base, [".hdr"]))
    return next(headers, None)


def samples_file(path: Path) -> Path:
    """Return the path itself, or for a ``.hdr`` file the one that it describes."""
    if path.suffix.lower() != ".hdr" or not path.is_file():
        return path
    suffixes = ["", ".dat", ".img", ".raw", ".bin", *f"{ENVI.suffixes} {ESRI_RAW.suffixes}".split()]
    if found := files_beside(path, path.stem, suffixes):
        return found[0]
    raise RefusedError("it is a header, and the file of its samples is not beside it")
