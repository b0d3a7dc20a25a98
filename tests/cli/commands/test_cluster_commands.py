import io
from pathlib import Path

import numpy as np
import pandas
import pytest
from PIL import Image

import regionkit as rk
from examples.compare_starts import nine_regions
from regionkit.cli.commands.points import METHODS


@pytest.fixture
def truth(run):
    image, truth = nine_regions(noise=10)
    image[40, 40] = image[200, 200]  # a piece of one pixel
    Image.fromarray(image[::2, ::2]).save("photo.ppm")
    return truth[::2, ::2]


@pytest.fixture
def table(run):
    points = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([[0], [30]], 30, axis=0)
    rows = [f"p{at};{x};{y}".replace(".", ",") for at, (x, y) in enumerate(points)]
    Path("points.csv").write_text("\r\n".join(["Survey", "name;=x;$y^", *rows]), "utf-8-sig")
    return points


def is_drawn(name):
    return np.ptp(np.array(Image.open(name).convert("L"))) > 100


def test_one_command_writes_what_the_classic_three_do(run, truth):
    assert run("kmeans", "photo.ppm", "-k", 9, "-o", "classes.pgm").stdout.startswith("k=9 sse=")
    run("colorize", "classes.pgm", "-o", "colours.ppm")
    run("components", "classes.pgm", "--min-size", 5, "-o", "pieces.pgm")
    outputs = "-o a.pgm --colorize b.ppm --components c.pgm --centers d.csv --cube e.png"
    run("kmeans", "photo.ppm", "-k", 9, "--min-size", 5, *outputs.split())
    for one, three in {
        "a.pgm": "classes.pgm",
        "b.ppm": "colours.ppm",
        "c.pgm": "pieces.pgm",
    }.items():
        assert Path(one).read_bytes() == Path(three).read_bytes()
    pieces = rk.read("c.pgm").pixels
    assert (pieces.max(), pieces[20, 20]) == (9, 0)
    assert pandas.read_csv("d.csv")["pixels"].sum() == truth.size
    assert is_drawn("e.png")


def test_over_255_classes_make_a_16_bit_file(run, truth):
    run("kmeans", "photo.ppm", "-k", 300, "--init", "data", "--max-rounds", 2, "-o", "many.pgm")
    assert rk.read("many.pgm").pixels.max() == 300


@pytest.mark.parametrize(
    "words",
    [
        "kmeans",
        "kmeans -k 9 --space lab --position-weight 0.1",
        "isodata --max-std 15",
        "agglomerative -k 9 --max-leaves 40 --dendrogram figure.png",
        "agglomerative -k 9 --adjacent",
        "divisive -k 9 --max-leaves 40",
        "normalized-cut --matrix figure.png",
        "normalized-cut -n 9 --eigenvectors figure.png",
        "min-cut --max-variance 60",
        "eigenvector --eigenvalues figure.png",
    ],
)
def test_each_image_method_finds_the_nine_regions(run, truth, words):
    run(*words.split(), "photo.ppm", "-o", "labels.png")
    assert rk.metrics.misclassification(rk.read("labels.png"), truth).fraction < 0.02
    assert "figure.png" not in words or is_drawn("figure.png")


def test_heng(run, truth):
    run("heng", "photo.ppm", "--max-k", 5, "-o", "labels.png")
    expected = rk.heng(rk.read("photo.ppm"), max_k=5).labels
    np.testing.assert_array_equal(rk.read("labels.png").pixels, expected)


def test_cube(run, truth):
    run("cube", "photo.ppm", "-k", 3)
    assert is_drawn("photo.cube.png")
    assert ".svg" in run("cube", "photo.ppm", "-o", "cube.gif", status=1).output


@pytest.mark.parametrize("method", METHODS)
def test_each_point_method_finds_two_groups(run, table, method):
    found = pandas.read_csv(io.StringIO(run("cluster", "points.csv", "--method", method).stdout))
    assert list(found) == ["'=x", "$y^", "cluster"]
    assert found["cluster"].tolist() == [1] * 30 + [2] * 30
    np.testing.assert_allclose(found.iloc[:, :2], table)


@pytest.mark.parametrize("method", ["eigenvector", "normalized-cut"])
def test_repeated_rows_of_a_long_table_are_no_islands(run, method):
    sizes = [4500, 600]
    points = np.random.default_rng(0).normal(np.repeat([[0, 0], [14, 0]], sizes, axis=0)).round()
    np.savetxt("rounded.csv", points, "%d", ",")
    found = pandas.read_csv(io.StringIO(run("cluster", "rounded.csv", "--method", method).stdout))
    np.testing.assert_array_equal(found["cluster"], np.repeat([1, 2], sizes))


@pytest.mark.parametrize(
    "words", ["", "-k 2", "--method min-cut", "--method normalized-cut --eigenvectors v.png"]
)
def test_a_weight_matrix_is_clustered_by_name(run, words):
    names = ["007", *"bcdefghi"]
    weights = np.full((9, 9), 0.01)
    weights[:7, :7] = weights[7:, 7:] = 1
    pandas.DataFrame(weights, names, names).to_csv("weights.csv")
    lines = run("cluster", "--affinity", "weights.csv", *words.split()).stdout.split()
    assert lines == ["vertex,cluster", *(f"{it},{1 + (it in 'hi')}" for it in names)]
    assert "v.png" not in words or is_drawn("v.png")


def test_point_outputs(run, table):
    run("cluster", "points.csv", "-o", "a.csv", "--centers", "b.csv", "--plot", "c.png")
    assert len(pandas.read_csv("a.csv")) == 60
    np.testing.assert_allclose(pandas.read_csv("b.csv").iloc[0, :2], table[:30].mean(axis=0))
    run("cluster", "points.csv", "--method", "divisive", "--dendrogram", "d.png")
    assert is_drawn("c.png")
    assert is_drawn("d.png")


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("cluster points.csv --sigma 2", 2, "--sigma is for --method min-cut"),
        ("cluster points.csv -o points.csv", 1, "overwrite"),
        ("cluster points.csv --columns name", 1, "line 3 has 'p0'"),
        ("cluster points.csv --affinity", 1, "must be square"),
        ("cluster points.csv --affinity --method kmeans", 2, "--affinity is for --method comp"),
        ("cluster points.csv --affinity --sigma 2", 2, "--sigma needs points"),
        ("cluster absent.csv", 1, "absent.csv"),
        ("cluster points.csv -k none", 2, "neither"),
    ],
)
def test_mistakes_get_a_message(run, table, words, status, cause):
    assert cause in run(*words.split(), status=status).output


@pytest.mark.parametrize(("flag", "n_points"), [("--header", 3), ("--no-header", 4)])
def test_a_first_row_of_numbers_is_what_the_user_says(run, flag, n_points):
    Path("points.csv").write_text("450,550\n0.1,0.2\n0.2,0.1\n0.9,0.8\n")
    found = pandas.read_csv(io.StringIO(run("cluster", "points.csv", "-k2", flag).stdout))
    assert len(found) == n_points
