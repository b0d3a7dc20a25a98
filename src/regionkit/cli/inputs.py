"""The options that say how to read an image, shared by every command that takes one."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

import regionkit as rk
from regionkit._dispatch import is_lazy
from regionkit.cli.paths import INPUT_PATH, companion
from regionkit.io.errors import TooLargeError
from regionkit.io.limits import MAX_LAZY_PIXELS, MAX_PIXELS
from regionkit.io.zarr_folder import is_zarr

Callback = TypeVar("Callback", bound=Callable[..., Any])


class NeedsChunksError(Exception):
    """An image was given to one worker of a cluster, but has to be spread over all of them."""


@dataclasses.dataclass(frozen=True)
class Reader:
    """Reads images as the command line asks."""

    channel: int | None = None
    time: int | None = None
    mask: Path | None = None
    spacing: tuple[float, ...] | None = None
    max_pixels: int | None = None
    _: dataclasses.KW_ONLY
    lazy: bool | None = False
    """Whether to read chunk by chunk. ``None`` does so for Zarr, and beyond the memory."""
    on_worker: bool = False
    reads_stack: bool = True
    """False for a mask or labels that go with the file that --channel and --time pick from."""

    def read(self, path: Path) -> "rk.Image":
        from regionkit.image.raster import as_image

        image, mask = self._open(path), None
        if self.mask:
            mask_reader = dataclasses.replace(self.beside(image), spacing=None, reads_stack=False)
            mask = mask_reader.read(companion(self.mask, path))
        if self.reads_stack:
            image = image.select(channel=self.channel, time=self.time)
        elif "T" in image.axes:
            image = image.select(time=self.time)
        return as_image(image, mask=mask, spacing=self.spacing)

    def beside(self, image: "rk.Image") -> "Reader":
        """Return the reader of a file that goes with an image."""
        return dataclasses.replace(self, mask=None, lazy=is_lazy(image))

    def _open(self, path: Path) -> "rk.Image":
        if self.lazy is not None:
            return rk.read(path, max_pixels=self.max_pixels, lazy=self.lazy)
        if not is_zarr(path):
            fitting = 300_000_000
            if self.max_pixels is not None and self.max_pixels <= fitting:
                return rk.read(path, max_pixels=self.max_pixels)
            with contextlib.suppress(TooLargeError):
                return rk.read(path, max_pixels=fitting)
        if self.on_worker:
            raise NeedsChunksError
        return rk.read(path, max_pixels=self.max_pixels, lazy=True)


def with_options(*options: Callable[[Any], Any]) -> Callable[[Callback], Callback]:
    """Join Click decorators into one, which lists them in this order."""
    return lambda callback: functools.reduce(lambda f, add: add(f), reversed(options), callback)


def _parse_spacing(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    try:
        return text and tuple(map(float, text.split(",")))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not like 0.5,0.5 or 2,0.5,0.5") from None


_reader_options = with_options(
    click.option("--channel", type=int, help="Use only this channel, counted from 0."),
    click.option("--time", type=int, help="Use this time point of a series, counted from 0."),
    click.option("--mask", type=INPUT_PATH, help="An image that is 0 where pixels are missing."),
    click.option(
        "--spacing",
        metavar="[Z,]Y,X",
        callback=_parse_spacing,
        help="Pixel size, in place of the file's.",
    ),
    click.option(
        "--max-pixels",
        type=int,
        help=f"Refuse a larger image.  [default: {MAX_PIXELS:,}, or {MAX_LAZY_PIXELS:,} in chunks]",
    ),
)


def image_options(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Add the input options to a command, whose callback receives them as ``reader``."""

    @functools.wraps(callback)
    def with_reader(**options: Any) -> Any:
        names = [field.name for field in dataclasses.fields(Reader) if not field.kw_only]
        fields = {name: options.pop(name) for name in names}
        return callback(reader=Reader(**fields), **options)

    return _reader_options(with_reader)
