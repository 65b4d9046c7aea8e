"""Were the animals that were found given the right name?"""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ... import limits
from ...columns import Ints, lookup, marked, rank_in_run
from ...names import NONE
from ...scene.overlaps import Overlaps
from ...scene.scene import Scene

TOP_N = (1, 2, 3, 5)
# Boxes by (true class, computed class).
Cells = Counter[tuple[str, str]]


def count_cells(scene: Scene, matches: Overlaps) -> Cells:
    """Count each box of the classless matching once, by top class."""
    names = [*scene.classes, NONE]
    none = len(scene.classes)
    found = scene.top_label[scene.overall.computed.box]
    named_as = lookup(matches.truth, found[matches.computed], len(scene.truth_label), none)
    false_alarms = found[~marked(matches.computed, len(found))]
    keys = np.concatenate(
        [scene.truth_label * len(names) + named_as, none * len(names) + false_alarms]
    )
    cells, counts = np.unique(keys, return_counts=True)
    return Counter(
        {
            (names[cell // len(names)], names[cell % len(names)]): count
            for cell, count in zip(cells.tolist(), counts.tolist(), strict=True)
        }
    )


def count_top_n(scene: Scene, matches: Overlaps) -> dict[str, int]:
    """How many matched boxes have the true class among their best N."""
    box: Ints = scene.overall.computed.box[matches.computed]
    true_label = lookup(box, scene.truth_label[matches.truth], len(scene.computed.boxes), -1)
    claims = scene.claims
    rank = rank_in_run(claims.box)[claims.label == true_label[claims.box]]
    return {f"top{n}": int((rank < n).sum()) for n in TOP_N}


def matrix(cells: Cells, shown: Mapping[str, str]) -> pd.DataFrame:
    """Truth in rows and computed in columns, with `(none)` last."""
    keys = [*sorted({key for cell in cells for key in cell} - {NONE}), NONE]
    advice = "Merge or drop some with --labels, or use --ignore-classes."
    limits.enforce(len(keys) - 1, limits.CLASSES, "classes", "The files together", advice)
    index = {key: position for position, key in enumerate(keys)}
    counts = np.zeros((len(keys), len(keys)), np.int64)
    for (true, found), count in cells.items():
        counts[index[true], index[found]] = count
    names = [shown[key] for key in keys]
    return pd.DataFrame(counts, pd.Index(names, name="truth"), pd.Index(names, name="computed"))


def matthews(table: pd.DataFrame) -> float | None:
    """Multi-class MCC of the matched pairs; undefined if either side has only one class."""
    pairs = table.to_numpy()[:-1, :-1].astype(float)
    true, found, total = pairs.sum(axis=1), pairs.sum(axis=0), pairs.sum()
    spread = (total**2 - true @ true) * (total**2 - found @ found)
    return float(pairs.trace() * total - true @ found) / math.sqrt(spread) if spread else None
