"""What an output may replace. The library and every command ask here."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from regionkit.io.write import zarr_nodes
from regionkit.io.write.dataset_files import files_of, is_filled, own_sidecars
from regionkit.io.zarr_folder import is_zarr

_SQLITE_JOURNALS = ("-journal", "-wal", "-shm")


def output_suffix(path: Path) -> str:
    """Return the extension that names an output's format. In a Zarr group it needs none."""
    return path.suffix.lower() or ".zarr" * bool(zarr_nodes.enclosing_group(path))


def check_overlaps(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse an output that is, holds or lies inside an input or another output."""
    outputs = list(outputs)
    # Only what exists can be part of an input, and finding the parts means opening each input.
    replaces = any(map(os.path.exists, outputs))
    read: dict[object, str] = {}
    held: dict[object, str] = {}
    holds = any(map(os.path.isdir, outputs))
    for source in inputs:
        for file in files_of(source) if replaces else [source]:
            name = (
                f"the input {source}" if file == source else f"{file}, part of the input {source}"
            )
            if not file.is_dir() or is_zarr(file):
                read.setdefault(_identity(file), name)
            if holds:
                held |= dict.fromkeys(_folders_around(file), name)

    written: dict[object, Path] = {}
    for output in outputs:
        identity = _identity(output)
        for key in (identity, *map(_identity, stale_files(output))):
            if key in read:
                raise ValueError(f"the output {output} would overwrite {read[key]}")
        if identity in held and output_suffix(output) == ".zarr":
            raise ValueError(f"the output {output} holds {held[identity]}")
        if identity in written:
            raise ValueError(
                f"{output} would be written twice; give each output its own name, with {{stem}} "
                "in it for several inputs"
            )
        written[identity] = output
    for output in {_real(output).parent: output for output in outputs}.values():
        for key in _folders_around(output):
            if key in read:
                raise ValueError(f"cannot write {output}: it would overwrite part of {read[key]}")
            if key in written:
                raise ValueError(f"the output {output} lies inside the output {written[key]}")


def check_replaceable(path: Path) -> None:
    """Refuse a place where an output would destroy more than an earlier output."""
    suffix = output_suffix(path)
    try:
        mode = path.stat().st_mode
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR):
            raise type(error)(f"cannot write {path}: {error.strerror}") from error
        mode = None
    if cause := zarr_nodes.harm_to_store(path):
        raise ValueError(f"cannot write {path}: {cause}")
    if suffix == ".shp":
        _check_shapefile_parts(path, exists=mode is not None)
    if mode is None:
        return
    if stat.S_ISDIR(mode) and suffix != ".zarr":
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
        raise OSError(f"cannot write {path}: it is a pipe or a device, and no file")
    if not os.access(path, os.W_OK):  # which a rename would not notice
        raise PermissionError(f"cannot write {path}: it is read-only")
    if suffix == ".zarr" and is_filled(path) and (cause := zarr_nodes.why_not_labels(path)):
        raise ValueError(
            f"cannot write {path}: {cause}, and only labels are replaced; choose another name, or "
            "delete it yourself"
        )
    if suffix == ".gpkg" and is_filled(path):
        from regionkit.io.write.geopackage_layers import check_geopackage

        check_geopackage(path)


def _check_shapefile_parts(path: Path, *, exists: bool) -> None:
    for file in own_sidecars(_real(path)):
        if not exists and file.suffix.lower() in (".dbf", ".prj"):  # a table, or a raster's CRS
            raise ValueError(
                f"cannot write {path}: it would replace {file.name}, which is no part of an "
                "earlier Shapefile; choose another name, or delete that yourself"
            )
        if not os.access(file, os.W_OK):
            raise PermissionError(f"cannot write {path}: {file.name} is read-only")


def stale_files(path: Path) -> list[Path]:
    """Return the files beside an output that would be taken for part of the new one."""
    names = [path, _real(path)] if path.is_symlink() else [path]
    if path.suffix.lower() == ".gpkg":  # SQLite would replay the journal of a deleted file
        possible = (Path(f"{name}{end}") for name in names for end in _SQLITE_JOURNALS)
        journals = list(filter(os.path.isfile, possible))  # first, as the file may appear meanwhile
        return [] if is_filled(path) else journals
    return [file for name in names for file in own_sidecars(name)]


def _identity(path: Path) -> object:
    """Return a key that is equal for two names of one file, links and letter case included."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(_real(path))
    return status.st_dev, status.st_ino


def _folders_around(path: Path) -> Iterator[object]:
    return map(_identity, _real(path).parents)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises for a loop of links
