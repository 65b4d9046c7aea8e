"""A progress bar, shown only on a terminal and only for long work."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from viame_score.report.terminal import printable

Item = TypeVar("Item")
DELAY_SECONDS = 1.0


def bar(items: Iterable[Item], title: str, total: int | None) -> Iterable[Item]:
    """The `items`, counted towards a `total` on a bar with this `title` as they are taken."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would make forking workers unsafe
    return tqdm(
        items, printable(title), total, leave=False, delay=DELAY_SECONDS, miniters=1, unit=""
    )
