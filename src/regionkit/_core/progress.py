"""The progress bar."""

from typing import Any

from tqdm import tqdm


class Progress(tqdm):  # type: ignore[type-arg]
    """tqdm, whose own ``refresh`` keeps the lock of all bars if it fails to write.

    A closed pipe would then hang the other threads of a batch for ever.
    """

    def refresh(self, *_: Any, **__: Any) -> None:
        with self.get_lock():  # type: ignore[no-untyped-call]
            super().refresh(nolock=True)
