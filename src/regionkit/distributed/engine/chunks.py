"""One lazy value for each chunk of an image, and the way from and to Dask arrays.

Each step adds one layer to the graph. A ``dask.delayed`` call for each chunk would merge all
earlier layers once a chunk, which takes quadratic time.
"""

import dataclasses
import functools
import math
import operator
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeAlias, TypeVar

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from numpy.typing import DTypeLike

from regionkit._core.arrays import Array
from regionkit._core.box import Triple
from regionkit._core.threads import one_thread
from regionkit.distributed.engine.grid import ChunkGrid

Value = TypeVar("Value")
Result = TypeVar("Result")
Key: TypeAlias = Any


@dataclasses.dataclass(frozen=True, eq=False)
class PerChunk(Generic[Value]):
    """A value of any type for each chunk, yet to be computed."""

    grid: ChunkGrid
    name: str
    graph: HighLevelGraph

    def key(self, index: Triple) -> Key:
        return (self.name, *index)

    def split(self, count: int) -> list["PerChunk[Any]"]:
        """Part a tuple into its items, so that each is moved, kept and freed by itself."""
        return [map_chunks(operator.getitem, self, item) for item in range(count)]

    def __dask_graph__(self) -> HighLevelGraph:
        return self.graph

    def __dask_layers__(self) -> tuple[str]:
        return (self.name,)

    def __dask_keys__(self) -> list[Key]:
        return [self.key(index) for index in self.grid.boxes]


class Layer:
    """The tasks of one step. Their keys are the layer's name and an index."""

    def __init__(self, step: str, *sources: Any) -> None:
        self.name = _unique_name(step)
        self._sources = sources
        self.tasks: dict[Key, Any] = {}

    def add(self, index: Triple, work: Callable[..., Any], *inputs: Key) -> Key:
        """Add a task that calls ``work`` on the values of other keys, and return its own key."""
        key = (self.name, *index)
        self.tasks[key] = Task(key, functools.partial(_run, work), *map(TaskRef, inputs))
        return key

    def graph(self) -> HighLevelGraph:
        return HighLevelGraph.from_collections(self.name, self.tasks, self._sources)

    def per_chunk(self, grid: ChunkGrid) -> PerChunk[Any]:
        return PerChunk(grid, self.name, self.graph())

    def delayed(self, key: Key) -> Delayed:
        return Delayed(key, self.graph(), layer=self.name)


def map_chunks(work: Callable[..., Result], *arguments: Any) -> PerChunk[Result]:
    """Call ``work`` once a chunk. It must not change its arguments.

    A ``PerChunk`` argument arrives as that chunk's value, a ``ChunkGrid`` as its ``Box`` and a
    ``Delayed`` as its one value. Any other arrives as it is.
    """
    lazy = {at: it for at, it in enumerate(arguments) if isinstance(it, PerChunk | Delayed)}
    grid = _common_grid(arguments)
    layer = Layer(step_name(work), *lazy.values())
    for index, box in grid.boxes.items():
        known = [
            None if at in lazy else box if isinstance(it, ChunkGrid) else it
            for at, it in enumerate(arguments)
        ]
        keys = [it.key(index) if isinstance(it, PerChunk) else it.key for it in lazy.values()]
        layer.add(index, functools.partial(_call, work, known, tuple(lazy)), *keys)
    return layer.per_chunk(grid)


def from_values(grid: ChunkGrid, values: Mapping[Triple, Value]) -> PerChunk[Value]:
    """Hand each chunk its own part of what the caller holds, by the chunk's index."""
    layer = Layer("given")
    for index in grid.boxes:
        layer.add(index, functools.partial(identity, values[index]))
    return layer.per_chunk(grid)


def grid_of(ndim: int, *arrays: Any) -> ChunkGrid:
    """Return the chunks along the first ``ndim`` axes of the first Dask array, less empty ones."""
    array = next(array for array in arrays if isinstance(array, da.Array))
    chunks = [tuple(filter(None, lengths)) for lengths in array.chunks[:ndim]]
    return ChunkGrid(((1,),) * (3 - ndim) + tuple(chunks), ndim)


def check_sized(name: str, array: Any) -> None:
    """Refuse a Dask array whose shape is not known."""
    if any(map(math.isnan, getattr(array, "shape", ()))):
        raise ValueError(
            f"{name} must have a known shape, not {array.shape}; call compute_chunk_sizes() on it"
        )


def from_array(array: Any, grid: ChunkGrid) -> PerChunk[Array]:
    """Cut a Dask or NumPy array along a grid, into (Z, H, W) blocks with any further axes whole."""
    chunks = grid.chunks[-grid.ndim :] + tuple((length,) for length in array.shape[grid.ndim :])
    if isinstance(array, da.Array):
        array = array.rechunk(chunks)
    else:
        array = da.from_array(np.asarray(array), chunks, name=False)
    array = array if grid.ndim == 3 else array[None]
    layer = Layer("block", array)
    for index in grid.boxes:
        layer.add(index, np.asarray, (array.name, *index) + (0,) * (array.ndim - 3))
    return layer.per_chunk(grid)


def to_array(blocks: PerChunk[Array], dtype: DTypeLike) -> da.Array:
    """Join (Z, H, W) blocks into a Dask array with the image's own 2 or 3 axes."""
    grid = blocks.grid
    layer = Layer("labels", blocks)
    for index, box in grid.boxes.items():
        shape = functools.partial(_shaped, box.shape[-grid.ndim :], dtype)
        layer.add(index[-grid.ndim :], shape, blocks.key(index))
    meta = np.empty((0,) * grid.ndim, dtype)
    return da.Array(layer.graph(), layer.name, grid.chunks[-grid.ndim :], meta=meta)


def step_name(work: Callable[..., Any]) -> str:
    """Return the name under which Dask's dashboard lists the calls of a function."""
    return str(getattr(getattr(work, "func", work), "__name__", "step")).strip("_<>")


def identity(value: Value) -> Value:
    return value


def _common_grid(arguments: Iterable[Any]) -> ChunkGrid:
    grid, *others = (
        it if isinstance(it, ChunkGrid) else it.grid
        for it in arguments
        if isinstance(it, PerChunk | ChunkGrid)
    )
    if any(other != grid for other in others):
        raise ValueError("the values of one step must lie on one grid of chunks")
    return grid


def _unique_name(step: str) -> str:
    return f"{step}-{uuid.uuid4().hex}"


def _run(work: Callable[..., Result], *values: Any) -> Result:
    with one_thread():  # the scheduler decides how many cores are busy
        return work(*values)


def _call(work: Callable[..., Result], known: list[Any], at: Iterable[int], *values: Any) -> Result:
    computed = dict(zip(at, values, strict=True))
    return work(*(computed.get(place, it) for place, it in enumerate(known)))


def _shaped(shape: Triple, dtype: DTypeLike, block: Array) -> Array:
    return np.asarray(block, dtype).reshape(shape)
