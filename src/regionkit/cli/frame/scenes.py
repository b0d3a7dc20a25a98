"""Open one input with the files that go with it, and hand out its time points."""

import dataclasses
from typing import NamedTuple

import regionkit as rk
from regionkit._core.notices import notice
from regionkit.cli.frame.job import Job
from regionkit.cli.frame.plan import Files
from regionkit.cli.frame.reader import Reader, at_time, pick_channels
from regionkit.io.imagej_rois import holds_rois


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
            return Scene(job.reader.apply(source, mask), None, None, companions)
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
        return Scene(image, picture, shown, companions)


def open_files(job: Job, files: Files, reader: Reader) -> Input:
    others = dict(files.companions)
    picture = others.pop("picture", None)
    pictures = files.bands or [it for it in [picture] if it]
    stack: rk.Image | None
    if not job.method.reads_labels:
        source = stack = reader.open(files.bands or [files.source])
    elif pictures and holds_rois(files.source):
        stack = reader.open(pictures)
        source = reader.read_beside(files.source, stack)
    elif pictures:
        source = reader.read_beside(files.source, None)
        stack = reader.open(pictures, source)
    else:
        source, stack = reader.open([files.source]), None
    if stack and len(files.bands) == 1 and stack.bands.shape[-1] == 1 and not stack.band_names:
        stack = dataclasses.replace(stack, band_names=(files.bands[0].stem,))
    if stack and job.as_bands:
        notice(f"the bands are {', '.join(stack.band_names or ())}", routine=True)
    companions = {
        name: reader.read_beside(path, source, are_labels=name != "mask", option=name)
        for name, path in others.items()
    }
    return Input(source, stack, companions)
