"""Find the worst stretches and the plainest errors in a method's listing of matches."""

from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from viame_score.core.results import Listing

STRETCH_SECONDS, USUAL_FPS, MOST_STRETCHES = 4, 5, 3
LEAST_EXAMPLES, MOST_EXAMPLES = 6, 12  # of a kind; between those, one for each species
OUTCOMES = ["miss", "false_alarm", "wrong_class"]
# What some wrong boxes are mostly of, by their kind of error.
_CAUSES = {
    "missed": "missed {name}",
    "wrong_class": "{true} taken for {name}",
    "wrong_class_and_loose": "loose boxes that are wrongly named {name}",
    "loose_box": "loose boxes on {name}",
    "duplicate": "second boxes on {name}",
    "background": "background taken for {name}",
}


class Stretch(NamedTuple):
    first: int  # frame numbers
    last: int
    worst: int
    image: str  # the worst frame's name, if it has one
    counts: list[int]  # of each of the `OUTCOMES`
    cause: str


def wrong_boxes(listing: Listing) -> pd.DataFrame:
    """A row for each miss, false alarm and misnamed box. `sequence` is its number."""
    rows = listing.rows
    is_misnamed = pc.and_(
        pc.equal(rows["outcome"], "wrong_class"), pc.equal(rows["side"], "computed")
    )
    is_wrong = pc.or_(rows["partner"].is_null(), is_misnamed)
    kept = rows.drop_columns(["side", "partner", "overlap", "pair", "length"]).filter(is_wrong)
    table = kept.to_pandas(use_threads=False)
    table.loc[table["outcome"] == "wrong_class", "error"] = "wrong_class"
    return table.assign(
        sequence=table["sequence"].cat.codes, frame=table["frame"].fillna(-1).astype("int64")
    )


def counts_by(wrong: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """How many wrong boxes each place has in `all`, and of each outcome."""
    flags = {outcome: wrong["outcome"] == outcome for outcome in OUTCOMES}
    return wrong[keys].assign(all=1, **flags).groupby(keys).sum()


def worst_stretches(wrong: pd.DataFrame, fps: float) -> list[Stretch]:
    """Of one video's wrong boxes, the few seconds that have most."""
    length = max(int(STRETCH_SECONDS * min(np.nan_to_num(fps, nan=USUAL_FPS), 1000)), 1)
    stretch = wrong["frame"].to_numpy() // length
    numbers, sizes = np.unique(stretch[stretch >= 0], return_counts=True)
    worst = numbers[np.argsort(-sizes, kind="stable")[:MOST_STRETCHES]]
    return [as_stretch(wrong[stretch == number]) for number in worst]


def as_stretch(wrong: pd.DataFrame) -> Stretch:
    frames, first_rows, sizes = np.unique(wrong["frame"], return_index=True, return_counts=True)
    outcomes, worst = wrong["outcome"].tolist(), sizes.argmax()
    image = wrong["image"].iloc[first_rows[worst]]
    counts = [outcomes.count(outcome) for outcome in OUTCOMES]
    return Stretch(frames[0], frames[-1], frames[worst], image, counts, _cause(wrong))


def _cause(wrong: pd.DataFrame) -> str:
    """The commonest kind of error, with the commonest names among those."""
    columns = (wrong[name].tolist() for name in ("error", "class", "partner_class"))
    judged = [row for row in zip(*columns, strict=True) if isinstance(row[0], str)]
    if not judged:
        return ""
    kind = mode(row[0] for row in judged)
    _, name, true = mode(row for row in judged if row[0] == kind)
    return _CAUSES[kind].format(
        name=name, true=true if isinstance(true, str) else "another species"
    )


def examples(wrong: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The surest boxes with a kind of error, or the largest missed animals, and no track twice.

    Species take turns, starting with the one that has most such errors.
    """
    rows = wrong[wrong["error"] == kind]
    area = (rows["right"] - rows["left"]) * (rows["bottom"] - rows["top"])
    species = (
        rows["partner_class"].astype(object).where(rows["partner_class"].notna(), rows["class"])
    )
    rows = rows.assign(
        rank=area if kind == "missed" else rows["score"],
        species=species,
        errors=species.map(species.value_counts()),
    ).sort_values("rank", ascending=False, kind="stable")
    rows = rows[(rows["track"] < 0) | ~rows.duplicated(["sequence", "track"])]
    rows = rows.assign(turn=rows.groupby("species").cumcount())
    rows = rows.sort_values(["turn", "errors", "species"], ascending=[True, False, True])
    return rows[: np.clip(species.nunique(), LEAST_EXAMPLES, MOST_EXAMPLES)]
