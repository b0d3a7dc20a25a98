"""The schedulers that the commands run on: this machine's threads, or an existing cluster."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, TypeVar

import dask.config
from dask.callbacks import Callback

from regionkit._core.progress import Progress
from regionkit._core.threads import get_threads
from regionkit.distributed.engine.streaming import PROGRESS_SETTING

Result = TypeVar("Result")

_SECONDS_TO_CONNECT = 5


@contextlib.contextmanager
def with_progress(name: str) -> Iterator[None]:
    """Compute on as many threads as regionkit uses, with a progress bar for each pass."""
    if dask.config.get(PROGRESS_SETTING, False):  # a cluster shows its own
        yield
        return
    with (
        Progress(desc=name, unit="task", leave=False) as bar,
        ThreadPoolExecutor(get_threads()) as pool,  # Dask's own would hold up Ctrl-C
        dask.config.set(pool=pool),
    ):
        passes = 0

        def start(_: Any, state: dict[str, Any]) -> None:
            nonlocal passes
            passes += 1
            bar.set_description(f"{name}, pass {passes}", refresh=False)
            bar.reset(len(state["ready"]) + len(state["waiting"]))

        with Callback(start_state=start, posttask=lambda *_: bar.update()):
            yield


class Cluster:
    """A connection to a ``distributed`` scheduler. While it is open, Dask computes there."""

    def __init__(self, address: str) -> None:
        from distributed import Client

        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # errors reach the user once
        self._address = address
        try:
            self._client = Client(address, timeout=_SECONDS_TO_CONNECT)
        except OSError as error:
            raise ConnectionError(
                f"no Dask scheduler answered at {address} within {_SECONDS_TO_CONNECT} seconds; "
                "check the address, or leave out --scheduler to work on this machine"
            ) from error
        except ValueError as error:
            raise ValueError(
                f"--scheduler must be an address like tcp://host:8786, not {address!r}"
            ) from error

    @property
    def n_threads(self) -> int:
        return sum(self._client.nthreads().values())

    def call(self, work: Callable[[], Result]) -> Result:
        """Run a function on some worker, and wait for its result."""
        with self.computing():
            result: Result = self._client.submit(work, pure=False).result()
        return result

    @contextlib.contextmanager
    def computing(self) -> Iterator[None]:
        """Turn the ways in which a cluster fails into errors that say what to do."""
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        try:
            yield
        except KilledWorker as error:
            raise OSError(
                "several workers died on the same task, most likely for lack of memory"
            ) from error
        except (CancelledError, CommClosedError) as error:
            raise ConnectionError(f"lost the Dask scheduler at {self._address}") from error

    def __enter__(self) -> "Cluster":
        self._settings = dask.config.set({PROGRESS_SETTING: True})
        return self

    def __exit__(self, *error: Any) -> None:
        self._settings.__exit__(*error)
        self._client.close()
