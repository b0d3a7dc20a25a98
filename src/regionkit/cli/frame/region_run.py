"""Carry out a region command: read each input, find its regions, and write its files."""

import contextlib
import contextvars
import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from regionkit._core.arrays import Table
from regionkit._core.notices import gathered_notices, notice
from regionkit._core.threads import one_thread, parallel_map
from regionkit.cli.frame import paths
from regionkit.cli.frame.batch import Batch
from regionkit.cli.frame.class_numbers import check_names_fit, with_shared_classes
from regionkit.cli.frame.command_line import command_line
from regionkit.cli.frame.features import export_zones
from regionkit.cli.frame.fields import group_channels
from regionkit.cli.frame.gathering import Rows, save_gathered
from regionkit.cli.frame.job import Job, Outcome
from regionkit.cli.frame.messages import count, list_files, say
from regionkit.cli.frame.pictures import write_drawing
from regionkit.cli.frame.placement import open_input, run_inputs, share_of_cores
from regionkit.cli.frame.plan import PICTURES, FilePlan, Files, is_table, plan_files
from regionkit.cli.frame.scenes import Scene, open_files
from regionkit.cli.frame.sizes import in_pixels
from regionkit.image.image import Image
from regionkit.io.annotation_formats import YOLO_SUFFIX, holds_features
from regionkit.io.output_formats import Trait, has_trait
from regionkit.io.write.drafts import atomic_path, atomic_paths
from regionkit.io.write.export import Export
from regionkit.io.write.file import check_format_holds, class_pixels, gather_export, write_regions


class _Done(NamedTuple):
    """What is kept of one image, or of one time point."""

    time: int | None
    written: list[Path]
    n_regions: int
    report: str
    quality: Mapping[str, Any]
    unit: str | None
    """That of its tables' lengths. None for pixels, and empty if the spacing names none."""
    ndim: int
    tables: list[Table]
    """Its part of a table of many images or time points, if one is written."""
    annotations: Any
    """Its part of a COCO collection, if one is written."""


def run_job(job: Job) -> None:
    plan = plan_job(job)
    if job.method.reads_labels and job.reader.field:
        every = plan_job(dataclasses.replace(job, skip_existing=False)) if plan.n_skipped else plan
        job = with_shared_classes(job, [files.source for files in every.due])
    batch = run_inputs(functools.partial(_process, plan.collections, len(plan.due)), job, plan.due)
    _summarise(plan, _write_collections(job, plan, batch), job.quality, batch.results)
    batch.raise_failures()


def plan_job(job: Job) -> FilePlan:
    """Find a job's inputs, and check the files of each."""
    companions = {**job.companions, **job.reader.companions}
    skip = (paths.OVERLAY_SUFFIX, paths.LABELS_SUFFIX)
    are_labels = job.method.reads_labels
    sources = paths.find_images(
        job.inputs, skip=skip[:1] if are_labels else skip, or_shapes=are_labels
    )
    bands: dict[Path, tuple[Path, ...]] = {}
    are_many = len(sources) > 1 or any(map(paths.is_folder, job.inputs))
    if job.as_bands and are_labels:
        if "picture" not in companions:
            raise click.UsageError("--as-bands is for the folder of bands that --image names")
        pictures = tuple(paths.find_images([companions.pop("picture")], skip=skip))
        bands = dict.fromkeys(sources, pictures)
    elif job.as_bands:
        bands, are_many = {paths.name_of_bands(job.inputs, sources): tuple(sources)}, False
    elif are_labels and _serves_folder(sources, companions.get("picture")):
        companions["labels"], are_many = sources[0], True
        sources = paths.find_images([companions.pop("picture")], skip=skip)
    elif channels := job.channels_among_others:
        bands = group_channels(sources, channels)
    if job.reader.field or job.reader.from_layer:
        _check_has_features(job, sources[0], companions)
    if job.measure and are_labels and not (bands or companions.keys() & {"picture", "labels"}):
        raise click.UsageError("--measure picks channels of the picture that --image names")
    return plan_files(
        list(bands or sources),
        companions,
        job.outputs,
        job.named,
        job.skip_existing,
        job.export.layer,
        bands,
        are_many,
        job.quality,
    )


def _check_has_features(job: Job, source: Path, companions: Mapping[str, Path]) -> None:
    """Refuse --field or --from-layer if there is no input that they could be for."""
    inputs = {name: paths.companion(it, source) for name, it in companions.items()}
    options = {name for name, it in (inputs | {"": source}).items() if holds_features(it)}
    if job.reader.field and not options - {"mask"}:
        raise click.UsageError("--field is for labels that are a vector file, COCO or YOLO")
    if not options:
        raise click.UsageError("--from-layer is for a mask or labels that are a vector file")


def _serves_folder(sources: Sequence[Path], pictures: Path | None) -> bool:
    """Tell one file of features that is for all the pictures in a folder, as COCO's is."""
    if not (len(sources) == 1 and pictures and paths.is_folder(pictures)):
        return False
    is_shared = holds_features(sources[0]) and sources[0].suffix.lower() != YOLO_SUFFIX
    namesake = paths.companion(pictures, sources[0])  # which may be the file itself
    return is_shared and (holds_features(namesake) or not namesake.exists())


def _process(collections: Sequence[Path], n_inputs: int, job: Job, files: Files) -> list[_Done]:
    opened = open_input(functools.partial(open_files, job, files), job, files)
    if (n_times := opened.n_times) is None:
        return [_process_scene(opened.scene(job, None), None, collections, n_inputs, job, files)]
    tables = [path for path in files.outputs if is_table(path) and path not in files.timed]
    for path in (*collections, *files.written):
        if path not in files.timed and not (is_table(path) and path not in files.named.values()):
            raise ValueError(
                f"{files.source} has {n_times} time points, and {path} holds one; pick one with "
                f"--time 0, put {paths.TIME} in that name, or write a .csv"
            )
    done = []
    for time in range(n_times):
        scene, at = opened.scene(job, time), files.at_time(time, n_times)
        done.append(_process_scene(scene, time, [*collections, *tables], n_inputs, job, at))
    for path in tables:
        save_gathered(path, _rows({click.format_filename(files.name): done}), {})
    done[0].written[:0] = tables
    return done if collections else [it._replace(tables=[]) for it in done]


def _process_scene(
    scene: Scene,
    time: int | None,
    collections: Sequence[Path],
    n_inputs: int,
    job: Job,
    files: Files,
) -> _Done:
    image, outputs = scene.image, [*files.outputs, *collections]
    for path in outputs:
        check_format_holds(path, image.bands.ndim - 1, image)
    if job.method.reads_labels:
        check_names_fit(job, scene.companions.get("classes", image), n_inputs)
    with share_of_cores(image, job, n_inputs):
        regions, outcome = _regions(scene, job, outputs)
        regions.shown = scene.shown if job.rgb else outcome.shown or scene.shown
        regions.name = click.format_filename((scene.picture or image).name)
        regions.hierarchy = outcome.hierarchy
        regions.command = command_line(job, files, time, outcome)
        regions.remark = outcome.remark
        whole = regions.by_feature or regions
        whole.name = regions.name
        whole.window = regions.window = scene.window
        tables = list(whole.tables()) if any(map(is_table, collections)) else []
        annotations = None
        if not all(map(is_table, collections)):
            from regionkit.io.write.coco import annotate

            annotations = annotate(whole.on_whole_scene().in_memory)
        _write_all(files, regions, outcome)
        # A method numbers its regions from 1, but a label file may hold any ids.
        has_gaps = job.method.reads_labels or job.filter.is_set or scene.companions
        n_regions = whole.count() if has_gaps or job.export.ignore else regions.largest
    if tables and not n_regions:
        notice("an image without regions has no row in the table; --quality lists every image")
    reference = regions.reference
    unit = (reference.unit or "") if reference and reference.spacing else None
    quality, ndim = {"regions": n_regions, **outcome.quality}, regions.labels.ndim
    return _Done(
        time, files.written, n_regions, outcome.report, quality, unit, ndim, tables, annotations
    )


def _regions(scene: Scene, job: Job, outputs: Sequence[Path]) -> tuple[Export, Outcome]:
    if scene.zones and scene.picture:
        classes = scene.companions.get("classes")
        return export_zones(scene.zones, scene.image, scene.picture, classes, job, outputs)
    outcome, options = _find(scene, job), job.export
    columns = outcome.added_columns
    if outcome.columns is not None:
        columns, options = outcome.columns, dataclasses.replace(options, properties=())
    export = gather_export(
        outcome.labels, scene.picture, options, outputs, outcome.classes, columns
    )
    return export, outcome


def _find(scene: Scene, job: Job) -> Outcome:
    arguments = {name: in_pixels(it, scene.calibrated) for name, it in job.arguments.items()}
    arguments |= scene.companions | ({"job": job} if job.method.takes_job else {})
    try:
        with gathered_notices() as lines:
            found = job.method.find(scene.image, **arguments)
    finally:
        for line in lines:
            notice(line, routine=True)
    outcome = found if isinstance(found, Outcome) else Outcome(found)
    if lines:  # a large batch prints only the range of its levels
        outcome = outcome._replace(quality={**outcome.quality, "notes": ". ".join(lines)})
    if not job.filter.is_set:
        return outcome
    labels, n_left_out = job.filter.apply(outcome.labels, scene.calibrated, job.method.name)
    if isinstance(given := outcome.labels, Image):  # which knows its place and its classes' names
        facts: dict[str, Any] = given.place
        facts = facts | {"pyramid": given.pyramid, "class_names": given.class_names}
        labels = Image(labels, "ZYX"[-labels.ndim :], **facts)
    return outcome._replace(labels=labels, quality={"left_out": n_left_out, **outcome.quality})


def _write_all(files: Files, export: Export, outcome: Outcome) -> None:
    """Write an input's files side by side. If one fails, none appears."""
    writers: dict[Path, Callable[[Path], object]] = {
        path: functools.partial(write_regions, export=export) for path in files.outputs
    }
    context: dict[str, Any] = {"like": export.reference, "outlines": outcome.outlines}
    for option, path in files.named.items():
        labels = class_pixels(export) if option == "colorize" else export.labels
        draw = functools.partial(write_drawing, option, labels, export.picture, **context)
        if option in outcome.grids:
            writers[path] = functools.partial(outcome.grids[option], export.window)
        else:
            writers[path] = draw if option in PICTURES else outcome.extras[option]
    # With lazy labels Dask fills the cores.
    cores = one_thread() if export.is_lazy else contextlib.nullcontext()
    with atomic_paths(writers) as drafts, cores:
        # In the caller's context, a writer's notices are gathered with the rest.
        contexts = {path: contextvars.copy_context() for path in writers}
        parallel_map(lambda path: contexts[path].run(writers[path], drafts[path]), writers)


def _write_collections(job: Job, plan: FilePlan, batch: Batch[list[_Done]]) -> list[Path]:
    """Write the files that gather all inputs, and return them."""
    names = plan.image_names()
    results = {names[source]: done for source, done in batch.results.items()}
    failures = {names[source]: cause for source, cause in batch.failures.items()}
    due = [path for path in (*plan.collections, job.quality) if path and batch.may_gather(path)]
    for path in due:
        if is_table(path):
            save_gathered(path, _rows(results, of_quality=path == job.quality), failures)
        else:
            from regionkit.io.write.coco import write_collection

            with atomic_path(path) as draft:
                write_collection(draft, [done.annotations for (done,) in results.values()])
    return due


def _rows(results: Mapping[str, Sequence[_Done]], *, of_quality: bool = False) -> list[Rows]:
    """Mark each table with its image, and with its time and unit if those tell tables apart."""
    parts = [(name, done) for name, series in results.items() for done in series]
    has_times = any(done.time is not None for _, done in parts)
    has_units = len({done.unit for _, done in parts}) > 1
    rows: list[Rows] = []
    for name, done in parts:
        marks: dict[str, Any] = {"image": name}
        if has_times:
            marks["time"] = done.time or 0
        if has_units:
            marks["unit"] = "pixel" if done.unit is None else done.unit
        for table in [done.quality] if of_quality else done.tables:
            # An input's own field keeps its name.
            rows.append(
                {"input_" * (key in table) + key: it for key, it in marks.items()} | {**table}
            )
    return rows


def _units(results: Sequence[_Done]) -> str:
    """Name the units of calibrated images' tables, which do not hold them themselves."""
    if len({done.unit for done in results}) > 1:
        return "; each table is in its image's own unit"
    if not results or (unit := results[0].unit) is None:
        return ""
    if not unit:
        return "; sizes are in the unit of the pixel spacing"
    sizes = {2: f"areas in {unit}²", 3: f"volumes in {unit}³"}
    return f"; lengths are in {unit}, {', '.join(sorted({sizes[it.ndim] for it in results}))}"


def _summarise(
    plan: FilePlan, gathered: list[Path], quality: Path | None, results: Mapping[Path, list[_Done]]
) -> None:
    for source, series in results.items():
        for done in series:
            title = source if done.time is None else f"{source}, time {done.time}"
            if done.report:
                is_alone = len(plan.due) == len(series) == 1
                click.echo(done.report if is_alone else f"{title}:\n{done.report}")
    every = [done for series in results.values() for done in series]
    regions = count(sum(done.n_regions for done in every), "region")
    written = [*gathered, *(path for done in every for path in done.written)]
    written.sort(key=lambda path: path == quality)
    skipped = f"; skipped {count(plan.n_skipped, 'finished input')}" if plan.n_skipped else ""
    images = f" in {count(len(every), 'image')}" if len(every) != 1 else ""
    note = _units(every) if any(has_trait(path, Trait.MEASUREMENTS) for path in written) else ""
    if results or skipped:
        say(f"{regions}{images}: wrote {list_files(written)}{skipped}{note}")
