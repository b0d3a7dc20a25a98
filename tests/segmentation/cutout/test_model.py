import numpy as np
import pytest

from regionkit.image.arguments import as_raster
from regionkit.segmentation.cutout.averaging import N_CHANNELS, Averaging
from regionkit.segmentation.cutout.features import N_FEATURES
from regionkit.segmentation.cutout.leaf_graph import find_leaves
from regionkit.segmentation.cutout.model import CutoutModel
from tests.segmentation.cutout.drawn import disc, painted
from training import photographs, train_cutout_model


@pytest.fixture(scope="module")
def averaging():
    return Averaging(find_leaves(as_raster(painted(disc())))[1])


def test_averaging_keeps_constants(averaging):
    assert np.allclose(averaging(np.full((N_CHANNELS, 900), 3, np.float32)), 3, atol=1e-3)


def test_the_gradient_is_that_of_the_loss(averaging):
    rng = np.random.default_rng(0)
    model, tape = train_cutout_model.random_model(rng), []
    features = rng.standard_normal((N_FEATURES, 900), np.float32)
    lesson = rng.random(900), np.full(900, 0.01)
    _, slope = train_cutout_model.loss_of(model.log_odds(features, averaging, tape), *lesson)
    gradient = train_cutout_model.gradient_of(model, features, averaging, tape, np.float32(slope))
    for name, along in gradient._asdict().items():
        length = np.linalg.norm(along)
        ends = (
            model._replace(**{name: getattr(model, name) + step * along / length})
            for step in (-0.01, 0.01)
        )
        low, high = (
            train_cutout_model.loss_of(it.log_odds(features, averaging), *lesson)[0] for it in ends
        )
        assert (high - low) / 0.02 == pytest.approx(length, rel=0.03)


def test_the_recipe_runs():
    wanted = disc(100, 100, 50, (200, 240))
    picture = photographs.Picture.exact(painted(wanted), wanted.astype(np.int32))
    scenes = train_cutout_model.make_scenes(photographs.Collection([picture], [1]), 0, 2)
    model = train_cutout_model.train(scenes, 0, 2)
    assert isinstance(model, CutoutModel)
    assert all(np.isfinite(it).all() and it.any() for it in model)
