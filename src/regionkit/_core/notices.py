"""One line about a choice that a call made for its caller, such as which series it read."""

import contextlib
import contextvars
import logging
from collections.abc import Iterator

_gathered: contextvars.ContextVar[list[str] | None] = contextvars.ContextVar("lines", default=None)


def notice(message: str, *, routine: bool = False) -> None:
    """Log a line as a warning, or as information if it is routine, unless it is being gathered."""
    if (lines := _gathered.get()) is None:
        logging.getLogger("regionkit").log(logging.INFO if routine else logging.WARNING, message)
    elif message not in lines:
        lines.append(message)


@contextlib.contextmanager
def gathered_notices() -> Iterator[list[str]]:
    """Collect this thread's notices, each once, for a command to print with its result."""
    lines: list[str] = []
    token = _gathered.set(lines)
    try:
        yield lines
    finally:
        _gathered.reset(token)
