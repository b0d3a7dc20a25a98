"""The root element of every SVG picture."""

import re
from html import escape

_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def svg_picture(body: str, **attributes: object) -> str:
    """Wrap elements in a picture. An attribute ``stroke_width`` stands for ``stroke-width``."""
    pairs = "".join(f' {name.replace("_", "-")}="{value}"' for name, value in attributes.items())
    return f'<svg xmlns="http://www.w3.org/2000/svg"{pairs}>{body}</svg>'


def svg_document(body: str, shape: tuple[int, ...], title: str) -> str:
    """Wrap filled paths in a picture whose units are the pixels of an image of this shape."""
    height, width = shape
    title = escape(_NOT_IN_XML.sub("\ufffd", title))
    heading = f"<title>{title}</title>\n" if title else ""
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    return svg_picture(f"\n{heading}{body}", **size, fill_rule="evenodd") + "\n"


def seamless_group(paths: str, name: str) -> str:
    """Group opaque paths that share boundaries.

    Where two antialiased shapes meet, neither covers the pixel and a hairline shows. A copy without
    antialiasing lies beneath them and fills those, at any zoom.
    """
    return (
        f'<use xmlns:xlink="http://www.w3.org/1999/xlink" xlink:href="#{name}" '
        f'shape-rendering="crispEdges"/>\n<g id="{name}">\n{paths}</g>\n'
    )
