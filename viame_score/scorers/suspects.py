"""Where the truth is most likely wrong: the tracks that the models keep, and that it contradicts.

A track is `not_annotated` if its boxes lie on background, and `other_class` if they match a true
box of another class. Its *evidence* is its mean score, times:

- the share of its boxes that are so;
- their number over the model's usual track's, if that is less, since a flicker proves little;
- for another class, the share of that species' other boxes that the model does not misname alike.

Models that agree add to the evidence as independent witnesses would: two with 0.5 each give 0.75.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from viame_score.core.arrays import Ints, Mask, best_rows, count_of, group_codes, marked
from viame_score.core.limits import Limited
from viame_score.scene.geometry.boxes import area, shared_area
from viame_score.scene.geometry.neighbours import touching
from viame_score.scorers.review import EDGES

LEAST_AGREEMENT = 0.5  # the overlap at which two models' boxes are of one animal
COLUMNS = [
    "rank", "kind", "evidence", "sequence", "image", "frame", "first_frame", "last_frame", "boxes",
    "class", "score", "truth_class", "truth_track", "models", "track", *EDGES, "track_of",
]  # fmt: skip


def suspects(matches: Mapping[str, pa.Table]) -> pd.DataFrame:
    """A row for each suspect track, at its surest box, from each model's listing of matches."""
    parts = [_suspect_boxes(rows).assign(model=n) for n, rows in enumerate(matches.values())]
    boxes = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    if boxes.empty:
        return pd.DataFrame(columns=COLUMNS)
    boxes["suspect"] = suspect = group_codes(boxes["model"].to_numpy(), boxes["own"].to_numpy())
    by_track = boxes.groupby("suspect")
    tracks = boxes.iloc[best_rows(suspect, boxes["sureness"].to_numpy(), count_of(suspect))]
    tracks = tracks.set_index("suspect").assign(
        boxes=by_track.size(),
        first_frame=by_track["frame"].min(),
        last_frame=by_track["frame"].max(),
    )
    length = (tracks["boxes"] / tracks["usual_boxes"]).clip(upper=1)
    own = (by_track["sureness"].sum() / tracks["of_boxes"] * length).to_numpy()

    # Each track takes the best evidence of every model that agrees. The surest of them stands for
    # all.
    first, second = _agreeing(boxes)
    by_model = np.full((len(tracks), len(matches)), np.nan)
    by_model[np.arange(len(tracks)), tracks["model"]] = own
    np.fmax.at(by_model, (first, tracks["model"].to_numpy()[second]), own[second])
    is_second_best = (own[first] < own[second]) | ((own[first] == own[second]) & (first > second))
    names = np.array(list(matches))
    tracks = tracks.assign(
        evidence=(1 - np.nanprod(1 - by_model, axis=1)).round(6),
        track_of=names[tracks["model"]],
        models=[", ".join(names[row]) for row in ~np.isnan(by_model)],
    )[~marked(first[is_second_best], len(tracks))]

    tracks = tracks.sort_values(["evidence", "sequence"], ascending=[False, True], kind="stable")
    is_repeat = tracks.duplicated(["sequence", "truth_track"]) & (
        tracks["truth_track"].fillna(-1) >= 0
    )
    return (
        tracks[~is_repeat]
        .assign(rank=np.arange((~is_repeat).sum()) + 1)[COLUMNS]
        .reset_index(drop=True)
    )


def _suspect_boxes(matches: pa.Table) -> pd.DataFrame:
    """Each track's boxes of its commoner kind, with the number that it has in all."""
    computed = matches.filter(pc.equal(matches["side"], "computed")).combine_chunks()

    def is_of(column: str, value: str) -> Mask:
        return pc.equal(computed[column], value).fill_null(False).to_numpy()

    ids, score = computed["track"].to_numpy(), computed["score"].to_numpy()
    sequence = computed["sequence"].combine_chunks().indices.to_numpy()
    track = group_codes(sequence, np.where(ids < 0, -1 - np.arange(len(ids)), ids))
    is_renamed = is_of("outcome", "wrong_class")
    is_alone = is_of("outcome", "false_alarm") & is_of("error", "background")
    is_mostly_renamed = (np.bincount(track, is_renamed) > np.bincount(track, is_alone))[track]
    rows = np.flatnonzero(np.where(is_mostly_renamed, is_renamed, is_alone))

    true, named = (
        computed[c].combine_chunks().indices.fill_null(-1).to_numpy()
        for c in ("partner_class", "class")
    )
    alike, found = _of_other_tracks(track, true, named), _of_other_tracks(track, true)
    sureness = score.clip(min=0) / score.max(initial=1)  # scores may be percentages
    sureness *= np.where(is_renamed, 1 - alike / (found + 1), 1)

    names = {"partner": "truth_track", "partner_class": "truth_class"}
    kept = computed.select(
        ["sequence", "image", "frame", "track", "class", "score", *names, *EDGES]
    ).take(rows)
    table = kept.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).rename(columns=names)
    return table.astype(dict.fromkeys(["sequence", "class", "truth_class"], object)).assign(
        kind=np.where(is_renamed[rows], "other_class", "not_annotated"),
        own=track[rows],
        of_boxes=np.bincount(track)[track[rows]],
        usual_boxes=np.median(np.bincount(track)) if len(track) else 1,
        sureness=sureness[rows],
    )


def _of_other_tracks(track: Ints, *keys: Ints) -> Ints:
    """For each box, how many boxes of other tracks have the same keys."""
    same, same_track = group_codes(*keys), group_codes(*keys, track)
    return np.bincount(same)[same] - np.bincount(same_track)[same_track]


def _agreeing(boxes: pd.DataFrame) -> tuple[Ints, Ints]:
    """The pairs of suspects, of different models, that have a box in common, both ways round."""
    model, suspect = boxes["model"].to_numpy(), boxes["suspect"].to_numpy()
    if not np.ptp(model):
        return suspect[:0], suspect[:0]
    # Models agree on another class only if they give the same one.
    claims = boxes.assign(
        claim=boxes["class"].where(boxes["kind"] == "other_class", ""),
        frame=boxes["frame"].where(boxes["image"] == "", 0),
    )
    place = (
        claims.groupby(["sequence", "image", "frame", "claim"], dropna=False).ngroup().to_numpy()
    )
    order = np.argsort(place, kind="stable")
    place, corners = place[order], boxes[EDGES].to_numpy()[order]
    i, j = touching(place, corners, place, corners, Limited("the suspects"))
    shared = shared_area(corners, corners, i, j)
    is_same = shared >= LEAST_AGREEMENT * (area(corners)[i] + area(corners)[j] - shared)
    i, j = order[i[is_same]], order[j[is_same]]
    return suspect[i[model[i] != model[j]]], suspect[j[model[i] != model[j]]]
