"""Teach the network of ``objects`` from labelled images."""

from collections.abc import Sequence

import numpy as np

from regionkit._core.checks import check_choice, check_count
from regionkit._core.notices import notice
from regionkit._core.threads import parallel_map
from regionkit.image.image import ImageLike
from regionkit.network.weights import Network
from regionkit.segmentation.objects.learned.model import ModelLike, ObjectModel, as_model
from regionkit.train.fitting import choose_zoom, fit, prepare, starting_network
from regionkit.train.labelled import band_settings, check_pairs, keep_back, slices_of
from regionkit.train.scoring import choose_parting, score

USUAL_STEPS = 5000
_MOST_SCORED = 20  # images; more would hardly change the choice
_MOST_TAUGHT_SCORED = 4  # these steady the choice where little is kept back


def train(
    images: ImageLike | Sequence[ImageLike],
    labels: ImageLike | Sequence[ImageLike],
    *,
    start: ModelLike | None = "nuclei",
    steps: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Network:
    """Teach a network to find your own objects, for ``objects(image, model=network)``.

    A fifth of the data is kept back. The score on it, TP / (TP + FP + FN) at an IoU of 0.5, is
    logged, and is the result's ``extras["score"]``.

    Parameters
    ----------
    images : list of array_like or Image, or one of them
        All with the same channels. Each slice of a volume counts as an image.
    labels : list of array_like or Image, or one of them
        A mask for each image. 0 is background, and each connected piece of another value is an
        object. Missing pixels (transparent, nodata, NaN or masked) are unlabelled.
    start : "nuclei", path, Network or None
        The model to go on from. ``None`` starts from random weights.
    steps : int, optional
        How many batches to learn from. The default is 5,000.
    seed : int
        The same seed gives the same network, on any number of threads.
    progress : bool
        Show a progress bar on standard error.

    Returns
    -------
    Network
        Its ``save`` writes a file that ``objects`` takes too.

    Examples
    --------
    >>> from regionkit import objects
    >>> y, x = np.indices((96, 96)) % 32 - 16
    >>> discs = np.hypot(y, x) < 11
    >>> network = train([100 * discs], [discs], steps=20, progress=False)
    >>> int(objects(100 * discs, model=network).max())
    9
    """
    steps = USUAL_STEPS if steps is None else check_count("steps", steps)
    rng = np.random.default_rng(seed := check_count("seed", seed, least=0))
    check_choice("progress", progress, (True, False))
    earlier = None if start is None else as_model(start, "start")
    pairs = check_pairs(images, labels)
    settings = band_settings(pairs)
    pictures = [picture for pair in pairs for picture in slices_of(pair, settings)]
    settings = choose_zoom(pictures, settings)
    taught, kept = keep_back(pictures, rng)
    lessons = parallel_map(lambda picture: prepare(picture, settings), taught)
    model = ObjectModel(starting_network(earlier, settings, rng), settings)
    shares = [picture.known.mean() ** 0.5 for picture in taught]
    model = fit(model, lessons, shares, steps=steps, seed=seed, progress=progress)
    model = choose_parting(model, kept[:_MOST_SCORED] + taught[:_MOST_TAUGHT_SCORED])
    if not kept:
        notice("there are too few objects to keep some back, so the model has no score")
        return model.packed(band_names=pairs[0].band_names)
    accuracy = score(model, kept)
    n_objects = sum(len(np.unique(it.labels[it.labels > 0])) for it in kept)
    notice(
        f"score {accuracy:.3f} on the {n_objects:,} objects that were kept back: "
        "TP / (TP + FP + FN) at an IoU of 0.5",
        routine=True,
    )
    return model.packed(band_names=pairs[0].band_names, score=accuracy)
