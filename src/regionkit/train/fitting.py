"""The training run, and the scale at which it sees the images."""

import sys
from collections.abc import Sequence

import numpy as np

from regionkit._core.progress import Progress
from regionkit.network.training import Example, fit_network
from regionkit.network.weights import Architecture, Network
from regionkit.segmentation.objects.learned.model import (
    BLOCK,
    N_MAPS,
    PRESENCE,
    USUAL_DIAMETER,
    ObjectModel,
    Settings,
    n_inputs_for,
)
from regionkit.segmentation.objects.learned.zoom import (
    diameters_of,
    useful_zoom,
    usual_diameter,
    zoom_for,
)
from regionkit.train.examples import ANY_DIAMETER, ZOOM_RANGE, draw_example
from regionkit.train.labelled import Labelled
from regionkit.train.lessons import Lesson, make_lesson

# All chosen by trial.
_WIDTHS = (20, 40, 64, 64, 64)
_DEPTHS = (1, 3, 4, 3, 2)
_RATE = 0.008
_MANY_MAGNIFICATIONS = 2.5  # the images' usual diameters differ by more than this factor
_FEWEST_OBJECTS = 5  # that tell an image's magnification
_LEAST_SMALL_DIAMETER = 14  # pixels; shrinking leaves three objects in four at least so wide
_CRUMB_OF_SMALLEST = 0.6  # of the width of the smallest labelled objects

_SECONDS_BETWEEN_LOGGED_BARS = 20


def choose_zoom(pictures: Sequence[Labelled], settings: Settings) -> Settings:
    """Settle on one zoom for all images, unless they come at many magnifications."""
    each = [diameters_of(picture.labels) for picture in pictures]
    usual = [usual_diameter(diameters) for diameters in each if len(diameters) >= _FEWEST_OBJECTS]
    if usual and np.quantile(usual, 0.9) > _MANY_MAGNIFICATIONS * np.quantile(usual, 0.1):
        return settings
    diameters = np.concatenate(each)
    diameter = usual_diameter(diameters)
    small = max(float(np.quantile(diameters, 0.25)), diameter / 4)  # but crumbs do not count
    zoom = max(zoom_for(diameter), useful_zoom(min(_LEAST_SMALL_DIAMETER / small, 1)))
    crumb = min(_CRUMB_OF_SMALLEST * float(np.quantile(diameters, 0.05)) / diameter, settings.crumb)
    return settings._replace(diameter=diameter, zoom=zoom, crumb=crumb)


def scale_of(picture: Labelled, settings: Settings) -> tuple[float, float]:
    """Return the usual diameter of a picture's objects, and the zoom at which a model sees it."""
    if settings.diameter:
        return settings.diameter, settings.zoom
    diameters = diameters_of(picture.labels)
    diameter = usual_diameter(diameters) if len(diameters) else USUAL_DIAMETER
    return diameter, zoom_for(diameter)


def prepare(picture: Labelled, settings: Settings) -> Lesson:
    diameter, zoom = scale_of(picture, settings)
    zooms = zoom * ZOOM_RANGE if settings.diameter else ANY_DIAMETER / diameter
    return make_lesson(*picture, diameter, zoom, zooms)


def starting_network(
    earlier: ObjectModel | None, settings: Settings, rng: np.random.Generator
) -> Network:
    """Return random weights, or an earlier model's with a first layer that suits the bands."""
    n_inputs = n_inputs_for(settings.n_bands or 3)
    if earlier is None:
        return Network.random(Architecture(n_inputs, BLOCK * N_MAPS, _WIDTHS, _DEPTHS), rng)
    network = Network.zeros(earlier.network.architecture._replace(n_inputs=n_inputs))
    old, new = ((it.n_bands or 3, it.is_photo) for it in (earlier.settings, settings))
    for name, layer in earlier.network.layers.items():
        kept = np.s_[:, : PRESENCE + 1] if name == "stem" and old != new else np.s_[:, :]
        network.layers[name][kept] = layer[kept]
    return network


def fit(
    model: ObjectModel,
    lessons: Sequence[Lesson],
    shares: Sequence[float],
    *,
    steps: int,
    seed: int,
    progress: bool,
    batch: int = 4,
) -> ObjectModel:
    """Return a model trained on examples that are drawn from lessons in proportion to shares."""
    ends, n_inputs = np.cumsum(shares), model.network.architecture.n_inputs

    def draw(rng: np.random.Generator) -> Example:
        lesson = lessons[ends.searchsorted(rng.random() * ends[-1])]
        return draw_example(lesson, rng, n_inputs, at_any_size=not model.settings.diameter)

    pause = 0.1 if progress and sys.stderr.isatty() else _SECONDS_BETWEEN_LOGGED_BARS
    with Progress(
        desc="training",
        total=steps,
        unit="step",
        mininterval=pause,
        miniters=1,
        disable=not progress,
    ) as bar:
        network = fit_network(
            model.network,
            draw,
            steps=steps,
            batch=batch,
            rate=_RATE,
            seed=seed,
            on_step=lambda _: bar.update(),
        )
    return model._replace(network=network.rounded())
