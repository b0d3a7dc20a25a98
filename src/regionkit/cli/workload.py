"""Whether a command works on an image in memory, or chunk by chunk."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from regionkit._core import memory
from regionkit._core.checks import require_extra
from regionkit.cli.costs import working_bytes
from regionkit.cli.inputs import Reader
from regionkit.dispatch import runs_on_dask
from regionkit.io.errors import RefusedError, TooLargeError
from regionkit.io.zarr_folder import is_zarr

if TYPE_CHECKING:
    from regionkit.io.read.options import Header

Result = TypeVar("Result")


class NeedsChunksError(Exception):
    """An image was given to one worker of a cluster, but has to be spread over all of them."""


@dataclasses.dataclass(frozen=True)
class Workload:
    """What a command will do to each image, as far as that decides the memory it takes."""

    command: str
    options: Mapping[str, Any]
    lazy: bool | None = None
    """``None`` goes by chunks for Zarr, and for what would not fit."""
    on_worker: bool = False

    @property
    def has_chunks(self) -> bool:
        return self.command == "export" or runs_on_dask(self.command)

    def bytes_for(self, header: "Header") -> int:
        """Estimate the peak memory for an image, all of whose time points are decoded."""
        shape = header.lengths("ZYX")
        shape = shape[-2:] if shape[:-2] == (1,) else shape
        n_copies = 1 + (header.n_channels > 1)  # pixels that lack some bands are filled in a copy
        return n_copies * header.n_bytes + working_bytes(
            self.command, shape, header.n_channels, self.options
        )

    def open(
        self, read_with: Callable[[Reader], Result], reader: Reader, paths: Sequence[Path]
    ) -> Result:
        """Read an input into memory if the work on it fits there, and otherwise lazily."""

        def read(**choices: Any) -> Result:
            return read_with(dataclasses.replace(reader, **choices))

        if self.lazy is not None:
            return read(lazy=self.lazy)
        if not self.has_chunks:
            return read(fits=self._fits_or_refuse)
        if not any(map(is_zarr, paths)):
            try:
                return read(fits=self._fits)
            except TooLargeError as error:
                require_extra("dask", f"{error}. Without --in-memory, it")
        if self.on_worker:
            raise NeedsChunksError
        return read(lazy=True)

    def _fits(self, header: "Header") -> bool:
        return memory.fits(self.bytes_for(header))

    def _fits_or_refuse(self, header: "Header") -> bool:
        try:
            memory.check_fits(self.bytes_for(header), f"{self.command}, which has no chunks,")
        except ValueError as error:
            raise RefusedError(f"{error}; --in-memory tries all the same") from None
        return True
