"""The way from a method to its run on Dask, which is imported only when a call needs it."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any

_DISTRIBUTED = "regionkit.distributed"


def find_step(module: str, name: str) -> Callable[..., Any]:
    """Return the counterpart of a step that is marked ``on_dask``."""
    step: Callable[..., Any] = getattr(importlib.import_module(f"{_DISTRIBUTED}.{module}"), name)
    return step


def runs_on_dask(method: str) -> bool:
    """Tell whether a public function, or its command, can work chunk by chunk."""
    return (
        importlib.util.find_spec(f"{_DISTRIBUTED}.methods.{method.replace('-', '_')}") is not None
    )
