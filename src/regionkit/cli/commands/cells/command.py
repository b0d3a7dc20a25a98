"""The command's options, and its steps in order."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import regionkit as rk
from regionkit._core.notices import gathered_notices, notice
from regionkit._core.routing import is_lazy
from regionkit.cli.frame.features import write_in_scene
from regionkit.cli.frame.job import Job, Outcome
from regionkit.cli.frame.memory import Cost
from regionkit.cli.frame.models import MODEL, with_checked_model
from regionkit.cli.frame.options import Keyword, Option
from regionkit.cli.frame.paths import OUTPUT_PATH, OVERLAY_SUFFIX, STEM, TIME
from regionkit.cli.frame.reader import pick_channels, positions_of
from regionkit.cli.frame.region_command import region_command
from regionkit.cli.frame.sizes import LENGTH

if TYPE_CHECKING:
    from regionkit.io.window import Window

_NUCLEUS_COLOUR, _SPOT_COLOUR = (0, 220, 255), (255, 40, 40)


def _default_outputs(job: Job) -> Job:
    """Write cells.csv if nothing is named. A table of all gets the means to check it beside it."""
    if "save_spots" in job.named and job.arguments["spots"] is None:
        raise click.UsageError("--save-spots needs --spots")
    outputs = job.outputs or (() if job.named or job.quality else (Path("cells.csv"),))
    tables = (it for it in outputs if it.suffix.lower() == ".csv" and "{" not in str(it))
    if (table := next(tables, None)) is None:
        return job
    overlays = table.with_suffix(".overlays") / f"{STEM}_{TIME}{OVERLAY_SUFFIX}"
    quality = job.quality or table.with_suffix(".quality.csv")
    named = {"overlay": overlays, **job.named}
    return dataclasses.replace(job, outputs=outputs, named=named, quality=quality)


@region_command(
    Option("--nuclei", metavar="N|NAME", required=True, help="The channel that shows the nuclei."),
    Option(
        "--cells",
        "stain",
        metavar="N|NAME",
        help="The channel that shows whole cells. Without one, nuclei grow by --distance.",
    ),
    Option("--spots", metavar="N|NAME", help="The channel whose spots to count in each cell."),
    MODEL,
    Keyword(
        "--nucleus-threshold",
        "threshold",
        type=float,
        help="Nuclei are brighter.  [default: automatic]",
    ),
    Keyword("--diameter", type=LENGTH, help="Roughly how wide a nucleus is.  [default: measured]"),
    Option(
        "--distance",
        type=LENGTH,
        help="How far a cell may reach from its nucleus.  "
        "[default: any with --cells, or else a nucleus's radius]",
    ),
    Option(
        "--spot-diameter",
        type=LENGTH,
        help="Take anything wider for the spots' background.  [default: a nucleus's]",
    ),
    Option("--cell-threshold", type=float, help="Cells are brighter.  [default: automatic]"),
    Option(
        "--spot-threshold",
        type=float,
        help="Spots rise above their background by more.  [default: automatic]",
    ),
    Option("--save-nuclei", type=OUTPUT_PATH, help="Write the nuclei, with their cells' ids."),
    Option("--save-spots", type=OUTPUT_PATH, help="Write the spots."),
    memory=Cost(100, 100, 6),
    calls=["objects"],
    takes_job=True,
    channel_options=("nuclei", "stain", "spots"),
    prepare=lambda job: _default_outputs(with_checked_model(job)),
)
def cells(
    image: "rk.Image",
    job: Job,
    nuclei: str,
    stain: str | None,
    spots: str | None,
    distance: float | None,
    spot_diameter: float | None,
    cell_threshold: float | None,
    spot_threshold: float | None,
    **of_nuclei: Any,
) -> Outcome:
    """Measure each cell, its nucleus, cytoplasm and spots.

    The channels are fluorescent: bright on dark. They may be one file each, with names that differ
    in the channel's alone. Beside a table, by default cells.csv, go cells.quality.csv with one row
    an image, and the folder cells.overlays.
    """
    from regionkit.cli.commands.cells import compartments, tables

    if is_lazy(image):
        from regionkit.distributed.files.lazy_export import computed

        image = computed(image)
    words = {"spot": spots, "cell": stain, "nucleus": nuclei}  # shown as red, green and blue
    at = {role: _position(image, word) for role, word in words.items() if word is not None}
    channels = {role: image.select(channel=position) for role, position in at.items()}

    with _speaking_of("nuclei"):
        found = rk.objects(channels["nucleus"], dark=False, split_touching=True, **of_nuclei)
    parts = compartments.Compartments.around(found, image)
    parts = parts.with_cells(channels.get("cell"), distance, cell_threshold, image.mask)
    if "spot" in channels:
        with _speaking_of("spots"):
            parts = parts.with_spots(channels["spot"], spot_diameter, spot_threshold)

    named = tables.with_short_names(image, {at[role]: str(words[role]) for role in at})
    measured = pick_channels(named, job.measured_channels)
    outlines: dict[tuple[int, int, int], Any] = {_NUCLEUS_COLOUR: parts.nuclei}
    if parts.spots is not None:
        outlines[_SPOT_COLOUR] = parts.spots
    return Outcome(
        parts.cells,
        grids={
            "save_nuclei": functools.partial(_save, parts.nuclei, measured),
            "save_spots": functools.partial(_save, parts.spots, measured),
        },
        columns=tables.cell_table(parts, measured, job.export.properties),
        quality=tables.quality_row(parts, channels),
        shown=compartments.composite(channels, parts),
        outlines=outlines,
    )


@contextlib.contextmanager
def _speaking_of(part: str) -> Iterator[None]:
    """Say which part the notices of a step are about."""
    with gathered_notices() as lines:
        yield
    for line in lines:
        notice(f"{part}: {line}", routine=True)


def _position(image: "rk.Image", word: str) -> int:
    first, *others = positions_of(image, [word])
    if others:
        raise ValueError(f"--nuclei, --cells and --spots each take one channel, not {word!r}")
    return first


def _save(labels: Any, image: "rk.Image", window: "Window | None", path: Path) -> None:
    write_in_scene(path, window, labels, image, named_columns=True)
