"""What ``split_touching`` parts, and what it leaves whole."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

import regionkit as rk
from tests.segmentation.objects.fields import X, Y, counts, disc, discs, noise

CENTRES = list(itertools.product((50, 140, 230), repeat=2))
ELLIPSE = np.hypot((Y - 140) / 25, (X - 140) / 45) < 1


def photographed(shape, deviation=3):
    return 100 * ndimage.gaussian_filter(shape * 1.0, 0.7) + noise(deviation)


def count(image, **options):
    return rk.objects(image, split_touching=True, **options).max()


@pytest.mark.parametrize("options", [{}, {"threshold": 40}])
def test_a_dim_seam_parts_a_convex_pair_and_noise_does_not(options):
    seam = abs(X - 140) < 2.5
    labels = rk.objects(photographed(ELLIPSE * (1 - 0.4 * seam)), split_touching=True, **options)
    assert set(labels[ELLIPSE & (X < 136)]) - {0} == {1}
    assert set(labels[ELLIPSE & (X > 144)]) - {0} == {2}
    assert count(photographed(ELLIPSE, 10), **options) == 1


def test_noisy_nuclei_on_a_clipped_background_stay_whole():
    nuclei = discs(CENTRES, 22)
    assert count(counts(nuclei * (60 + noise(25)))) == 9
    assert count(counts(photographed(nuclei, 25) - 40)) == 9


@pytest.mark.parametrize("depth", [0.5, 1])
def test_dark_nucleoli_part_nothing(depth):
    nucleoli = discs([np.add(it, at) for it in CENTRES for at in ((0, 14), (-12, -8), (4, 8))], 6)
    assert count(photographed(discs(CENTRES, 32) - depth * nucleoli)) == 9


@pytest.mark.parametrize("convert", [np.asarray, photographed])
@pytest.mark.parametrize("has_notch", [False, True])
def test_a_plate_with_bores_stays_whole_and_keeps_them(convert, has_notch):
    bores = discs([(140, 70), (140, 140), (140, 210)], 20)
    plate = (abs(Y - 140) < 50) & (abs(X - 140) < 120) & ~bores & ~(has_notch & disc(140, 262, 16))
    labels = rk.objects(convert(plate), split_touching=True)
    assert labels.max() == 1
    assert np.mean(labels[bores]) < 0.03


@pytest.mark.parametrize("convert", [np.asarray, photographed])
def test_the_gaps_in_a_raft_are_no_bores(convert):
    assert count(convert(discs(itertools.product(60 + 19.5 * np.arange(5), repeat=2), 10))) == 25


def test_the_diameter_decides_a_doubtful_waist():
    pair = photographed(discs([(140, 131), (140, 149)], 20))
    assert count(pair, diameter=30) == 2
    assert count(pair, diameter=70) == 1
