"""``regionkit colorize``."""

import functools
from pathlib import Path

import click

from regionkit.cli.batch import run_batch
from regionkit.cli.inputs import Reader, image_options
from regionkit.cli.messages import list_files, say
from regionkit.cli.paths import INPUT_PATH, OUTPUT_PATH, OVERLAY_SUFFIX, STEM, find_images

_SUFFIX = ".colors.png"


@click.command("colorize")
@click.argument("inputs", nargs=-1, required=True, type=INPUT_PATH)
@click.option(
    "-o",
    "--output",
    type=OUTPUT_PATH,
    default=STEM + _SUFFIX,
    show_default=True,
    help="The picture: .png, .ppm, .tif, .jpg, .webp or .bmp.",
)
@click.option("--skip-existing", is_flag=True, help="Pass over inputs whose pictures exist.")
@image_options
def command(inputs: tuple[Path, ...], output: Path, skip_existing: bool, reader: Reader) -> None:
    """Draw label images in false colour, with label 0 in black."""
    from regionkit.cli.pictures import write_drawing
    from regionkit.cli.plan import Files, make_plan
    from regionkit.image.labels import as_labels

    def draw(job: Files) -> Path:
        labels = reader.read(job.source)
        write_drawing("colorize", as_labels(labels), None, job.named["colorize"], like=labels)
        return job.named["colorize"]

    sources = find_images(inputs, skip=(OVERLAY_SUFFIX, _SUFFIX))
    masks = {"mask": reader.mask} if reader.mask else {}
    plan = make_plan(sources, masks, [], {"colorize": output}, skip_existing=skip_existing)
    batch = run_batch({job.source: functools.partial(draw, job) for job in plan.jobs})
    say(f"wrote {list_files(list(batch.results.values()))}")
    batch.raise_failures()
