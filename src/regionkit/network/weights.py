"""A network's architecture and weights, and the file that holds them."""

import dataclasses
import functools
import io
import itertools
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array

FORMAT_VERSION = 1
CHANNEL_GROUP = 4
"""The layers work on this many channels at once, so every count of channels is a multiple."""
N_TAPS = 10
"""A 3 × 3 filter, and then its bias."""

_MOST_WEIGHTS = 10_000_000
# What NumPy and zipfile raise on a damaged file. An unknown kind of entry is a RuntimeError.
_DAMAGE = (EOFError, OverflowError, RuntimeError, SyntaxError, TypeError, ValueError)
_DAMAGE_OF_FORMAT = (tokenize.TokenError, zipfile.BadZipFile, zlib.error)
_OWN_ARRAYS = ("version", "channels", "widths", "depths", "weights")


class Architecture(NamedTuple):
    n_inputs: int
    n_outputs: int
    widths: tuple[int, ...] = (16, 32, 48, 64, 64)
    """The channels at each level, from the finest."""
    depths: tuple[int, ...] = (1, 3, 3, 3, 2)
    """The blocks of each level on the way down. All but the coarsest get one more on the way up."""

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the shape of each array of weights, in the order in which they are stored."""
        named: dict[str, tuple[int, ...]] = {
            "stem": (self.widths[0], self.n_inputs),
            "head": (self.n_outputs, self.widths[0]),
        }
        for level, (width, depth) in enumerate(zip(self.widths, self.depths, strict=True)):
            n_blocks = depth + (level < len(self.widths) - 1)
            named[f"filters {level}"] = n_blocks, width, N_TAPS
            named[f"mixes {level}"] = n_blocks, width, width
        for level, (fine, coarse) in enumerate(itertools.pairwise(self.widths), 1):
            if fine != coarse:
                named[f"widen {level}"], named[f"narrow {level}"] = (coarse, fine), (fine, coarse)
        return named

    @property
    def n_weights(self) -> int:
        return sum(map(math.prod, self.shapes().values()))


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """A network's weights, as :func:`train` returns them and :func:`objects` takes them.

    Its file is an NPZ of plain arrays, with a format version.
    """

    architecture: Architecture
    weights: Array
    """All of them in one row of float32. A gradient has the same form."""
    extras: Mapping[str, Array] = dataclasses.field(default_factory=dict)
    """Whatever else a method keeps in the network's file."""

    def __post_init__(self) -> None:
        n_inputs, n_outputs, widths, depths = self.architecture
        counts = (n_inputs, n_outputs, *widths)
        if min(counts) < 1 or any(count % CHANNEL_GROUP for count in counts):
            raise ValueError(f"channels must come in multiples of {CHANNEL_GROUP}, not {counts}")
        if not widths or len(widths) != len(depths) or min(depths) < 1:
            raise ValueError(f"each level needs a width and a block, unlike {widths} and {depths}")
        if self.weights.shape != (self.architecture.n_weights,):
            raise ValueError(
                f"this architecture has {self.architecture.n_weights:,} weights, "
                f"not {self.weights.size:,}"
            )

    def __repr__(self) -> str:
        return f"<Network of {self.weights.size:,} weights>"

    @functools.cached_property
    def layers(self) -> dict[str, Array]:
        """Views of the weights, named as in ``Architecture.shapes``."""
        shapes = self.architecture.shapes()
        parts = np.split(self.weights, np.cumsum(list(map(math.prod, shapes.values())))[:-1])
        return {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)}

    @classmethod
    def zeros(cls, architecture: Architecture) -> "Network":
        return cls(architecture, np.zeros(architecture.n_weights, np.float32))

    @classmethod
    def random(cls, architecture: Architecture, rng: np.random.Generator) -> "Network":
        """Return an untrained network, whose blocks hardly change their input yet."""
        network = cls.zeros(architecture)
        for name, layer in network.layers.items():
            usual = (3 * layer.shape[-1]) ** -0.5
            deviation = {"filters": 0.3, "mixes": 0.02}.get(name.split()[0], usual)
            layer[...] = rng.normal(0, deviation, layer.shape)
        return network

    def rounded(self) -> "Network":
        """Return the network as its file will hold it."""
        return dataclasses.replace(self, weights=self.weights.astype("f2").astype(np.float32))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an NPZ file, with the weights in half precision."""
        n_inputs, n_outputs, widths, depths = self.architecture
        own = (FORMAT_VERSION, (n_inputs, n_outputs), widths, depths, self.weights.astype("<f2"))
        arrays = {**self.extras, **dict(zip(_OWN_ARRAYS, map(np.asarray, own), strict=True))}
        np.savez(content := io.BytesIO(), **arrays)  # type: ignore[arg-type]
        Path(path).write_bytes(content.getvalue())  # given a name, NumPy would add to its extension

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Network":
        """Read what ``save`` wrote. No code in the file can run."""
        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                assert stored.zip is not None
                if sum(it.file_size for it in stored.zip.infolist()) > 8 * _MOST_WEIGHTS:
                    raise ValueError("it is far too large")
                arrays = {name: np.asarray(stored[name]) for name in stored.files}
            if (version := int(arrays["version"])) > FORMAT_VERSION:
                raise ValueError(f"its format {version} needs a newer regionkit")
            _, channels, widths, depths, weights = (arrays.pop(name) for name in _OWN_ARRAYS)
            if not np.isfinite(weights).all():
                raise ValueError("some weights are not finite")
            sizes = (*map(int, channels), tuple(map(int, widths)), tuple(map(int, depths)))
            return cls(Architecture._make(sizes), weights.astype(np.float32), arrays)
        except KeyError as error:
            raise ValueError(f"cannot read {path} as a network: it lacks {error}") from None
        except (*_DAMAGE, *_DAMAGE_OF_FORMAT) as error:
            raise ValueError(f"cannot read {path} as a network: {error}") from error
