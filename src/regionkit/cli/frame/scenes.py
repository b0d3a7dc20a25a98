"""Open one input with the files that go with it, and hand out its time points."""

import dataclasses
from typing import TYPE_CHECKING, NamedTuple

import regionkit as rk
from regionkit._core.notices import notice
from regionkit.cli.frame.features import read_zones, window_for
from regionkit.cli.frame.job import Job
from regionkit.cli.frame.plan import Files
from regionkit.cli.frame.reader import Reader, at_time, pick_channels
from regionkit.io.annotation_formats import holds_features, holds_shapes

if TYPE_CHECKING:
    from regionkit.io.window import Window
    from regionkit.io.zones import Zones


class Scene(NamedTuple):
    """One time point of an input."""

    image: "rk.Image"
    """The method's input."""
    picture: "rk.Image | None"
    """The source of the regions' intensities."""
    shown: "rk.Image | None"
    """The channels that pictures show, if they are not those."""
    companions: dict[str, "rk.Image"]
    """The method's further inputs, by option."""
    zones: "Zones | None" = None
    """The features that the labels were drawn from."""
    window: "Window | None" = None
    """Where the images lie in their file, if only part of it was read."""

    @property
    def calibrated(self) -> "rk.Image":
        """The source of the pixel size, which labels may lack."""
        return self.picture if self.picture and self.picture.spacing else self.image


class Input(NamedTuple):
    """The images of one input, with all their channels and time points."""

    source: "rk.Image"
    stack: "rk.Image | None"
    """The source itself, or the picture that goes with labels."""
    companions: dict[str, "rk.Image"]
    zones: "Zones | None" = None
    window: "Window | None" = None

    @property
    def n_times(self) -> int | None:
        """The length of the series, if it is one. A still image goes with each time point."""
        images = filter(None, (self.source, self.stack, *self.companions.values()))
        lengths = {it.name: it.shape[0] for it in images if "T" in it.axes}
        if len({*lengths.values()}) > 1:
            listed = " and ".join(f"{name} has {length}" for name, length in lengths.items())
            raise ValueError(f"the numbers of time points differ: {listed}")
        return max(lengths.values(), default=None)

    def scene(self, job: Job, time: int | None) -> Scene:
        companions = {name: at_time(it, time) for name, it in self.companions.items()}
        source, mask = at_time(self.source, time), companions.pop("mask", None)
        if self.stack is None:
            return Scene(job.reader.apply(source, mask), None, None, companions, window=self.window)
        stack = at_time(self.stack, time)
        if job.method.reads_labels:  # --channel then refers to the picture
            image = dataclasses.replace(job.reader, channel=()).apply(source, mask)
            picture = job.reader.apply(stack, None)
        else:
            image = picture = job.reader.apply(stack, mask)
        shown = None
        if job.rgb is not None:
            shown = pick_channels(stack, [job.rgb])
            if shown.bands.shape[-1] not in (1, 3):
                raise ValueError(f"--rgb must name three channels or one, not {job.rgb!r}")
            shown = dataclasses.replace(shown, stored_mask=picture.declared_mask)
        if job.measure is not None:
            shown = shown or picture
            measured = dataclasses.replace(job.reader, channel=job.measured_channels)
            picture = measured.apply(stack, None if job.method.reads_labels else mask)
        return Scene(image, picture, shown, companions, self.zones, self.window)


def open_files(job: Job, files: Files, reader: Reader) -> Input:
    others = dict(files.companions)
    picture, labels = others.pop("picture", None), others.pop("labels", files.source)
    if labels != files.source:  # one file of features serves many pictures
        picture = files.source
    pictures = files.bands or [it for it in [picture] if it]
    window = window_for(job, files, reader, labels if job.method.reads_labels else None)
    reader, zones = dataclasses.replace(reader, window=window), None
    stack: rk.Image | None
    if not job.method.reads_labels:
        source = stack = reader.open(files.bands or [files.source])
    elif pictures and holds_shapes(labels):
        source = stack = reader.open(pictures)
    elif pictures:
        source = reader.read_beside(labels, None)
        stack = reader.open(pictures, source)
    else:
        source, stack = reader.open([labels]), None
    if window:
        window.report(source)
    if job.method.reads_labels and holds_features(labels):
        zones = read_zones(labels, source, reader, window)
        source = zones.labels()
    elif job.method.reads_labels and holds_shapes(labels):
        source = reader.read_beside(labels, source)
    if stack and len(files.bands) == 1 and stack.bands.shape[-1] == 1 and not stack.band_names:
        stack = dataclasses.replace(stack, band_names=(files.bands[0].stem,))
    if stack and job.as_bands:
        notice(f"the bands are {', '.join(stack.band_names or ())}", routine=True)
    companions = {
        # COCO finds its annotations by the picture's name.
        name: reader.read_beside(
            path, stack if stack and holds_features(path) else source, are_labels=name != "mask"
        )
        for name, path in others.items()
    }
    if window:
        companions = {name: window.cut(it, source) for name, it in companions.items()}
    return Input(source, stack, companions, zones, window.window_of(source) if window else None)
