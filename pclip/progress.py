"""Progress on standard error, shown only once a job has proved slow."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Any, TypeVar

from tqdm import tqdm

Batch = TypeVar("Batch", bound=tuple[Sized, Any])
WORTH_A_FORECAST = 60  # seconds


def forecast(batches: Iterable[Batch], total: int, what: str) -> Iterator[Batch]:
    """Batches of rows and their results. If the first shows that the `total` will be slow, it says how slow."""
    start = time.monotonic()
    for number, batch in enumerate(batches):
        if not number and (seconds := (time.monotonic() - start) * total / len(batch[0])) > WORTH_A_FORECAST:
            length = f"{seconds / 3600:.1f} hours" if seconds > 7200 else f"{max(2, round(seconds / 60))} minutes"
            tqdm.write(f"{total:,} {what} will take about {length} here.", sys.stderr)
        yield batch


def progress(total: int, description: str, unit: str, shown: bool = True, items: Iterable | None = None) -> tqdm:
    """A bar to update as a context manager, or to iterate over `items`. In a log file it reports twice a minute.

    A bar within another takes turns with it on one line, since a notebook cannot move its cursor up.
    """
    interval = 0.2 if sys.stderr.isatty() else 1 if "ipykernel" in sys.modules else 30
    timing: dict[str, Any] = {"delay": 3, "mininterval": interval, "maxinterval": 60}
    return tqdm(items, description, total, unit=f" {unit}", position=0, leave=False, disable=not shown, **timing)
