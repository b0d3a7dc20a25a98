"""Why a file cannot be read."""

import contextlib
import errno
import json
import struct
import traceback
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
_DAMAGE = (
    DamagedError,
    EOFError,
    OSError,
    SyntaxError,
    UnicodeDecodeError,
    json.JSONDecodeError,
    struct.error,
    zlib.error,
)
_DECODERS = {"PIL", "imagecodecs", "numcodecs", "rasterio", "tifffile", "zarr"}
_NO_SUCH_OFFSET = (errno.EINVAL, errno.EOVERFLOW)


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
        if _is_from_system(error):  # which names the cause
            raise
        if isinstance(error, _DAMAGE) or _package(type(error).__module__) in _DECODERS:
            cause = f"it is truncated, damaged or of an unsupported kind ({error})"
        else:
            cause = (
                f"unexpected {type(error).__name__} ({error}); if other programs open this file, "
                "that is a bug in regionkit"
            )
        raise ValueError(f"cannot read {path}: {cause}") from error


@contextlib.contextmanager
def parsed_by(*packages: str) -> Iterator[None]:
    """Blame the file if a parser, which we give nothing but the file, trips in its own code.

    Parsers meet a nonsensical header with whatever error comes first. An error that arises in our
    code, as that of a wrong call does, is left as it is.
    """
    try:
        yield
    except (ImportError, MemoryError, OSError):
        raise
    except Exception as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if _package(frame.f_globals.get("__name__", "")) not in packages:
            raise
        raise DamagedError(str(error) or "its header makes no sense") from error


def _is_from_system(error: Exception) -> bool:
    if not isinstance(error, OSError):
        return False
    return bool(error.filename) or error.errno not in (None, *_NO_SUCH_OFFSET)


def _package(module: str) -> str:
    return module.partition(".")[0]
