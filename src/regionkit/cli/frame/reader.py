"""The options that say how to read an image, shared by every command that takes one."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import regionkit as rk
from regionkit._core.routing import is_lazy
from regionkit.cli.frame.options import Option, Section
from regionkit.cli.frame.paths import INPUT_PATH, companion
from regionkit.io.annotation_formats import has_layers, holds_features
from regionkit.io.limits import MAX_LAZY_PIXELS, MAX_PIXELS

if TYPE_CHECKING:
    from regionkit.image.regridding import MapGrid
    from regionkit.io.read.options import Header

OF_MASK = "mask="


@dataclasses.dataclass(frozen=True)
class Reader:
    """Reads images as the command line asks."""

    channel: tuple[str, ...] = ()
    channel_names: tuple[str, ...] | None = None
    time: int | None = None
    series: int | str | None = None
    nodata: float | None = None
    raw: bool = False
    mask: Path | None = None
    field: str | None = None
    from_layer: tuple[str, ...] = ()
    spacing: tuple[float, ...] | None = None
    max_pixels: int | None = None
    lazy: bool = False
    has_layered_labels: bool = False
    """Whether ``from_layer`` is meant for another input than the mask."""
    window: "Callable[[MapGrid], tuple[range, range]] | None" = None
    """Picks the part to read of a georeferenced image that goes on no other's grid."""
    fits: "Callable[[Header], bool] | None" = None
    """Tells from a file's header whether to go on, rather than raise ``TooLargeError``."""

    @property
    def companions(self) -> dict[str, Path]:
        """The further inputs that go with each image, by option."""
        return {"mask": self.mask} if self.mask else {}

    def read(self, path: Path, like: "rk.Image | None" = None) -> "rk.Image":
        if like is not None and holds_features(path):
            return self.read_beside(path, like, are_labels=True)
        return self.prepare(self.open([path], like), self.mask and companion(self.mask, path))

    def open(self, paths: Sequence[Path], like: "rk.Image | None" = None) -> "rk.Image":
        """Return all channels of a file, or of one file a band, on the grid of ``like`` if any."""
        from regionkit.reading import read_bands, read_options

        choices: dict[str, Any] = {"series": self.series, "nodata": self.nodata, "raw": self.raw}
        options = read_options(
            self.lazy if like is None else is_lazy(like), self.max_pixels, **choices
        )
        window = None if like else self.window
        image = read_bands(paths, dataclasses.replace(options, fits=self.fits, window=window), like)
        if names := self.channel_names:
            if len(names) != (count := image.bands.shape[-1]):
                raise ValueError(
                    f"--channel-names gives {len(names)}, but {image.name} has {count}"
                )
            image = dataclasses.replace(image, band_names=names)
        return image.select(time=self.time)

    def prepare(self, image: "rk.Image", mask_file: Path | None) -> "rk.Image":
        return self.apply(image, self.read_beside(mask_file, image) if mask_file else None)

    def apply(self, image: "rk.Image", mask: "rk.Image | None") -> "rk.Image":
        """Apply ``--channel``, ``--spacing`` and its own mask to an image."""
        from regionkit.image.arguments import as_image

        spacing = self.spacing
        if spacing and len(spacing) == 1:
            spacing *= image.bands.ndim - 1
        return as_image(pick_channels(image, self.channel), mask=mask, spacing=spacing)

    def read_beside(
        self, path: Path, like: "rk.Image | None", *, are_labels: bool = False
    ) -> "rk.Image":
        """Read a mask or labels that go with an image, to which the other options refer."""
        from regionkit.reading import read_bands, read_options, read_placed

        if holds_features(path):
            layer = self.layer_for(path, is_mask=not are_labels)
            placed = read_placed(path, like, layer, is_mask=not are_labels)
            return placed.labels(self.field) if are_labels else placed.labels(is_quiet=True)
        options = read_options(self.lazy if like is None else is_lazy(like), self.max_pixels)
        if like is None:
            options = dataclasses.replace(options, fits=self.fits, window=self.window)
        image = read_bands([path], options, like, are_labels=are_labels)
        return at_time(image, self.time)

    def layer_for(self, path: Path, *, is_mask: bool = False) -> str | None:
        """Return the layer that is named for the mask, or else for all files that have layers."""
        own = [it.removeprefix(OF_MASK) for it in self.from_layer if it.startswith(OF_MASK)]
        plain = [it for it in self.from_layer if not it.startswith(OF_MASK)]
        if is_mask and (own or self.has_layered_labels):
            return own[-1] if own else None
        return plain[-1] if plain and has_layers(path) else None


def at_time(image: "rk.Image", time: int | None) -> "rk.Image":
    """Pick a time point, if the image has any."""
    return image.select(time=time) if "T" in image.axes else image


def pick_channels(image: "rk.Image", words: Sequence[str]) -> "rk.Image":
    """Select the channels that an option's values name, each of which may list several."""
    return image.select(channel=positions_of(image, words) if words else None)


def positions_of(image: "rk.Image", words: Sequence[str]) -> list[int]:
    """Return the positions of those channels."""
    from regionkit.image.channels import channel_positions

    names, count = image.band_names or (), image.bands.shape[-1]
    parts = [it.strip() for word in words for it in ([word] if word in names else word.split(","))]

    def is_position(part: str) -> bool:  # a channel may be named after its wavelength
        is_number = part.removeprefix("-").isdecimal()
        return is_number and (int(part) < count or not any(part in it.split() for it in names))

    return channel_positions([int(it) if is_position(it) else it for it in parts], count, names)


def _parse_spacing(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        sizes = tuple(map(float, text.split(",")))
    except ValueError:
        sizes = ()
    if not sizes or 0 in sizes:  # as "0,5" has, which means a half
        raise click.BadParameter(f"{text!r} is not like 0.5 or 2,0.5,0.5, with decimal points")
    return sizes


FEATURE_OPTIONS = (
    Option(
        "--field",
        metavar="NAME",
        help="The attribute that gives each feature's class, in labels that are a vector file. "
        "For COCO and YOLO it is 'class'.",
    ),
    Option(
        "--from-layer",
        multiple=True,
        metavar="[mask=]NAME",
        help="The layer to read of a vector file. "
        "Beside other labels, that of --mask is named as in mask=farm.",
    ),
)
IMAGE_OPTIONS = Section("Reading images", "reader", Reader).of(
    Option(
        "--channel",
        multiple=True,
        metavar="N|NAME",
        help="Use only this channel, counted from 0. May repeat, or be a list like 0,3.",
    ),
    Option(
        "--channel-names",
        metavar="A,B,...",
        callback=lambda _, __, text: text and tuple(map(str.strip, text.split(","))),
        help="Call the channels this, in place of what the file calls them.",
    ),
    Option("--time", type=int, help="Use this time point of a series, counted from 0."),
    Option(
        "--series",
        metavar="N|NAME",
        callback=lambda _, __, text: int(text) if text and text.isdecimal() else text,
        help="Use this one of a file's several images, counted from 0.",
    ),
    Option("--nodata", type=float, help="The stored value that means 'not measured'."),
    Option("--raw", is_flag=True, help="Do not apply the file's scale and offset."),
    Option(
        "--mask",
        type=INPUT_PATH,
        help="Polygons round the pixels to use, or an image that is 0 where pixels are missing.",
    ),
    *FEATURE_OPTIONS,
    Option(
        "--spacing",
        metavar="SIZE|[Z,]Y,X",
        callback=_parse_spacing,
        help="Pixel size, in place of the file's.",
    ),
    Option(
        "--max-pixels",
        type=int,
        help=f"Refuse a larger image.  [default: {MAX_PIXELS:,}, or {MAX_LAZY_PIXELS:,} in chunks]",
    ),
)
