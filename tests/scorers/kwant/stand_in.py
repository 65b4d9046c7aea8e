"""Stands in for a KWANT program: checks what it is given, then replays a recording.

It takes its orders from the JSON in the STAND_IN environment variable.
"""

import itertools
import json
import os
import sys
import time
from pathlib import Path


def tracks(path):
    """A kw18 file's tracks as KWANT would see them, each a list of (time, box, score)."""
    rows = [line.split() for line in Path(path).read_text().splitlines() if line[0] != "#"]
    assert all(float(row[2]) == float(row[17]) >= 0 for row in rows), "time is not the frame"
    grouped = [list(group) for _, group in itertools.groupby(rows, lambda row: row[0])]
    assert len(grouped) == len({row[0] for row in rows}), "rows are not grouped by id"
    return [[[float(cell) for cell in (r[17], *r[9:13], *r[18:])] for r in own] for own in grouped]


def scene(folder, by_box):
    """Both files, in a form that renumbering ids and frames leaves unchanged."""
    sides = [tracks(Path(folder, name)) for name in ("computed.kw18", "truth.kw18")]
    times = sorted({box[0] for side in sides for track in side for box in track})
    canonical = []
    for side, width in zip(sides, (6 if by_box else 5, 5), strict=True):
        boxes = [
            sorted(
                [times.index(b[0]), *sorted(b[1:5:2]), *sorted(b[2:5:2]), *b[5:width]] for b in own
            )
            for own in side
        ]
        canonical.append(sorted(itertools.chain(*boxes) if by_box else boxes))
    return canonical


def main():
    orders = json.loads(os.environ["STAND_IN"])
    words = sys.argv[1:]
    assert words == orders.get("arguments", words), f"unexpected arguments {words}"
    if "scene" in orders:
        by_box = "--detection-mode" in words
        assert scene(".", by_box) == scene(orders["scene"], by_box), "not the recorded scene"
    time.sleep(orders.get("sleep", 0))
    if orders.get("kill"):
        os.kill(os.getpid(), 9)
    if "dump" in orders and "--roc-dump" in words:
        Path(words[words.index("--roc-dump") + 1]).write_text(orders["dump"])
    print(orders.get("stdout", ""), end="")
    print(orders.get("stderr", "INFO: Could not load default logger factory."), file=sys.stderr)
    sys.exit(orders.get("exit_code", 0))


if __name__ == "__main__":
    main()
