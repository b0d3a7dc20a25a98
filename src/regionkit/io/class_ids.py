"""From the values that name classes to their ids."""

import re
from collections.abc import Iterable

CLASS_FIELD = "class"

_ID = re.compile(r"[1-9][0-9]{0,17}")


def number_classes(names: Iterable[str]) -> dict[int, str]:
    """Give each name an id: itself if all are whole numbers from 1, and otherwise its rank.

    Examples
    --------
    >>> number_classes(["311", "211"]), number_classes(["water", "forest"])
    ({211: '211', 311: '311'}, {1: 'forest', 2: 'water'})
    """
    distinct = set(names)
    if all(map(_ID.fullmatch, distinct)):
        return {int(name): name for name in sorted(distinct, key=int)}
    try:
        ranked = sorted(sorted(distinct), key=float)
    except ValueError:
        ranked = sorted(distinct)
    return dict(enumerate(ranked, 1))


def name_of_cell(cell: object) -> str:
    """Spell a value, with 7.0 as 7. A gap is empty."""
    if cell is None or cell != cell:
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
