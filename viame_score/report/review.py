"""The errors one by one: `matches.csv` and `switches.csv` for R, and `review/` for DIVE."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ..annotations import Annotations, ClassPairs, Rows, Tags
from ..formats import viame_csv
from ..results import Results
from ..scorers.review import EDGES
from .files import Files, file_names, method_folders
from .spreadsheet import BYTE_ORDER_MARK, rows_as_csv

ROWS_AT_ONCE = 50_000


def files(results: Results) -> Files:
    for name in results.methods[0].listings:
        yield Path(f"{name}.csv"), _spreadsheet(results, name)
    for method, folder in method_folders(results):
        tables = method.listings.get("matches", {})
        safe = file_names(part for sequence in tables for part in sequence.split("/"))
        for sequence, table in tables.items():
            path = "/".join(safe[part] for part in sequence.split("/"))
            yield folder / "review" / f"{path}.csv", viame_csv.write(_for_dive(table))[""]


def _spreadsheet(results: Results, name: str) -> Iterator[str]:
    parts = [
        ({"method": method.name, "sequence": sequence}, table)
        for method in results.methods
        for sequence, table in method.listings[name].items()
    ]
    if not all("".join([*names.values(), *_words(table)]).isascii() for names, table in parts):
        yield BYTE_ORDER_MARK
    yield ",".join([*parts[0][0], *parts[0][1].columns]) + "\n"
    for names, table in parts:
        for start in range(0, len(table), ROWS_AT_ONCE):
            rows = table.iloc[start : start + ROWS_AT_ONCE].assign(**names)
            yield rows_as_csv(rows[[*names, *table.columns]], missing="", header=False)


def _words(table: pd.DataFrame) -> list[str]:
    return [*table["image"].unique(), *table["class"].cat.categories]


def _for_dive(matches: pd.DataFrame) -> Annotations:
    """A box for each outcome, as a track of its own; a matched pair shows as its computed box."""
    table = matches[(matches["side"] == "computed") | (matches["outcome"] == "miss")]
    every, score = np.arange(len(table)), table["score"].to_numpy()
    images = table["image"].to_numpy()
    rows = Rows.of(
        every,
        track=every + 1,
        frame=table["frame"],
        image=images if all(images) else "",  # DIVE renumbers frames if only some are named
        box=table[EDGES],
        confidence=score,
    )
    own = zip(table["side"], table["track"], table["class"], strict=True)
    partners = zip(table["partner"], table["partner_class"], strict=True)
    tags = []
    for row, (side, track, name), (partner, true_name) in zip(every, own, partners, strict=True):
        tags += [(row, f"(atr) {side}_id {track}"), (row, f"(atr) {side}_class {name}")]
        if partner is not pd.NA:
            tags += [(row, f"(atr) truth_id {partner}"), (row, f"(atr) truth_class {true_name}")]
    pairs = ClassPairs.of(every, table["outcome"], score)
    return Annotations("", rows, pairs, Tags.of(*zip(*tags, strict=True)), matches.attrs["fps"])
