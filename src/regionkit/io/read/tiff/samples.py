"""Windows of a TIFF image, each decoded from only the pages, tiles and strips that it touches."""

import contextvars
import dataclasses
import functools
import itertools
import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile

from regionkit._core.arrays import Array
from regionkit._core.threads import parallel_map, spans
from regionkit.io.errors import DamagedError, RefusedError, parsed_by
from regionkit.io.read.lossy import JPEG_COMPRESSIONS
from regionkit.io.read.options import FileArray, Header, Window
from regionkit.io.read.per_process import PerProcess
from regionkit.io.read.tiff.series import Series, list_series, open_tiff

_SAMPLES_A_TASK = 1 << 19
_MOST_SAMPLES_A_SPARE_TILE = 1 << 26  # a small image may be the corner of one ordinary tile
_is_decoding = contextvars.ContextVar("is_decoding", default=False)


def _refuse_padding(record: logging.LogRecord) -> bool:
    """Since 2026.11, tifffile pads a short tile or strip with zeros, and only logs that."""
    if _is_decoding.get() and record.getMessage().endswith("padded"):
        raise DamagedError("one of its tiles or strips ends too soon")
    return True


logging.getLogger("tifffile").addFilter(_refuse_padding)


class _Page(NamedTuple):
    path: str
    offsets: Sequence[int]
    byte_counts: Sequence[int]
    decode: Callable[[bytes | None, int], Any] | None
    """Decodes a segment, which is a tile or a strip. None if the samples lie there as an array."""
    dtype: np.dtype[Any]
    """With the file's byte order."""


@dataclasses.dataclass(frozen=True)
class _Layout:
    """Where an image's samples lie. It holds no file open, so threads have nothing to share."""

    pages: list[_Page]
    shape: tuple[int, ...]
    page_shape: tuple[int, ...]
    segment_shape: tuple[int, ...]
    transform: Callable[[Array], Array] | None = None

    @functools.cached_property
    def page_axes(self) -> dict[int, int] | None:
        """The image's axis for each of a page's longer ones, unless pages cut across them."""
        own, whole = (
            [at for at, n in enumerate(it) if n > 1] for it in (self.page_shape, self.shape)
        )
        axes = dict(zip(own[::-1], whole[::-1], strict=False))
        fits = [self.shape[axes[at]] if at in axes else 1 for at in range(len(self.page_shape))]
        return axes if tuple(fits) == self.page_shape else None

    @property
    def blocks(self) -> tuple[int, ...]:
        if self.page_axes is None:
            return self.shape
        sides = {axis: self.segment_shape[at] for at, axis in self.page_axes.items()}
        return tuple(min(length, sides.get(axis, 1)) for axis, length in enumerate(self.shape))

    def read(self, window: Window) -> Array:
        whole_page = [slice(0, length) for length in self.page_shape]
        if (axes := self.page_axes) is None:
            samples = self._read(self.pages, tuple(whole_page)).reshape(self.shape)[window]
        else:
            first = min(axes.values(), default=len(self.shape))
            numbers = np.arange(len(self.pages)).reshape(self.shape[:first])[window[:first]]
            within = tuple(
                window[axes[at]] if at in axes else it for at, it in enumerate(whole_page)
            )
            pages = [self.pages[number] for number in np.ravel(numbers)]
            samples = self._read(pages, within).reshape(_lengths(window))
        return self.transform(samples) if self.transform else samples

    def _read(self, pages: list[_Page], window: Window) -> Array:
        """Read the same window of several pages."""
        out = np.empty((len(pages), *_lengths(window)), pages[0].dtype.newbyteorder("="))
        segments = self._segments(window) if any(page.decode for page in pages) else []
        batches = [
            segments[it]
            for it in spans(len(segments), math.prod(self.segment_shape), span_size=_SAMPLES_A_TASK)
        ]
        tasks = [
            (at, it) for at, page in enumerate(pages) for it in (batches if page.decode else [[]])
        ]

        def run(share: slice) -> None:
            for at, batch in tasks[share]:
                if pages[at].decode:
                    _decode(pages[at], batch, window, out[at])
                else:
                    _copy(pages[at], self.page_shape, window, out[at])

        parallel_map(run, spans(len(tasks), out.size // len(tasks), span_size=_SAMPLES_A_TASK))
        return out

    def _segments(self, window: Window) -> list[int]:
        """Return the numbers of the segments that a window touches, in the order of the file."""
        numbers = np.zeros((), np.intp)
        for part, side, length in zip(window, self.segment_shape, self.page_shape, strict=True):
            touched = np.arange(part.start // side, -(-part.stop // side))
            numbers = numbers[..., None] * -(-length // side) + touched
        return list(numbers.ravel().tolist())


def samples_of(path: Path, number: int, series: Series) -> FileArray:
    """Check that all of an image's samples are in its files, and return them unread."""
    layout = _layout(series)
    kept = PerProcess(functools.partial(_open_layout, path.resolve(), number), layout)
    header = Header(series.shape, series.axes, series.stored.dtype)
    return FileArray(path, functools.partial(_read_window, kept), header, layout.blocks)


def _read_window(layout: PerProcess[_Layout], window: Window) -> Array:
    return layout.get().read(window)


def _open_layout(path: Path, number: int) -> _Layout:
    with open_tiff(path) as file:
        return _layout(list_series(file)[number])


def _layout(series: Series) -> _Layout:
    stored, shape = series.stored, series.shape
    key = stored.keyframe
    _check_supported(key)
    if not series.position and not stored.is_multifile and stored.dataoffset:
        # One array, which may well have no pages but its first.
        whole = _plain_page(key, stored.dataoffset, math.prod(shape) * key.dtype.itemsize)
        return _Layout([whole], shape, shape, (1,) * len(shape), stored.transform)
    found = series.pages()
    if any(it is None for it in found) or len(found) * key.size != math.prod(shape):
        raise DamagedError("some of its planes, or the files that hold them, are missing")
    if any(
        (it.keyframe.shaped, it.keyframe.chunks, it.dtype) != (key.shaped, key.chunks, key.dtype)
        for it in found
    ):
        raise RefusedError("its pages are stored in different ways; save them again as one stack")
    pages = list(map(_page, found))
    sides = (
        (key.tiledepth, key.tilelength, key.tilewidth)
        if key.is_tiled
        else (1, key.rowsperstrip, key.imagewidth)
    )
    segment = (1, *sides, key.shaped[-1]) if any(it.decode for it in pages) else (1,) * 5
    return _Layout(pages, shape, key.shaped, segment, stored.transform)


def _check_supported(key: Any) -> None:
    if key.dtype is None or key.dtype.kind not in "biuf":
        raise RefusedError(f"it is of an unsupported kind, with samples of type {key.dtype}")
    if key.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(key.compression, "name", key.compression)
        raise RefusedError(f"it is of an unsupported kind, with the compression {name}")
    if (
        key.compression not in tifffile.TIFF.IMAGE_COMPRESSIONS
        and key.predictor not in tifffile.TIFF.UNPREDICTORS
    ):
        raise RefusedError(f"it is of an unsupported kind, with the predictor {key.predictor}")
    if key.planarconfig not in (1, 2) or (key.predictor != 1 and key.dtype.kind == "b"):
        raise DamagedError("its tags contradict one another")
    if key.is_subsampled and (key.compression not in JPEG_COMPRESSIONS or key.shaped[0] > 1):
        raise RefusedError("it is of an unsupported kind, with subsampled colours; save it as RGB")


def _page(page: Any) -> _Page:
    key, handle = page.keyframe, page.parent.filehandle
    offsets, counts = page.dataoffsets, page.databytecounts
    if not all(len(it) and isinstance(it[0], int | np.integer) for it in (offsets, counts)):
        raise DamagedError("it does not say where its samples are")
    if key.is_final and offsets[0] and _are_adjacent(page):
        return _plain_page(page, offsets[0], key.nbytes)
    if (
        min(key.chunks) < 1
        or min(len(offsets), len(counts)) < math.prod(key.chunked)
        or max(map(sum, zip(offsets, counts, strict=False))) > handle.size
    ):
        raise DamagedError("some of its tiles or strips are missing")
    if math.prod(key.chunks) > max(8 * key.size, _MOST_SAMPLES_A_SPARE_TILE):
        raise DamagedError("its tiles are far larger than its image")
    was_closed = handle.closed  # as the other files of a set are
    handle.open()
    decode = key.decode
    if key.compression in JPEG_COMPRESSIONS:
        decode = functools.partial(decode, jpegtables=page.jpegtables, jpegheader=key.jpegheader)
    if was_closed:
        handle.close()
    return _Page(handle.path, offsets, counts, decode, key.dtype)


def _are_adjacent(page: Any) -> bool:
    """Tell whether a page's strips follow one another, given that those of its keyframe do."""
    key = page.keyframe
    steps = ([b - a for a, b in itertools.pairwise(it.dataoffsets)] for it in (page, key))
    return page is key or bool(key.is_lsm) or next(steps) == next(steps)


def _plain_page(page: Any, offset: int, n_bytes: int) -> _Page:
    file = page.parent
    if offset + n_bytes > file.filehandle.size:
        raise DamagedError("some of its tiles or strips are missing")
    dtype = page.dtype.newbyteorder(file.byteorder)
    return _Page(file.filehandle.path, [offset], [n_bytes], None, dtype)


def _copy(page: _Page, shape: tuple[int, ...], window: Window, out: Array) -> None:
    if out.shape != shape:
        out[...] = np.memmap(page.path, page.dtype, "r", page.offsets[0], shape)[window]
        return
    with Path(page.path).open("rb") as file:  # a map would hold the samples in memory twice
        file.seek(page.offsets[0])
        if file.readinto(out.reshape(-1).view(np.uint8).data) < out.nbytes:
            raise DamagedError("it ends before its samples do")
    if not page.dtype.isnative:
        out.byteswap(inplace=True)


def _decode(page: _Page, segments: list[int], window: Window, out: Array) -> None:
    assert page.decode
    token = _is_decoding.set(True)
    try:
        with Path(page.path).open("rb") as file:
            for number in segments:
                offset, count = page.offsets[number], page.byte_counts[number]
                file.seek(offset)
                # A sparse file leaves out the segments that hold nothing.
                samples, corner, sides = page.decode(
                    file.read(count) if offset and count else None, number
                )
                source, target = [], []
                for part, start, side in zip(window[1:4], corner[1:4], sides, strict=False):
                    first, last = max(part.start, start), min(part.stop, start + side)
                    source.append(slice(first - start, last - start))
                    target.append(slice(first - part.start, last - part.start))
                out[corner[0] - window[0].start, *target] = (
                    0 if samples is None else samples[*source, window[4]]
                )
    except ValueError:
        with parsed_by("imagecodecs"):  # some of whose codecs have no error of their own
            raise
    finally:
        _is_decoding.reset(token)


def _lengths(window: Window) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in window)
