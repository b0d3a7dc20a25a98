"""Write Matplotlib figures from a command."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from regionkit._core.checks import require_extra
from regionkit.cli.frame.options import Option
from regionkit.cli.frame.paths import OUTPUT_PATH
from regionkit.io.output_formats import Trait, has_trait, suffixes_with
from regionkit.io.write.drafts import atomic_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_drawing = threading.Lock()  # Matplotlib's caches are not safe across threads


def check_figure(path: Path) -> None:
    """Refuse a figure that could not be written."""
    if not has_trait(path, Trait.FIGURE):
        known = " ".join(suffixes_with(Trait.FIGURE))
        raise ValueError(f"a figure must end in one of {known}, unlike {path}")
    require_extra("plot", f"Drawing {path}")


def figure_option(*names: str, **settings: Any) -> Option:
    """Return an option that names a figure, which is checked before any work starts."""

    def check(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
        if path is not None:
            check_figure(path)
        return path

    return Option(*names, type=OUTPUT_PATH, callback=check, **settings)


def write_figure(
    path: Path, draw: Callable[["Figure"], object], size: tuple[float, float] = (7, 5)
) -> None:
    """Draw on a new figure of this size in inches, and save it whole or not at all."""
    from matplotlib.figure import Figure

    with _drawing, atomic_path(path) as draft:
        figure = Figure(size, dpi=120, layout="constrained")
        draw(figure)
        figure.savefig(draft)
