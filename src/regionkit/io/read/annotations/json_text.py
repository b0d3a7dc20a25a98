"""The text of a JSON file."""

import json
from pathlib import Path

import msgspec

from regionkit.io.errors import RefusedError


def json_text(path: Path) -> str:
    """Return strict JSON. Python writes a missing number as NaN, which here becomes null."""
    if not (text := path.read_text("utf-8-sig")).strip():
        raise RefusedError("the file is empty")
    return msgspec.json.encode(json.loads(text)).decode() if "NaN" in text else text
