"""Give a class one id in all the files of a batch, though each file numbers its own."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from regionkit._core.notices import gathered_notices
from regionkit.cli.frame.job import Job
from regionkit.io.annotation_formats import holds_features
from regionkit.io.class_ids import number_classes

if TYPE_CHECKING:
    import regionkit as rk


def with_shared_classes(job: Job, sources: Sequence[Path]) -> Job:
    """Number the values of --field over all vector files."""
    if not job.reader.field or len(paths := [*filter(holds_features, sources)]) < 2:
        return job
    from regionkit.io.read.annotations.file import read_features

    found: set[str] = set()
    for path in paths:
        # What is wrong with a file is said when its turn comes.
        with contextlib.suppress(ValueError, OSError), gathered_notices():
            if features := read_features(path, None, job.reader.layer_for(path)):
                found.update(features.classes(job.reader.field)[1].values())
    return dataclasses.replace(job, shared_classes=number_classes(found))


def check_names_fit(job: Job, classes: "rk.Image", n_inputs: int) -> None:
    """Refuse to name ids that stand for other colours in each file."""
    from regionkit.regions.class_names import colours_in

    if job.export.class_names and n_inputs > 1 and colours_in(classes):
        raise ValueError(
            f"--class-names names numbers, but the classes of {classes.name} are colours, which "
            "each file numbers in its own order; without it they are named as #rrggbb"
        )
