"""Carry out a region command: read each input, find its regions, and write its files."""

import contextlib
import contextvars
import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

import regionkit as rk
from regionkit._core.threads import one_thread, parallel_map
from regionkit._dispatch import is_lazy
from regionkit.cli import paths
from regionkit.cli.gathering import may_gather
from regionkit.cli.inputs import Reader
from regionkit.cli.large import run_jobs, share_of_cores
from regionkit.cli.messages import count, list_files, say
from regionkit.cli.pictures import write_drawing
from regionkit.cli.plan import PICTURES, Files, Plan, make_plan
from regionkit.cli.region_command import Outcome, Request
from regionkit.io.files import atomic_path, atomic_paths
from regionkit.io.regions import ExportOptions, Regions
from regionkit.io.write import as_regions, check_fits, write_regions

_TABLE_SUFFIXES = (".csv", ".geojson", ".gpkg")


class _Done(NamedTuple):
    n_regions: int
    report: str
    units: str
    annotations: Any
    """This image's part of a COCO collection, if one is written."""


def run(
    request: Request, inputs: Sequence[Path], options: dict[str, Any], types: Mapping[str, object]
) -> None:
    """Run a command. ``options`` are Click's values by name, and ``types`` their Click types."""
    export = ExportOptions(
        **{f.name: options.pop(f.name) for f in dataclasses.fields(ExportOptions)}
    )
    outputs, skip_existing = options.pop("outputs"), options.pop("skip_existing")
    lazy, scheduler = options.pop("lazy"), options.pop("scheduler")
    named = {name: options.pop(name) for name in list(options) if types[name] is paths.OUTPUT_PATH}
    given = {**options, "mask": request.reader.mask}
    skip = (paths.OVERLAY_SUFFIX, *[paths.LABELS_SUFFIX] * (not request.reads_labels))
    plan = make_plan(
        paths.find_images(inputs, skip=skip),
        {name: path for name, path in given.items() if path and types[name] is paths.INPUT_PATH},
        outputs,
        {name: path for name, path in named.items() if path},
        skip_existing=skip_existing,
        layer=export.layer,
    )
    reader = dataclasses.replace(request.reader, lazy=lazy)
    process = functools.partial(
        _process, request, options, export, bool(plan.collections), len(plan.jobs)
    )
    batch = run_jobs(process, reader, plan.jobs, scheduler)
    plan = plan._replace(collections=[it for it in plan.collections if may_gather(batch, it)])
    if plan.collections:
        from regionkit.io.coco import write_collection

        for path in plan.collections:
            with atomic_path(path) as draft:
                write_collection(draft, [done.annotations for done in batch.results.values()])
    _summarise(plan, batch.results)
    batch.raise_failures()


def _process(
    request: Request,
    options: dict[str, Any],
    export: ExportOptions,
    collect: bool,
    n_jobs: int,
    reader: Reader,
    job: Files,
) -> _Done:
    picture = job.companions.get("picture")  # that of labels which are read from a file
    image = dataclasses.replace(reader, reads_stack=not picture).read(job.source)
    for path in job.outputs:
        check_fits(path, image.bands.ndim - 1, image)
    own = {name: job.companions.get(name, value) for name, value in options.items()}
    with share_of_cores(image, job.source.name, n_jobs):
        found = request.method(image, **own)
        outcome = found if isinstance(found, Outcome) else Outcome(found)
        shown = None if request.reads_labels else image
        if picture:
            shown = reader.beside(image).read(picture)
        regions = _regions(outcome, shown, export, job)
        regions.name = click.format_filename((picture or job.source).name)
        regions.hierarchy = outcome.hierarchy
        regions.command = " ".join([request.command(job.source), *outcome.settings])
        annotations = None
        if collect:
            from regionkit.io.coco import annotate

            annotations = annotate(regions.in_memory)
        _write_all(job, regions, outcome)
        # A method numbers its regions from 1, but a label file may hold any ids.
        n_regions = regions.count() if request.reads_labels else regions.largest
    return _Done(n_regions, outcome.report, _units(regions, job), annotations)


def _regions(
    outcome: Outcome, picture: "rk.Image | None", export: ExportOptions, job: Files
) -> Regions:
    if not is_lazy(outcome.labels):
        return as_regions(outcome.labels, picture, export)
    from regionkit.distributed.write import as_lazy_regions

    return as_lazy_regions(outcome.labels, picture, export, job.outputs)


def _write_all(job: Files, regions: Regions, outcome: Outcome) -> None:
    """Write an input's files side by side. If one fails, none appears."""
    writers: dict[Path, Callable[[Path], object]] = {
        path: functools.partial(write_regions, regions=regions) for path in job.outputs
    }
    for option, path in job.named.items():
        draw = functools.partial(
            write_drawing, option, regions.labels, regions.picture, like=regions.reference
        )
        writers[path] = draw if option in PICTURES else outcome.extras[option]
    # With lazy labels Dask fills the cores.
    cores = one_thread() if is_lazy(regions.labels) else contextlib.nullcontext()
    with atomic_paths(writers) as drafts, cores:
        # In the caller's context, a writer's notices are gathered with the rest.
        contexts = {path: contextvars.copy_context() for path in writers}
        parallel_map(lambda path: contexts[path].run(writers[path], drafts[path]), writers)


def _units(regions: Regions, job: Files) -> str:
    """Name the units of a calibrated image's tables, which do not hold them themselves."""
    reference = regions.reference
    has_table = any(path.suffix.lower() in _TABLE_SUFFIXES for path in job.outputs)
    if not (has_table and reference and reference.spacing):
        return ""
    if not (unit := reference.unit):
        return "; sizes are in the unit of the pixel spacing"
    areas = f"areas in {unit}²" if regions.labels.ndim == 2 else f"volumes in {unit}³"
    return f"; lengths are in {unit}, {areas}"


def _summarise(plan: Plan, results: Mapping[Path, _Done]) -> None:
    for source, done in results.items():
        if done.report:
            click.echo(f"{source}:\n{done.report}" if len(plan.jobs) > 1 else done.report)
    regions = count(sum(done.n_regions for done in results.values()), "region")
    written = [
        *plan.collections,
        *(p for job in plan.jobs if job.source in results for p in job.written),
    ]
    skipped = f"; skipped {count(plan.n_skipped, 'finished input')}" if plan.n_skipped else ""
    images = f" in {count(len(results), 'image')}" if len(results) != 1 else ""
    units = {done.units for done in results.values()}
    note = "; each table is in its image's own unit" if len(units) > 1 else "".join(units)
    if results or skipped:
        say(f"{regions}{images}: wrote {list_files(written)}{skipped}{note}")
