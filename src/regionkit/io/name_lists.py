"""The names of classes in a file of their own: one a line, or as JSON or YAML."""

import collections
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from regionkit.io.annotation_formats import YOLO_NAMES_FILES
from regionkit.io.errors import DamagedError, RefusedError, reading

_YAML_SUFFIXES = (".yaml", ".yml")
_LIST_SUFFIXES = (".txt", ".names", ".json", *_YAML_SUFFIXES)
_NUMBERED = re.compile(r"([0-9]+)\s*=\s*(.+)")
_MOST_STEPS_TO_YAML = 2  # from dataset/labels/train, or from dataset/train/labels
_BACKGROUND = ("background", "unlabeled", "unlabelled")


def names_a_file(text: str) -> bool:
    return text.lower().endswith(_LIST_SUFFIXES)


def class_names_from(text: str) -> dict[int, str]:
    """Return the names in a file, in a list such as ``cat,dog``, or in one such as ``3=car``."""
    if names_a_file(text):
        names = read_class_names(Path(text))
    else:
        words = [word.strip() for word in text.split(",")]
        pairs = [found for word in words if (found := _NUMBERED.fullmatch(word))]
        if 0 < len(pairs) < len(words):
            raise ValueError(f"the class names {text!r} must all have a number, or none of them")
        names = {int(it[1]): it[2] for it in pairs} or count_names(words)
    if not names:
        raise ValueError(f"{text!r} names no class")
    return names


def read_class_names(path: Path) -> dict[int, str]:
    """Return the name of each id in labels. YOLO's YAML counts from 0, so its ids are one more."""
    names = _read_names(path)
    if isinstance(names, list):
        return count_names(names)
    shift = path.suffix.lower() in _YAML_SUFFIXES
    return {number + shift: name for number, name in names.items() if name}


def count_names(names: Sequence[str]) -> dict[int, str]:
    """Number names from 1, or from 0 if the first is the background's."""
    if names and names[0] == "__ignore__":  # LabelMe's class -1
        names = names[1:]
    has_background = bool(names) and names[0].strip("_").casefold() in _BACKGROUND
    return {number: name for number, name in enumerate(names, 1 - has_background) if name}


def yolo_names(folder: Path) -> dict[int, str]:
    """Return the name of each class index, from the list in or above a folder of YOLO labels."""
    if not (path := next(_yolo_lists(folder), None)):
        return {}
    names = _read_names(path)
    numbered = dict(enumerate(names)) if isinstance(names, list) else names
    return distinct_names({index: name for index, name in numbered.items() if name})


def has_keypoints(folder: Path) -> bool:
    """Tell a folder of YOLO's poses, whose lines look like polygons, by its dataset's YAML."""
    path = next((it for it in _yolo_lists(folder) if it.suffix in _YAML_SUFFIXES), None)
    return bool(path and re.search(rb"(?m)^kpt_shape\s*:", path.read_bytes()))


def _yolo_lists(folder: Path) -> Iterator[Path]:
    """Yield the files that may name the classes, the nearest first."""
    places = (
        above / name
        for steps, above in enumerate([folder, *folder.parents])
        for name in YOLO_NAMES_FILES
        if steps <= (_MOST_STEPS_TO_YAML if name.endswith(_YAML_SUFFIXES) else 1)
    )
    return filter(Path.is_file, places)


def distinct_names(names: dict[int, str]) -> dict[int, str]:
    """Tell classes of one name, or of none, apart by their numbers."""
    trimmed = {number: name.strip() for number, name in sorted(names.items())}
    uses = collections.Counter(trimmed.values())
    return {
        number: name if name and uses[name] == 1 else f"{name} ({number})".strip()
        for number, name in trimmed.items()
    }


def _read_names(path: Path) -> list[str] | dict[int, str]:
    suffix = path.suffix.lower()
    with reading(path):
        text = path.read_text("utf-8-sig")
        if suffix in _YAML_SUFFIXES:
            names = _yaml_names(text)
        elif suffix == ".json":
            names = json.loads(text)
        else:
            names = [line.strip() for line in text.strip().splitlines()]
        if isinstance(names, list) and all(isinstance(it, str) for it in names):
            return names
        if isinstance(names, dict) and all(
            str(number).isdecimal() and isinstance(it, str) for number, it in names.items()
        ):
            return {int(number): name for number, name in names.items()}
        raise RefusedError("it must hold a list of names, or a mapping from number to name")


def _yaml_names(text: str) -> object:
    import yaml

    try:
        content = yaml.load(text, yaml.BaseLoader)  # for which "no" and "007" stay text
    except yaml.YAMLError as error:
        raise DamagedError(" ".join(str(error).split())) from error
    names = content.get("names", {}) if isinstance(content, dict) else None
    return dict(enumerate(names)) if isinstance(names, list) else names
