"""Names of columns that a database can tell apart, and that fit a Shapefile."""

import itertools
import re
from pathlib import Path

from regionkit._core.arrays import Table
from regionkit._core.notices import notice

_SHORTEST_WORD = 3


def distinct_fields(table: Table, path: Path, most_bytes: int | None = None) -> Table:
    """Rename the columns that are too long or differ only in case, and say how."""
    taken: dict[str, str] = {}
    for name in table:
        if most_bytes is None or name == _shortened(name, most_bytes):
            taken.setdefault(name.casefold(), name)
    names = {name: name for name in taken.values()}
    for name in [it for it in table if it not in names]:
        for end in itertools.chain([""], (f"~{count}" for count in itertools.count(2))):
            names[name] = (_shortened(name, most_bytes - len(end)) if most_bytes else name) + end
            if taken.setdefault(names[name].casefold(), name) == name:
                break
    if changes := [f"{name} is {new}" for name, new in names.items() if new != name]:
        notice(f"in {path.name}, {', '.join(changes)}", routine=True)
    return {names[name]: column for name, column in table.items()}


def _shortened(name: str, most_bytes: int) -> str:
    """Clip the last words first, and keep the numbers, which tell bands and years apart.

    Examples
    --------
    >>> [_shortened(it, 10) for it in ("edge_perimeter", "majority_share_12", "mean_T33UUP_B04")]
    ['edge_perim', 'maj_sha_12', 'mean_B04']
    """
    words = re.sub(r"[\s:]", "_", name).split("_")  # as GDAL would do with a colon

    def joined() -> bytes:
        return "_".join(words).encode()

    if len(joined()) <= most_bytes:
        return name if name == name.strip() and ":" not in name else joined().decode()
    least = [min(len(it), _SHORTEST_WORD) if it.isalpha() else len(it) for it in words]
    while len(words) > 2 and sum(least) + len(words) - 1 > most_bytes:
        del words[1], least[1]
    while len(joined()) > most_bytes and (
        long := [at for at, word in enumerate(words) if len(word) > least[at]]
    ):
        words[long[-1]] = words[long[-1]][:-1]
    return joined()[:most_bytes].decode(errors="ignore")
