"""The part of the page that asks whether the truth is wrong."""

from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.metrics import FACT, Metrics
from viame_score.core.results import Results, records
from viame_score.report.page import gallery
from viame_score.report.tables import Table

MOST_SHOWN = 12


def parts(
    results: Results, suspects: pd.DataFrame | None, illustrator: gallery.Illustrator | None
) -> list[Any]:
    if suspects is None or suspects.empty:
        return []
    shown = _of_several_videos(suspects)
    index = {
        "place": [_place(results, row) for row in records(shown)],
        "track": [_track(results, row) for row in records(shown)],
        "the truth has": shown["truth_class"].fillna("nothing").tolist(),
        "the model says": shown["class"].tolist(),
        "method": shown["models"].tolist(),
    }
    values = shown[["evidence"]].set_axis(pd.MultiIndex.from_frame(pd.DataFrame(index)))
    glossary = Metrics()
    meaning = "higher for surer and longer tracks, and where models agree"
    glossary.describe("evidence", "Evidence", ".2f", FACT, meaning)
    about = (
        "A sure box where the truth has nothing, or has another species, is often a slip in the "
        f"truth. suspects.csv lists all {len(suspects):,} such tracks, the surest first. Look at "
        "them in DIVE before you change anything."
    )
    pictures = gallery.of_suspects(results, shown, illustrator) if illustrator else []
    return [about, Table("The first to check", values, glossary, is_ordered=True), *pictures]


def _of_several_videos(suspects: pd.DataFrame) -> pd.DataFrame:
    """The surest suspects. A video gets over a quarter of the list only if the others run out."""
    round_number = suspects.groupby("sequence").cumcount() // (MOST_SHOWN // 4)
    return suspects.iloc[np.sort(np.argsort(round_number.to_numpy(), kind="stable")[:MOST_SHOWN])]


def _place(results: Results, row: dict[str, Any]) -> str:
    listing = results[row["track_of"]].listings["matches"]
    fps = np.nan_to_num(listing.fps[listing.sequences.index(row["sequence"])])
    frame = -1 if row["frame"] is None else int(row["frame"])
    return gallery.place_words(row["sequence"], row["image"], frame, fps)


def _track(results: Results, row: dict[str, Any]) -> str:
    if row["track"] < 0:
        return "none"
    return f"{row['track']} of {row['track_of']}" if results.methods[1:] else str(row["track"])
