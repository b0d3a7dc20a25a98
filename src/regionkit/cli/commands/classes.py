"""The commands that sort pixels into classes round centres, and draw the colour cube."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import regionkit as rk
from regionkit._core.routing import is_lazy
from regionkit.cli.commands.objects import large_pieces, min_size_option
from regionkit.cli.frame import paths
from regionkit.cli.frame.features import write_in_scene
from regionkit.cli.frame.figures import figure_option, write_figure
from regionkit.cli.frame.job import Job, Outcome
from regionkit.cli.frame.memory import Arguments, Cost, Extent
from regionkit.cli.frame.messages import list_files, say
from regionkit.cli.frame.options import Command, Keyword, Option, command, default_from
from regionkit.cli.frame.paths import OUTPUT_PATH
from regionkit.cli.frame.reader import IMAGE_OPTIONS, Reader
from regionkit.cli.frame.region_command import region_command
from regionkit.cli.frame.tables import write_table
from regionkit.io.output_formats import Trait, has_trait

if TYPE_CHECKING:
    from regionkit.io.window import Window

_CUBE_SUFFIX = ".cube.png"
_MOST_CUBE_PIXELS = 1 << 22
_RGB_COLOURS = 1 << 24
# About the methods' own figures, which is close enough for an estimate of memory.
_SAMPLED_PIXELS = 1 << 20
_SAMPLED_VALUES = 1 << 24

INIT = Keyword("--init", help="How to place the first centres.")
SEED = Keyword("--seed", type=int, help="Another number gives other random choices.")
MAX_K = Keyword("--max-k", type=int, help="The most clusters to find.")
ISODATA_OPTIONS = (
    Option(
        "--min-members",
        type=float,
        help="Dissolve clusters with fewer members.",
        lists=default_from("cluster.kmeans.isodata:MIN_SIZE_SHARE", "{:.1%} of all"),
    ),
    Keyword(
        "--max-std",
        type=float,
        help="Split clusters that deviate more along an axis.",
        lists=default_from("cluster.kmeans.isodata:MAX_STD_SHARE", "{:.0%} of the data's widest"),
    ),
    Keyword(
        "--min-distance",
        type=float,
        help="Merge closer centres.",
        lists=default_from("cluster.kmeans.isodata:MIN_DISTANCE_IN_STDS", "{:g} × --max-std"),
    ),
)
FEATURE_OPTIONS = (
    Keyword("--space", any_case=True, help="Compare the image's own values, or CIELAB."),
    Keyword(
        "--position-weight",
        type=float,
        help="The difference in colour that a pixel of distance counts as.",
    ),
)
_CLASS_OUTPUTS = (
    Option(
        "--components",
        type=OUTPUT_PATH,
        help="Write the classes' connected pieces: as labels, or in false colour to .ppm or .jpg.",
    ),
    min_size_option("Join smaller pieces to a neighbour, or in --components give them label 0."),
    Option("--centers", type=OUTPUT_PATH, help="Write the classes' centres as CSV."),
    figure_option("--cube", help="Draw the colour cube with the centres."),
)


def k_option(text: str) -> Option:
    def parse(_: click.Context, __: click.Parameter, word: str) -> int | str:
        if word.lower() == "auto":
            return "auto"
        if not word.isdecimal() or int(word) < 1:
            raise click.BadParameter(f"{word!r} is neither a whole number from 1 nor auto")
        return int(word)

    return Option("-k", metavar="N|auto", default="auto", callback=parse, help=text)


def class_bytes(extent: Extent, arguments: Arguments) -> int:
    sampled = min(_SAMPLED_PIXELS, _SAMPLED_VALUES // extent.n_bands)
    n_colours = _RGB_COLOURS if extent.n_bands == 3 else sampled  # 8-bit ones are all counted
    pixel = Cost(210, 290, 28) if arguments.get("adjacent") else Cost(12, 10, 4)
    return pixel(extent) + Cost(60, 60, 26).times(n_colours, extent)


def _class_command(*options: Option) -> Callable[[Callable[..., "rk.PixelClustering"]], Command]:
    """Make a command of ``method(image, **options) -> PixelClustering``."""
    declare = region_command(
        *options, *FEATURE_OPTIONS, *_CLASS_OUTPUTS, memory=class_bytes, takes_job=True
    )
    return lambda method: declare(functools.wraps(method)(functools.partial(_classify, method)))


def _classify(
    method: Callable[..., "rk.PixelClustering"],
    image: "rk.Image",
    job: Job,
    min_size: int,
    **options: Any,
) -> Outcome:
    result = method(image, **options)
    labels = result.labels
    write_pieces = functools.partial(_write_pieces, image, labels, min_size, job.export.layer)
    extras = {
        "centers": functools.partial(_write_centres, result),
        "cube": functools.partial(_write_cube, image, result),
    }
    # Beside --components a class image stays the one that those are the pieces of.
    has_polygons = any(has_trait(path, Trait.POLYGONS) for path in job.outputs)
    is_despeckled = min_size > 1 and (has_polygons or "components" not in job.named)
    if is_despeckled:
        from regionkit.regions.editing.despeckle import despeckle

        labels = despeckle(labels, min_size, image)
    report = f"k={result.k} sse={result.sse:.6g} mse={result.mse:.6g} rounds={result.rounds}"
    settings = ("--min-size=0",) if min_size > 1 and not is_despeckled else ()
    grids = {"components": write_pieces}
    return Outcome(labels, extras=extras, grids=grids, report=report, settings=settings)


@_class_command(
    k_option("The number of classes."),
    INIT,
    Keyword("--max-rounds", type=int, help="Stop after this many rounds."),
    SEED,
)
def kmeans(image: "rk.Image", **options: Any) -> "rk.PixelClustering":
    """Sort pixels into classes by colour, with k-means.

    Prints the number of classes, the squared error, its mean and the rounds.

    \b
    regionkit kmeans photo.ppm -k 8 -o k.pgm --colorize k.ppm --components c.ppm
    """
    return rk.kmeans(image, **options)


@_class_command(MAX_K)
def heng(image: "rk.Image", **options: Any) -> "rk.PixelClustering":
    """Find colour classes by Meng-Hee Heng's variant of k-means."""
    return rk.heng(image, **options)


@_class_command(
    Keyword("-k", type=int, help="The number of classes to start from."),
    *ISODATA_OPTIONS,
    MAX_K,
    SEED,
)
def isodata(image: "rk.Image", min_members: float | None, **options: Any) -> "rk.PixelClustering":
    """Find colour classes by ISODATA, which splits and merges."""
    return rk.isodata(image, min_size=min_members, **options)


@command(
    paths.INPUTS,
    figure_option(
        "-o", "--output", default=paths.STEM + _CUBE_SUFFIX, help="The figure: .png, .svg or .pdf."
    ),
    Keyword("--bins", of="plot.color_cube", type=int, help="Cells along each axis."),
    k_option("How many k-means centres to mark."),
    Option("--no-centers", is_flag=True, help="Draw the colours alone."),
    INIT,
    *FEATURE_OPTIONS,
    SEED,
    *IMAGE_OPTIONS,
    calls=["kmeans"],
)
def cube(
    inputs: tuple[Path, ...],
    output: Path,
    no_centers: bool,
    reader: Reader,
    bins: int | None = None,
    **options: Any,
) -> None:
    """Draw the RGB colour cube, with k-means centres."""
    from regionkit.cli.frame.plan import draw_each

    def draw(source: Path, path: Path) -> None:
        image = reader.read(source)
        result = None if no_centers else rk.kmeans(image, **options)
        _write_cube(image, result, path, **({} if bins is None else {"bins": bins}))

    sources = paths.find_images(inputs, skip=(paths.OVERLAY_SUFFIX, _CUBE_SUFFIX))
    batch = draw_each(draw, sources, reader, {"cube": output})
    if batch.results:
        say(f"wrote {list_files(list(batch.results.values()))}")
    batch.raise_failures()


def _write_cube(
    image: "rk.Image", result: "rk.PixelClustering | None", path: Path, **options: Any
) -> None:
    if is_lazy(image):  # an even sample shows the same cube
        from regionkit.distributed.files.lazy_export import computed

        shape = image.bands.shape[:-1]
        step = math.ceil((math.prod(shape) / _MOST_CUBE_PIXELS) ** (1 / len(shape)))
        image = computed(image, (slice(None, None, step),) * len(shape))
    centres = result.colors if result and result.k else None

    def draw(figure: Any) -> None:
        rk.plot.color_cube(image, centres, ax=figure.add_subplot(projection="3d"), **options)

    write_figure(path, draw, (7, 6.5))


def _write_pieces(
    image: "rk.Image", classes: Any, min_size: int, layer: str, window: "Window | None", path: Path
) -> None:
    from regionkit.cli.frame.pictures import write_drawing

    pieces = large_pieces(classes, min_size)
    if has_trait(path, Trait.PICTURE) and not has_trait(path, Trait.LABELS):
        write_drawing("colorize", pieces, None, path)
    else:
        write_in_scene(path, window, pieces, image, layer=layer)


def _write_centres(result: "rk.PixelClustering", path: Path) -> None:
    table: dict[str, Any] = {"label": range(1, result.k + 1), "pixels": result.sizes.astype(int)}
    if result.positions is not None:
        table |= zip("xyz", result.positions.T, strict=False)
    table |= {f"center_{channel}": values for channel, values in enumerate(result.colors.T)}
    write_table(path, table)
