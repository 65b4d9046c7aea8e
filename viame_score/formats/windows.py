"""The stretches of each video that were read: `sequence,first,last` rows."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from ..errors import InputError
from .sheet import Sheet
from .text import read_text

Span = tuple[int, int]


def read(path: Path) -> dict[str, list[Span]]:
    """Each video's first and last frames, as the file spells its name. It may have several."""
    kind = "a windows file (sequence,first,last)"
    sheet = Sheet.parse(read_text(path), path).below_heading(slice(1, 3), kind)
    if not len(sheet):
        raise InputError(f"{path}: the windows file lists no window.")
    cells = sheet.cells()
    cells.require(3, kind)
    names = cells.words(0)
    first, last = cells.integers(1, "the first frame"), cells.integers(2, "the last frame")
    for row in np.flatnonzero(names == "")[:1]:
        raise cells.error(row, "the sequence is not named")
    for row in np.flatnonzero(first > last)[:1]:
        raise cells.error(row, f"the first frame, {first[row]}, is after the last, {last[row]}")
    windows = defaultdict(list)
    for name, *span in zip(names, first.tolist(), last.tolist(), strict=True):
        windows[name].append((span[0], span[1]))
    return dict(windows)
