"""Decide every input's files, and check them, before any work starts."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from regionkit.cli.frame import paths
from regionkit.cli.frame.batch import Batch, run_batch
from regionkit.cli.frame.messages import say
from regionkit.cli.frame.paths import LABELS_SUFFIX, OVERLAY_SUFFIX, STEM, TIME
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
    timed: Mapping[Path, Path] = {}
    """For each output whose name held {time}, that name."""

    @property
    def name(self) -> str:
        """What a table calls the input."""
        return self.source.name.removesuffix(paths.BANDS_SUFFIX)

    def at_time(self, time: int, n_times: int) -> "Files":
        """Return the outputs of one time point alone, and make their folders."""
        filled = {path: paths.fill_time(it, time, n_times) for path, it in self.timed.items()}
        for path in filled.values():
            path.parent.mkdir(parents=True, exist_ok=True)
        named = {option: filled[path] for option, path in self.named.items()}
        return self._replace(
            outputs=[filled[it] for it in self.outputs if it in filled], named=named
        )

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
    """The tables and COCO files of -o that gather all inputs."""
    n_skipped: int

    def image_names(self) -> dict[Path, str]:
        """Return what tables call each input: its name, with its folder if that is needed."""
        names = {files.source: files.name for files in self.due}
        if len({*names.values()}) < len(names):
            names = {source: (source.parent / name).as_posix() for source, name in names.items()}
        return {source: click.format_filename(name) for source, name in names.items()}


def is_table(path: Path) -> bool:
    return has_trait(path, Trait.MEASUREMENTS | Trait.GATHERS)


def plan_files(
    sources: Sequence[Path],
    companions: Mapping[str, Path],
    outputs: Sequence[Path],
    named: Mapping[str, Path],
    skip_existing: bool,
    layer: str = DEFAULT_LAYER,
    bands: Mapping[Path, tuple[Path, ...]] = {},
    are_many: bool = False,
    quality: Path | None = None,
) -> FilePlan:
    """Fill in the templates for each source, and refuse what could not or must not be written."""
    if not (outputs or named or quality):
        outputs, named = [Path(STEM + LABELS_SUFFIX)], {"overlay": Path(STEM + OVERLAY_SUFFIX)}
    collections = [
        path
        for path in outputs
        if are_many and has_trait(path, Trait.GATHERS) and not _is_template(path)
    ]
    own_outputs = [template for template in outputs if template not in collections]
    gathered = [*collections, *filter(None, [quality])]
    planned = [
        _files_of(source, stem, companions, own_outputs, named)._replace(
            bands=bands.get(source, ())
        )
        for source, stem in zip(sources, paths.stems_of(sources), strict=True)
    ]
    if skip_existing and gathered:
        say(f"no input is skipped, since {gathered[0]} is written whole")
    elif skip_existing:
        planned = _without_earlier_outputs(planned, layer)
    inputs = dict.fromkeys(
        path for it in planned for path in (it.source, *it.companions.values(), *it.bands)
    )
    check_overlaps(inputs, [*gathered, *(path for files in planned for path in files.written)])
    paths.check_times_spare(inputs, [*own_outputs, *named.values()])

    for at, template in enumerate([*own_outputs, *named.values()]):
        if _is_template(template):
            for folder in {files.written[at].parent for files in planned}:
                folder.mkdir(parents=True, exist_ok=True)
    due = [files for files in planned if gathered or not (skip_existing and files.is_done(layer))]
    for path in (*gathered, *(path for files in due[:1] for path in files.outputs)):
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


def _is_template(path: Path) -> bool:
    return STEM in str(path) or TIME in str(path)


def _files_of(
    source: Path,
    stem: str,
    companions: Mapping[str, Path],
    outputs: Sequence[Path],
    named: Mapping[str, Path],
) -> Files:
    def still(template: Path) -> Path:
        return paths.fill(paths.fill_time(template, None), stem)

    return Files(
        source,
        {option: paths.companion(template, source) for option, template in companions.items()},
        list(map(still, outputs)),
        {option: still(template) for option, template in named.items()},
        timed={
            still(it): paths.fill(it, stem) for it in (*outputs, *named.values()) if TIME in str(it)
        },
    )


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
