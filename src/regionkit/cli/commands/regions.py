"""The commands that divide a whole image into connected regions."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import regionkit as rk
from regionkit.cli.frame.job import Outcome
from regionkit.cli.frame.memory import Arguments, Cost, Extent
from regionkit.cli.frame.options import Keyword, Option
from regionkit.cli.frame.paths import INPUT_PATH, OUTPUT_PATH
from regionkit.cli.frame.region_command import region_command
from regionkit.cli.frame.tables import write_table

if TYPE_CHECKING:
    from regionkit.io.window import Window

# About the methods' own figures, which is close enough for an estimate of memory.
_TILE_PIXELS = 1 << 18
_LARGE_TILE_VOXELS = 1 << 21
_PIXELS_OF_ONE_TILE = 500_000, 250_000_000
_LEAVES_PER_REGION = 8
_LEAST_CELL = 12

_NO_HIERARCHY = "No slider: work in chunks (--lazy) keeps no hierarchy. For one, use --in-memory."

_PIXEL_OF_A_TILE = Cost(80, 100, 20)
_PIXEL_OF_SUPERPIXELS = Cost(8, 12, 9)


def tile_bytes(extent: Extent, voxels: int = _LARGE_TILE_VOXELS) -> int:
    """Return the memory of the tiles that the threads work on."""
    tile = voxels if extent.is_volume else _TILE_PIXELS
    return _PIXEL_OF_A_TILE.times(rk.get_threads() * tile, extent)


def leaf_count(extent: Extent, arguments: Arguments) -> float:
    """Return how many superpixels the options ask for. The usual few cost next to nothing."""
    if given := arguments.get("leaves") or arguments.get("n_superpixels"):
        return int(given)
    size = arguments.get("region_size")
    n_regions: float = extent.n_pixels / size if size else arguments.get("n_regions") or 0
    return min(_LEAVES_PER_REGION * n_regions, extent.n_pixels)


def _merging_bytes(extent: Extent, arguments: Arguments) -> int:
    is_learned = not extent.is_volume and arguments.get("linkage") in (None, "auto", "learned")
    if arguments.get("leaves") == "pixels":
        leaves = (Cost(1700, 1700, 20) if is_learned else Cost(450, 550, 20))(extent)
    else:
        count = leaf_count(extent, arguments)
        are_cells = is_learned and count * _LEAST_CELL <= extent.n_pixels
        leaves = (Cost(300, 300, 10) if are_cells else Cost(1400, 3400, 20)).times(count, extent)
    return _PIXEL_OF_SUPERPIXELS(extent) + tile_bytes(extent) + leaves


def _parse_leaves(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    if text is None or text == "pixels":
        return text
    if not text.isdecimal():
        raise click.BadParameter(f"{text!r} is not a count or 'pixels'; --start-from takes a file")
    return int(text)


def _with_leaves(start_from: "rk.Image | None" = None, **options: Any) -> dict[str, Any]:
    if start_from and "leaves" in options:
        raise ValueError("give --leaves or --start-from, not both")
    return options | {"leaves": start_from} if start_from else options


_MERGING_OPTIONS = (
    Option("-n", "--n-regions", type=int, help="Cut at exactly this many regions."),
    Option(
        "--level",
        type=float,
        help="Cut at this level. Higher gives fewer regions: 0 to 1, or under a classic linkage "
        "in the image's units.",
    ),
    Keyword("--region-size", type=float, metavar="PIXELS", help="The mean area of a region."),
    Keyword("--min-size", metavar="PIXELS", help="The least area of a region."),
    Keyword("--linkage", help="The cost of a merge; auto is learned in 2-D, and contrast in 3-D."),
    Keyword(
        "--leaves",
        metavar="COUNT|pixels",
        callback=_parse_leaves,
        help="Start from this many superpixels, or from single pixels.",
    ),
    Keyword(
        "--evenness",
        type=float,
        help="From 0, where regions follow the content alone, to 1, where their sizes are similar.",
    ),
    Option("--start-from", type=INPUT_PATH, help="Start from the regions of a label image."),
)
_COUNT = Option("-n", "n", default=400, help="How many regions.")
_SIGMA = Keyword("--sigma", type=float, help="Blur first, by this many pixels.")


@region_command(*_MERGING_OPTIONS, memory=_merging_bytes)
def segment(image: "rk.Image", **options: Any) -> Outcome:
    """Divide images into the things they show. Start here.

    No option needs tuning. For more or fewer regions give one of -n, --level and, for scenes and
    slides, --region-size. To find a good count, write a page with -o NAME.html and move its slider.
    """
    from regionkit.segmentation.segment.method import segment_with_tree

    labels, tree, chosen = segment_with_tree(image, **_with_leaves(**options))
    if tree is None:
        return Outcome(labels, remark=_NO_HIERARCHY)
    if options.keys() & {"leaves", "start_from"} and "evenness" not in options:
        chosen = {"evenness": 0} | chosen  # or a finer cut would change its default
    return Outcome(labels, tree, settings=tuple(f"--{name}={it}" for name, it in chosen.items()))


def _superpixel_bytes(extent: Extent, arguments: Arguments) -> int:
    regions = Cost(1400, 2000, 40).times(arguments["n"], extent)
    return _PIXEL_OF_SUPERPIXELS(extent) + tile_bytes(extent) + regions


@region_command(
    _COUNT,
    Keyword(
        "--compactness",
        type=float,
        help="From 0, which follows every detail, to 1, which gives near-regular cells.",
    ),
    Keyword(
        "--learned/--no-learned",
        help="Use the trained correction, for grey and colour pictures.",
    ),
    Keyword("--quick", is_flag=True, help="Several times faster, and a little less accurate."),
    memory=_superpixel_bytes,
)
def superpixels(image: "rk.Image", **options: Any) -> Any:
    """Make exactly n small regions that follow the edges."""
    return rk.superpixels(image, **options)


def _felzenszwalb_bytes(extent: Extent, arguments: Arguments) -> int:
    # Images too small or too large to be swept as one tile may defer most of their edges.
    by_faces = arguments.get("connectivity") in (4, 6)
    least, most = _PIXELS_OF_ONE_TILE
    framed = extent._replace(shape=tuple(side + 2 for side in extent.shape))
    deferring = extent.n_pixels if framed.n_pixels > most else least
    seams = Cost(80, 30 if by_faces else 260, 0).times(deferring, extent)
    return Cost(95, 95, 10)(framed) + seams + tile_bytes(extent)


@region_command(
    Keyword(
        "--scale",
        type=float,
        help="Larger gives larger regions. In the image's units: the paper has 300 for 8-bit RGB.  "
        "[default: by the range of values]",
    ),
    _SIGMA,
    Keyword("--min-size", type=int, help="Regions with fewer pixels join a neighbour."),
    Keyword(
        "--connectivity",
        type=int,
        help="4 or 8 neighbours in 2-D, and 6, 18 or 26 in 3-D. By default the most.",
    ),
    memory=_felzenszwalb_bytes,
)
def felzenszwalb(image: "rk.Image", **options: Any) -> Any:
    """Segment by Felzenszwalb and Huttenlocher's graph method."""
    return rk.felzenszwalb(image, **options)


def _minstpixel_bytes(extent: Extent, arguments: Arguments) -> int:
    seeds = Cost(200, 200, 0).times(arguments["n"], extent)
    return Cost(10, 16, 5)(extent) + tile_bytes(extent, _TILE_PIXELS) + seeds


@region_command(
    _COUNT,
    Keyword("--compactness", type=float, help="More gives more regular regions."),
    _SIGMA,
    memory=_minstpixel_bytes,
)
def minstpixel(image: "rk.Image", **options: Any) -> Any:
    """Make superpixels as a minimum spanning forest."""
    return rk.minstpixel(image, **options)


@region_command(
    Option(
        "--markers",
        type=INPUT_PATH,
        required=True,
        help="A label image, 0 away from the markers. If they all have one value, each piece is a "
        "marker. For several inputs, give a folder or a name with {stem}.",
    ),
    Keyword(
        "--weights",
        help="Let regions meet at the picture's edges (contrast), or on its ridges (relief).",
    ),
    _SIGMA,
    memory=lambda extent, _: Cost(24, 36, 5)(extent) + tile_bytes(extent, _TILE_PIXELS),
)
def watershed(image: "rk.Image", markers: "rk.Image", **options: Any) -> Any:
    """Grow a region from each of your markers."""
    from regionkit.segmentation.watershed.drawn_markers import drawn_markers

    return rk.watershed(image, drawn_markers(markers, "--markers"), **options)


@region_command(
    *_MERGING_OPTIONS,
    Option("--tree", type=OUTPUT_PATH, help="Write the merges as CSV."),
    Option(
        "--boundary-map",
        type=OUTPUT_PATH,
        help="Draw each boundary, the darker the longer it lasts. A .npy file gets the levels.",
    ),
    memory=_merging_bytes,
)
def hierarchy(
    image: "rk.Image", n_regions: int | None, level: float | None, **options: Any
) -> Outcome:
    """Build the whole tree of merges, from leaves to one region.

    The labels written are the leaves, unless -n or --level asks for a cut. --region-size gives the
    tree that segment cuts for that size. Each row of --tree joins two regions into a new one, whose
    label follows those of the leaves and of earlier rows.
    """
    tree = rk.hierarchy(image, **_with_leaves(**options))
    labels = tree.leaves if n_regions is level is None else tree.cut(n_regions, level=level)
    extras = {"tree": functools.partial(_write_tree, tree)}
    grids = {"boundary_map": functools.partial(_write_boundary_map, tree, image)}
    size = options.get("region_size")  # here it shapes the tree, and is no cut
    return Outcome(labels, tree, extras, grids, settings=(f"--region-size={size}",) if size else ())


def _write_tree(tree: "rk.Hierarchy", path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise ValueError(f"--tree writes a .csv file, not {path.name}")
    first, second = tree.merges.T + 1
    label = range(tree.n_leaves + 1, tree.n_leaves + 1 + len(first))
    write_table(path, {"label": label, "first": first, "second": second, "level": tree.levels})


def _write_boundary_map(
    tree: "rk.Hierarchy", image: "rk.Image", window: "Window | None", path: Path
) -> None:
    import numpy as np

    from regionkit.io.write.picture_files import write_picture

    levels = tree.boundary_map()
    if path.suffix.lower() == ".npy":
        with path.open("wb") as file:
            np.save(file, window.padded(levels) if window else levels)
    else:
        grey = (255.5 - 255 * levels / (levels.max() or 1)).astype(np.uint8)
        write_picture(path, grey[..., None].repeat(3, axis=-1), like=image)
