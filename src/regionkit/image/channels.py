"""Find channels by their position or by their name."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias, cast

from regionkit._core.checks import check_count

Channels: TypeAlias = int | str | Sequence[int | str]


def channel_positions(wanted: Channels, count: int, names: Sequence[str] | None) -> list[int]:
    """Return the position of each wanted channel among ``count``, from 0."""
    is_one = isinstance(wanted, str) or not isinstance(wanted, Iterable)
    if not (several := [wanted] if is_one else list(cast(Iterable[object], wanted))):
        raise ValueError("channel must name at least one channel, but it is empty")
    return [_position(channel, count, names) for channel in several]


def _position(channel: object, count: int, names: Sequence[str] | None) -> int:
    """A name matches whole, or else in any case, or else as words in one longer name."""
    if not isinstance(channel, str):
        return check_index("channel", channel, count)
    if not names:
        raise ValueError(
            f"this image's channels have no names, so none is {channel!r}; "
            f"give a number from 0 to {count - 1}"
        )
    literal = re.escape(channel)
    for pattern in (rf"^{literal}$", rf"(?i)^{literal}$", rf"(?i)(?<![^\W_]){literal}(?![^\W_])"):
        matches = [at for at, name in enumerate(names) if channel and re.search(pattern, name)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            listed = ", ".join(f"{at} ({names[at]})" for at in matches)
            raise ValueError(f"channel {channel!r} could be any of {listed}; give its number")
    raise ValueError(f"there is no channel {channel!r}; the channels are {', '.join(names)}")


def check_index(name: str, index: object, count: int) -> int:
    """Return a position among ``count``, from 0."""
    if (position := check_count(name, index, least=0)) >= count:
        raise ValueError(f"{name} must be from 0 to {count - 1} for this image, not {index}")
    return position
