"""Compute chunks a second time, rather than keep them in memory from one pass to the next.

Dask's own ``graph_manipulation.bind`` leaves most kinds of task shared between the two passes.
"""

import functools
from collections.abc import Mapping
from typing import Any, TypeVar

import dask.core
from dask.delayed import Delayed
from dask.task_spec import Alias, GraphNode, Task, TaskRef

from regionkit.distributed.engine.chunks import Key, Layer, PerChunk

Value = TypeVar("Value")


def afresh(values: PerChunk[Value], after: PerChunk[Any] | Delayed) -> PerChunk[Value]:
    """Copy all tasks behind the values. Those of a chunk wait for its value of ``after``."""
    nodes = _computed_nodes(dict(values.graph))
    layer = Layer("afresh", values, after)
    copies: dict[Key, Key] = {key: (layer.name, serial) for serial, key in enumerate(nodes)}
    for index in values.grid.boxes:
        gate = after.key(index) if isinstance(after, PerChunk) else after.key
        pending: list[Key] = [values.key(index)]
        while pending:
            if copies[key := pending.pop()] not in layer.tasks:
                inputs = [source for source in nodes[key].dependencies if source in copies]
                copy = nodes[key].substitute(copies, key=copies[key])
                gated = copy if inputs else Task(copies[key], _first, copy, TaskRef(gate))
                layer.tasks[copies[key]] = gated
                pending += inputs
        layer.tasks[layer.name, *index] = Alias((layer.name, *index), copies[values.key(index)])
    return layer.per_chunk(values.grid)


def _computed_nodes(graph: Mapping[Key, Any]) -> dict[Key, GraphNode]:
    """Return a graph's tasks as nodes, less its plain data and what a cluster already holds."""
    nodes: dict[Key, GraphNode] = {}
    for key, entry in graph.items():
        inputs = list(dask.core.get_dependencies(graph, key))
        if key in inputs or not (inputs or dask.core.istask(entry)):
            continue
        if not isinstance(entry, GraphNode):  # a tuple, or another key, in Dask's older notation
            parts = dask.core.preorder_traversal([entry])
            inputs += [part.key for part in parts if isinstance(part, TaskRef)]  # futures
            evaluate = functools.partial(_evaluate, key, entry, inputs)
            entry = Task(key, evaluate, *map(TaskRef, inputs))
        nodes[key] = entry
    return nodes


def _evaluate(key: Key, entry: Any, inputs: list[Key], *values: Any) -> Any:
    return dask.core.get({key: entry}, [key], cache=dict(zip(inputs, values, strict=True)))[0]


def _first(value: Value, _: object) -> Value:
    return value
