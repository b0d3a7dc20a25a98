from itertools import pairwise

import numpy as np
import pytest
import shapely

import regionkit as rk
from regionkit.regions.polygons.splitting import split_to_count, split_to_tolerance


def worst_point(points, first, last):
    chord, offsets = points[last] - points[first], points[first + 1 : last] - points[first]
    along = np.clip(offsets @ chord / (chord @ chord or 1), 0, 1)
    distances = np.hypot(*(offsets - along[:, None] * chord).T)
    return distances.max(), first + 1 + int(np.argmax(distances >= distances.max() * (1 - 1e-13)))


def slow_split(points, tolerance):
    kept, chords = [0, len(points) - 1], [(0, len(points) - 1)]
    while chords:
        first, last = chords.pop()
        if last - first > 1:
            distance, point = worst_point(points, first, last)
            if distance > tolerance:
                kept.append(point)
                chords += [(first, point), (point, last)]
    return sorted(kept)


def curve(name, n):
    rng, t = np.random.default_rng(0), np.arange(n, dtype=float)
    return {
        "walk": rng.normal(size=(n, 2)).cumsum(axis=0),
        "far walk": rng.normal(size=(n, 2)).cumsum(axis=0) + 5e6,
        "spiral": np.c_[t * np.cos(t / 30), t * np.sin(t / 30)] / 20,
        "zigzag": np.c_[t, t % 2 * 4],
        "loop": np.c_[np.cos(t), np.sin(t)][np.r_[: n - 1, 0]] * 9,
    }[name]


@pytest.mark.parametrize("name", ["walk", "far walk", "spiral", "zigzag", "loop"])
@pytest.mark.parametrize("n", [2, 3, 40, 1500])
def test_matches_the_definition(name, n):
    points = curve(name, n)
    keep = split_to_tolerance(points, [0, n - 1], 1.3)
    assert np.flatnonzero(keep).tolist() == slow_split(points, 1.3)


@pytest.mark.parametrize("threads", [1, 3])
def test_long_polyline_matches_geos(threads):
    rk.set_threads(threads)
    points = curve("walk", 100_000)
    expected = shapely.LineString(points).simplify(4, preserve_topology=False)
    keep = split_to_tolerance(points, [0, len(points) - 1], 4)
    np.testing.assert_array_equal(points[keep], expected.coords)


def test_equality_does_not_split():
    roof = np.array([(0, 0), (1, 1), (2, 0)], float)
    assert split_to_tolerance(roof, [0, 2], 0.99).all()
    assert split_to_tolerance(roof, [0, 2], 1).tolist() == [True, False, True]


def test_distance_is_to_the_segment_and_not_to_its_line():
    assert split_to_tolerance(np.array([(0, 0), (9, 0), (2, 0)], float), [0, 2], 1).all()


@pytest.mark.parametrize("count", [2, 3, 10, 77, 500])
def test_count_splits_the_worst_chord_first(count):
    points, kept = curve("walk", 500), [0, 499]
    while len(kept) < count:
        chords = [(a, b) for a, b in pairwise(kept) if b - a > 1]
        kept = sorted([*kept, max(worst_point(points, *chord) for chord in chords)[1]])
    assert np.flatnonzero(split_to_count(points, [0, 499], count)).tolist() == kept


def test_count_is_met_on_a_straight_line():
    assert split_to_count(np.c_[np.arange(9.0), np.zeros(9)], [0, 8], 5).sum() == 5
