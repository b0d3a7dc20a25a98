"""The affinity matrix of a graph, from a table or from the files of NumPy, SciPy and MATLAB."""

import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit.cluster.cuts.graph import find_asymmetry
from regionkit.cluster.points import LARGEST_VALUE
from regionkit.io.errors import RefusedError, parsed_by, reading
from regionkit.io.read.graph_text import MOST_VERTICES
from regionkit.io.read.weight_table import parse_weight_table


class WeightMatrix(NamedTuple):
    matrix: Any
    """A SciPy sparse array: square, symmetric, finite and not negative."""
    names: Array
    """One a vertex: the file's own as text, or else numbers from 1."""


def read_weight_matrix(
    path: Path, *, decimal: str | None = None, header: bool | None = None
) -> WeightMatrix:
    """Read a square matrix, or one triangle of it. The options are those of ``read_points``."""
    names = None
    try:
        if load := _LOADERS.get(path.suffix.lower()):
            weights = _load(path, load)
        else:
            weights, names = parse_weight_table(path.read_text("utf-8-sig"), decimal, header)
        return _checked(weights, names)
    except UnicodeDecodeError:
        known = " ".join(_LOADERS)
        raise ValueError(
            f"{path} is not UTF-8 text; save it as CSV in UTF-8, or as one of {known}"
        ) from None
    except ValueError as error:
        raise ValueError(error if str(path) in str(error) else f"{path}: {error}") from None


def _load(path: Path, load: Callable[[Path], Any]) -> Any:
    with reading(path), parsed_by("ast", "numpy", "scipy", "tokenize", "zipfile"):
        return load(path)


def _load_npz(path: Path) -> Any:
    from scipy import sparse

    with zipfile.ZipFile(path) as archive:
        is_sparse = {"format.npy", "shape.npy", "data.npy"} <= set(archive.namelist())
    if is_sparse:
        return sparse.load_npz(path)
    with np.load(path) as arrays:
        return _only_matrix(dict(arrays))


def _load_mat(path: Path) -> Any:
    from scipy.io import loadmat

    return _only_matrix(loadmat(path))


def _load_mtx(path: Path) -> Any:
    from scipy.io import mmread

    return mmread(path)


_LOADERS: dict[str, Callable[[Path], Any]] = {
    ".npy": np.load,
    ".npz": _load_npz,
    ".mtx": _load_mtx,
    ".mat": _load_mat,
}


def _only_matrix(variables: dict[str, Any]) -> Any:
    """Return the one square matrix among named variables. MATLAB's scalars are 1 × 1."""
    square = [name for name, it in variables.items() if _is_square(it) and it.shape[0] > 1]
    if len(square) != 1:
        found = f"{len(square)}: {', '.join(square)}" if square else "none"
        raise RefusedError(f"it must hold one square matrix, but holds {found}")
    return variables[square[0]]


def _is_square(values: Any) -> bool:
    shape: tuple[int, ...] = getattr(values, "shape", ())
    return len(shape) == 2 and shape[0] == shape[1] > 0 and values.dtype.kind in "biuf"


def _checked(weights: Any, given_names: list[str] | None) -> WeightMatrix:
    from scipy import sparse

    if not _is_square(weights):
        found = f"{weights.dtype} of shape {weights.shape}" if hasattr(weights, "shape") else "this"
        raise ValueError(f"weights must be a square matrix of real numbers, not {found}")
    if (count := weights.shape[0]) > MOST_VERTICES:
        raise ValueError(f"it has {count:,} vertices, and the limit is {MOST_VERTICES:,}")
    names = np.arange(count) + 1 if given_names is None else np.array(given_names)
    matrix = sparse.csr_array(weights.astype(np.float64))

    def entry(row: int, column: int) -> str:
        return f"row {names[row]} has {matrix[row, column]:g} in column {names[column]}"

    cells = matrix.tocoo()
    for at in np.flatnonzero(~((cells.data >= 0) & (cells.data <= LARGEST_VALUE)))[:1]:
        raise ValueError(
            f"{entry(cells.row[at], cells.col[at])}, but weights are finite and from 0"
        )
    above, below = sparse.triu(matrix, 1), sparse.tril(matrix, -1)
    if bool(above.count_nonzero()) != bool(below.count_nonzero()):
        notice("only one triangle of the matrix holds weights, so they count both ways")
        matrix = sparse.csr_array(matrix + above.T + below.T)
    if pair := find_asymmetry(matrix):
        raise ValueError(
            f"{entry(*pair)}, but {entry(*pair[::-1])}; weights must be the same both ways"
        )
    return WeightMatrix(matrix, names)
