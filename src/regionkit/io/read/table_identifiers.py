"""Tell a column that identifies or classifies the rows from one that measures them.

A heading only raises the question, since ``patient`` may head blood pressures and ``ID`` inner
diameters. The values answer it.
"""

import math
import re

from regionkit._core.notices import notice
from regionkit.io.read.table_cells import TableRow, cell_value, cell_words

_ID_WORDS = set("id ids uid fid oid gid objectid sampleid".split())  # noqa: SIM905
_NUMBERING_WORDS = set("# no nr num number idx index row".split())  # noqa: SIM905
_ITEMS = set(
    "sample subject patient participant specimen case item record point object obs observation "  # noqa: SIM905
    "station site plot image roi label class cluster group".split()
)
# Codes that count from 1 may leave gaps, as after filtering. Chosen by trial.
_WIDEST_SPAN_A_CODE = 1.5


def is_identifier(heading: str, rows: list[TableRow], column: int, n_columns: int) -> bool:
    """Tell whether a column of numbers is to be left out. A doubtful one that stays is said."""
    words = cell_words(heading)
    if column == 0 and words in ([], ["unnamed", "0"]):  # the row names of pandas and R
        return True
    if not words:
        return False
    says_id = bool({words[0], words[-1]} & _ID_WORDS)
    says_number = words[-1] in _NUMBERING_WORDS
    says_item = words[0] in _ITEMS and len(words) == 1 + (says_number or says_id)
    if not (says_id or says_number or says_item):
        return False
    values = [value for row in rows if not math.isnan(value := cell_value(row.cell(column)))]
    if not all(value.is_integer() for value in values):
        return False
    if says_id and (says_item or not re.search(r"\bID\b", heading)):
        return True
    ids = [int(value) for value in values]
    least, distinct = min(ids), len(set(ids))
    counts_from_one = abs(least) <= 1 and max(ids) - least < _WIDEST_SPAN_A_CODE * distinct
    is_running = ids == list(range(least, least + len(ids))) and (len(ids) > 2 or counts_from_one)
    if len(ids) > 1 and (is_running or (counts_from_one and (says_item or says_id))):
        return True
    # Keys stand at the table's edge and, unlike nominal sizes, are no multiples of one step.
    is_key = (says_id and column in (0, n_columns - 1)) or (
        column == 0 and distinct == len(ids) and (says_number or words == ["label"])
    )
    if is_key and math.gcd(*ids) == 1:
        return True
    notice(f"column {heading} is read as a measurement; if it is none, choose with --columns")
    return False
