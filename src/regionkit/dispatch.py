"""Send calls on Dask arrays to ``regionkit.distributed``, without importing Dask for the rest."""

import functools
import importlib
import inspect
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
_LABEL_ARGUMENTS = ("labels", "classes", "markers", "leaves", "mask")


def with_dask_route(name: str, public: Any) -> Any:
    """Wrap a public function so that it hands Dask arguments to its twin, if it has one."""
    if name not in ON_DASK:
        return public
    parameters = inspect.signature(public).parameters.values()
    positions = [it.name for it in parameters if it.kind is it.POSITIONAL_OR_KEYWORD]

    @functools.wraps(public)
    def route(*args: Any, **options: Any) -> Any:
        if len(args) > len(positions) or options.keys() & positions[: len(args)]:
            return public(*args, **options)  # which raises Python's own message
        given = _native_arguments(dict(zip(positions, args, strict=False)) | options)
        if any(map(is_lazy, given.values())):
            folder = "files" if name == "write" else "methods"
            twin = getattr(importlib.import_module(f"regionkit.distributed.{folder}.{name}"), name)
            return twin(**given)
        return public(**given)

    route.__module__ = "regionkit"  # where pickle must look for it
    return route


def is_lazy(value: object) -> bool:
    """Tell whether a value is a Dask array, or an ``Image`` that holds one."""
    from regionkit.image.foreign import is_dask

    return is_dask(getattr(value, "pixels", value))


def _native_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """Convert other libraries' objects first, as only then is it known whether they hold Dask."""
    from regionkit.image.foreign import native, native_labels
    from regionkit.image.same_place import check_same_place

    if "image" in given:
        given["image"] = native(given["image"], given.get("channel_axis", "auto"))
    reference = given.get("image")
    for name in _LABEL_ARGUMENTS:
        if name in given:
            given[name] = native_labels(given[name])
            check_same_place(name, given[name], reference)
            reference = given[name] if reference is None else reference
    return given
