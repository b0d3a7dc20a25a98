"""Decide every input's files, and check them, before any work starts."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from regionkit.cli.frame import paths
from regionkit.cli.frame.batch import Batch, run_batch
from regionkit.cli.frame.paths import LABELS_SUFFIX, OVERLAY_SUFFIX, STEM
from regionkit.cli.frame.reader import Reader
from regionkit.io.output_formats import Trait, has_trait
from regionkit.io.write.drafts import check_writable
from regionkit.io.write.export import DEFAULT_LAYER
from regionkit.io.write.file import check_destination, is_written
from regionkit.io.write.picture_files import check_picture_path
from regionkit.io.write.replacing import check_overlaps, check_replaceable

PICTURES = ("overlay", "colorize", "mean_colors")


class Files(NamedTuple):
    """One input's files."""

    source: Path
    companions: dict[str, Path]
    """Further inputs, by option."""
    outputs: list[Path]
    """Those of -o."""
    named: dict[str, Path]
    """Further outputs, by option."""
    bands: tuple[Path, ...] = ()
    """The files that make up the image, if there are several. ``source`` then only names it."""

    @property
    def written(self) -> list[Path]:
        return [*self.outputs, *self.named.values()]

    def is_done(self, layer: str) -> bool:
        return all(is_written(path, layer) for path in self.outputs) and all(
            map(is_written, self.named.values())
        )


class FilePlan(NamedTuple):
    due: list[Files]
    """The inputs that are not skipped."""
    collections: list[Path]
    """COCO files that gather all inputs."""
    n_skipped: int


def plan_files(
    sources: Sequence[Path],
    companions: Mapping[str, Path],
    outputs: Sequence[Path],
    named: Mapping[str, Path],
    skip_existing: bool,
    layer: str = DEFAULT_LAYER,
    bands: tuple[Path, ...] = (),
) -> FilePlan:
    """Fill in the templates for each source, and refuse what could not or must not be written."""
    if not outputs and not named:
        outputs, named = [Path(STEM + LABELS_SUFFIX)], {"overlay": Path(STEM + OVERLAY_SUFFIX)}
    collections = [
        path
        for path in outputs
        if has_trait(path, Trait.GATHERS) and STEM not in str(path) and len(sources) > 1
    ]
    planned = [
        Files(
            source,
            {option: paths.companion(template, source) for option, template in companions.items()},
            [paths.fill(template, stem) for template in outputs if template not in collections],
            {option: paths.fill(template, stem) for option, template in named.items()},
            bands,
        )
        for source, stem in zip(sources, paths.stems_of(sources), strict=True)
    ]
    if skip_existing and not collections:
        planned = _without_earlier_outputs(planned, layer)
    inputs = [path for files in planned for path in (files.source, *files.companions.values())]
    check_overlaps(
        [*inputs, *bands], [*collections, *(path for files in planned for path in files.written)]
    )

    own_outputs = [template for template in outputs if template not in collections]
    for at, template in enumerate([*own_outputs, *named.values()]):
        if STEM in str(template):
            for folder in {files.written[at].parent for files in planned}:
                folder.mkdir(parents=True, exist_ok=True)
    # A collection is written whole, from every input.
    due = [
        files for files in planned if collections or not (skip_existing and files.is_done(layer))
    ]
    for path in (*collections, *(path for files in due[:1] for path in files.outputs)):
        check_destination(path, layer)
    for option, path in due[0].named.items() if due else ():
        check_writable(path)
        if option in PICTURES:
            check_picture_path(path)
    for files in due[1:]:
        for path in files.written:
            check_replaceable(path)
    return FilePlan(due, collections, len(planned) - len(due))


def draw_each(
    draw: Callable[[Path, Path], None],
    sources: Sequence[Path],
    reader: Reader,
    named: Mapping[str, Path],
    skip_existing: bool = False,
) -> Batch[Path]:
    """Call ``draw(source, output)`` for each source, with the one named output filled in."""

    def draw_one(files: Files) -> Path:
        draw(files.source, files.written[0])
        return files.written[0]

    plan = plan_files(sources, reader.companions, [], named, skip_existing)
    return run_batch({files.source: functools.partial(draw_one, files) for files in plan.due})


def _without_earlier_outputs(planned: list[Files], layer: str) -> list[Files]:
    """Drop sources that are a finished input's outputs, as when a run wrote into its own folder."""
    made = {
        path.resolve()
        for files in planned
        if files.is_done(layer)
        for path in files.written
        if path.resolve() != files.source.resolve()
    }
    return [files for files in planned if files.source.resolve() not in made]
