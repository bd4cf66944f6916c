"""Progress on standard error, shown only once a job has proved slow."""

import sys

from tqdm import tqdm


def progress(total: int, description: str, unit: str, shown: bool = True) -> tqdm:
    """A bar to use as a context manager. In a log file it reports twice a minute."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        total=total, desc=description, unit=f" {unit}", delay=3, mininterval=interval, maxinterval=60, disable=not shown
    )
