"""The learned weights, and the file that holds them."""

import dataclasses
import functools
from pathlib import Path
from typing import NamedTuple

from regionkit.network.weights import Network
from regionkit.segmentation.segment.learned.scorer import Scorer

MODEL_PATH = Path(__file__).parents[3] / "data" / "merge_model.npz"


class MergeModel(NamedTuple):
    network: Network
    scorer: Scorer

    def save(self, path: Path) -> None:
        """Write the network's file, with the scorer among its extras."""
        dataclasses.replace(self.network, extras=self.scorer._asdict()).save(path)


@functools.cache
def load_model(path: Path = MODEL_PATH) -> MergeModel:
    network = Network.load(path)
    return MergeModel(network, Scorer(**network.extras))
