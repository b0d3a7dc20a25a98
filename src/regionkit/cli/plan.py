"""Decide every input's files, and check them, before any work starts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from regionkit.cli import paths
from regionkit.cli.paths import LABELS_SUFFIX, OVERLAY_SUFFIX, STEM
from regionkit.io.write.drafts import check_writable
from regionkit.io.write.file import check_output, is_written
from regionkit.io.write.picture_files import check_picture_path
from regionkit.io.write.regions import DEFAULT_LAYER
from regionkit.io.write.replacing import check_outputs, check_replaceable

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


class Plan(NamedTuple):
    jobs: list[Files]
    collections: list[Path]
    """COCO files that gather all inputs."""
    n_skipped: int


def make_plan(
    sources: Sequence[Path],
    companions: Mapping[str, Path],
    outputs: Sequence[Path],
    named: Mapping[str, Path],
    *,
    skip_existing: bool,
    layer: str = DEFAULT_LAYER,
    bands: tuple[Path, ...] = (),
) -> Plan:
    """Fill in the templates for each source, and refuse what could not or must not be written."""
    if not outputs and not named:
        outputs, named = [Path(STEM + LABELS_SUFFIX)], {"overlay": Path(STEM + OVERLAY_SUFFIX)}
    collections = [
        path
        for path in outputs
        if path.suffix.lower() == ".json" and STEM not in str(path) and len(sources) > 1
    ]
    jobs = [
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
        jobs = _without_earlier_outputs(jobs, layer)
    inputs = [path for job in jobs for path in (job.source, *job.companions.values())]
    check_outputs(
        [*inputs, *bands], [*collections, *(path for job in jobs for path in job.written)]
    )

    own_outputs = [template for template in outputs if template not in collections]
    for at, template in enumerate([*own_outputs, *named.values()]):
        if STEM in str(template):
            for folder in {job.written[at].parent for job in jobs}:
                folder.mkdir(parents=True, exist_ok=True)
    # A collection is written whole, from every input.
    due = [job for job in jobs if collections or not (skip_existing and job.is_done(layer))]
    for path in (*collections, *(path for job in due[:1] for path in job.outputs)):
        check_output(path, layer)
    for option, path in due[0].named.items() if due else ():
        check_writable(path)
        if option in PICTURES:
            check_picture_path(path)
    for job in due[1:]:
        for path in job.written:
            check_replaceable(path)
    return Plan(due, collections, len(jobs) - len(due))


def _without_earlier_outputs(jobs: list[Files], layer: str) -> list[Files]:
    """Drop sources that are a finished job's outputs, as when a run wrote into its own folder."""
    made = {
        path.resolve()
        for job in jobs
        if job.is_done(layer)
        for path in job.written
        if path.resolve() != job.source.resolve()
    }
    return [job for job in jobs if job.source.resolve() not in made]
