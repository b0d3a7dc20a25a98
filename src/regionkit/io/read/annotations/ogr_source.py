"""Name a local vector file to GDAL, in such a way that no name or content leads it elsewhere.

pyogrio lets GDAL try all its drivers, and some of those are web clients. So a file must begin as
its extension says, and must not hold what those drivers look for.
"""

import contextlib
import re
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from regionkit.io.annotation_formats import (
    PLAIN_PATH,
    SHAPEFILE,
    SQLITE,
    VECTOR_FORMATS,
    VectorFormat,
    sqlite_address,
    vector_sidecars,
    zipped_shapefiles,
)
from regionkit.io.errors import DamagedError, RefusedError
from regionkit.io.formats import HEAD_BYTES, head_of
from regionkit.io.sidecars import files_beside

_UTF8_CODE_PAGE = b"65001"
_OTHER_SOURCE = re.compile(
    rb"<OGR\w+DataSource|WFS_Capabilities|gdal_streamed_alg|/vsi\w+[/?]"
    rb"|include\s[^>]*schemaLocation\s*=\s*.\w+://"
)


@contextlib.contextmanager
def sources_of(path: Path) -> Iterator[list[str]]:
    """Yield what GDAL is to open: the file, or each Shapefile in a zip."""
    entries = zipped_shapefiles(path)
    if entries:
        with zipfile.ZipFile(path) as archive:
            for entry in entries:
                with archive.open(entry) as file:
                    _check_start(file.read(HEAD_BYTES), SHAPEFILE, ".shp")
    elif not (path.suffix.lower() == ".gdb" and path.is_dir()):
        _check_file(path)
    with _plainly_named(path.absolute()) as plain:
        yield [f"/vsizip/{{{plain}}}/{entry}" for entry in entries] or [str(plain)]


def declares_utf8_by_number(path: Path, layer: str | None) -> bool:
    """Tell a Shapefile whose .cpg is Windows' number of UTF-8, which GDAL does not know."""
    if path.suffix.lower() == ".shp":
        pages = [it.read_bytes() for it in files_beside(path, path.stem, [".cpg"])]
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            wanted = f"{layer}.cpg".lower()
            pages = [
                archive.read(it) for it in archive.namelist() if Path(it).name.lower() == wanted
            ]
    else:
        return False
    return any(it.strip() == _UTF8_CODE_PAGE for it in pages)


def _check_file(path: Path) -> None:
    format = VECTOR_FORMATS[path.suffix.lower()]
    _check_start(head_of(path), format, path.suffix)
    texts = [path, *vector_sidecars(path)] if format.is_text else []
    if any(_OTHER_SOURCE.search(it.read_bytes()) for it in texts) or (
        format is SQLITE and _has_virtual_layers(path)
    ):
        raise RefusedError("it refers to other sources, but only local files are read")
    if format is SHAPEFILE:
        _check_shapefile(path)


def _check_start(head: bytes, format: VectorFormat, suffix: str) -> None:
    if not re.match(format.signature, head, re.DOTALL):
        raise RefusedError(f"it is no {suffix} file" if head else "the file is empty")


def _check_shapefile(path: Path) -> None:
    """GDAL would read on without the attributes, or without the shapes that are cut off."""
    for suffix in (".shx", ".dbf"):
        if not files_beside(path, path.stem, [suffix]):
            raise RefusedError(f"{path.stem}{suffix}, which is part of it, is not beside it")
    promised = 2 * int.from_bytes(head_of(path)[24:28], "big")  # in words of 16 bits
    if path.stat().st_size < promised:
        raise DamagedError(f"its header promises {promised:,} bytes")


def _has_virtual_layers(path: Path) -> bool:
    address = sqlite_address(path, "immutable=1")  # which leaves no files beside it
    try:
        with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            query = "SELECT 1 FROM sqlite_master WHERE sql LIKE '%VirtualOGR%'"
            return bool(database.execute(query).fetchone())
    except sqlite3.Error as error:
        raise DamagedError(str(error)) from error


@contextlib.contextmanager
def _plainly_named(path: Path) -> Iterator[Path]:
    if PLAIN_PATH.fullmatch(str(path)):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="regionkit-") as folder:
        stem = path.stem if PLAIN_PATH.fullmatch(f"{folder}/{path.name}") else "layer"
        for file in [path, *vector_sidecars(path)]:
            copy = shutil.copytree if file.is_dir() else shutil.copyfile
            copy(file, Path(folder, stem + file.suffix))
        yield Path(folder, stem + path.suffix)
