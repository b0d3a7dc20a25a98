"""Classification from scribbles, against scikit-learn's random forest on pixels and features."""

import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

import regionkit as rk
from benchmarks.harness import Job

SCRIBBLED_ROWS = np.s_[40::80]


def jobs(inputs):
    picture = rk.read(inputs.data / "aerial" / "images" / "t1_9.jpg").pixels
    truth = np.asarray(rk.read_labels(inputs.data / "aerial" / "masks" / "t1_9.png", picture))
    samples = np.zeros_like(truth)
    samples[SCRIBBLED_ROWS] = truth[SCRIBBLED_ROWS]
    is_scored = (truth > 0) & (samples == 0)

    def as_accurate(ours, theirs):
        scores = [np.mean(it[is_scored] == truth[is_scored]) for it in (ours, theirs)]
        assert scores[0] > scores[1] - 0.03
        return "accuracy {:.3f}, against {:.3f}".format(*scores)

    peers = {
        "scikit-learn's forest on pixels": lambda: forest_on(picture, samples),
        "The same on scikit-image's features": lambda: forest_on(
            multiscale_basic_features(picture, sigma_min=1, channel_axis=-1), samples
        ),
    }
    for name, peer in peers.items():
        yield Job(
            "`classify`",
            f"aerial, {truth.size / 1e6:.1f} MP",
            ours=lambda: rk.classify(picture, samples).labels,
            peer_name=name,
            peer=peer,
            check=as_accurate,
        )


def forest_on(features, samples):
    """With as many trees as ours, on all cores."""
    forest = RandomForestClassifier(64, min_samples_leaf=5, n_jobs=rk.get_threads(), random_state=0)
    forest.fit(features[samples > 0], samples[samples > 0])
    return forest.predict(features.reshape(samples.size, -1)).reshape(samples.shape)
