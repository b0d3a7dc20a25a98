"""The one way from a method to its run on Dask, which is imported only when a call needs it."""

import functools
import importlib
import importlib.util
from collections.abc import Callable
from typing import Any

from regionkit._core.routing import is_lazy

_DISTRIBUTED = "regionkit.distributed"


def find_step(module: str, name: str) -> Callable[..., Any]:
    """Return the counterpart of a step that is marked ``on_dask``."""
    step: Callable[..., Any] = getattr(importlib.import_module(f"{_DISTRIBUTED}.{module}"), name)
    return step


def runs_on_dask(method: str) -> bool:
    """Tell whether a public function can work chunk by chunk."""
    return importlib.util.find_spec(f"{_DISTRIBUTED}.methods.{method}") is not None


def with_twin(name: str, public: Any) -> Any:
    """Send lazy calls to a function that restates the whole signature, where one is left."""
    if name != "write" and not runs_on_dask(name):
        return public
    from regionkit.image.foreign import native
    from regionkit.image.gate import takes_images

    @functools.wraps(public)
    def route(*args: Any, **options: Any) -> Any:
        if any(is_lazy(native(it)) for it in (*args, *options.values())):
            folder = "files" if name == "write" else "methods"
            twin = getattr(importlib.import_module(f"{_DISTRIBUTED}.{folder}.{name}"), name, None)
            if twin:
                return takes_images(twin)(*args, **options)
        return public(*args, **options)

    route.__module__ = "regionkit"
    return route
