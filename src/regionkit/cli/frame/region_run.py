"""Carry out a region command: read each input, find its regions, and write its files."""

import contextlib
import contextvars
import dataclasses
import functools
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import click

import regionkit as rk
from regionkit._core.notices import notice
from regionkit._core.threads import one_thread, parallel_map
from regionkit.cli.frame import paths
from regionkit.cli.frame.job import Job, Outcome
from regionkit.cli.frame.messages import count, list_files, say
from regionkit.cli.frame.pictures import write_drawing
from regionkit.cli.frame.placement import open_input, run_inputs, share_of_cores
from regionkit.cli.frame.plan import PICTURES, FilePlan, Files, plan_files
from regionkit.cli.frame.reader import Reader, pick_channels
from regionkit.io.output_formats import Trait, has_trait
from regionkit.io.write.drafts import atomic_path, atomic_paths
from regionkit.io.write.export import Export
from regionkit.io.write.file import check_format_holds, prepare_export, write_export


class _Done(NamedTuple):
    n_regions: int
    report: str
    units: str
    annotations: Any
    """This image's part of a COCO collection, if one is written."""


def run_job(job: Job) -> None:
    plan = _plan(job)
    batch = run_inputs(
        functools.partial(_process, bool(plan.collections), len(plan.due)), job, plan.due
    )
    plan = plan._replace(collections=list(filter(batch.may_gather, plan.collections)))
    for path in plan.collections:
        from regionkit.io.write.coco import write_collection

        with atomic_path(path) as draft:
            write_collection(draft, [done.annotations for done in batch.results.values()])
    _summarise(plan, batch.results)
    batch.raise_failures()


def _plan(job: Job) -> FilePlan:
    companions = {**job.companions, **job.reader.companions}
    skip = (paths.OVERLAY_SUFFIX, paths.LABELS_SUFFIX)
    sources = paths.find_images(job.inputs, skip=skip[:1] if job.method.reads_labels else skip)
    bands: tuple[Path, ...] = ()
    if job.as_bands and job.method.reads_labels:
        if "picture" not in companions:
            raise click.UsageError("--as-bands is for the folder of bands that --image names")
        bands = tuple(paths.find_images([companions.pop("picture")], skip=skip))
    elif job.as_bands:
        bands, sources = tuple(sources), [paths.name_of_bands(job.inputs, sources)]
    return plan_files(
        sources, companions, job.outputs, job.named, job.skip_existing, job.export.layer, bands
    )


def _process(collect: bool, n_inputs: int, job: Job, files: Files) -> _Done:
    image, picture, shown = open_input(functools.partial(_read_images, job, files), job, files)
    if files.bands and picture:
        notice(f"the bands are {', '.join(picture.band_names or ())}", routine=True)
    for path in files.outputs:
        check_format_holds(path, image.bands.ndim - 1, image)
    arguments = dict(job.arguments) | ({"job": job} if job.method.takes_job else {})
    for name in job.companions.keys() - {"picture"}:
        arguments[name] = job.reader.read_beside(files.companions[name], image, are_labels=True)
    with share_of_cores(image, job, n_inputs):
        found = job.method.find(image, **arguments)
        outcome = found if isinstance(found, Outcome) else Outcome(found)
        regions = prepare_export(outcome.labels, picture, job.export, files.outputs)
        regions.shown = shown
        regions.name = click.format_filename((picture or image).name)
        regions.hierarchy = outcome.hierarchy
        regions.command = " ".join([_command_line(job, files), *outcome.settings])
        annotations = None
        if collect:
            from regionkit.io.write.coco import annotate

            annotations = annotate(regions.in_memory)
        _write_all(files, regions, outcome)
        # A method numbers its regions from 1, but a label file may hold any ids.
        n_regions = regions.count() if job.method.reads_labels else regions.largest
    return _Done(n_regions, outcome.report, _units(regions, files), annotations)


def _read_images(
    job: Job, files: Files, reader: Reader
) -> tuple["rk.Image", "rk.Image | None", "rk.Image | None"]:
    """Return the method's input, the image that its regions divide, and the channels to show."""
    mask = files.companions.get("mask")
    pictures = files.bands or [it for it in [files.companions.get("picture")] if it]
    if job.method.reads_labels and pictures:  # to which --channel and the like then refer
        labels = reader.read_beside(files.source, None)
        image = dataclasses.replace(reader, channel=()).prepare(labels, mask)
        stack = reader.open(pictures, labels)
        picture = reader.prepare(stack, None)
    else:
        stack = reader.open(files.bands or [files.source])
        image = picture = reader.prepare(stack, mask)
        if job.method.reads_labels:
            return image, None, None
    if job.rgb is None:
        return image, picture, None
    shown = pick_channels(stack, [job.rgb])
    if shown.bands.shape[-1] not in (1, 3):
        raise ValueError(f"--rgb must name three channels or one, not {job.rgb!r}")
    return image, picture, dataclasses.replace(shown, stored_mask=picture.declared_mask)


def _command_line(job: Job, files: Files) -> str:
    """Return the command that gives one input's labels, in that input's folder."""
    sources = [files.source] if job.method.reads_labels else files.bands or [files.source]
    names = ["./" * it.name.startswith("-") + click.format_filename(it.name) for it in sources]
    return shlex.join(["regionkit", job.method.name, *names, *job.words])


def _write_all(files: Files, export: Export, outcome: Outcome) -> None:
    """Write an input's files side by side. If one fails, none appears."""
    writers: dict[Path, Callable[[Path], object]] = {
        path: functools.partial(write_export, export=export) for path in files.outputs
    }
    for option, path in files.named.items():
        draw = functools.partial(
            write_drawing, option, export.labels, export.picture, like=export.reference
        )
        writers[path] = draw if option in PICTURES else outcome.extras[option]
    # With lazy labels Dask fills the cores.
    cores = one_thread() if export.is_lazy else contextlib.nullcontext()
    with atomic_paths(writers) as drafts, cores:
        # In the caller's context, a writer's notices are gathered with the rest.
        contexts = {path: contextvars.copy_context() for path in writers}
        parallel_map(lambda path: contexts[path].run(writers[path], drafts[path]), writers)


def _units(export: Export, files: Files) -> str:
    """Name the units of a calibrated image's tables, which do not hold them themselves."""
    reference = export.reference
    has_table = any(has_trait(path, Trait.MEASUREMENTS) for path in files.outputs)
    if not (has_table and reference and reference.spacing):
        return ""
    if not (unit := reference.unit):
        return "; sizes are in the unit of the pixel spacing"
    areas = f"areas in {unit}²" if export.labels.ndim == 2 else f"volumes in {unit}³"
    return f"; lengths are in {unit}, {areas}"


def _summarise(plan: FilePlan, results: Mapping[Path, _Done]) -> None:
    for source, done in results.items():
        if done.report:
            click.echo(f"{source}:\n{done.report}" if len(plan.due) > 1 else done.report)
    regions = count(sum(done.n_regions for done in results.values()), "region")
    written = [path for files in plan.due if files.source in results for path in files.written]
    skipped = f"; skipped {count(plan.n_skipped, 'finished input')}" if plan.n_skipped else ""
    images = f" in {count(len(results), 'image')}" if len(results) != 1 else ""
    units = {done.units for done in results.values()}
    note = "; each table is in its image's own unit" if len(units) > 1 else "".join(units)
    if results or skipped:
        say(f"{regions}{images}: wrote {list_files([*plan.collections, *written])}{skipped}{note}")
