"""Write Matplotlib figures from a command."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from regionkit._core.checks import require_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
_drawing = threading.Lock()  # Matplotlib's caches are not safe across threads


def check_figure(path: Path) -> None:
    """Refuse a figure that could not be written."""
    if path.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"a figure must end in one of {' '.join(_SUFFIXES)}, unlike {path}")
    require_extra("plot", f"Drawing {path}")


def figure_callback(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Check an option that names a figure, before any work starts."""
    if path is not None:
        check_figure(path)
    return path


def write_figure(
    path: Path, draw: Callable[["Figure"], object], size: tuple[float, float] = (7, 5)
) -> None:
    """Draw on a new figure of this size in inches, and save it whole or not at all."""
    from matplotlib.figure import Figure

    from regionkit.io.write.drafts import atomic_path

    with _drawing, atomic_path(path) as draft:
        figure = Figure(size, dpi=120, layout="constrained")
        draw(figure)
        figure.savefig(draft)
