"""The commands whose inputs are label images."""

import dataclasses
import functools
from pathlib import Path
from typing import Any, NamedTuple

import click

import regionkit as rk
from regionkit._core.notices import notice
from regionkit.cli.frame import paths
from regionkit.cli.frame.batch import run_batch
from regionkit.cli.frame.job import Outcome
from regionkit.cli.frame.memory import Cost
from regionkit.cli.frame.messages import list_files, say
from regionkit.cli.frame.options import Keyword, Option, command, parameters_of
from regionkit.cli.frame.paths import INPUT_PATH, OUTPUT_PATH, companion
from regionkit.cli.frame.reader import FEATURE_OPTIONS, IMAGE_OPTIONS, Reader
from regionkit.cli.frame.region_command import region_command
from regionkit.cli.frame.tables import write_table
from regionkit.io.annotation_formats import holds_shapes
from regionkit.io.output_formats import Trait, suffixes_with

_COLORS_SUFFIX = ".colors.png"


@region_command(
    Option(
        "--image",
        "picture",
        type=INPUT_PATH,
        help="The picture that the labels divide, for intensities and colours: a file, a name with "
        "{stem}, or a folder of pictures named like the labels. --channel picks from it.",
    ),
    Option(
        "--classes",
        type=INPUT_PATH,
        help="An image of classes, of which each region takes its commonest.",
    ),
    memory=Cost(20, 10, 1),
    reads_labels=True,
)
def export(labels: "rk.Image", classes: "rk.Image | None" = None) -> Outcome:
    """Turn labels into tables, polygons, COCO, YOLO and other formats.

    A palette image gives its indices, and a colour-coded mask one label a colour. Vector files,
    COCO, YOLO and ImageJ ROIs need --image. A table of the first three has a row for every feature,
    with its own attributes.
    """
    return Outcome(labels, classes=classes)


@command(
    paths.INPUTS,
    Option(
        "-o",
        "--output",
        type=OUTPUT_PATH,
        default=paths.STEM + _COLORS_SUFFIX,
        help=f"The picture: {' '.join(suffixes_with(Trait.PICTURE))}.",
    ),
    Option("--skip-existing", is_flag=True, help="Pass over inputs whose pictures exist."),
    *IMAGE_OPTIONS,
)
def colorize(inputs: tuple[Path, ...], output: Path, skip_existing: bool, reader: Reader) -> None:
    """Draw label images in false colour, with label 0 in black."""
    from regionkit.cli.frame.pictures import write_drawing
    from regionkit.cli.frame.plan import draw_each
    from regionkit.image.labels import as_labels

    def draw(source: Path, path: Path) -> None:
        labels = reader.read(source)
        write_drawing("colorize", as_labels(labels), None, path, like=labels)

    sources = paths.find_images(inputs, skip=(paths.OVERLAY_SUFFIX, _COLORS_SUFFIX))
    batch = draw_each(draw, sources, reader, {"colorize": output}, skip_existing)
    say(f"wrote {list_files(list(batch.results.values()))}")
    batch.raise_failures()


class _ScoredFiles(NamedTuple):
    labels: Path
    truth: Path | None
    image: Path | None
    mask: Path | None


def _parse_thresholds(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        thresholds = [float(it) for it in text.split(",")]
    except ValueError:
        thresholds = []
    if not thresholds or not all(0 <= it <= 1 for it in thresholds):
        raise click.BadParameter(f"{text!r} is not like 0.5 or 0.5,0.75, each from 0 to 1")
    return list(dict.fromkeys(thresholds))


@command(
    click.Argument(["labels"], nargs=-1, required=True, type=INPUT_PATH),
    Option(
        "--truth",
        type=INPUT_PATH,
        help="True labels: an image, a vector file, COCO, YOLO, ImageJ ROIs or a BSDS500 .mat.",
    ),
    Option("--objects", is_flag=True, help="Count the objects that are found, false and missed."),
    Keyword(
        "--iou",
        of="metrics.match_objects",
        metavar="A[,B...]",
        callback=_parse_thresholds,
        help="With --objects: the least intersection over union of a match. Each gives a row.",
    ),
    Option("--image", type=INPUT_PATH, help="The picture, for explained variation."),
    Option(
        "--mask",
        type=INPUT_PATH,
        help="Polygons round the pixels to score, or an image that is 0 elsewhere.",
    ),
    *FEATURE_OPTIONS,
    Option("-o", "--output", type=OUTPUT_PATH, help="Write the CSV here, not to the terminal."),
)
def score(
    labels: tuple[Path, ...],
    truth: Path | None,
    objects: bool,
    image: Path | None,
    mask: Path | None,
    output: Path | None,
    reader: Reader,
    iou: list[float] | None = None,
) -> None:
    """Score label files against the truth, as CSV.

    LABELS are files or folders. --truth, --image and --mask each take a file, a name with {stem},
    or a folder of files named like the labels. For several files a last row holds the means, with
    covering weighted by each file's number of annotators, as in the BSDS500 benchmark.
    """
    found = paths.find_images(labels, or_shapes=True)
    if objects and (not truth or (image and not any(map(holds_shapes, found)))):
        raise click.UsageError("--objects needs --truth, and takes no --image for label images")
    if iou and not objects:
        raise click.UsageError("--iou is for --objects")
    if objects and not iou:
        iou = [parameters_of("metrics.match_objects")["iou"].default]
    sources = [
        _ScoredFiles(
            path,
            truth and _truth_for(truth, path),
            *(it and companion(it, path) for it in (image, mask)),
        )
        for path in found
    ]
    paths.check_outputs([path for files in sources for path in files], [output])
    batch = run_batch(
        {files.labels: functools.partial(_score, files, iou, reader) for files in sources}
    )
    if batch.may_gather(output) if output else batch.results:
        from regionkit.cli.frame.gathering import save_gathered

        table = _tabulate(batch.results, with_means=not batch.failures)
        if output:
            failures = {click.format_filename(path): it for path, it in batch.failures.items()}
            save_gathered(output, [table], failures)
        else:
            write_table(None, table)
    batch.raise_failures()


def _truth_for(template: Path, labels: Path) -> Path:
    matlab = template / f"{paths.image_stem(labels)}.mat"
    return matlab if matlab.is_file() else companion(template, labels)


def _score(
    files: _ScoredFiles, thresholds: list[float] | None, reader: Reader
) -> list[dict[str, float]]:
    """Return one row of scores, or one for each threshold at which to match objects."""
    from regionkit.io.read.truth import read_truths

    if holds_shapes(files.labels) and files.image:
        labels = reader.read_beside(files.labels, reader.open([files.image]), are_labels=True)
        labels = dataclasses.replace(labels, name=files.image.name)  # by which COCO finds its truth
    else:
        labels = reader.read_beside(files.labels, None)
    truths: list[Any] | None = None
    if files.truth and files.truth.suffix.lower() == ".mat":
        truths = read_truths(files.truth)
    elif files.truth:
        truths = [reader.read_beside(files.truth, labels, are_labels=True)]
    image = reader.open([files.image], labels) if files.image else None
    mask = reader.read_beside(files.mask, labels) if files.mask else None
    if thresholds and truths:
        _notice_binary_masks(labels, *truths)
        truth = truths[0] if len(truths) == 1 else truths
        found = rk.metrics.match_objects(labels, truth, iou=thresholds, mask=mask)
        columns = {"iou": thresholds} | {name: it.tolist() for name, it in found._asdict().items()}
        return [{name: it[at] for name, it in columns.items()} for at in range(len(thresholds))]
    annotators = {"annotators": len(truths)} if truths else {}
    return [annotators | rk.metrics.scores(labels, truths, image=image, mask=mask)]


def _notice_binary_masks(*images: Any) -> None:
    from regionkit.image.labels import as_labels
    from regionkit.regions.annotations import crowds_in

    for image in images:
        crowds = crowds_in(image)
        ids = as_labels(image, mask=None if crowds is None else ~crowds)
        if ((ids == 0) | (ids == ids.max())).all() and (pieces := rk.components(ids).max()) > 1:
            notice(
                f"the {pieces:,} pieces of {getattr(image, 'name', 'the truth')} have one id, and "
                "count as one object; `regionkit components` gives each its own"
            )


def _tabulate(
    results: dict[Path, list[dict[str, float]]], *, with_means: bool
) -> dict[str, list[Any]]:
    from regionkit.metrics.means import mean_scores

    named = [(click.format_filename(path), row) for path, rows in results.items() for row in rows]
    if with_means and len(results) > 1:
        named += [("mean", mean_scores(rows)) for rows in zip(*results.values(), strict=True)]
    scores = {name: [round(row[name], 6) for _, row in named] for name in named[0][1]}
    return {"file": [name for name, _ in named]} | scores
