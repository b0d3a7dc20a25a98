"""Pixels into regions, and regions into shapes.

The public names are listed in ``__init__.pyi``, and each loads on first use.
"""

import lazy_loader

from regionkit._core.routing import set_step_finder as _set_step_finder
from regionkit.dispatch import find_step as _find_step

_set_step_finder(_find_step)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
