"""RANSAC against scikit-image, at the same threshold and confidence, and circles from edges."""

import numpy as np
from skimage import feature, measure, transform

import regionkit as rk
from benchmarks.harness import Job

NOISE, THRESHOLD, CONFIDENCE = 0.5, 1.5, 0.99
SEEDS = range(4)
"""Each timed call runs all of these, since the work of one run is a matter of luck."""
LINE = np.linspace((20, 100), (480, 400), 1000)
CIRCLE = rk.Circle((250, 240), 150).sample(1000)
ELLIPSE = rk.Ellipse((250, 240), (180, 90), 0.5).sample(1000)


def jobs(inputs):
    yield job(rk.Line, measure.LineModelND, LINE, 10_000, 0.7)
    yield job(rk.Circle, measure.CircleModel, CIRCLE, 10_000, 0.7)
    # scikit-image runs an optimiser for each point of each trial, so its input has to be small.
    yield job(rk.Ellipse, measure.EllipseModel, ELLIPSE, 200, 0.3)
    yield job(rk.Ellipse, None, ELLIPSE, 10_000, 0.7)
    yield edges_job()


def edges_job():
    """The peer is told the number of discs, the range of their radii, and its thresholds."""
    rng = np.random.default_rng(0)
    y, x = np.indices((384, 512)) + 0.5
    centres = rng.uniform(54, 74, (12, 2)) + 128 * np.argwhere(np.ones((4, 3)))
    radii = rng.uniform(20, 45, len(centres))
    depths = [
        radius - np.hypot(x - a, y - b) for (a, b), radius in zip(centres, radii, strict=True)
    ]
    image = rng.normal((60 + 100 * np.clip(np.max(depths, 0) + 0.5, 0, 1)) * (0.5 + x / 1024), 4)

    def peer():
        tried = np.arange(20, 46)
        votes = transform.hough_circle(feature.canny(image, 1.5, 25, 50), tried)
        _, columns, rows, found = transform.hough_circle_peaks(
            votes, tried, 40, 40, total_num_peaks=len(centres)
        )
        return np.column_stack([columns + 0.5, rows + 0.5, found])

    def error(circles):
        assert len(circles) == len(centres)
        truth = np.column_stack([centres, radii])
        return np.linalg.norm(truth[:, None] - np.array(circles), axis=2).min(axis=1).mean()

    def check(fits, peer_circles):
        ours = error([(*it.model.center, it.model.radius) for it in fits])
        assert ours <= error(peer_circles)
        return f"{ours:.3f} px from the true centres and radii, against {error(peer_circles):.3f}"

    return Job(
        "fit_edges, circles",
        "12 discs, 0.2 MP",
        lambda: rk.fit_edges(image, rk.Circle),
        check,
        "scikit-image (Canny and Hough)",
        peer,
    )


def job(model, peer_model, truth, n_points, outlier_share):
    clouds = [cluttered(truth, n_points, outlier_share, seed) for seed in SEEDS]

    def ours():
        return [
            rk.ransac(points, model, threshold=THRESHOLD, confidence=CONFIDENCE).model
            for points in clouds
        ]

    def peer():
        options = {"max_trials": 100_000, "stop_probability": CONFIDENCE, "rng": 0}
        return [
            measure.ransac(points, peer_model, model.sample_size, THRESHOLD, **options)[0]
            for points in clouds
        ]

    def check(our_models, peer_models):
        error = np.mean([found.distance(truth) for found in our_models])
        assert error < NOISE / 4
        if not peer_models:
            return f"{error:.4f} from the true curve"
        peer_error = np.mean([np.abs(found.residuals(truth)) for found in peer_models])
        assert error <= peer_error
        return f"{error:.4f} from the true curve, against {peer_error:.4f}"

    return Job(
        f"ransac, {model.__name__.lower()}",
        f"{len(SEEDS)} × {n_points:,} points, {outlier_share:.0%} outliers",
        ours,
        check,
        *(("scikit-image", peer) if peer_model else ()),
    )


def cluttered(truth, n_points, outlier_share, seed):
    rng = np.random.default_rng(seed)
    n_outliers = round(n_points * outlier_share)
    inliers = rng.normal(rng.choice(truth, n_points - n_outliers), NOISE)
    return rng.permutation(np.vstack([inliers, rng.uniform(0, 500, (n_outliers, 2))]))
