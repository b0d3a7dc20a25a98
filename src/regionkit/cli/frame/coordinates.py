"""Options that hold a point or a box, as numbers with commas between them."""

from typing import Any

import click


def parse_coordinates(_: click.Context, option: click.Parameter, given: Any) -> Any:
    """Read as many numbers as the option's metavar shows, or any number if it holds "..."."""
    form = option.metavar or ""

    def parse(text: str) -> list[float]:
        try:
            if "..." in form or text.count(",") == form.count(","):
                return [float(part) for part in text.split(",")]
        except ValueError:
            pass
        raise click.BadParameter(f"{text!r} is not numbers like {form}")

    if given is None:
        return None
    return list(map(parse, given)) if option.multiple else parse(given)
