"""Where a plot is drawn."""

from typing import TYPE_CHECKING, Any

from regionkit._core.checks import require_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def new_figure(size: tuple[float, float] | None = None) -> "Figure":
    """Return a pyplot figure, which ``plt.show`` and notebooks display."""
    require_extra("plot", "Plotting")
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained")


def axes_or_new(ax: "Axes | None", **options: Any) -> "Axes":
    """Return the caller's axes, or those of a new figure."""
    return new_figure().add_subplot(**options) if ax is None else ax
