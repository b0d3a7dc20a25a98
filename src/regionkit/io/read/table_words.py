"""The words by which people mark a table's headings, identifiers and summaries."""

import re

# Headings of a first column that only names the rows. pandas and R leave it empty.
ROW_NAMES = frozenset(["", "#", "id", "index", "label", "no", "no.", "row"])


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ID_WORDS = _set_of("id ids uid fid oid gid objectid sampleid")
_NUMBERING_WORDS = _set_of("no nr num number idx index")
_ITEMS = _set_of(
    "sample subject patient participant specimen case item record point object obs observation "
    "station site plot image roi row"
)
_CLASS_HEADINGS = _set_of("label class cluster group index idx nr #")
_OTHER_HEADINGS = _set_of(
    "name names species type category country region state city gene date time year wavelength "
    "wavenumber spectrum band file filename x y"
)
_TOTALS = frozenset(["total", "totals", "grand total", "subtotal"])
_STATISTICS = _set_of(
    "sum mean means average avg median std stdev stddev stdv stderr deviation error variance "
    "minimum maximum count"
)
# These may as well be a person, an element, a state or a country.
_SHORT_STATISTICS = _set_of("sd se sem cv rsd var min max n range")
_QUALIFIERS = _set_of("standard dev err overall grand")


def names_an_identifier(heading: str) -> bool:
    """Tell whether whole numbers under a heading name the rows or their classes."""
    words = _words(heading)
    if not words:
        return False
    if len(words) == 1:
        return words[0] in _ID_WORDS | _ITEMS - {"row"} | _CLASS_HEADINGS
    is_numbering = words[-1] in _NUMBERING_WORDS and words[-2] in _ITEMS
    return is_numbering or bool({words[0], words[-1]} & _ID_WORDS) or words[0] == "unnamed"


def is_heading(cell: str) -> bool:
    """Tell whether a cell is a usual heading, such as ``Sample name``, and no row's name."""
    words = _words(cell)
    known = _ID_WORDS | _NUMBERING_WORDS | _ITEMS | _CLASS_HEADINGS | _OTHER_HEADINGS
    return bool(words) and (known.issuperset(words) or words[-1] in ("id", "name"))


def names_a_total(cell: str) -> bool:
    return " ".join(_words(cell)) in _TOTALS


def names_a_statistic(cell: str, *, or_short: bool = False) -> bool:
    """Tell whether a cell calls its row a summary of the others, as ``Std. dev.`` does."""
    words = set(_words(cell.replace(".", "") if len(cell) <= len("S.E.M.") else cell))
    wanted = _STATISTICS | _SHORT_STATISTICS if or_short else _STATISTICS
    return bool(words & wanted) and words <= _STATISTICS | _SHORT_STATISTICS | _QUALIFIERS


def _words(cell: str) -> list[str]:
    """Part ``sample_id``, ``Sample ID`` and ``SampleID`` alike."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).casefold())
