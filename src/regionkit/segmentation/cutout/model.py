"""The graph network that gives each leaf its log-odds of belonging to the object.

A layer sets each leaf's channels beside their `Averaging`, and adds what one hidden layer makes
of both. ``training/train_cutout_model.py`` makes the weights.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit.network.layers import mix
from regionkit.segmentation.cutout.averaging import Averaging

MODEL_PATH = Path(__file__).parents[2] / "data" / "cutout_model.npz"


class CutoutModel(NamedTuple):
    """The weights, as float32, for L layers of C channels and H hidden units."""

    stem: Array
    """(C, N_FEATURES)"""
    hidden: Array
    """(L, H, 2 C)"""
    biases: Array
    """(L, H, 1)"""
    mixes: Array
    """(L, C, H)"""
    head: Array
    """(C,)"""

    def log_odds(
        self, features: Array, averaging: Averaging, tape: list[Array] | None = None
    ) -> Array:
        """Run the network. The tape gets each layer's input and hidden units, then the result."""
        channels = mix(self.stem, features)
        for hidden, biases, mixes in zip(self.hidden, self.biases, self.mixes, strict=True):
            both = np.concatenate([channels, averaging(channels)])
            active = mix(hidden, both)
            active += biases
            channels += mix(mixes, np.maximum(active, 0, out=active))
            if tape is not None:
                tape += both, active
        if tape is not None:
            tape.append(channels)
        log_odds: Array = np.einsum("c,cn->n", self.head, channels)
        return log_odds

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, **{name: it.astype("<f2") for name, it in self._asdict().items()})


@functools.cache
def load_model(path: Path = MODEL_PATH) -> CutoutModel:
    with np.load(path) as stored:
        return CutoutModel(*(stored[name].astype(np.float32) for name in CutoutModel._fields))
