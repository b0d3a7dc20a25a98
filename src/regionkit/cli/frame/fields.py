"""Find the images of a plate that comes as one file a channel, such as A01_DAPI and A01_Actin."""

import collections
import re
from collections.abc import Sequence
from pathlib import Path

from regionkit.cli.frame.paths import BANDS_SUFFIX

_WORD = re.compile(r"[^\W_]+")
_POSITION = re.compile(r"\d\d?")  # a longer number may be a wavelength


def group_channels(files: Sequence[Path], channels: Sequence[str]) -> dict[Path, tuple[Path, ...]]:
    """Join the files whose names differ only in the word at which some name one of the channels.

    Return each image's name with its files, or with none for a file that is an image by itself.
    That is every file, unless some group has the first of the channels.
    """
    wanted = {name.casefold() for name in channels}
    alike: dict[tuple[Path, str, str], dict[Path, str]] = collections.defaultdict(dict)
    for file in files:
        for word in _WORD.finditer(file.stem):
            around = file.parent, file.stem[: word.start()], file.stem[word.end() :]
            alike[around][file] = word[0].casefold()
    first = channels[0].casefold()
    is_split = any(len(words) > 1 and first in words.values() for words in alike.values())
    if not is_split or any(map(_POSITION.fullmatch, wanted)):
        return dict.fromkeys(files, ())
    images, grouped = {}, set[Path]()
    for (folder, before, after), words in alike.items():
        if not wanted.isdisjoint(words.values()):
            stem = (before[:-1] + after if before else after[1:]) or folder.resolve().name
            images[folder / f"{stem}{BANDS_SUFFIX}"] = tuple(words)
            grouped.update(words)
    return images | {file: () for file in files if file not in grouped}
