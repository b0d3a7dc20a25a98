import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from regionkit.io.read.weight_matrix import read_weight_matrix

WEIGHTS = np.array([[1, 0.5, 0, 0.25], [0.5, 1, 0.75, 0], [0, 0.75, 1, 0.1], [0.25, 0, 0.1, 1]])
HOLLOW = WEIGHTS - np.eye(4)
NUMBERS, LETTERS = [1, 2, 3, 4], list("abcd")


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "w.csv").write_text(text.replace("/", "\n"), encoding="utf-8")
        matrix, names = read_weight_matrix(tmp_path / "w.csv", **options)
        return matrix.toarray().tolist(), names.tolist()

    return read_text


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}, {"sep": " "}])
@pytest.mark.parametrize("names", [LETTERS, [0, 1, 2, 3], ["007", "12", "3", "40"]])
@pytest.mark.parametrize(("header", "index"), [(1, 1), (1, 0), (0, 1), (0, 0)])
def test_tables_from_pandas(read, style, names, header, index):
    text = pd.DataFrame(WEIGHTS, names, names).to_csv(header=header, index=index, **style)
    assert read(text) == (WEIGHTS.tolist(), [*map(str, names)] if header or index else NUMBERS)


@pytest.mark.parametrize("blank", ["", "NA", "-"])
@pytest.mark.parametrize("names", [LETTERS, NUMBERS])
@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("side", [np.array, np.transpose])
def test_one_triangle_with_or_without_its_diagonal(read, side, offset, names, blank):
    table = pd.DataFrame(WEIGHTS, names, names).where(side(np.tri(4, k=-offset, dtype=bool)))
    assert read(table.to_csv(na_rep=blank))[0] == (HOLLOW if offset else WEIGHTS).tolist()


@pytest.mark.parametrize(
    ("text", "weights", "names"),
    [
        ("1/.5 1/0 .75 1/.25 0 .1 1", WEIGHTS, NUMBERS),
        ("1 .5 0 .25/1 .75 0/1 .1/1", WEIGHTS, NUMBERS),
        ("1,.5,0,.25/0,1,.75,0/0,0,1,.1/0,0,0,1", WEIGHTS, NUMBERS),
        (",.5,,.25/.5,,.75,/,.75,,.1/.25,,.1,", HOLLOW, NUMBERS),
        (
            '"a" "b" "c" "d"/"a" 1 .5 0 .25/"b" .5 1 .75 0/"c" 0 .75 1 .1/"d" .25 0 .1 1',
            WEIGHTS,
            LETTERS,
        ),
        ("id,d,c,b,a/a,.25,0,.5,1/b,0,.75,1,.5/c,.1,1,.75,0/d,1,.1,0,.25", WEIGHTS, LETTERS),
        ("Ties//,,a,b/,a,1,2/,b,2,1//From the survey", [[1, 2], [2, 1]], ["a", "b"]),
        (",X1,X2/1,0,3/2,3,0", [[0, 3], [3, 0]], ["1", "2"]),
        (",a,b,c/a,,1,/b,1,,/c,,,", [[0, 1, 0], [1, 0, 0], [0, 0, 0]], LETTERS[:3]),
        (",a,b,Total/a,1,2,3/b,2,5,7/Total,3,7,10", [[1, 2], [2, 5]], ["a", "b"]),
        ("0,1,2/1,0,1/2,1,0", [[0, 1, 2], [1, 0, 1], [2, 1, 0]], [1, 2, 3]),
        ("team,a,b,name/red,1,2,a/blue,2,5,b", [[1, 2], [2, 5]], ["a", "b"]),
        ("name,a,b/,-,-/a,1,2/b,2,5/Sum,3,7", [[1, 2], [2, 5]], ["a", "b"]),
        ("7", [[7]], [1]),
    ],
)
def test_tables_as_people_type_them(read, text, weights, names):
    assert read(text) == (np.asarray(weights).tolist(), names)


@pytest.mark.parametrize("names", [["0.5", "1.0", "2.0", "4.0"], ["1", "1", "2", "2"]])
def test_names_that_are_fractions_or_repeat_are_no_weights(read, names):
    assert read(pd.DataFrame(WEIGHTS, names, names).to_csv()) == (WEIGHTS.tolist(), names)


def test_a_header_of_numbers_with_a_number_in_its_corner_must_be_named(read):
    text = "0,1,2,3/1,0,5,0/2,5,0,6/3,0,6,0"
    with pytest.raises(ValueError, match="--no-header or --header"):
        read(text)
    assert read(text, header=True) == ([[0, 5, 0], [5, 0, 6], [0, 6, 0]], ["1", "2", "3"])
    assert read(text, header=False)[1] == NUMBERS


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("w.txt", np.savetxt),
        ("w.npy", np.save),
        ("w.npz", lambda path, it: np.savez(path, weights=it, names=LETTERS)),
        ("w.npz", lambda path, it: sparse.save_npz(path, sparse.csr_array(it))),
        ("w.mtx", lambda path, it: io.mmwrite(path, sparse.coo_array(it))),
        ("w.mat", lambda path, it: io.savemat(path, {"W": sparse.csc_array(it), "sigma": 2})),
    ],
)
def test_the_files_of_numpy_scipy_and_matlab(tmp_path, name, save):
    path = tmp_path / name
    save(path, WEIGHTS)
    np.testing.assert_array_equal(read_weight_matrix(path).matrix.toarray(), WEIGHTS)
    path.write_bytes(path.read_bytes()[:70])
    with pytest.raises(ValueError, match=name) as caught:
        read_weight_matrix(path)
    assert "bug" not in str(caught.value)


def test_a_file_of_two_matrices_names_them(tmp_path):
    np.savez(tmp_path / "w.npz", near=WEIGHTS, far=HOLLOW)
    with pytest.raises(ValueError, match="holds 2: near, far"):
        read_weight_matrix(tmp_path / "w.npz")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no row holds numbers"),
        ("x,y/1.5,2/3,4/5,6", "3 rows of up to 2 weights"),
        ("from,to,weight/a,b,1/b,c,2/c,d,1/d,a,1", "list of edges"),
        (",a,b,c/a,1,2,3/b,2,1,4", "must be square"),
        (",.5,0,.25/,,.75,0/,,,.1/,,,", "must be square"),
        (".5/0,.75/.25,0,.1", "may or may not hold its diagonal"),
        (",a,b/a,1,2/b,3,1", "row a has 2 in column b, but row b has 3 in column a"),
        ("1,-.5/-.5,1", "row 1 has -0.5 in column 2"),
        ("1,inf,0/inf,1,0/0,0,1", "row 1 has inf in column 2"),
        ("1,NaN,0/NaN,1,0/0,0,1", "line 1 has 'NaN' for weight 2"),
        ("1,2,0/2,1,high/0,3,1", "line 2 has 'high' for weight 3"),
        (",b,c/a,1,2/b,2,1", "line 2 is named 'a'"),
    ],
)
def test_bad_tables_name_their_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)
