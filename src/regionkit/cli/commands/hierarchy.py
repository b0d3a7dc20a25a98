"""``regionkit hierarchy``."""

import functools
from pathlib import Path
from typing import Any

import click

import regionkit as rk
from regionkit.cli.merging_options import chosen_leaves, merging_options
from regionkit.cli.paths import OUTPUT_PATH
from regionkit.cli.region_command import Outcome, region_command


@click.command("hierarchy")
@merging_options
@click.option("--tree", type=OUTPUT_PATH, help="Write the merges as CSV.")
@click.option(
    "--boundary-map",
    type=OUTPUT_PATH,
    help="Draw each boundary, the darker the longer it lasts. A .npy file gets the levels.",
)
@region_command
def command(
    image: "rk.Image",
    n_regions: int | None,
    level: float | None,
    leaves: Any,
    start_from: "rk.Image | None",
    **options: Any,
) -> Outcome:
    """Build the whole tree of merges, from leaves to one region.

    The labels written are the leaves, unless -n or --level asks for a cut. Each row of --tree joins
    two regions into a new one, whose label follows those of the leaves and of earlier rows.
    """
    tree = rk.hierarchy(image, leaves=chosen_leaves(leaves, start_from), **options)
    labels = tree.leaves if n_regions is level is None else tree.cut(n_regions, level=level)
    extras = {
        "tree": functools.partial(_write_tree, tree),
        "boundary_map": functools.partial(_write_boundary_map, tree, image),
    }
    return Outcome(labels, tree, extras)


def _write_tree(tree: "rk.Hierarchy", path: Path) -> None:
    import numpy as np

    from regionkit.io.write.table import write_csv

    if path.suffix.lower() != ".csv":
        raise ValueError(f"--tree writes a .csv file, not {path.name}")
    first, second = tree.merges.T + 1
    label = tree.n_leaves + 1 + np.arange(len(first))
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, [{"label": label, "first": first, "second": second, "level": tree.levels}])


def _write_boundary_map(tree: "rk.Hierarchy", image: "rk.Image", path: Path) -> None:
    import numpy as np

    from regionkit.io.write.picture_files import write_picture

    levels = tree.boundary_map()
    if path.suffix.lower() == ".npy":
        with path.open("wb") as file:
            np.save(file, levels)
    else:
        grey = (255.5 - 255 * levels / (levels.max() or 1)).astype(np.uint8)
        write_picture(path, grey[..., None].repeat(3, axis=-1), like=image)
