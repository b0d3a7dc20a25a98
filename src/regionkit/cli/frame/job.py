"""What a region command is asked to do, and what its method gives back."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from regionkit.cli.frame.memory import Arguments, Estimate
from regionkit.cli.frame.reader import Reader

if TYPE_CHECKING:
    import regionkit as rk
    from regionkit.io.write.export import ExportOptions


class RegionMethod(NamedTuple):
    """What a region command declares."""

    name: str
    find: Callable[..., Any]
    """``find(image, **arguments)`` returns labels or an ``Outcome``."""
    memory: Estimate
    reads_labels: bool = False
    """Whether the inputs are labels, whose picture is the companion ``picture``."""
    takes_job: bool = False
    """Whether ``find`` also gets the ``job``, since its labels depend on the outputs."""


@dataclasses.dataclass(frozen=True)
class Job:
    """One command line. Its paths may hold {stem}."""

    method: RegionMethod
    arguments: Arguments
    """The method's own options, less those that name files."""
    companions: Mapping[str, Path]
    """Further inputs, by option. They reach the method as labels on the image's grid."""
    named: Mapping[str, Path]
    """Further outputs, by option: pictures, and those that ``Outcome.extras`` writes."""
    words: tuple[str, ...]
    """The options that repeat this command, less those that only shape its outputs."""
    inputs: tuple[Path, ...]
    outputs: tuple[Path, ...]
    reader: Reader
    export: "ExportOptions"
    rgb: str | None
    as_bands: bool
    skip_existing: bool
    lazy: bool | None
    """``None`` goes by chunks for Zarr, and for what would not fit."""
    scheduler: str | None
    on_worker: bool = False


class Outcome(NamedTuple):
    """What a method returns when it has more than labels."""

    labels: Any
    hierarchy: "rk.Hierarchy | None" = None
    """The hierarchy that the labels are a cut of, for the interactive page."""
    extras: Mapping[str, Callable[[Path], object]] = {}
    """For each of the command's own output options, what writes that file."""
    report: str = ""
    """Text for standard output."""
    settings: tuple[str, ...] = ()
    """Options that the method chose itself, which repeating it with another cut needs."""
