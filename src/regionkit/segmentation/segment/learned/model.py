"""The learned weights, and the file that holds them."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit.network.forward import Network
from regionkit.segmentation.segment.learned.scorer import Scorer

MODEL_PATH = Path(__file__).parents[3] / "data" / "merge_model.npy"


class MergeModel(NamedTuple):
    network: Network
    scorer: Scorer


@functools.cache
def load_model(path: Path = MODEL_PATH) -> MergeModel:
    """Read a model from one record, with a field for each array and one for its rows' scales."""
    record = np.load(path)

    def weights(names: tuple[str, ...]) -> list[Array]:
        return [record[name] * record[f"{name}_scale"].astype(np.float32) for name in names]

    return MergeModel(Network(*weights(Network._fields)), Scorer(*weights(Scorer._fields)))
