"""The commands that label objects on a background."""

from typing import Any

import click

import regionkit as rk
from regionkit.cli.frame.memory import Arguments, Cost, Extent
from regionkit.cli.frame.models import MODEL, with_checked_model
from regionkit.cli.frame.options import Keyword, Option
from regionkit.cli.frame.region_command import region_command


def _object_bytes(extent: Extent, arguments: Arguments) -> int:
    splits = arguments.get("split_touching") or arguments.get("model")
    return (Cost(88, 88, 6) if splits else Cost(66, 66, 6))(extent)


@region_command(
    MODEL,
    Keyword("--threshold", type=float, help="In the image's own units.  [default: automatic]"),
    Keyword(
        "--dark/--bright",
        help="Whether objects are darker than the background.  [default: automatic]",
    ),
    Keyword("--color", help="Part RGB along its most separating direction, or by the bands' mean."),
    Keyword("--split-touching", is_flag=True, help="Split touching objects."),
    Keyword(
        "--diameter",
        type=float,
        metavar="PIXELS",
        help="Roughly how wide an object is.  [default: measured]",
    ),
    Keyword(
        "--fill-holes/--keep-holes",
        help="Fill all holes, or none.  [default: those that do not show the background]",
    ),
    Keyword("--min-size", type=int, help="The fewest pixels in an object."),
    Keyword("--sigma", type=float, help="Blur first, by this many pixels.  [default: automatic]"),
    memory=_object_bytes,
    prepare=with_checked_model,
)
def objects(image: "rk.Image", **options: Any) -> Any:
    """Find objects on a background, or nuclei."""
    return rk.objects(image, **options)


def min_size_option(text: str) -> Option:
    return Option("--min-size", type=click.IntRange(min=0), default=0, metavar="PIXELS", help=text)


def _parse_background(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    if text is None or text.lower() == "none":
        return None
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither a number nor none") from None


@region_command(
    Keyword(
        "--connectivity",
        type=int,
        help="A pixel's neighbours: 4 or 8, and in a volume 6, 18 or 26.  [default: all]",
    ),
    Keyword(
        "--background",
        metavar="VALUE|none",
        callback=_parse_background,
        help="The value that gets label 0.",
    ),
    min_size_option("Give smaller pieces label 0."),
    memory=Cost(25, 24, 1),
)
def components(image: "rk.Image", **options: Any) -> Any:
    """Label the connected pieces of a mask or class image.

    A palette image gives its indices, and a colour-coded mask one class a colour.
    """
    return large_pieces(image, **options)


def large_pieces(classes: Any, min_size: int, **options: Any) -> Any:
    pieces = rk.components(classes, **options)
    if min_size <= 1:
        return pieces
    # Labelling once more closes the gaps in the numbers.
    return rk.components(
        rk.remove_small(pieces, min_size), connectivity=options.get("connectivity")
    )
