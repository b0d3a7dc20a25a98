"""Why a file cannot be read."""

import contextlib
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path


class RefusedError(ValueError):
    """A file is sound, but cannot be read as asked."""


class TooLargeError(RefusedError):
    """A file's header declares more pixels than the limit."""


class DamagedError(ValueError):
    """A file breaks the rules of its format."""


# What decoders raise to blame the file. Any other error may as well be our own fault.
_DAMAGE = (DamagedError, EOFError, OSError, SyntaxError, struct.error, zlib.error)
_DECODERS = {"PIL", "imagecodecs", "numcodecs", "rasterio", "tifffile", "zarr"}


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in any error of a decoder."""
    try:
        yield
    except RefusedError as error:
        raise type(error)(f"cannot read {path}: {error}") from None
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:  # from the system, which names the cause
            raise
        if isinstance(error, _DAMAGE) or type(error).__module__.partition(".")[0] in _DECODERS:
            cause = f"it is truncated, damaged or of an unsupported kind ({error})"
        else:
            cause = (
                f"unexpected {type(error).__name__} ({error}); if other programs open this file, "
                "that is a bug in regionkit"
            )
        raise ValueError(f"cannot read {path}: {cause}") from error
