from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import regionkit as rk
from regionkit.regions.boundaries import find_boundaries

label_images = arrays(
    np.int32, array_shapes(min_dims=2, max_dims=3, max_side=6), elements=st.integers(0, 5)
)


def slow_faces(labels, spacing):
    """Map each pair of touching ids to its faces: (size, pixel, pixel)."""
    faces = defaultdict(list)
    for here, label in np.ndenumerate(labels):
        for axis, step in enumerate(np.eye(labels.ndim, dtype=int)):
            there = tuple(here + step)
            if there[axis] < labels.shape[axis] and 0 != label != labels[there] != 0:
                pair = tuple(sorted((int(label), int(labels[there]))))
                faces[pair].append((np.prod(spacing) / spacing[axis], here, there))
    return dict(sorted(faces.items()))


@given(label_images, st.booleans())
def test_matches_reference(labels, with_gaps):
    rng = np.random.default_rng(0)
    spacing = rng.uniform(0.5, 3, labels.ndim)
    values = rng.random((*labels.shape, 2))
    if with_gaps:
        values[rng.random(values.shape) < 0.3] = np.nan
    graph = rk.adjacency(labels, values, spacing=spacing)
    image = np.ma.masked_invalid(values)
    faces = slow_faces(labels, spacing)
    ids, sizes = np.unique(labels[labels > 0], return_counts=True)
    assert graph.ids.tolist() == ids.tolist()
    assert graph.sizes.tolist() == sizes.tolist()
    assert list(map(tuple, graph.edges.tolist())) == list(faces)
    for row, label in enumerate(ids):
        np.testing.assert_allclose(graph.means[row], image[labels == label].mean(0).filled(np.nan))
    for row, shared in enumerate(faces.values()):
        weights = np.repeat([face[0] for face in shared], 2)
        sides = np.ma.stack([image[pixel] for face in shared for pixel in face[1:]])
        expected = np.ma.average(sides, axis=0, weights=weights).filled(np.nan)
        assert graph.lengths[row] == pytest.approx(weights.sum() / 2)
        np.testing.assert_allclose(graph.boundary_means[row], expected)


def test_edges_of_many_small_regions_match_scikit_image():
    from skimage.graph import RAG

    labels = np.random.default_rng(0).integers(1, 150, (70, 70))
    expected = sorted(tuple(sorted(map(int, edge))) for edge in RAG(labels).edges)
    assert list(map(tuple, rk.adjacency(labels).edges.tolist())) == expected


def test_boundaries_add_up_over_spans_of_rows():
    y, x = np.indices((900, 700))
    graph = rk.adjacency(1 + (x >= 300) + 2 * (y >= 500))
    assert graph.edges.tolist() == [[1, 2], [1, 3], [2, 4], [3, 4]]
    assert graph.lengths.tolist() == [500, 300, 400, 400]
    assert graph.sizes.tolist() == [150_000, 200_000, 120_000, 160_000]


def test_background_can_count_as_a_region():
    slots = np.array([[0, 1, 2]], np.int32)
    assert find_boundaries(slots, 3, background=True).edges.tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize(("bands", "distance"), [(1, 10), (4, 20)])
def test_distance_follows_the_number_of_bands(bands, distance):
    image = np.dstack([[[10, 10, 20, 20]] * 2] * bands).squeeze()
    assert rk.adjacency([[1, 1, 2, 2]] * 2, image).distances.tolist() == [distance]


def test_huge_ids_are_kept():
    graph = rk.adjacency([[7, 3_000_000_000, 3_000_000_001]])
    assert graph.edges.tolist() == [[7, 3_000_000_000], [3_000_000_000, 3_000_000_001]]
    assert graph.to_scipy().toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def test_masked_pixels_belong_to_no_region():
    graph = rk.adjacency([[1, 1, 2, 3]], mask=[[1, 0, 1, 1]])
    assert (graph.edges.tolist(), graph.sizes.tolist()) == ([[2, 3]], [1, 1, 1])


def test_spacing_comes_from_an_image():
    image = rk.Image(np.zeros((1, 2)), "YX", spacing=(3.0, 0.5))
    assert rk.adjacency([[1, 2]], image).lengths.tolist() == [3]


def test_networkx_graph_has_lone_nodes_and_attributes():
    graph = rk.adjacency([[1, 2, 0, 9]], [[10, 30, 0, 5]]).to_networkx()
    assert dict(graph.nodes(data="mean")) == {1: [10], 2: [30], 9: [5]}
    assert list(graph.edges(data=True)) == [
        (1, 2, {"length": 1, "boundary_mean": [20], "distance": 20})
    ]


def test_bad_input_names_its_cause():
    with pytest.raises(ValueError, match="labels' shape"):
        rk.adjacency([[1, 2]], np.zeros((3, 3)))
    with pytest.raises(ValueError, match="needs an image"):
        rk.adjacency([[1, 2]]).to_scipy("distance")
