import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex

import regionkit as rk

POINTS = [0, 30, 1, 31, 2]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def test_cube_has_a_dot_for_each_colour_and_marks_the_centres():
    image = np.array([[(250, 0, 0)] * 8 + [(0, 0, 250)]], np.uint8)
    axes = rk.plot.color_cube(image, [(250, 0, 0)], bins=2)
    dots, centres = axes.collections
    assert dots.get_sizes()[1] > 3 * dots.get_sizes()[0]
    assert centres.get_offsets().tolist() == [[250, 0]]
    axes.figure.canvas.draw()
    assert {to_hex(colour) for colour in dots.get_facecolor()} == {"#bf4040", "#4040bf"}


def test_dendrogram_draws_the_cut_between_its_levels():
    axes = rk.plot.dendrogram(rk.cluster.agglomerative(POINTS, linkage="single"), 2)
    assert axes.lines[0].get_ydata()[0] == (1 + 28) / 2
    assert len({to_hex(branches.get_color()[0]) for branches in axes.collections}) == 3
    assert not rk.plot.dendrogram(rk.cluster.agglomerative([1])).collections


def test_reordered_matrix_shows_blocks():
    matrix = rk.cluster.affinity(POINTS, radius=5)
    picture = rk.plot.affinity_matrix(matrix, rk.cluster.components(matrix)).images[0].get_array()
    assert picture[:3, :3].all()
    assert not picture[:3, 3:].any()


def test_eigenvalues_and_eigenvectors():
    image = np.kron([[0, 99]], np.ones((2, 3)))
    spectrum = rk.cluster.spectrum(rk.affinity(image, radius=3, sigma_color=20), 4, normalized=True)
    assert rk.plot.eigenvalues(spectrum).lines[1].get_xdata()[0] == 2.5
    second = rk.plot.eigenvectors(spectrum, image.shape).axes[1].images[0].get_array()
    np.testing.assert_array_equal(second * second[0, 0] < 0, image > 0)
    with pytest.raises(ValueError, match="12 vertices"):
        rk.plot.eigenvectors(spectrum, (3, 3))


@pytest.mark.parametrize("n_axes", [0, 1, 2, 5])
def test_eigenvectors_of_points(n_axes):
    line = np.array([0, 1, 2, 20, 21])
    points = np.outer(line, np.arange(n_axes) + 1) if n_axes else line
    spectrum = rk.cluster.spectrum(rk.cluster.affinity(points), 2, normalized=True)
    dots = rk.plot.eigenvectors(spectrum, points).axes[1].collections[0]
    along = np.argsort(dots.get_offsets()[:, 0])
    assert np.sign(dots.get_array()[along]).tolist() in ([-1, -1, -1, 1, 1], [1, 1, -1, -1, -1])
    with pytest.raises(ValueError, match="5 rows"):
        rk.plot.eigenvectors(spectrum, points[:4] + 0.5)


def test_points_that_look_like_labels_go_by_keyword():
    points = [(1, 1), (2, 1), (3, 1)]
    spectrum = rk.cluster.spectrum(rk.cluster.affinity(points), 1)
    assert rk.plot.eigenvectors(spectrum, points).axes[0].images
    dots = rk.plot.eigenvectors(spectrum, points=points).axes[0].collections[0]
    assert sorted(map(tuple, dots.get_offsets())) == points


def test_eigenvectors_alone_are_drawn_by_vertex():
    spectrum = rk.cluster.spectrum([[0, 1, 0], [1, 0, 2], [0, 2, 0]], 1)
    places = rk.plot.eigenvectors(spectrum).axes[0].collections[0].get_offsets()
    assert dict(places.tolist()) == dict(enumerate(spectrum.vectors[:, 0], 1))


@pytest.mark.parametrize("n_axes", [1, 2, 5])
def test_points_are_coloured_by_cluster(n_axes):
    points = np.repeat(np.array(POINTS)[:, None], n_axes, axis=1)
    result = rk.cluster.kmeans(points, 2)
    dots = rk.plot.clusters(points, result.labels, result.centers).collections[0]
    np.testing.assert_allclose(
        dots.get_facecolor()[:, :3] * 255, rk.colorize(result.labels[None])[0]
    )
