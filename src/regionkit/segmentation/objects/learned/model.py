"""A network that finds objects, and the settings that its file keeps beside the weights."""

import dataclasses
import functools
import math
import os
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from regionkit.image.image import Image
from regionkit.network.weights import CHANNEL_GROUP, Network

ModelLike: TypeAlias = str | os.PathLike[str] | Network

NUCLEI_PATH = Path(__file__).parents[3] / "data" / "nuclei_model.npz"

BLOCK = 4
"""The network works on blocks of 2 × 2 pixels, and has a channel for each pixel of each map."""
N_MAPS = 3
INSIDE, DEPTH, TOUCHING = range(N_MAPS)
"""Its maps, as log-odds: an object, the distance from its rim, and where two objects touch."""
USUAL_DIAMETER = 30
"""Pixels. Where no object shows, this is assumed."""
PRESENCE = 2 * BLOCK
"""The input that is 0 where pixels are missing. Grey comes before it, and the bands after it."""


class Settings(NamedTuple):
    n_bands: int = 0
    """How many the training images had, or 0 for both grey and RGB."""
    is_photo: bool = True
    """Whether the bands are colours, which share one scale."""
    diameter: float = 0.0
    """Of the objects in the training images, or 0 if they came at many magnifications."""
    zoom: float = 1.0
    """At which the network saw objects of that diameter."""
    prominence: float = 0.45
    """The share of its height by which a peak must rise above a saddle, to be an object."""
    confidence: float = 0.75
    """The least mean probability of an object's pixels."""
    crumb: float = 0.17
    """The share of the usual diameter below which nothing is an object."""


class ObjectModel(NamedTuple):
    network: Network
    settings: Settings

    def arranged(self, image: Image) -> Image:
        """Return an image with its channels in the order of training, if both have their names."""
        names = tuple(self.network.extras.get("band_names", np.empty(0)).tolist())
        return in_order_of(names, image)

    def packed(self, **more: object) -> Network:
        """Return the network with the settings among its extras, as its file holds them."""
        extras = {name: np.asarray(it) for name, it in (self.settings._asdict() | more).items()}
        return dataclasses.replace(self.network, extras=extras)


def in_order_of(names: tuple[str, ...], image: Image) -> Image:
    """Reorder an image's channels, if they have these names in another order."""
    own = tuple(image.band_names or ())
    if own == names or sorted(own) != sorted(names):
        return image
    return image.select(channel=[own.index(name) for name in names])


def n_inputs_for(n_bands: int) -> int:
    return PRESENCE + CHANNEL_GROUP * math.ceil((1 + n_bands) / CHANNEL_GROUP)


def as_model(model: ModelLike, name: str = "model") -> ObjectModel:
    """Check a model argument, and read it if it names a file."""
    if isinstance(model, Network):
        return _unpacked(model, name)
    if not isinstance(model, str | os.PathLike):
        raise TypeError(f"{name} must be 'nuclei', a file or a Network, not {type(model).__name__}")
    if model == "nuclei":
        return _nuclei()
    if not Path(model).is_file():
        raise FileNotFoundError(
            f"{name} must be 'nuclei' or a file that train made, but there is no file {model}"
        )
    return _unpacked(Network.load(model), str(model))


@functools.cache
def _nuclei() -> ObjectModel:
    return as_model(NUCLEI_PATH)


def _unpacked(network: Network, name: str) -> ObjectModel:
    refusal = f"{name} is not a network that train made"
    try:
        kinds = Settings.__annotations__.items()
        settings = Settings(*(kind(network.extras[field].item()) for field, kind in kinds))
    except KeyError as error:
        raise ValueError(f"{refusal}: it lacks {error}") from None
    except (OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"{refusal}: {error}") from None
    if not all(0 <= it < math.inf for it in settings) or settings.zoom == 0:
        raise ValueError(f"{refusal}: it has {settings}")
    if network.architecture[:2] != (n_inputs_for(settings.n_bands or 3), BLOCK * N_MAPS):
        raise ValueError(f"{refusal}: it has other inputs or outputs")
    return ObjectModel(network, settings)
