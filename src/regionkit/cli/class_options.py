"""What the commands that sort pixels into classes share."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import regionkit as rk
from regionkit.cli.figure_files import figure_callback, write_figure
from regionkit.cli.inputs import with_options
from regionkit.cli.paths import OUTPUT_PATH
from regionkit.cli.region_command import Outcome, region_command


def _parse_k(_: click.Context, __: click.Parameter, text: str | None) -> int | str | None:
    if text is None or text.lower() == "auto":
        return text and "auto"
    if not text.isdecimal() or int(text) < 1:
        raise click.BadParameter(f"{text!r} is neither a whole number from 1 nor auto")
    return int(text)


k_option = functools.partial(click.option, "-k", metavar="N|auto", callback=_parse_k)
init_option = functools.partial(
    click.option,
    "--init",
    type=click.Choice(["k-means++", "random", "grey-line", "cube", "data", "splitting"]),
    help="How to place the first centres.  [default: k-means++]",
)
linkage_option = functools.partial(
    click.option,
    "--linkage",
    type=click.Choice(["ward", "single", "complete", "average", "centroid"]),
    help="The distance between clusters.  [default: ward]",
)
seed_option = click.option("--seed", type=int, help="Another number gives other random choices.")
max_k_option = click.option("--max-k", type=int, help="The most clusters to find.")
figure_option = functools.partial(click.option, type=OUTPUT_PATH, callback=figure_callback)
isodata_options = with_options(
    click.option(
        "--min-members",
        type=float,
        help="Dissolve clusters with fewer members.  [default: 0.1% of all]",
    ),
    click.option(
        "--max-std",
        type=float,
        help="Split clusters that deviate more along an axis.  [default: from the data]",
    ),
    click.option(
        "--min-distance", type=float, help="Merge closer centres.  [default: 1.5 × --max-std]"
    ),
)
feature_options = with_options(
    click.option(
        "--space",
        type=click.Choice(["rgb", "lab"], case_sensitive=False),
        help="Compare the image's own values, or CIELAB.  [default: rgb]",
    ),
    click.option(
        "--position-weight",
        type=float,
        help="The difference in colour that a pixel of distance counts as.  [default: 0]",
    ),
)
_class_outputs = with_options(
    click.option(
        "--components",
        type=OUTPUT_PATH,
        help="Write the classes' connected pieces: as labels, or in false colour to .ppm or .jpg.",
    ),
    click.option(
        "--min-size",
        type=click.IntRange(min=0),
        default=0,
        metavar="PIXELS",
        help="Join smaller pieces to a neighbour, or in --components give them label 0.",
    ),
    click.option("--centers", type=OUTPUT_PATH, help="Write the classes' centres as CSV."),
    figure_option("--cube", help="Draw the colour cube with the centres."),
)
_MOST_CUBE_PIXELS = 1 << 22
_SHAPE_SUFFIXES = (".svg", ".geojson", ".gpkg", ".json")
_PICTURE_ONLY_SUFFIXES = (".ppm", ".jpg", ".jpeg", ".bmp", ".webp")


def given(**options: Any) -> dict[str, Any]:
    """Keep the options that the user set, so that each default stands once, in the library."""
    return {name: value for name, value in options.items() if value is not None}


def class_command(method: Callable[..., "rk.PixelClustering"]) -> Callable[..., None]:
    """Turn ``method(image, **options) -> PixelClustering`` into a command's callback."""

    @functools.wraps(method)
    def find(
        image: "rk.Image", min_size: int, despeckle: bool, pieces_layer: str, **options: Any
    ) -> Outcome:
        result = method(image, **given(**options))
        extras = {
            "components": functools.partial(
                _write_components, image, result.labels, min_size, pieces_layer
            ),
            "centers": functools.partial(_write_centres, result),
            "cube": functools.partial(write_cube, image, result),
        }
        report = f"k={result.k} sse={result.sse:.6g} mse={result.mse:.6g} rounds={result.rounds}"
        labels = _without_specks(result.labels, min_size, image) if despeckle else result.labels
        return Outcome(labels, extras=extras, report=report)

    run = region_command(find)

    @functools.wraps(run)
    def callback(**options: Any) -> None:
        # Beside --components a class image stays the one that those are the pieces of.
        has_shapes = any(path.suffix.lower() in _SHAPE_SUFFIXES for path in options["outputs"])
        despeckle = options["min_size"] > 1 and (has_shapes or not options["components"])
        run(despeckle=despeckle, pieces_layer=options["layer"], **options)

    return feature_options(_class_outputs(callback))


def _without_specks(classes: Any, min_size: int, image: "rk.Image") -> Any:
    """Give each piece of fewer pixels the class of the neighbour that looks most like it."""
    import numpy as np

    from regionkit.image.labels import as_labels

    classes = as_labels(classes)
    pieces = rk.components(classes, connectivity=2 * classes.ndim)
    class_of = np.zeros(pieces.max() + 1, classes.dtype)
    class_of[pieces] = classes
    return class_of[rk.merge_small(pieces, min_size, image)]


def write_cube(
    image: "rk.Image", result: "rk.PixelClustering | None", path: Path, **options: Any
) -> None:
    from regionkit._core.routing import is_lazy

    if is_lazy(image):  # an even sample shows the same cube
        from regionkit.distributed.files.write import computed

        shape = image.bands.shape[:-1]
        step = math.ceil((math.prod(shape) / _MOST_CUBE_PIXELS) ** (1 / len(shape)))
        image = computed(image, (slice(None, None, step),) * len(shape))
    centres = result.colors if result and result.k else None

    def draw(figure: Any) -> None:
        rk.plot.color_cube(image, centres, ax=figure.add_subplot(projection="3d"), **options)

    write_figure(path, draw, (7, 6.5))


def _write_components(
    image: "rk.Image", classes: Any, min_size: int, layer: str, path: Path
) -> None:
    from regionkit.cli.pictures import write_drawing

    pieces = rk.components(classes)
    if min_size > 1:  # labelling once more closes the gaps in the numbers
        pieces = rk.components(rk.remove_small(pieces, min_size))
    if path.suffix.lower() in _PICTURE_ONLY_SUFFIXES:
        write_drawing("colorize", pieces, None, path)
    else:
        rk.write(path, pieces, image=image, layer=layer)


def _write_centres(result: "rk.PixelClustering", path: Path) -> None:
    from regionkit.io.write.table import write_csv

    table: dict[str, Any] = {"label": range(1, result.k + 1), "pixels": result.sizes.astype(int)}
    if result.positions is not None:
        table |= zip("xyz", result.positions.T, strict=False)
    table |= {f"center_{channel}": values for channel, values in enumerate(result.colors.T)}
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, [table])
