"""Files that appear whole or not at all."""

import atexit
import contextlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from regionkit.io.sidecars import sidecars
from regionkit.io.write.dataset_files import is_filled, own_sidecars
from regionkit.io.write.replacing import check_replaceable, output_suffix, stale_files
from regionkit.io.write.zarr_nodes import enclosing_group, update_consolidated

PathLike: TypeAlias = str | os.PathLike[str]

# On Windows, a folder for its owner alone would pass that on to the files that leave it.
_DRAFT_FOLDER_MODE = 0o777 if os.name == "nt" else 0o700
_draft_folders: dict[Path, Path] = {}  # each with the file that its draft will become


@contextlib.contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a draft path of the same name. What is written there moves to ``path`` on success.

    The draft may be a file or a folder. Until the move, an earlier output stays as it was.
    The layer of a GeoPackage joins those that are there.
    """
    path = Path(path)
    check_replaceable(path)
    with _draft_folder(path) as folder:
        draft = folder / (path.name if path.suffix else path.name + output_suffix(path))
        try:
            yield draft
            _publish(draft, path)
        except OSError as error:
            if error.strerror and str(folder) in str(error.filename or folder):
                raise _cannot_write(path, error) from error
            raise


@contextlib.contextmanager
def atomic_paths(paths: Iterable[Path]) -> Iterator[dict[Path, Path]]:
    """Yield a draft for each path. If writing any of them fails, none appears."""
    # Unlike a rename, adding a layer can fail, so it goes first. The stack unwinds backwards.
    ordered = sorted(paths, key=lambda path: output_suffix(path) == ".gpkg")
    with contextlib.ExitStack() as stack:
        yield {path: stack.enter_context(atomic_path(path)) for path in ordered}


def destination(draft: Path) -> Path:
    """Return the file that a draft will become in the end."""
    return destination(_draft_folders[draft.parent]) if draft.parent in _draft_folders else draft


def check_writable(path: PathLike) -> None:
    """Raise now if a file cannot be made at ``path``, or what is there must not be replaced."""
    check_replaceable(Path(path))
    with _draft_folder(Path(path)):
        pass


def _publish(draft: Path, path: Path) -> None:
    check_replaceable(path)  # once more, as the work may have taken hours
    target = path.resolve()
    stale, fresh = stale_files(path), sidecars(draft)
    if output_suffix(path) == ".gpkg":
        _publish_layer(draft, path, stale)
        return
    if output_suffix(path) == ".shp":
        _publish_together(draft, target)
        return
    if target.exists():
        _copy_permissions(target, draft)
    _replace(draft, target)
    for file in stale:
        file.unlink(missing_ok=True)
    for sidecar in fresh:
        if path.is_symlink():  # GDAL looks beside the name that it is given
            shutil.copy(sidecar, path.with_name(sidecar.name))
        sidecar.replace(target.with_name(target.name + sidecar.name.removeprefix(draft.name)))
    if target.is_dir() and enclosing_group(target):
        update_consolidated(target)


def _publish_together(draft: Path, target: Path) -> None:
    """Swap all the files of a Shapefile, or on any failure put the earlier ones back.

    The .shp goes first and comes last, so no program ever opens old parts with new ones.
    """
    fresh = {it: target.with_suffix(it.suffix) for it in own_sidecars(draft)} | {draft: target}
    for file, place in fresh.items():
        if place.exists():
            _copy_permissions(place, file)
    earlier = [target] * target.exists() + own_sidecars(target)
    moves = [(it, draft.with_name(f"earlier-{at}")) for at, it in enumerate(earlier)]
    with contextlib.ExitStack() as undo:
        for source, place in [*moves, *fresh.items()]:
            if source.exists():  # where case does not count, a file is listed under two names
                source.rename(place)
                undo.callback(place.rename, source)
        undo.pop_all()


def _publish_layer(draft: Path, path: Path, stale_journals: list[Path]) -> None:
    from regionkit.io.write.geopackage_layers import copy_layer

    for journal in stale_journals:
        journal.unlink(missing_ok=True)
    target = path.resolve()
    # Unlike a rename, a link never replaces a file that another run has just made.
    with contextlib.suppress(OSError):
        target.hardlink_to(draft)
        return
    if is_filled(target):
        copy_layer(draft, path)
        return
    if target.exists():
        _copy_permissions(target, draft)
    draft.replace(target)


def _replace(draft: Path, target: Path) -> None:
    if not (draft.is_dir() and target.exists()):
        draft.replace(target)
        return
    earlier = target.rename(draft.with_name("earlier"))  # a rename cannot replace a folder
    try:
        draft.rename(target)
    except BaseException:
        earlier.rename(target)
        raise


def _copy_permissions(earlier: Path, draft: Path) -> None:
    """Give a draft the owner, access list and mode that writing in place would have kept."""
    if earlier.is_dir() != draft.is_dir():
        return
    status = earlier.stat()
    if hasattr(os, "chown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with contextlib.suppress(OSError):  # only root may give a file away
                os.chown(draft, owner, group)
    if hasattr(os, "getxattr"):
        with contextlib.suppress(OSError):  # most files have no such list
            access_list = "system.posix_acl_access"
            os.setxattr(draft, access_list, os.getxattr(earlier, access_list))
    with contextlib.suppress(OSError):  # FAT and some network shares have no modes
        draft.chmod(stat.S_IMODE(status.st_mode))


@contextlib.contextmanager
def _draft_folder(path: Path) -> Iterator[Path]:
    folder = path.resolve().parent / f".regionkit-{os.urandom(6).hex()}"
    try:
        folder.mkdir(_DRAFT_FOLDER_MODE)
    except OSError as error:
        raise _cannot_write(path, error) from error
    _draft_folders[folder] = path
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        del _draft_folders[folder]


@atexit.register
def _remove_drafts() -> None:
    """On Ctrl-C the command leaves without waiting for the threads that write."""
    for folder in list(_draft_folders):
        shutil.rmtree(folder, ignore_errors=True)


def _cannot_write(path: Path, error: OSError) -> OSError:
    cause = error.strerror if path.parent.exists() else "its folder does not exist"
    return type(error)(f"cannot write {path}: {cause}")
