"""CZI, ND2 and LIF files, through BioIO and whichever of its readers are installed."""

import functools
import importlib.util
import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.checks import require_extra
from regionkit.image.image import Image
from regionkit.io.errors import DamagedError, RefusedError, parsed_by
from regionkit.io.read.axes import arrange
from regionkit.io.read.options import FileArray, Header, ReadOptions, Window
from regionkit.io.read.per_process import PerProcess
from regionkit.io.units import length, spacing_facts

_PARSERS = ("aicspylibczi", "liffile", "nd2", "readlif")
# Unless a chunk has all of a pixel's samples (A), bioio-czi gives the first in place of each.
_READER_OPTIONS = {".czi": {"use_aicspylibczi": True, "chunk_dims": ["Y", "X", "A"]}}


class _Scene(NamedTuple):
    samples: Any
    """BioIO's Dask array."""
    lock: Any
    """Some readers share one open file among all chunks."""


def read_bio(path: Path, options: ReadOptions) -> Image:
    require_extra("bio", f"Reading {path.suffix} files")
    with parsed_by(*_PARSERS):
        file = _open(path)
        number = options.pick_series(path, list(map(str, file.scenes)))
        scene = _scene(file, number)
        sizes, names = file.physical_pixel_sizes, tuple(map(str, file.channel_names))
    stored, stored_axes = scene.samples, file.dims.order
    if unknown := set(stored_axes) - set("TCZYXS"):
        raise RefusedError(f"it has axes besides time, space and channels: {''.join(unknown)}")
    axes = stored_axes.replace("S", "C")
    kept = PerProcess(functools.partial(_open_scene, path.absolute(), number), scene)
    read = functools.partial(_read_window, kept)
    header = Header(stored.shape, axes, stored.dtype)
    samples = options.load(FileArray(path, read, header, stored.chunksize))

    n_samples = stored.shape[-1] if "S" in stored_axes else 1
    if n_samples == 3 and type(file.reader).__module__.startswith("bioio_czi"):
        samples = samples[..., ::-1]  # it passes on Zeiss's order, which is blue first
    image = Image(*arrange(samples, axes))
    if "Z" in image.axes and header.lengths("Z") == (1,):
        image = image.select(z=0)
    count = image.bands.shape[-1]
    is_named = len(names) == count and not any(name.startswith("Channel:") for name in names)
    sides = [length(size, "um") for size in sizes]
    return Image(
        image.pixels,
        image.axes,
        channels="colour" if count == n_samples and count in (1, 3) else "bands",
        band_names=names if is_named else None,
        **spacing_facts(sides[0 if "Z" in image.axes else 1 :], path),
    )


def _open(path: Path) -> Any:
    import bioio
    from bioio_base.exceptions import UnsupportedFileFormatError

    # fsspec takes an absolute path for a local file, unless it holds the sign for a chain of URLs.
    name, suffix = str(path.absolute()), path.suffix.lower()
    if "::" in name:
        raise RefusedError("BioIO would take the '::' in its path for an address; rename it")
    try:
        reader_options: dict[str, Any] = _READER_OPTIONS.get(suffix, {})
        return bioio.BioImage(name, **reader_options)
    except UnsupportedFileFormatError as error:
        if importlib.util.find_spec(f"bioio_{suffix[1:]}"):
            raise DamagedError(f"bioio-{suffix[1:]} cannot open it") from error
        raise ImportError(
            f"Reading {suffix} files needs BioIO's reader for them: pip install bioio-{suffix[1:]}"
        ) from error


def _scene(file: Any, number: int) -> _Scene:
    file.set_scene(number)
    return _Scene(file.dask_data, threading.Lock())


def _open_scene(path: Path, number: int) -> _Scene:
    return _scene(_open(path), number)


def _read_window(kept: PerProcess[_Scene], window: Window) -> Array:
    samples, lock = kept.get()
    with lock, parsed_by(*_PARSERS):
        return np.asarray(samples[window].compute(scheduler="synchronous"))
