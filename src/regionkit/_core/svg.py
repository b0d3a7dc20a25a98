"""The root element of every SVG picture."""


def svg_picture(body: str, **attributes: object) -> str:
    """Wrap elements in a picture. An attribute ``stroke_width`` stands for ``stroke-width``."""
    pairs = "".join(f' {name.replace("_", "-")}="{value}"' for name, value in attributes.items())
    return f'<svg xmlns="http://www.w3.org/2000/svg"{pairs}>{body}</svg>'
