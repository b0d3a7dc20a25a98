"""Make a command of a function from an image to labels, with the options that all such share."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from regionkit.cli.frame.command_line import typed_words
from regionkit.cli.frame.filters import with_filters
from regionkit.cli.frame.job import Job, RegionMethod
from regionkit.cli.frame.memory import Estimate
from regionkit.cli.frame.options import (
    OWN,
    Command,
    Keyword,
    Option,
    Section,
    command,
    section_of,
)
from regionkit.cli.frame.paths import (
    INPUT_PATH,
    INPUTS,
    LABELS_SUFFIX,
    OUTPUT_PATH,
    OVERLAY_SUFFIX,
    STEM,
    TIME,
)
from regionkit.cli.frame.reader import IMAGE_OPTIONS
from regionkit.io.annotation_formats import has_layers, holds_features
from regionkit.io.output_formats import list_contents
from regionkit.io.write.replacing import check_overlaps


def _export_options(**given: Any) -> object:
    from regionkit.io.write.export import ExportOptions

    return ExportOptions(**given)


def _measurement_groups() -> str:
    from regionkit.regions.measure.totals import MEASUREMENTS

    usual = ", ".join(it for kind in MEASUREMENTS if not kind.is_optional for it in kind.groups)
    others = ", ".join(it for kind in MEASUREMENTS if kind.is_optional for it in kind.groups)
    return f"{usual} (together: default), {others}."


def _check_csv(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path and (path.suffix.lower() != ".csv" or STEM in str(path) or TIME in str(path)):
        raise click.BadParameter(f"it must name one .csv file for all images, unlike {path}")
    return path


def _parse_class_names(context: click.Context, __: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    from regionkit.io.name_lists import class_names_from, names_a_file

    context.meta["lists"] = [Path(text)] * names_a_file(text)
    return class_names_from(text)


_OUTPUT_OPTIONS = Section("Outputs").of(
    Option(
        "-o",
        "--output",
        "outputs",
        type=OUTPUT_PATH,
        multiple=True,
        help=f"Write {list_contents()}. May repeat. {STEM} stands for each input's name, and "
        f"{TIME} for each time point. A .csv without them gathers all.  "
        f"[default: {STEM}{LABELS_SUFFIX} and {STEM}{OVERLAY_SUFFIX}]",
    ),
    Option(
        "--quality",
        type=click.Path(path_type=Path, readable=False),
        callback=_check_csv,
        help="Write a CSV with one row an image: its count of regions, or why it failed.",
    ),
    Option(
        "--measure",
        metavar="all|CHANNELS",
        help="The channels that tables hold.  [default: those of --channel]",
    ),
    Option("--overlay", type=OUTPUT_PATH, help="Draw the boundaries on the picture."),
    Option("--colorize", type=OUTPUT_PATH, help="Draw the labels in false colour."),
    Option("--mean-colors", type=OUTPUT_PATH, help="Draw the regions in their mean colours."),
    Option(
        "--rgb",
        metavar="R,G,B",
        help="The three channels that pictures show, or one, by number or name.",
    ),
)
_EXPORT_OPTIONS = Section("Polygons and tables", "export", _export_options).of(
    Keyword(
        "--simplify",
        "tolerance",
        of="write",
        type=click.FloatRange(min=0),
        metavar="PIXELS",
        help="Let polygon boundaries move this far, to save vertices.",
    ),
    Keyword("--smooth", of="write", is_flag=True, help="SVG: draw curves, not corners."),
    Keyword("--rle", of="write", is_flag=True, help="COCO: store run lengths, not polygons."),
    Keyword(
        "--categories",
        of="write",
        is_flag=True,
        help="COCO and YOLO: each label is a category, and each of its pieces an instance.",
    ),
    Keyword(
        "--class-names",
        of="write",
        metavar="A,B,...|FILE",
        callback=_parse_class_names,
        help="Name the classes from 1, or as in 3=car,7=bus, or by a file with one name a line.",
    ),
    Keyword(
        "--ignore",
        of="write",
        type=int,
        metavar="VALUE",
        help="The pixels of this class or label, such as 255, are in no region.",
    ),
    Keyword(
        "--properties",
        of="write",
        metavar="GROUPS",
        callback=lambda _, __, text: text and text.replace(",", " ").split(),
        help="What tables hold, as a list like area,bbox. The groups are ",
        lists=_measurement_groups,
    ),
    Keyword(
        "--named-columns",
        of="write",
        is_flag=True,
        help="Name columns after the channels, as in mean_DAPI, not by their numbers.",
    ),
    Keyword(
        "--layer",
        of="write",
        metavar="NAME",
        help="GeoPackage: the layer to add or replace. The file's other layers stay.",
    ),
)
_AS_BANDS = Option(
    "--as-bands", is_flag=True, help="Take all the input files as the bands of one image."
)
_BATCH_OPTIONS = Section("Many files and large images").of(
    _AS_BANDS,
    Option("--skip-existing", is_flag=True, help="Pass over inputs whose outputs all exist."),
    Option(
        "--lazy/--in-memory",
        default=None,
        help="Work chunk by chunk, on Dask.  [default: for Zarr, and what is too large for memory]",
    ),
    Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Work on this Dask cluster, whose workers must see the same files.",
    ),
)


class RegionCommand(Command):
    """A command that finds the regions of each input, and writes them."""

    def __init__(self, name: str, *, method: RegionMethod, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.method = method

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = tuple(args)  # Click consumes the list
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        from regionkit.cli.frame.region_run import run_job

        job, prepare = self.job(ctx), self.method.prepare
        ctx.invoke(run_job, prepare(job) if prepare else job)

    def job(self, context: click.Context) -> Job:
        """Sort the options into the method's arguments, its files and the job's own fields."""
        own = {
            str(it.name): it.type
            for it in self.params
            if section_of(it) is OWN and it is not INPUTS
        }
        outputs = {it.name for it in self.params if it.type is OUTPUT_PATH and not it.multiple}
        values = self.arguments(context)
        named = {name: it for name, it in values.items() if it and name in outputs}
        companions = {name: it for name, it in values.items() if it and own.get(name) is INPUT_PATH}
        plain = {name for name, kind in own.items() if kind not in (INPUT_PATH, OUTPUT_PATH)}
        arguments = {name: values[name] for name in plain if name in values}
        shared = {name: values[name] for name in values.keys() - own.keys() - outputs}
        if lists := context.meta.get("lists"):  # which are read by now, and so in no plan
            check_overlaps(lists, [it for it in shared["outputs"] if it.exists()])
        words = tuple(typed_words(context, context.meta["arguments"]))
        inputs = [
            *companions.values(),
            *(shared["inputs"] or () if self.method.reads_labels else ()),
        ]
        if any(holds_features(path) and has_layers(path) for path in inputs):
            shared["reader"] = dataclasses.replace(shared["reader"], has_layered_labels=True)
        return Job(self.method, arguments, companions, named, words, **shared)


def region_command(
    *options: Option,
    memory: Estimate,
    calls: Sequence[str] = (),
    **traits: Any,
) -> Callable[[Callable[..., Any]], Command]:
    """Make a command of ``find(image, **arguments)``, which returns labels or an ``Outcome``.

    ``traits`` are the further fields of ``RegionMethod``.
    """
    shared = (*_OUTPUT_OPTIONS, *_EXPORT_OPTIONS, *_BATCH_OPTIONS, *IMAGE_OPTIONS)

    def declare(find: Callable[..., Any]) -> Command:
        method = RegionMethod(find.__name__.replace("_", "-"), find, memory, **traits)
        own = with_filters(method.name, options)
        return command(INPUTS, *own, *shared, calls=calls, cls=RegionCommand, method=method)(find)

    return declare
