"""Polylines, descriptors and snakes against their peers."""

import cv2
import numpy as np
import pyefd
import shapely
from skimage import filters, segmentation

import regionkit as rk
from benchmarks.harness import Job

N_POINTS = 200_000


def jobs(inputs):
    rng = np.random.default_rng(0)
    t = np.linspace(0, 1, N_POINTS)
    walk = np.cumsum(rng.normal(size=(N_POINTS, 2)), axis=0)
    ripples = sum(np.cos(2 * np.pi * k * t + k) * 1500 / k for k in (3, 17, 101, 619))
    coast = polar(6000 + ripples, 2 * np.pi * t)[:-1] + rng.normal(0, 0.2, (N_POINTS - 1, 2))
    yield simplify_job("random walk", walk, 2.0, closed=False)
    yield simplify_job("closed coast", coast, 1.0, closed=True)
    yield simplify_job("spiral of 200 turns", polar(2000 * t, 400 * np.pi * t), 0.5, closed=False)
    yield elliptic_job(rng)
    yield snake_job(rng)


def polar(radii, angles):
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def simplify_job(name, points, tolerance, closed):
    narrow = points.astype(np.float32)  # OpenCV takes nothing wider
    points = narrow.astype(np.float64)

    def check(ours, peer):
        path = np.vstack([ours, ours[:1]]) if closed else ours
        segments = shapely.STRtree(shapely.linestrings(np.stack([path[:-1], path[1:]], axis=1)))
        _, gaps = segments.query_nearest(shapely.points(points[::10]), return_distance=True)
        assert gaps.max() <= tolerance + 1e-9
        assert len(ours) <= 1.1 * len(peer)
        return f"{len(ours):,} vertices, against {len(peer):,}"

    return Job(
        "simplify",
        f"{N_POINTS:,} points, {name}",
        lambda: rk.simplify(points, tolerance, closed=closed),
        check,
        "OpenCV approxPolyDP",
        lambda: cv2.approxPolyDP(narrow, tolerance, closed),
    )


def elliptic_job(rng):
    angles = np.linspace(0, 2 * np.pi, 200)
    waves = np.cos(np.outer(np.arange(2, 8), angles) + rng.uniform(0, 7, (1000, 6, 1)))
    curves = [polar(50 + rng.uniform(0, 6, 6) @ wave, angles) for wave in waves]

    def check(ours, peer):
        # The normal forms differ in signs, and where the first ellipse is round, in phase.
        gap = np.abs(np.linalg.norm(ours, axis=2) - np.linalg.norm(peer, axis=2)).max()
        assert gap < 1e-9
        return f"harmonic sizes within {gap:.0e}"

    return Job(
        "elliptic_fourier",
        "1,000 curves of 200 points, order 20",
        lambda: rk.elliptic_fourier(curves, 20),
        check,
        "pyefd",
        lambda: [pyefd.elliptic_fourier_descriptors(c, order=20, normalize=True) for c in curves],
    )


def snake_job(rng):
    """A disc, a start close to it, and the step with which the peer converges soonest."""

    def gap(points):
        return np.abs(points @ [1, 1j] - (256 + 256j)) - 100

    centres = np.stack(np.indices((512, 512))[::-1], axis=-1) + 0.5
    image = np.clip(0.5 - gap(centres), 0, 1) + rng.normal(0, 0.05, (512, 512))
    start = rk.Circle((256, 256), 106).sample(200)

    def peer():
        rows_first = start[:, ::-1] - 0.5
        found = segmentation.active_contour(
            filters.gaussian(image, sigma=3), rows_first, gamma=0.03
        )
        return found[:, ::-1] + 0.5

    def check(ours, peer):
        our_gap, peer_gap = np.abs(gap(ours)).mean(), np.abs(gap(peer)).mean()
        assert our_gap <= peer_gap < 1
        return f"{our_gap:.3f} px from the true edge, against {peer_gap:.3f}"

    return Job(
        "snake, variational",
        "200 points, 6 pixels off a disc",
        lambda: rk.snake(image, start, method="kass"),
        check,
        "scikit-image active_contour",
        peer,
    )
