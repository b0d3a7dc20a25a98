"""Each node of a hierarchy measures as its region does in a cut."""

import numpy as np
import pytest
from scipy import ndimage

import regionkit as rk
from regionkit.image.arguments import as_raster
from regionkit.regions.measure.method import plan_table
from regionkit.regions.measure.nodes import measure_nodes

PROPERTIES = ["default", "border", "diameter"]
PLACES = {
    "pixels": {},
    "calibrated": {"spacing": (2, 0.5), "unit": "um"},
    "globe": {"transform": (0.4, 0, 10, 0, -0.4, 75), "crs": "EPSG:4326"},
}


def blobs(place):
    """Two bands with gaps, on two islands."""
    rng = np.random.default_rng(0)
    pixels = ndimage.gaussian_filter(rng.normal(size=(70, 90, 2)), (4, 4, 0))
    pixels[rng.random((70, 90)) < 0.05, 1] = np.nan
    pixels[:, 60:62] = np.nan
    return rk.Image(pixels, "YXC", **PLACES[place])


def grown_tree(leaves, pick):
    """Merge whatever two nodes ``pick`` takes from a list, whether they touch or not."""
    nodes, merges = list(range(leaves.max())), []
    while len(nodes) > 1:
        merges.append([nodes.pop(pick(len(nodes))), nodes.pop(pick(len(nodes)))])
        nodes.append(leaves.max() + len(merges) - 1)
    return rk.Hierarchy(leaves, merges, np.arange(len(merges)))


def check_cuts(tree, image, most):
    checked, options = plan_table(tree.leaves, image, tree.leaves.shape, PROPERTIES, False)
    nodes, table = measure_nodes(tree, as_raster(checked), options, most)
    node_image = tree.leaves - 1
    for n_merges in range(len(tree.merges) + 1):
        if tree.n_leaves - n_merges <= most:
            expected = rk.measure(node_image + 1, image, properties=PROPERTIES)
            labels = expected.pop("label")
            assert np.isin(labels - 1, nodes).all()
            assert list(table) == list(expected)
            for name, values in expected.items():
                found = table[name][np.searchsorted(nodes, labels - 1)]
                np.testing.assert_allclose(found, values, rtol=1e-9, atol=1e-12, err_msg=name)
        if n_merges < len(tree.merges):
            node_image[np.isin(node_image, tree.merges[n_merges])] = tree.n_leaves + n_merges
    return nodes


@pytest.mark.parametrize("place", PLACES)
def test_every_cut_of_a_segmentation(place):
    image = blobs(place)
    check_cuts(rk.hierarchy(image, leaves=40), image, 40)


@pytest.mark.parametrize("is_chain", [True, False])
def test_chains_and_regions_in_pieces(is_chain):
    image, rng = blobs("pixels"), np.random.default_rng(1)
    tree = grown_tree(rk.superpixels(image, 30), lambda n: -1 if is_chain else rng.integers(n))
    check_cuts(tree, image, 30)


def test_only_the_coarse_cuts_of_a_large_tree():
    image = blobs("pixels").crop(slice(0, 20), slice(45, 75))
    tree = rk.hierarchy(image, leaves="pixels", linkage="single")
    assert len(check_cuts(tree, image, 25)) == 25 + 23  # two islands never merge
