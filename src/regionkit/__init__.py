"""Pixels into regions, and regions into shapes.

The public names are listed in ``__init__.pyi``, and each loads on first use.
"""

import lazy_loader

from regionkit.dispatch import with_dask_route as _with_dask_route

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    value = globals()[name] = _with_dask_route(name, _load(name))
    return value
