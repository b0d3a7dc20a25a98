"""Make a command of a function from an image to labels, with the options that all such share."""

import functools
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from regionkit.cli.inputs import Reader, image_options, with_options
from regionkit.cli.paths import INPUT_PATH, OUTPUT_PATH

if TYPE_CHECKING:
    import regionkit as rk


class Outcome(NamedTuple):
    """What a method returns when it has more than labels."""

    labels: Any
    hierarchy: "rk.Hierarchy | None" = None
    """The hierarchy that the labels are a cut of, for the interactive page."""
    extras: Mapping[str, Callable[[Path], object]] = {}
    """For each of the command's own OUTPUT_PATH options, what writes that file."""
    report: str = ""
    """Text for standard output."""
    settings: tuple[str, ...] = ()
    """Options that the method settled itself, which repeating it with another cut needs."""


_output_options = with_options(
    click.option(
        "-o",
        "--output",
        "outputs",
        type=OUTPUT_PATH,
        multiple=True,
        help="Write labels (.tif .png .pgm .npy .zarr), a table (.csv), polygons (.geojson .gpkg "
        ".svg), COCO (.json), a graph (.npz) or an interactive page (.html). May repeat. {stem} "
        "stands for each input's name.  [default: {stem}.labels.tif and {stem}.overlay.png]",
    ),
    click.option("--overlay", type=OUTPUT_PATH, help="Draw the boundaries on the picture."),
    click.option("--colorize", type=OUTPUT_PATH, help="Draw the labels in false colour."),
    click.option("--mean-colors", type=OUTPUT_PATH, help="Draw the regions in their mean colours."),
    click.option(
        "--rgb",
        metavar="R,G,B",
        help="The three channels that pictures show, or one, by number or name.",
    ),
    click.option(
        "--simplify",
        "tolerance",
        type=click.FloatRange(min=0),
        default=0.0,
        metavar="PIXELS",
        help="Let polygon boundaries move this far, to save vertices.",
    ),
    click.option("--smooth", is_flag=True, help="SVG: draw curves, not corners."),
    click.option("--rle", is_flag=True, help="COCO: store run lengths, not polygons."),
    click.option(
        "--categories",
        is_flag=True,
        help="COCO: each label is a category, and each of its connected pieces an instance.",
    ),
    click.option(
        "--properties",
        metavar="GROUPS",
        callback=lambda _, __, text: text and text.replace(",", " ").split(),
        help="What tables hold, from area,bbox,centroid,perimeter,moments,intensity,convex,feret.",
    ),
    click.option(
        "--layer",
        default="regions",
        show_default=True,
        metavar="NAME",
        help="GeoPackage: the layer to add or replace. The file's other layers stay.",
    ),
    click.option("--skip-existing", is_flag=True, help="Pass over inputs whose outputs all exist."),
    click.option(
        "--lazy/--in-memory",
        default=None,
        help="Work chunk by chunk, on Dask.  [default: for Zarr, and what is too large for memory]",
    ),
    click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Work on this Dask cluster, whose workers must see the same files.",
    ),
)


def region_command(
    method: Callable[..., Any], *, reads_labels: bool = False
) -> Callable[..., None]:
    """Turn ``method(image, **own_options) -> labels | Outcome`` into a command's callback.

    The method's own options of type ``INPUT_PATH`` reach it as labels on the image's grid.
    Those of type ``OUTPUT_PATH`` do not reach it: they are written by ``Outcome.extras``.
    """

    @functools.wraps(method)
    def callback(*, inputs: tuple[Path, ...], reader: Reader, **options: Any) -> None:
        from regionkit.cli.region_run import run

        context = click.get_current_context()
        request = Request(
            str(context.command.name), method, reader, _command_words(context), reads_labels
        )
        run(request, inputs, options, {str(p.name): p.type for p in context.command.params})

    inputs = click.argument("inputs", nargs=-1, required=True, type=INPUT_PATH)
    as_bands = click.option(
        "--as-bands", is_flag=True, help="Take all the input files as the bands of one image."
    )
    return inputs(_output_options(as_bands(image_options(callback))))


class Request(NamedTuple):
    """What is to be done to every input."""

    name: str
    method: Callable[..., Any]
    reader: Reader
    command: Callable[[Sequence[Path]], str]
    """Gives the command line that reproduces an input's labels."""
    reads_labels: bool


def _command_words(context: click.Context) -> Callable[[Sequence[Path]], str]:
    """Return how to repeat this command on one input, less the options that only shape outputs."""
    shared = {p.name for p in _output_options(click.Command(None)).params}
    words = []
    for parameter in context.command.params:
        name = str(parameter.name)
        given = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if not given or name in shared or parameter.type is OUTPUT_PATH or name == "inputs":
            continue
        value = context.params[name]
        if getattr(parameter, "is_flag", False):
            words.append(
                (parameter.opts if value else parameter.secondary_opts or parameter.opts)[-1]
            )
        else:
            text = ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
            words.append(f"{max(parameter.opts, key=len)}={text}")
    start = ["regionkit", str(context.command.name)]
    return lambda sources: shlex.join([*start, *map(_argument, sources), *words])


def _argument(source: Path) -> str:
    return "./" * source.name.startswith("-") + click.format_filename(source.name)
