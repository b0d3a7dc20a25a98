"""K-means against scikit-learn's, with one start."""

import functools

import numpy as np
from sklearn.cluster import KMeans

import regionkit as rk
from benchmarks.harness import Job

K = 16
POSITION_WEIGHT = 0.3


def jobs(inputs):
    for size, photo in inputs.sizes.items():
        yield _colours_job(size, photo)
    yield _several_photographs(np.split(inputs.mosaic(8, 1), 8))
    landsat = rk.read(inputs.data / "real" / "landsat_samples" / "clear_1999.tif").pixels
    size = f"Landsat, {landsat[..., 0].size / 1e6:.2f} MP"
    points = landsat.reshape(-1, landsat.shape[2])
    yield _job(f"kmeans, {landsat.shape[2]} 16-bit bands", size, landsat, points)
    bands = _six_bands(inputs.mosaic(4, 2))
    yield _job("kmeans, 6 16-bit bands", "1.2 MP, made from RGB", bands, bands.reshape(-1, 6))
    for size, photo in {"0.15 MP": inputs.small, "1.2 MP": inputs.mosaic(4, 2)}.items():
        y, x = np.indices(photo.shape[:2]) * POSITION_WEIGHT
        points = np.dstack([x, y, photo]).reshape(-1, 5)
        yield _job("kmeans with position", size, photo, points, position_weight=POSITION_WEIGHT)


def _job(name, size, image, points, peer=None, **options):
    narrow = points.astype(np.float32)

    def on_all_points():
        fitted = KMeans(K, n_init=1, random_state=0).fit(narrow)
        return fitted.cluster_centers_, fitted.labels_

    ours = functools.partial(rk.kmeans, image, K, **options)
    return Job(
        name, size, ours, functools.partial(_check, points), "scikit-learn", peer or on_all_points
    )


def _colours_job(size, photo):
    def on_distinct_colours():
        """Each colour once, with its count as its weight. That is the peer's quickest use."""
        red, green, blue = photo.reshape(-1, 3).T.astype(np.int32)
        codes = red << 16 | green << 8 | blue
        distinct, counts = np.unique(codes, return_counts=True)
        colours = (distinct[:, None] >> [16, 8, 0] & 255).astype(np.float32)
        fitted = KMeans(K, n_init=1, random_state=0).fit(colours, sample_weight=counts)
        labels = np.empty(1 << 24, np.uint8)
        labels[distinct] = fitted.labels_
        return fitted.cluster_centers_, labels[codes]

    return _job("kmeans, 16 colours", size, photo, photo.reshape(-1, 3), on_distinct_colours)


def _several_photographs(photos):
    """On one photograph, each side's time hangs on how many rounds its start happens to need."""
    jobs = [_colours_job("", photo) for photo in photos]

    def check(ours, peers):
        ratios = [
            _error_ratio(photo.reshape(-1, 3), result, peer)
            for photo, result, peer in zip(photos, ours, peers, strict=True)
        ]
        assert np.mean(ratios) <= 1
        return f"error {min(ratios):.3f} to {max(ratios):.3f} of the peer's"

    return Job(
        "kmeans, 16 colours",
        f"{len(photos)} of 0.15 MP",
        lambda: [job.ours() for job in jobs],
        check,
        "scikit-learn",
        lambda: [job.peer() for job in jobs],
    )


def _error_ratio(points, ours, peer):
    centres, labels = peer
    offsets = points - centres[labels].astype(np.float64)
    return ours.sse / np.square(offsets).sum()


def _check(points, ours, peer):
    ratio = _error_ratio(points, ours, peer)
    assert ours.k == K
    assert ratio < 1.03
    return f"error {ratio:.4f} of the peer's"


def _six_bands(photo):
    """Make 12-bit bands with sensor noise, in which hardly a pixel repeats."""
    light = np.dstack([photo / 255, (photo / 255) ** 2])
    noise = np.random.default_rng(0).normal(200, 20, light.shape)
    return (3500 * light + noise).astype(np.uint16)
