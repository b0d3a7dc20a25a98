"""Bring stored axes into the order of ``Image``."""

from regionkit._core.arrays import Array


def arrange(pixels: Array, axes: str) -> tuple[Array, str]:
    """Order the axes as TZYXC, with one channel axis at most and no needless ones."""
    order = sorted(range(len(axes)), key=lambda at: "TZYXC".index(axes[at]))
    pixels = pixels.transpose(order)
    axes = "".join(axes[at] for at in order).rstrip("C")
    if pixels.ndim > len(axes):
        pixels = pixels.reshape((*pixels.shape[: len(axes)], -1))
        pixels, axes = (pixels[..., 0], axes) if pixels.shape[-1] == 1 else (pixels, axes + "C")
    if axes[0] == "T" and len(pixels) == 1:
        return pixels[0], axes[1:]
    return pixels, axes
