"""``regionkit segment``."""

from typing import Any

import click

import regionkit as rk
from regionkit._core.routing import is_lazy
from regionkit.cli.merging_options import chosen_leaves, merging_options
from regionkit.cli.region_command import Outcome, region_command


@click.command("segment")
@click.option("--region-size", type=float, metavar="PIXELS", help="The mean area of a region.")
@merging_options
@region_command
def command(
    image: "rk.Image", leaves: Any, start_from: "rk.Image | None", **options: Any
) -> Outcome:
    """Divide images into the things they show. Start here.

    No option needs tuning. For more or fewer regions give one of -n, --level and, for scenes and
    slides, --region-size. To find a good count, write a page with -o NAME.html and move its slider.
    """
    leaves = chosen_leaves(leaves, start_from)
    if is_lazy(image):
        return Outcome(rk.segment(image, leaves=leaves, **options))
    from regionkit.image.arguments import as_raster
    from regionkit.segmentation.segment.method import count_islands, grow
    from regionkit.segmentation.segment.options import Request, settle

    raster = as_raster(image)
    n_islands = count_islands(raster)
    recipe = settle(Request(leaves=leaves, **options), raster, n_islands)
    tree = grow(raster, recipe)
    # The page repeats this command with other counts, which must come from the same hierarchy.
    usual = settle(Request(options["linkage"], leaves, options["evenness"]), raster, n_islands)
    settings = tuple(
        f"--{name}={getattr(recipe, name)}"
        for name in ("leaves", "evenness")
        if getattr(recipe, name) != getattr(usual, name)
    )
    return Outcome(tree.cut(recipe.n_regions, level=recipe.level), tree, settings=settings)
