"""The options that the ``segment`` and ``hierarchy`` commands share."""

from typing import Any

import click

import regionkit as rk
from regionkit.cli.inputs import with_options
from regionkit.cli.paths import INPUT_PATH


def _parse_leaves(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    if text is None or text == "pixels":
        return text
    if not text.isdecimal():
        raise click.BadParameter(f"{text!r} is not a count or 'pixels'; --start-from takes a file")
    return int(text)


merging_options = with_options(
    click.option("-n", "--n-regions", type=int, help="Cut at exactly this many regions."),
    click.option(
        "--level",
        type=float,
        help="Cut at this level. Higher gives fewer regions: 0 to 1, or under a classic linkage "
        "in the image's units.",
    ),
    click.option(
        "--linkage",
        type=click.Choice(
            ["auto", "learned", "contrast", "single", "complete", "average", "centroid", "ward"]
        ),
        default="auto",
        help="The cost of a merge.  [default: learned for photographs, else contrast]",
    ),
    click.option(
        "--leaves",
        metavar="COUNT|pixels",
        callback=_parse_leaves,
        help="Start from this many superpixels, or from single pixels.",
    ),
    click.option(
        "--evenness",
        type=float,
        help="From 0, where regions follow the content alone, to 1, where they are of like size.",
    ),
    click.option("--start-from", type=INPUT_PATH, help="Start from the regions of a label image."),
)


def chosen_leaves(leaves: Any, start_from: "rk.Image | None") -> Any:
    """Return the ``leaves`` argument that the two options stand for."""
    if start_from and leaves is not None:
        raise ValueError("give --leaves or --start-from, not both")
    return start_from or leaves
