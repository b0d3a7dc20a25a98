"""True segmentations in the MATLAB files of BSDS500."""

import os
from pathlib import Path

from regionkit._core.arrays import Labels
from regionkit.image.labels import as_labels


def read_truths(path: str | os.PathLike[str]) -> list[Labels]:
    """Read each annotator's labels from a BSDS500 ``.mat`` file."""
    from scipy.io import loadmat

    with Path(path).open("rb") as file:
        try:
            annotators = loadmat(file)["groundTruth"][0]  # type: ignore[arg-type]
            found = [annotator["Segmentation"][0, 0] for annotator in annotators]
        except Exception as error:  # SciPy raises many kinds on a damaged file
            raise ValueError(
                f"{path} is not a BSDS500 truth: a MATLAB file whose groundTruth cells each hold "
                "a Segmentation"
            ) from error
    return [as_labels(labels, os.fspath(path)) for labels in found]
