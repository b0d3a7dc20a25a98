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
from regionkit._core.notices import notice
from regionkit._core.routing import is_lazy
from regionkit._core.threads import one_thread, parallel_map
from regionkit.cli import paths
from regionkit.cli.gathering import may_gather
from regionkit.cli.inputs import Reader, pick_channels
from regionkit.cli.large import run_jobs, share_of_cores
from regionkit.cli.messages import count, list_files, say
from regionkit.cli.pictures import write_drawing
from regionkit.cli.plan import PICTURES, Files, Plan, make_plan
from regionkit.cli.region_command import Outcome, Request
from regionkit.cli.workload import Workload
from regionkit.io.write.drafts import atomic_path, atomic_paths
from regionkit.io.write.file import as_regions, check_fits, write_regions
from regionkit.io.write.regions import ExportOptions, Regions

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
    rgb, as_bands = options.pop("rgb"), options.pop("as_bands")
    named = {
        name: options.pop(name) for name in list(options) if types.get(name) is paths.OUTPUT_PATH
    }
    given = {**options, "mask": request.reader.mask}
    companions = {
        name: it for name, it in given.items() if it and types.get(name) is paths.INPUT_PATH
    }
    skip = (paths.OVERLAY_SUFFIX, paths.LABELS_SUFFIX)
    sources = paths.find_images(inputs, skip=skip[:1] if request.reads_labels else skip)
    bands: tuple[Path, ...] = ()
    if as_bands and request.reads_labels:
        if "picture" not in companions:
            raise click.UsageError("--as-bands is for the folder of bands that --image names")
        bands = tuple(paths.find_images([companions.pop("picture")], skip=skip))
    elif as_bands:
        bands, sources = tuple(sources), [paths.name_of_bands(inputs, sources)]
    plan = make_plan(
        sources,
        companions,
        outputs,
        {name: path for name, path in named.items() if path},
        skip_existing=skip_existing,
        layer=export.layer,
        bands=bands,
    )
    process = functools.partial(
        _process, request, export, rgb, bool(plan.collections), len(plan.jobs)
    )
    batch = run_jobs(process, Workload(request.name, options, lazy), plan.jobs, scheduler)
    plan = plan._replace(collections=[it for it in plan.collections if may_gather(batch, it)])
    if plan.collections:
        from regionkit.io.write.coco import write_collection

        for path in plan.collections:
            with atomic_path(path) as draft:
                write_collection(draft, [done.annotations for done in batch.results.values()])
    _summarise(plan, batch.results)
    batch.raise_failures()


def _process(
    request: Request,
    export: ExportOptions,
    rgb: str | None,
    collect: bool,
    n_jobs: int,
    workload: Workload,
    job: Files,
) -> _Done:
    read_with = functools.partial(_read_images, request.reads_labels, job, rgb)
    image, picture, shown = workload.open(read_with, request.reader, job.bands or [job.source])
    if job.bands and picture:
        notice(f"the bands are {', '.join(picture.band_names or ())}", routine=True)
    for path in job.outputs:
        check_fits(path, image.bands.ndim - 1, image)
    own = dict(workload.options)
    for name in own.keys() & job.companions.keys() - {"picture"}:
        own[name] = request.reader.read_beside(job.companions[name], image, are_labels=True)
    with share_of_cores(image, workload, n_jobs):
        found = request.method(image, **own)
        outcome = found if isinstance(found, Outcome) else Outcome(found)
        regions = _regions(outcome, picture, export, job)
        regions.shown = shown
        regions.name = click.format_filename((picture or image).name)
        regions.hierarchy = outcome.hierarchy
        sources = [job.source] if request.reads_labels else job.bands or [job.source]
        regions.command = " ".join([request.command(sources), *outcome.settings])
        annotations = None
        if collect:
            from regionkit.io.write.coco import annotate

            annotations = annotate(regions.in_memory)
        _write_all(job, regions, outcome)
        # A method numbers its regions from 1, but a label file may hold any ids.
        n_regions = regions.count() if request.reads_labels else regions.largest
    return _Done(n_regions, outcome.report, _units(regions, job), annotations)


def _read_images(
    reads_labels: bool, job: Files, rgb: str | None, reader: Reader
) -> tuple["rk.Image", "rk.Image | None", "rk.Image | None"]:
    """Return the method's input, the image that its regions divide, and the channels to show."""
    mask = job.companions.get("mask")
    pictures = job.bands or [it for it in [job.companions.get("picture")] if it]
    if reads_labels and pictures:  # to which --channel and the like then refer
        labels = reader.read_beside(job.source, None)
        image = dataclasses.replace(reader, channel=()).prepare(labels, mask)
        stack = reader.open(pictures, labels)
        picture = reader.prepare(stack, None)
    else:
        stack = reader.open(job.bands or [job.source])
        image = picture = reader.prepare(stack, mask)
        if reads_labels:
            return image, None, None
    if rgb is None:
        return image, picture, None
    shown = pick_channels(stack, [rgb])
    if shown.bands.shape[-1] not in (1, 3):
        raise ValueError(f"--rgb must name three channels or one, not {rgb!r}")
    return image, picture, dataclasses.replace(shown, stored_mask=picture.declared_mask)


def _regions(
    outcome: Outcome, picture: "rk.Image | None", export: ExportOptions, job: Files
) -> Regions:
    if not is_lazy(outcome.labels):
        return as_regions(outcome.labels, picture, export)
    from regionkit.distributed.files.write import as_lazy_regions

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
