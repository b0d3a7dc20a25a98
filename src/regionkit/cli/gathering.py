"""Outputs that gather the results of many inputs."""

from pathlib import Path
from typing import Any

from regionkit.cli.batch import Batch
from regionkit.cli.messages import say


def may_gather(batch: Batch[Any], path: Path) -> bool:
    """Tell whether to write such a file. A partial one never replaces an earlier one."""
    if batch.failures and path.exists():
        say(f"{path} is left as it was, since some inputs failed")
        return False
    return bool(batch.results)
