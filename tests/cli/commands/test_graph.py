from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regionkit.io.read.graph_text import parse_graph

TEN = (
    "10 21 100;0 1 10;0 3 60;0 4 90;1 2 90;1 3 50;1 4 200;1 5 86;2 4 95;2 5 5;3 4 95;3 6 15;"
    "3 7 101;4 5 500;4 6 100;4 7 101;4 8 101;5 7 300;5 8 50;6 7 90;7 8 84;7 9 34"
)
SEVEN = "7 7 100;0 1 10;1 2 61;2 3 50;3 4 200;4 5 82;5 0 200;3 6 90"


def lines(text):
    return text.replace(";", "\n")


@pytest.mark.parametrize(
    ("graph", "clusters"),
    [
        (TEN, "0 1 3 6;2 5 8;4;7 9;"),
        (SEVEN, "0 1;2 3 6;4 5;"),
        ("2 1 5;0 1 5", "0 1;"),
        ("3 2 .5;0 1 0.25;1 2 5.01e-1", "0 1;2;"),
        ("3 4 5;1 1 0;0 2 9;2 0 3;0 2 3", "0 2;1;"),
        ("2.0 +1 05;0.0 1. -0", "0 1;"),
        ("2 1 9007199254740991;0 1 9007199254740992", "0;1;"),
        ("2 0 5", "0;1;"),
        ("0 0 0", ""),
    ],
)
def test_prints_the_clusters(run, graph, clusters):
    assert run("graph", stdin=lines(graph)).stdout == lines(clusters)


@pytest.mark.parametrize("newline", ["\r\n", "\r", " \n\n\t\n"])
@pytest.mark.parametrize("space", ["\t", "   ", "\u00a0"])
def test_reads_files_as_people_save_them(run, newline, space):
    text = newline + SEVEN.replace(" ", space).replace(";", newline) + newline
    Path("my graph.txt").write_bytes(text.encode("utf-8-sig"))
    assert run("graph", "my graph.txt").stdout == lines("0 1;2 3 6;4 5;")


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("", "nothing to read"),
        ("3 2 5;;0 1 1", "ends after line 3, with 1 of the 2 edges"),
        ("3 9999999999999999999 5", "ends after line 1, with 0 of"),
        ("3 1 5;0 1 1;1 2 1", "line 3 goes beyond"),
        ("3 1 5;;0 3 1", "line 3 has '3' for a vertex, which must be a whole number from 0 to 2"),
        ("3 1 5;-1 0 1", "line 2 has '-1' for a vertex"),
        ("3 1 5;0 ² 1", "line 2 has '²' for a vertex"),
        ("3 1 5;0 1", "line 2 should be three numbers"),
        ("3 1 5;0 1 -2", "line 2 has '-2' for the weight"),
        ("3 1 5;0 1 nan", "line 2 has 'nan' for the weight"),
        ("3 1 5;0 1 1,5", "line 2 has '1,5' for the weight"),
        ("3 1 5;0 1 1_0", "line 2 has '1_0' for the weight"),
        pytest.param("3 1 5;0 1 " + "9" * 5000, "line 2 has '9999", id="5000 digits"),
        ("3 0 1e99", "for c, which must be at most"),
        ("999999999999 0 5", "for Nv, which must be a whole number from 0 to 20,000,000"),
        ("3 x 5", "line 1 has 'x' for Ne"),
    ],
)
def test_mistakes_are_named_with_their_line(run, graph, message):
    result = run("graph", stdin=lines(graph), status=1)
    assert message in result.stderr
    assert not result.stdout


def test_other_encodings_are_refused(run):
    assert "not UTF-8" in run("graph", stdin=lines(SEVEN).encode("utf-16"), status=1).stderr


@settings(max_examples=300)
@given(
    st.integers(0, len(SEVEN)), st.integers(0, 3), st.text("0123456789 \n\r.e+-x²\0", max_size=6)
)
def test_damaged_text_gives_a_sound_graph_or_names_a_line(start, length, insert):
    text = lines(SEVEN[:start] + insert + SEVEN[start + length :])
    try:
        graph = parse_graph(text.encode())
    except ValueError as error:
        is_handled = "line " in str(error)
    else:
        is_handled = graph.edges.max() < graph.n and graph.weights.min() >= 0
    assert is_handled
