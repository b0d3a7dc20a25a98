"""What a region command is asked to do, and what its method gives back."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from regionkit.cli.frame.filters import Filter
from regionkit.cli.frame.memory import Arguments, Estimate
from regionkit.cli.frame.reader import Reader

if TYPE_CHECKING:
    import regionkit as rk
    from regionkit.io.window import Window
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
    channel_options: tuple[str, ...] = ()
    """The arguments that name channels, by which a folder's files may join into images."""
    prepare: "Callable[[Job], Job] | None" = None
    """Runs once before all images, as to load a model or to add the command's own outputs."""


@dataclasses.dataclass(frozen=True)
class Job:
    """One command line. Its paths may hold {stem}."""

    method: RegionMethod
    arguments: Arguments
    """The method's own options, less those that name files."""
    companions: Mapping[str, Path]
    """Further inputs, by option. They reach the method as labels on the image's grid."""
    named: Mapping[str, Path]
    """Further outputs, by option: pictures, and those that an ``Outcome`` writes."""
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
    measure: str | None
    """The channels that tables hold, if they are not those that the method sees."""
    quality: Path | None
    """The table with one row an image."""
    filter: Filter = dataclasses.field(default_factory=Filter)
    on_worker: bool = False
    shared_classes: Mapping[int, str] | None = None
    """The values of --field in all the vector files of a batch, by id."""

    @property
    def channels_among_others(self) -> list[str]:
        """The channels that are named, if the job also needs others, which may be other files."""
        named = [it for it in map(self.arguments.get, self.method.channel_options) if it]
        measures_others = self.measure is not None and not self.method.reads_labels
        return named or list(self.reader.channel if measures_others else ())

    @property
    def measured_channels(self) -> tuple[str, ...]:
        """The words of ``measure``, as those of ``Reader.channel``."""
        return () if self.measure is None or self.measure.lower() == "all" else (self.measure,)


class Outcome(NamedTuple):
    """What a method returns when it has more than labels."""

    labels: Any
    hierarchy: "rk.Hierarchy | None" = None
    """The hierarchy that the labels are a cut of, for the interactive page."""
    extras: Mapping[str, Callable[[Path], object]] = {}
    """For each of the command's own output options, what writes that file."""
    grids: Mapping[str, Callable[["Window | None", Path], object]] = {}
    """The same for files with a value a pixel, whose writers must know where the image lies."""
    report: str = ""
    """Text for standard output."""
    settings: tuple[str, ...] = ()
    """Options that the method chose itself, which repeating it with another cut needs."""
    columns: Mapping[str, Any] | None = None
    """What tables hold in place of the usual measurements, with ``label``."""
    quality: Mapping[str, float | str] = {}
    """Further columns for this image's row of --quality."""
    shown: "rk.Image | None" = None
    """The channels that pictures show, unless --rgb names others."""
    outlines: Mapping[tuple[int, int, int], Any] = {}
    """Further labels that the overlay outlines, by colour."""
    classes: Any = None
    """The regions' classes, as ``write`` takes them. Label files and --colorize then show these."""
    added_columns: Mapping[str, Any] | None = None
    """What tables hold after the usual measurements, with ``label``."""
    remark: str = ""
    """What the interactive page says in place of its slider."""
