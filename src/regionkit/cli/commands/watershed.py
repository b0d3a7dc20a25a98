"""``regionkit watershed``."""

from typing import Any

import click

import regionkit as rk
from regionkit.cli.paths import INPUT_PATH
from regionkit.cli.region_command import region_command


@click.command("watershed")
@click.option(
    "--markers",
    type=INPUT_PATH,
    required=True,
    help="A label image, 0 away from the markers. If they all have one value, each piece is a "
    "marker. For several inputs, give a folder or a name with {stem}.",
)
@click.option(
    "--weights",
    type=click.Choice(["auto", "contrast", "relief"]),
    default="auto",
    show_default=True,
    help="Let regions meet at the picture's edges (contrast), or on its ridges (relief).",
)
@click.option("--sigma", default=0.0, show_default=True, help="Blur first, by this many pixels.")
@region_command
def command(image: "rk.Image", markers: "rk.Image", weights: Any, sigma: float) -> Any:
    """Grow a region from each of your markers."""
    from regionkit.image.labels import class_values

    ids = class_values(markers, "--markers")[0]
    is_mask = bool(((ids == 0) | (ids == ids.max())).all())
    return rk.watershed(image, ids != 0 if is_mask else markers, weights=weights, sigma=sigma)
