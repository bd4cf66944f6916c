"""Progress on standard error, shown only once a job has proved slow."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def progress(total: int, description: str, unit: str, shown: bool = True, items: Iterable | None = None) -> tqdm:
    """A bar to update as a context manager, or to iterate over `items`. In a log file it reports twice a minute."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        items, description, total, unit=f" {unit}", delay=3, mininterval=interval, maxinterval=60, disable=not shown
    )
