"""Mark the steps that Dask can run, without knowing of Dask or of ``regionkit.distributed``."""

import functools
import sys
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
StepFinder: TypeAlias = Callable[[str, str], Callable[..., Any]]

_find_step: StepFinder


def set_step_finder(finder: StepFinder) -> None:
    """Say how to find a step's counterpart, given its module in ``distributed`` and its name."""
    global _find_step
    _find_step = finder


def on_dask(
    module: str,
) -> Callable[
    [Callable[Concatenate[Any, Arguments], Result]], Callable[Concatenate[Any, Arguments], Result]
]:
    """Hand a step's calls with a lazy argument to the function of its name in that module."""

    def mark(step: Callable[..., Result]) -> Callable[..., Result]:
        @functools.wraps(step)
        def route(*args: Any, **options: Any) -> Result:
            is_for_dask = any(map(is_lazy, (*args, *options.values())))
            chosen = _find_step(module, step.__name__) if is_for_dask else step
            return chosen(*args, **options)

        return route

    return mark


def is_dask(value: object) -> bool:
    """Tell whether a value is a Dask array. A caller who holds one has imported Dask."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def is_lazy(value: object) -> bool:
    """Tell whether a value is a Dask array, an ``Image`` that holds one, or calls itself lazy."""
    return is_dask(getattr(value, "pixels", value)) or getattr(value, "is_lazy", None) is True
