"""Send calls on Dask arrays to ``regionkit.distributed``, without importing Dask for the rest."""

import functools
import importlib
from typing import Any

# Each has a twin with the same name and arguments in the module of that name in distributed/.
ON_DASK = frozenset(
    {
        "adjacency",
        "components",
        "felzenszwalb",
        "kmeans",
        "measure",
        "minstpixel",
        "objects",
        "polygons",
        "remove_small",
        "segment",
        "superpixels",
        "watershed",
        "write",
    }
)


def with_dask_route(name: str, public: Any) -> Any:
    """Wrap a public function so that it hands Dask arguments to its twin, if it has one."""
    if name not in ON_DASK:
        return public

    @functools.wraps(public)
    def route(*args: Any, **options: Any) -> Any:
        if any(map(is_lazy, (*args, *options.values()))):
            twin = getattr(importlib.import_module(f"regionkit.distributed.{name}"), name)
            return twin(*args, **options)
        return public(*args, **options)

    route.__module__ = "regionkit"  # where pickle must look for it
    return route


def is_lazy(value: object) -> bool:
    """Tell whether a value is a Dask array, or an ``Image`` that holds one."""
    return hasattr(getattr(value, "pixels", value), "__dask_graph__")
