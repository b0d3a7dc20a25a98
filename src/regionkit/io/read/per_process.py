"""What was learnt by opening a file, kept for all the windows that a process reads from it."""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_MOST_KEPT = 16
_opening = threading.Lock()


class PerProcess(Generic[Value]):
    """A value that is left behind in pickling, and that each other process makes again, once."""

    def __init__(self, make: Callable[[], Value], value: Value | None, key: bytes = b"") -> None:
        self._make, self._value, self._key = make, value, key or os.urandom(16)

    def get(self) -> Value:
        if self._value is None:
            with _opening:
                self._value = _slot(self._key).get("value") or self._make()
                _slot(self._key)["value"] = self._value
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._make, None, self._key)


@functools.lru_cache(_MOST_KEPT)
def _slot(key: bytes) -> dict[str, Any]:
    """A worker may unpickle a new copy for each task, and all the copies share this."""
    return {}
