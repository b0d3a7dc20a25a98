"""The names of classes inside a label file: a JSON object from id to name.

It is a text chunk of a PNG, and an item of GDAL's metadata in a TIFF. GDAL shows both alike.
"""

import json
from collections.abc import Mapping

KEYWORD = "CLASS_NAMES"
GDAL_METADATA_TAG = 42112

_JSON_ESCAPES = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&"}


def encode_names(names: Mapping[int, str]) -> str:
    """Return ASCII that needs no further escapes in XML."""
    return json.dumps(dict(names), separators=(",", ":")).translate(_JSON_ESCAPES)


def decode_names(text: str | None) -> dict[int, str] | None:
    """Return None for other content, as another program may use the same keyword."""
    if not text:
        return None
    import msgspec

    try:
        return msgspec.json.decode(str(text), type=dict[int, str])
    except msgspec.DecodeError:
        return None
