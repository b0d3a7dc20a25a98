"""``regionkit trace``."""

import functools
from pathlib import Path
from typing import Any

import regionkit as rk
from regionkit.cli.frame.batch import run_batch
from regionkit.cli.frame.messages import count, list_files, say
from regionkit.cli.frame.options import Keyword, Option, command
from regionkit.cli.frame.paths import (
    INPUTS,
    OUTPUT_PATH,
    STEM,
    check_outputs,
    fill,
    find_images,
    stems_of,
)
from regionkit.cli.frame.reader import IMAGE_OPTIONS, Reader


@command(
    INPUTS,
    Option(
        "-o",
        "--output",
        type=OUTPUT_PATH,
        default=f"{STEM}.svg",
        help=f"The SVG file. {STEM} stands for each input's name.",
    ),
    Keyword("--colors", type=int, help="The most colours.  [default: as many as there are]"),
    Keyword(
        "--tolerance",
        type=float,
        help="How far curves may stray, in pixels.  [default: 0.25, and more for rough edges]",
    ),
    *IMAGE_OPTIONS,
)
def trace(inputs: tuple[Path, ...], output: Path, reader: Reader, **options: Any) -> None:
    """Trace logos, maps and drawings into SVG paths.

    INPUTS are pictures, or folders of them. Flat colours come back exactly, transparency is kept,
    and a photograph becomes a poster.
    """
    from regionkit.io.write.file import check_holds_drawing

    check_holds_drawing(output)
    sources = find_images(inputs)
    if len(sources) > 1 and STEM not in str(output):
        raise ValueError(f"{len(sources)} pictures need {STEM} in the output's name, not {output}")
    outputs = dict(zip(sources, (fill(output, it) for it in stems_of(sources)), strict=True))
    check_outputs([*sources, reader.mask], outputs.values())

    def run(source: Path) -> str:
        drawing = rk.trace(reader.read(source), **options)
        rk.write(outputs[source], drawing)
        return drawing.summary

    batch = run_batch({source: functools.partial(run, source) for source in sources})
    if written := [outputs[source] for source in batch.results]:
        facts = batch.results[sources[0]] if len(sources) == 1 else count(len(written), "drawing")
        say(f"{facts}; wrote {list_files(written)}")
    batch.raise_failures()
