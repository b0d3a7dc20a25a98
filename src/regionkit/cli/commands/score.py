"""``regionkit score``."""

import functools
import sys
from pathlib import Path
from typing import Any, NamedTuple

import click

import regionkit as rk
from regionkit.cli.inputs import Reader
from regionkit.cli.paths import (
    INPUT_PATH,
    OUTPUT_PATH,
    check_outputs,
    companion,
    find_images,
    image_stem,
)


class _Sources(NamedTuple):
    labels: Path
    truth: Path | None
    image: Path | None
    mask: Path | None


@click.command("score")
@click.argument("labels", nargs=-1, required=True, type=INPUT_PATH)
@click.option("--truth", type=INPUT_PATH, help="True labels, as an image or a BSDS500 .mat file.")
@click.option("--image", type=INPUT_PATH, help="The picture, for explained variation.")
@click.option("--mask", type=INPUT_PATH, help="An image that is 0 where pixels are not scored.")
@click.option("-o", "--output", type=OUTPUT_PATH, help="Write the CSV here, not to the terminal.")
def command(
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
    from regionkit.cli.batch import run_batch
    from regionkit.cli.gathering import may_gather
    from regionkit.io.write.drafts import atomic_path, check_writable
    from regionkit.io.write.table import write_csv

    sources = [
        _Sources(
            path,
            truth and _truth_for(truth, path),
            *(it and companion(it, path) for it in (image, mask)),
        )
        for path in find_images(labels)
    ]
    check_outputs([path for files in sources for path in files if path], [output])
    if output:
        check_writable(output)
    batch = run_batch({files.labels: functools.partial(_score, files) for files in sources})
    if may_gather(batch, output) if output else batch.results:
        table = _tabulate(batch.results, with_means=not batch.failures)
        if output:
            with (
                atomic_path(output) as draft,
                draft.open("w", encoding="utf-8", newline="") as file,
            ):
                write_csv(file, [table])
        else:
            write_csv(sys.stdout, [table])
    batch.raise_failures()


def _truth_for(template: Path, labels: Path) -> Path:
    matlab = template / f"{image_stem(labels)}.mat"
    return matlab if matlab.is_file() else companion(template, labels)


def _score(files: _Sources) -> dict[str, float]:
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
    from statistics import fmean

    rows = list(results.values())
    names = list(map(click.format_filename, results))
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    if with_means and len(rows) > 1:
        names.append("mean")
        columns = {
            name: [*values, fmean(values, columns["annotators"] if name == "covering" else None)]
            for name, values in columns.items()
        }
    rounded = {name: [round(value, 6) for value in values] for name, values in columns.items()}
    return {"file": names, **rounded}
