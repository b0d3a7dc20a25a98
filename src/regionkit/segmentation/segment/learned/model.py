"""The learned weights, and the file that holds them."""

import dataclasses
import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from regionkit.network.weights import Network
from regionkit.segmentation.segment.learned.scorer import Scorer

MODEL_PATH = Path(__file__).parents[3] / "data" / "merge_model.npz"
SMALL_LEAF_AREA = 80
"""Resampled pixels. The network's maps are too coarse for smaller leaves to be scored as usual."""


class MergeModel(NamedTuple):
    network: Network
    scorer: Scorer
    small_scorer: Scorer
    """For small leaves in an image that is too large to be enlarged."""

    def save(self, path: Path) -> None:
        """Write the network's file, with each of the scorers' arrays as a pair among its extras."""
        pairs = map(np.stack, zip(self.scorer, self.small_scorer, strict=True))
        extras = dict(zip(Scorer._fields, pairs, strict=True))
        dataclasses.replace(self.network, extras=extras).save(path)


@functools.cache
def load_model(path: Path = MODEL_PATH) -> MergeModel:
    network = Network.load(path)
    pairs = (network.extras[name] for name in Scorer._fields)
    return MergeModel(network, *map(Scorer._make, zip(*pairs, strict=True)))
