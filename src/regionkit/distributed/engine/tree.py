"""Reductions over a tree of neighbouring chunks, and the way back down to each chunk."""

import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from dask.delayed import Delayed

from regionkit._core.box import Box, Triple
from regionkit.distributed.engine.chunks import Key, Layer, PerChunk, identity, step_name
from regionkit.distributed.engine.grid import ChunkGrid
from regionkit.distributed.engine.stored import Stored

Summary = TypeVar("Summary")
Memo = TypeVar("Memo")
Answer = TypeVar("Answer")

# A node's address is its level, with chunks at 0, and then its index on that level.
_SUMMARY, _JOINED, _MEMO, _ANSWERS, _ANSWER = range(-1, -6, -1)


class _Node(NamedTuple):
    address: Triple
    box: Box
    children: list[Triple]


def reduce_tree(
    leaves: PerChunk[Summary], join: Callable[[Box, list[Summary]], Summary], *, fan_in: int = 2
) -> Delayed:
    """Reduce the chunks' values to one.

    ``join(box, parts)`` gets the values of up to ``fan_in`` neighbours along each axis, in raster
    order, and the box that they fill. It runs at least once, last with the whole image's box.
    """
    layer = Layer(step_name(join), leaves)
    keys = _leaf_keys(leaves)
    for node in _nodes(leaves.grid, fan_in):
        parts = [keys[child] for child in node.children]
        work = functools.partial(_join, join, node.box)
        keys[node.address] = root = layer.add(node.address, work, *parts)
    return layer.delayed(root)


def sweep_tree(
    leaves: PerChunk[Summary],
    join: Callable[[Box, list[Summary]], tuple[Summary, Memo]],
    split: Callable[[Memo, Any], Sequence[Answer]],
    *,
    at_root: Callable[[Summary], Any] = identity,
    fan_in: int = 2,
    store_memos: bool = True,
) -> PerChunk[Answer]:
    """Reduce as ``reduce_tree`` does, and then carry an answer back down to each chunk.

    ``join`` also returns a memo, which waits as a ``Stored``. ``split(memo, answer)`` turns a
    node's answer into one for each of its parts. The root's answer is ``at_root(summary)``.
    Memos that keep their bulk on disk by themselves are better left without ``store_memos``.
    """
    layer = Layer(step_name(join), leaves)
    nodes, summaries, memos = list(_nodes(leaves.grid, fan_in)), _leaf_keys(leaves), {}
    for address, box, children in nodes:
        work = functools.partial(_join_and_store if store_memos else _join, join, box)
        joined = layer.add((_JOINED, *address), work, *(summaries[child] for child in children))
        summaries[address] = layer.add((_SUMMARY, *address), operator.itemgetter(0), joined)
        memos[address] = layer.add((_MEMO, *address), operator.itemgetter(1), joined)
    descend = functools.partial(_load_and_split, split) if store_memos else split
    root = nodes[-1].address
    answers = {root: layer.add((_ANSWER, *root), at_root, summaries[root])}
    for address, _, children in reversed(nodes):
        parted = layer.add((_ANSWERS, *address), descend, memos[address], answers[address])
        for place, (level, *index) in enumerate(children):
            name = (_ANSWER, level, *index) if level else tuple(index)
            answers[level, *index] = layer.add(name, operator.itemgetter(place), parted)
    return layer.per_chunk(leaves.grid)


def gather(values: PerChunk[Summary], chunks: Sequence[Triple] = ()) -> list[Summary]:
    """Compute a small value now, for these chunks or else for all in raster order."""
    layer = Layer("gather", values)
    key = layer.add((0,), _listed, *map(values.key, chunks or values.grid.boxes))
    return list(layer.delayed(key).compute())


def _nodes(grid: ChunkGrid, fan_in: int) -> Iterator[_Node]:
    """Yield the inner nodes, each after its children."""
    boxes = {(0, *index): box for index, box in grid.boxes.items()}
    while True:
        families = defaultdict(list)
        for level, *index in boxes:
            families[level + 1, *(at // fan_in for at in index)].append((level, *index))
        boxes = {
            address: boxes[children[0]]._replace(stop=boxes[children[-1]].stop)
            for address, children in families.items()
        }
        yield from (_Node(address, box, families[address]) for address, box in boxes.items())
        if len(boxes) == 1:
            return


def _leaf_keys(leaves: PerChunk[Any]) -> dict[Triple, Key]:
    return {(0, *index): leaves.key(index) for index in leaves.grid.boxes}


def _listed(*values: Any) -> list[Any]:
    return list(values)


def _join(join: Callable[..., Any], box: Box, *parts: Any) -> Any:
    return join(box, list(parts))


def _join_and_store(join: Callable[..., Any], box: Box, *parts: Any) -> tuple[Any, Stored[Any]]:
    summary, memo = join(box, list(parts))
    return summary, Stored(memo)


def _load_and_split(split: Callable[..., Any], memo: Stored[Any], answer: Any) -> Any:
    return split(memo.load(), answer)
