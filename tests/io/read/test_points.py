import contextlib

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from regionkit._core.notices import gathered_notices
from regionkit.io.read.points import parse_points, read_points
from regionkit.io.read.table_cells import cell_value, column_values

POINTS = [[1.5, 2], [-3, 1250.25], [7, 0.5]]
SAVED = {
    "plain": "x,y\n1.5,2\n-3,1250.25\n7,.5\n",
    "semicolons and decimal commas": "x;y\n1,5;2\n-3;1.250,25\n7;0,5",
    "tabs": "x\ty\n1.5\t2\n-3\t1,250.25\n7\t5e-1\n",
    "BOM and CRLF": "\ufeffx,y\r\n1.5,2\r\n-3,1250.25\r\n7,0.5\r\n",
    "blank rows": "\n\nx,y\n\n1.5,2\n,\n-3,1250.25\n7,0.5\n\n",
    "title": "Survey, spring\nExported,2024\n\nx,y\n1.5,2\n-3,1250.25\n7,0.5\n",
    "title and no header": "Survey\n1.5,2\n-3,1250.25\n7,0.5\n",
    "no header": "1.5,2\n-3,1250.25\n7,0.5\n",
    "quoted decimal commas": 'x,y\n"1,5",2\n-3,"1250,25"\n7,"0,5"\n',
    "spaces": "# x y\n  1.5   2\n -3 1250.25\n# note\n7 0.5\n",
    "spaces and decimal commas": "1,5 2,0\n-3,0 1250,25\n7,0 0,5\n",
    "Excel's hint": "sep=;\nx;y\n1,5;2\n−3;1 250,25\n7;0,5\n",
    "row numbers": ",x,y\n0,1.5,2\n1,-3,1250.25\n2,7,0.5\n",
    "names, units and a total": "n,x,y\n,mm,mm\nA b,1.5,2\nC,-3,1250.25\nD,7,0.5\nTotal,5.5,1253",
    "footers": "name,x,y\nA,1.5,2\nMax,-3,1250.25\nD,7,0.5\n\nMean,1.8,418\nSD,5,721\nn,3,3\n",
    "footers under ids": "id,x,y\n1,1.5,2\n2,-3,1250.25\n3,7,.5\nAverage:,2,418\nS.D.,5,721\n",
    "ImageJ's summary": " ,Label,x,y\n1,,1.5,2\n2,,-3,1250.25\n3,,7,.5\n4,Min,-3,.5\n5,Max,7,1250",
    "subtotals": "name,x,y\nA,1.5,2\nSubtotal,1.5,2\nB,-3,1250.25\nC,7,0.5\nTotal,5.5,1252.75",
    "other footers": "n,x,y\nA,1.5,2\nB,-3,1250.25\nC,7,.5\nMean (n=3),,417.6\nCV%,273,173",
    "footers in German": "n;x;y\nA;1,5;2\nB;-3;1250,25\nC;7;0,5\nMittel;1,83;417,58\nAbw.;5;721",
    "S.No": "S.No,x,y\n1,1.5,2\n2,-3,1250.25\n3,7,0.5\n",
    "patients": "x,patient,y\n1.5,101,2\n-3,102,1250.25\n7,103,0.5\n",
    "a key in capitals": "ID,x,y\n8731,1.5,2\n1290,-3,1250.25\n5002,7,0.5\n",
    "sample_id": "sample_id,x,y\n101,1.5,2\n205,-3,1250.25\n317,7,0.5\n",
    "ids last": "x,y,id,ObjectNumber,cluster\n1.5,2,7,1,1\n-3,1250.25,8,2,2\n7,0.5,9,3,1\n",
    "dates and wells": "on,at,x,y\n1.2.2024,1A,1.5,2\n2.2.2024,1B,-3,1250.25\n3.2.2024,2A,7,.5",
    "a code fence": "```csv\nx,y\n1.5,2\n-3,1250.25\n7,0.5\n```\n",
    "an empty column": "x, , y\n1.5, , 2\n-3, , 1250.25\n7, , 0.5\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_reads_the_same(text, tmp_path):
    path = tmp_path / "points.csv"
    path.write_bytes(text.encode())
    table = read_points(path)
    assert table.points.tolist() == POINTS
    assert table.names in (("x", "y"), ("column_1", "column_2"))
    assert ("x" in table.names) == ("y" in text.replace("Survey", ""))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column holds numbers"),
        ("x,y\n", "no column holds numbers"),
        ("x,y\n1,2\n3,NaN\n5,6", "line 3 has 'NaN' for y"),
        ("x,y\n1,oops\n3,4\n5,6", "line 2 has 'oops' for y"),
        ("1,oops\n3,4\n5,6", "line 1 has 'oops'"),
        ("x,y\n1,2\n3\n5,6", "line 3 has '' for y"),
        ("x,y\n1,5,2,5\n3,5,4,5", "commas are decimal marks"),
        ("x;y\n1,5;2.5\n", "decimal mark is ','"),
        ("x\ty\n1,250\t2\n", "line 2 has 1,250.*--decimal"),
        ("x;y\n1.250;2\n", "line 2 has 1.250.*--decimal"),
        ("height\n1,5\n2,25\n", "two numbers or one"),
        ("x,y\n1,(2)\n3,(4)\n5,6", r"line 2 has '\(2\)' for y"),
        ("x,y\n(1),(2)\n3,4\n5,6", r"line 2 has '\(1\)' for x"),
        ("x,y\n1,<0.1\n3,<0.1\n5,6", "line 2 has '<0.1' for y"),
        ("x,y\n1,ND\n3,ND\n5,6", "line 2 has 'ND' for y"),
        ("x,y\n1,12%\n3,40", "line 2 has '12%' for y"),
        ("x,y\n1,$12\n3,40", "line 2 has '.12' for y"),
        ("x,y\n1 mm,2 mm\n3 mm,4 mm", "line 2 has '1 mm' for x"),
        ("400,500,600\n.1,.2,.3\n.3,.1,.2\n.2,.2,.1", "line 1 may be a point, or a header"),
        ("strain,0,2,4,8\na,1,2,3,9\nb,2,3,4,12", "line 1 may be a point.*--header"),
        ("x\n1e999\n", "too large"),
    ],
)
def test_message_names_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_points(text)


def test_decimal_settles_what_is_ambiguous():
    assert parse_points("1,250\t2\n", decimal=",").points.tolist() == [[1.25, 2]]
    assert parse_points("1,250\t2\n", decimal=".").points.tolist() == [[1250, 2]]
    assert parse_points("height\n1,5\n2,25\n", decimal=",").points.tolist() == [[1.5], [2.25]]


def test_an_empty_last_column_is_left_out():
    assert parse_points("x,y\n1.5,\n7,\n9.5,\n").points.tolist() == [[1.5], [7], [9.5]]


def test_columns_by_name_or_position():
    text = "id,Y,X,z\n1,2,3,4\n"
    assert parse_points(text).names == ("Y", "X", "z")
    assert parse_points(text, planar=True).points.tolist() == [[3, 2]]
    assert parse_points(text, columns=["z", 1]).points.tolist() == [[4, 1]]
    with pytest.raises(ValueError, match="the columns are id, Y, X, z"):
        parse_points(text, columns=["w"])
    with pytest.raises(ValueError, match="two columns"):
        parse_points("a,b,c\n1,2,3\n", planar=True)


def test_other_encodings_are_named(tmp_path):
    path = tmp_path / "wide.csv"
    path.write_text("x,y\n1,2\n", "utf-16")
    with pytest.raises(ValueError, match=r"wide\.csv is not UTF-8"):
        read_points(path)


@given(
    st.lists(st.tuples(*[st.floats(-1e30, 1e30)] * 3), min_size=1, max_size=6),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", ".")]),
    st.booleans(),
)
def test_numbers_come_back_exactly(rows, marks, has_header):
    delimiter, decimal = marks
    lines = [delimiter.join(repr(value).replace(".", decimal) for value in row) for row in rows]
    text = "\n".join([delimiter.join("abc")] * has_header + lines)
    assert parse_points(text).points.tolist() == [list(row) for row in rows]


PIECES = [*'0123,,;;\t|  \n\n\r".-+e#x\0٣²', "sep=", "# ", "1,000", "total", "id", "nan", "(m)"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.booleans())
@example("#\n1", False)
def test_any_text_gives_points_or_a_message(text, planar):
    with contextlib.suppress(ValueError):
        points, names = parse_points(text, planar=planar)
        assert points.shape[1:] == (len(names),)
        assert len(points)
        assert np.isfinite(points).all()


def test_a_pandas_frame_without_names():
    assert parse_points(",0,1\n0,1.5,2\n1,3,4\n").points.tolist() == [[1.5, 2], [3, 4]]


@pytest.mark.parametrize("corner", ["name", "Sample ID", "", "Wavelength", "compound"])
def test_headings_may_be_numbers(corner):
    table = parse_points(f"Spectra\n{corner},400,500,600\noak,0.1,0.2,0.3\nelm,0.4,0.5,0.6\n")
    assert table.names == ("400", "500", "600")
    assert table.points.tolist() == [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]


@pytest.mark.parametrize(
    ("text", "names", "count"),
    [
        ("id,400,500\n1,7,8\n2,9,9\n", ("400", "500"), 2),
        ("area,width,400\n1,7,8\n2,9,9\n", ("area", "width", "400"), 2),
        ("400 nm,500 nm\n1,7\n2,9\n", ("400 nm", "500 nm"), 2),
        ("# 400;500\n1;7\n2;9\n", ("column_1", "column_2"), 2),
        ("Ada,400,500\nBo,380,510\nCy,390,470\nDi,420,505\n", ("column_2", "column_3"), 4),
        ("Probe,400,550\na,1,2\nb,3,1\nc,2,2", ("400", "550"), 3),
        ("Land,2019,2020\nPeru,1500,2600\nChad,700,900", ("2019", "2020"), 2),
        ("Station,1,2\nSchool,1.5,2.5\nChurch,3,4", ("column_2", "column_3"), 3),
        ("0,1,2\n.5,1.5,2.5\n1.2,3.1,2.2\n3.3,1.1,2.7", ("column_1", "column_2", "column_3"), 4),
        ("Sample 1,1,2\nSample 2,3,4\n", ("column_2", "column_3"), 2),
        ("lipid,OD,ID,refractive index\n1,2,1.5,1\n", ("lipid", "OD", "ID", "refractive index"), 1),
    ],
)
def test_headings_are_told_from_points(text, names, count):
    table = parse_points(text)
    assert (table.names, len(table.points)) == (names, count)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("who,x\nAda,1\nBo,2\nMax,3\n", "may be summaries: 'Max' on line 4"),
        ("grade,x\naverage,1\ngood,2\naverage,3\n", "may be summaries: 'average' on line 2"),
        ("firm,x,y\nShell,1,2\nTotal,2,3\nBP,3,4", "may be summaries: 'Total' on line 3"),
        ("x,eclipse\n1,total\n2,partial\n3,total", "'total' on line 2, 'total' on line 4"),
        ("x,status\n1,ok\n2,ok\n5,error", "may be summaries: 'error' on line 4"),
        ("n,x\nA,1\nB,2\nC,6\nMean,3", "left out as summaries of the rows above: 'Mean'"),
        ("sample_id,x\n4,1\n9,2\n7,6", "column sample_id is left out"),
        ("on,x\n1 Jan,1\n2 Jan,2\n3 Feb,6", "column on is left out"),
        ("x,share\n1,5%\n2,7%\n6,8%", "column share is left out"),
        ("Oak,1,2\nElm,3,1\nBeech,2,2", "line 1 is read as a point"),
        ("x,y\n1,low\n2,high\n3,4\n", "column y is left out"),
    ],
)
def test_a_doubtful_reading_is_said(text, said):
    with gathered_notices() as lines:
        assert len(parse_points(text).points) == 3
    assert said in lines[0]


@pytest.mark.parametrize(
    "text",
    [
        "patient,control\n120,110\n130,115",
        "case,control,age\n12,11,30\n13,15,40",
        "price,index\n1.5,100\n2.5,104\n3,98",
        "length,Pipe ID,wall\n10,12,1\n20,25,2\n30,37,1",
        "ID,OD\n10,12\n20,24\n30,36",
        "x,y\n1,5\n2,7\n3,6",
    ],
)
def test_measured_columns_stay_whatever_their_heading(text):
    assert parse_points(text).names == tuple(text.split("\n")[0].split(","))


@pytest.mark.parametrize("names", ["A B C D E", "P1 P2 P3 P4 P5", "oak elm oak elm oak"])
def test_a_point_at_the_centre_of_the_others_is_no_summary(names):
    corners = ["0,0", "0,100", "100,0", "100,100", "50,50"]
    text = "\n".join(map(",".join, zip(names.split(), corners, strict=True)))
    assert len(parse_points(text).points) == 5


def test_each_group_may_have_its_summaries():
    text = "n,x\n" + "".join(f"a,{at}\nb,{at + 4}\nMean,{at + 2}\nn,2\n" for at in range(30))
    assert len(parse_points(text).points) == 60


@pytest.mark.parametrize("corner", ["strain,", "name,", ""])
def test_header_settles_what_is_ambiguous(corner):
    text = f"{corner}0,2,4,8\n" + f"{corner and 'a,'}1,2,3,9\n" * 2
    assert parse_points(text, header=True).names == ("0", "2", "4", "8")
    assert parse_points(text, header=False).points[0].tolist() == [0, 2, 4, 8]


@settings(max_examples=500)
@given(st.lists(st.text("012+-eE.,_n", max_size=5), max_size=2), st.sampled_from(".,"))
def test_a_column_at_once_has_the_values_of_its_cells(cells, decimal):
    singly = [cell_value(cell, decimal) for cell in cells]
    assert np.array_equal(column_values(cells, decimal), singly, equal_nan=True)
