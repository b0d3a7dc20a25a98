"""The commands whose inputs are label images."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import click

import regionkit as rk
from regionkit.cli.frame import paths
from regionkit.cli.frame.batch import run_batch
from regionkit.cli.frame.memory import Cost
from regionkit.cli.frame.messages import list_files, say
from regionkit.cli.frame.options import Option, command
from regionkit.cli.frame.paths import INPUT_PATH, OUTPUT_PATH, companion
from regionkit.cli.frame.reader import IMAGE_OPTIONS, Reader
from regionkit.cli.frame.region_command import region_command
from regionkit.cli.frame.tables import write_table
from regionkit.io.output_formats import Trait, suffixes_with
from regionkit.io.write.drafts import atomic_path

_COLORS_SUFFIX = ".colors.png"


@region_command(
    Option(
        "--image",
        "picture",
        type=INPUT_PATH,
        help="The picture that the labels divide, for intensities and colours: a file, a name with "
        "{stem}, or a folder of pictures named like the labels. --channel picks from it.",
    ),
    memory=Cost(20, 10, 1),
    reads_labels=True,
)
def export(labels: "rk.Image") -> "rk.Image":
    """Turn labels into tables, polygons, COCO and other formats.

    A palette image gives its indices, and a colour-coded mask one label a colour.
    """
    return labels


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


@command(
    click.Argument(["labels"], nargs=-1, required=True, type=INPUT_PATH),
    Option("--truth", type=INPUT_PATH, help="True labels, as an image or a BSDS500 .mat file."),
    Option("--image", type=INPUT_PATH, help="The picture, for explained variation."),
    Option("--mask", type=INPUT_PATH, help="An image that is 0 where pixels are not scored."),
    Option("-o", "--output", type=OUTPUT_PATH, help="Write the CSV here, not to the terminal."),
)
def score(
    labels: tuple[Path, ...],
    truth: Path | None,
    image: Path | None,
    mask: Path | None,
    output: Path | None,
) -> None:
    """Score label files against the truth, as CSV.

    LABELS are files or folders. --truth, --image and --mask each take a file, a name with {stem},
    or a folder of files named like the labels. For several files a last row holds the means, with
    covering weighted by each file's number of annotators, as in the BSDS500 benchmark.
    """
    sources = [
        _ScoredFiles(
            path,
            truth and _truth_for(truth, path),
            *(it and companion(it, path) for it in (image, mask)),
        )
        for path in paths.find_images(labels)
    ]
    paths.check_outputs([path for files in sources for path in files], [output])
    batch = run_batch({files.labels: functools.partial(_score, files) for files in sources})
    if output and batch.may_gather(output):
        with atomic_path(output) as draft:
            write_table(draft, _tabulate(batch.results, with_means=not batch.failures))
    elif batch.results and not output:
        write_table(None, _tabulate(batch.results, with_means=not batch.failures))
    batch.raise_failures()


def _truth_for(template: Path, labels: Path) -> Path:
    matlab = template / f"{paths.image_stem(labels)}.mat"
    return matlab if matlab.is_file() else companion(template, labels)


def _score(files: _ScoredFiles) -> dict[str, float]:
    from regionkit.io.read.truth import read_truths

    reader = Reader()
    labels = reader.read_beside(files.labels, None)
    truths: list[Any] | None = None
    if files.truth and files.truth.suffix.lower() == ".mat":
        truths = read_truths(files.truth)
    elif files.truth:
        truths = [reader.read_beside(files.truth, labels, are_labels=True)]
    image = reader.open([files.image], labels) if files.image else None
    mask = reader.read_beside(files.mask, labels) if files.mask else None
    annotators = {"annotators": len(truths)} if truths else {}
    return annotators | rk.metrics.scores(labels, truths, image=image, mask=mask)


def _tabulate(results: dict[Path, dict[str, float]], *, with_means: bool) -> dict[str, list[Any]]:
    from regionkit.metrics.means import mean_scores

    rows, names = list(results.values()), list(map(click.format_filename, results))
    if with_means and len(rows) > 1:
        rows, names = [*rows, mean_scores(rows)], [*names, "mean"]
    return {"file": names} | {name: [round(row[name], 6) for row in rows] for name in rows[0]}
