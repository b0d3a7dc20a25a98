import contextlib
import operator
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import regionkit as rk

shapes = st.shared(array_shapes(min_dims=2, max_dims=2, max_side=19))
masks = arrays(bool, shapes)
EXAMPLE = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]])


def slow_preorder(mask):
    side = 1 << (max(mask.shape) - 1).bit_length()
    square = np.pad(mask, [(0, side - size) for size in mask.shape])
    if square.all() or not square.any():
        return "B" if square.all() else "W"
    quarters = (quarter for half in np.vsplit(square, 2) for quarter in np.hsplit(half, 2))
    return "G" + "".join(map(slow_preorder, quarters))


@given(masks)
def test_a_tree_is_the_definitions_and_gives_its_mask_back(mask):
    tree = rk.QuadTree.from_mask(mask)
    assert tree.preorder == slow_preorder(mask)
    assert tree.area == mask.sum()
    assert rk.QuadTree.from_text(tree.to_text()) == tree
    y, x = np.indices(mask.shape)
    for decoded in (tree.to_mask(), tree[y, x], tree.contains(np.dstack([x, y]) + 0.99)):
        np.testing.assert_array_equal(decoded, mask)


@pytest.mark.parametrize("kind", ["QuadTree", "OccupancyArray"])
@given(masks, masks)
def test_operators_agree_with_boolean_arrays(kind, first, second):
    build = getattr(rk, kind).from_mask
    a, b = build(first), build(second)
    for combine in (operator.or_, operator.and_, operator.xor):
        assert combine(a, b) == build(combine(first, second))
    assert a - b == build(first & ~second)
    assert ~a == build(~first)
    assert (a == b) == np.array_equal(first, second)
    assert (a | b).area + (a & b).area == a.area + b.area


def test_known_trees():
    assert rk.QuadTree.from_mask(EXAMPLE).to_text() == "4 4 GBWWGWWWB"
    assert rk.QuadTree.from_mask(np.indices((8, 8)).sum(0) % 2).n_nodes == 85
    one_cell = rk.QuadTree.from_mask(np.pad([[1]], (40, 23)))
    assert (one_cell.n_nodes, one_cell.depth) == (4 * 6 + 1, 6)


def test_operators_never_decode_the_grid():
    half = rk.QuadTree.from_text("16777216 16777216 GBBWW")
    assert (~half).preorder == "GWWBB"
    assert (half | ~half).area == 2**48
    assert half[0, -1]


def test_points_outside_are_not_contained():
    tree = rk.QuadTree.from_mask(np.ones((3, 3)))
    assert tree.contains([[-0.1, 0], [3, 1], [np.nan, 1], [2.5, 0]]).tolist() == [0, 0, 0, 1]
    with pytest.raises(IndexError, match="outside"):
        tree[3, 0]


def test_an_occupancy_array_keeps_its_own_cells():
    mask = np.ones((2, 2, 2), bool)
    cells = rk.OccupancyArray.from_mask(mask)
    mask[:] = False
    assert cells.area == 8


@pytest.mark.parametrize(
    "text",
    ["GBWWGWWWB", "4x4\r\ngbww\r\ngwwwb\r\n", " 4\t4 G B W W G W W W B", "4 4 GGBBBBWWGWWWB"],
)
def test_text_may_be_typed_freely(text):
    assert rk.QuadTree.from_text(text) == rk.QuadTree.from_mask(EXAMPLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no letters"),
        ("4 4 GBW", "ends early"),
        ("4 4 GBWWWB", "whole after 5 letters"),
        ("4 4\nGBWWQ", "line 2 has 'Q'"),
        ("2 2 GGBWWWWWW", "divides a single cell"),
        ("3 3 B", "beyond its 3×3 grid"),
        ("0 4 W", "sides must be"),
        ("99999999999 1 W", "sides must be"),
    ],
)
def test_bad_text_names_its_cause(text, message):
    with pytest.raises(ValueError, match=message):
        rk.QuadTree.from_text(text)


@given(st.text("GGBWWW 1248\n-é", max_size=14))
def test_any_text_gives_a_tree_or_a_value_error(text):
    with contextlib.suppress(ValueError):
        tree = rk.QuadTree.from_text(text)
        assert tree.area + (~tree).area == np.prod(tree.shape)


def test_unlike_operands_are_refused():
    tree = rk.QuadTree.from_mask(EXAMPLE)
    with pytest.raises(ValueError, match="one shape"):
        tree | rk.QuadTree.from_mask(EXAMPLE[1:])
    with pytest.raises(TypeError, match="from_mask"):
        tree | EXAMPLE
    with pytest.raises(ValueError, match="must be 2-D"):
        rk.QuadTree.from_mask(EXAMPLE[None])


def test_the_picture_outlines_each_leaf():
    picture = rk.draw_quadtree(rk.QuadTree.from_mask(EXAMPLE), scale=4).sum(axis=2)
    np.testing.assert_array_equal(picture[2::4, 2::4] < 300, EXAMPLE)
    assert np.flatnonzero(picture[2] != picture[2, [1] * 8 + [9] * 9]).tolist() == [0, 8, 16]


def test_the_command_builds_combines_and_decodes(run):
    np.save("a.npy", EXAMPLE)
    assert run("quadtree", "a.npy").stdout == "4 4 GBWWGWWWB\n"
    assert rk.read("a.quadtree.png").shape == (769, 769, 3)
    Path("b.txt").write_text("4 4 GBBWW\r\n", "utf-8-sig")
    run(
        "quadtree",
        "b.txt",
        "--subtract",
        "a.npy",
        "-o",
        "c.txt",
        "-o",
        "c.csv",
        "--decode",
        "c.png",
    )
    assert Path("c.txt").read_text() == "4 4 GWBWW\n"
    assert Path("c.csv").read_text().split()[:3] == ["row,column,size,black", "0,0,2,0", "0,2,2,1"]
    assert rk.QuadTree.from_mask(rk.read("c.png")).preorder == "GWBWW"
    assert run("quadtree", "-", "--complement", stdin="GBWWW").stdout == "2 2 GWBBB\n"
    assert "ends early" in run("quadtree", "-", stdin="GB", status=1).stderr
