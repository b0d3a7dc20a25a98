"""A method that has no run on Dask computes a lazy image, and gives what it gives in memory."""

import dask.array as da
import numpy as np
import pytest
from skimage import data as samples

import regionkit as rk
from regionkit.dispatch import runs_on_dask

PHOTO = samples.astronaut()[::10, ::10]
METHODS = {
    "normalized_cut": lambda image: rk.normalized_cut(image, n_superpixels=20),
    "min_cut": lambda image: rk.min_cut(image, n_superpixels=20),
    "eigenvector": lambda image: rk.eigenvector(image, n_superpixels=20),
    "superpixel_affinity": lambda image: rk.superpixel_affinity(image, n_superpixels=20).leaves,
    "affinity": lambda image: rk.affinity(image).data,
    "hierarchy": lambda image: rk.hierarchy(image).cut(5),
    "heng": lambda image: rk.heng(image).labels,
    "isodata": lambda image: rk.isodata(image).labels,
    "agglomerative": lambda image: rk.agglomerative(image, max_leaves=16).cut(5),
    "divisive": lambda image: rk.divisive(image, max_leaves=16).cut(5),
    "merge_small": lambda image: rk.merge_small(rk.superpixels(image, 20), 150, image),
    "outlines": lambda image: np.vstack(rk.outlines(image)),
}


@pytest.mark.parametrize("name", METHODS)
def test_a_lazy_image_gives_the_result_of_memory(name):
    assert not runs_on_dask(name)
    found = METHODS[name](da.from_array(PHOTO, chunks=(30, 30, 3)))
    assert isinstance(found, np.ndarray)
    assert np.array_equal(found, METHODS[name](PHOTO))


def test_a_command_of_two_words_finds_its_run():
    assert runs_on_dask("remove-small")
