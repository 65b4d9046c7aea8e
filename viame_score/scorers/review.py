"""What became of each box, and where each identity switch was: the errors, one by one."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from viame_score.core.arrays import Array, Ints, Texts, group_codes, marked
from viame_score.core.errors import counted, listing
from viame_score.core.modes import Level
from viame_score.core.names import SIDES
from viame_score.core.results import Listing
from viame_score.core.tally import Sums, Tally, take
from viame_score.formats.text.strings import to_strings
from viame_score.matching.errors import KINDS
from viame_score.matching.matches import NO_BOX, Matches
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Tables
from viame_score.scorers.stock.handover import frame_in_job

OUTCOMES = ["hit", "wrong_class", "miss", "false_alarm"]
HIT, WRONG_CLASS, MISS, FALSE_ALARM = range(4)
EDGES = ["left", "top", "right", "bottom"]


class Lister(NamedTuple):
    """Like a scorer, but its rows are the result."""

    level: Level
    tally: Callable[[Scene, Matches], Tables]
    columns: Callable[[Sums, Texts], dict[str, Any]]  # of the file, from its rows and class names


def _tally_matches(scene: Scene, matches: Matches) -> Tables:
    """A row for each box, from the classless detection matching."""
    table, truth, computed = matches.table, scene.overall.truth, scene.overall.computed
    ids = np.concatenate([scene.truth.ids(truth.scene_box), scene.computed.ids(computed.scene_box)])
    corners = np.concatenate(
        [scene.truth.boxes.corners, scene.computed.boxes.corners[computed.scene_box]]
    )
    frame, is_alone = np.concatenate([truth.frame, computed.frame]), table.partner == NO_BOX
    pair = np.cumsum(~is_alone, dtype=np.int32)  # true boxes come first, so they number the matches
    pair = pair[np.minimum(np.arange(len(table)), np.where(is_alone, len(table), table.partner))]
    rows = {
        "is_computed": table.is_computed,
        "track": ids,
        "label": table.label.astype(np.int32),
        "score": np.concatenate([truth.score, computed.score]),
        **dict(zip(EDGES, corners.T, strict=True)),
        "partner": ids[table.partner],
        "partner_label": np.where(is_alone, -1, table.label[table.partner]).astype(np.int32),
        "overlap": scene.settings.reported(table.similarity),
        "error": table.error.astype(np.int8),
        "pair": pair,
        "length": np.concatenate(
            [scene.truth.lengths(truth.scene_box), scene.computed.lengths(computed.scene_box)]
        ),
    }
    by_frame = np.argsort(frame, kind="stable")
    return _with_places(scene, frame[by_frame], take(rows, by_frame))


def _match_columns(rows: Sums, names: Texts) -> dict[str, Any]:
    is_computed, is_alone = rows["is_computed"], rows["partner_label"] < 0
    if_alone = np.where(is_computed, FALSE_ALARM, MISS)
    if_matched = np.where(rows["label"] == rows["partner_label"], HIT, WRONG_CLASS)
    pair = np.zeros(len(is_alone), np.int64)
    pair[~is_alone] = group_codes(rows["sequence"][~is_alone], rows["pair"][~is_alone]) + 1
    return {
        "side": _coded(is_computed, SIDES),
        "track": rows["track"],
        "class": _coded(rows["label"], names),
        "score": pa.array(rows["score"], mask=~is_computed),
        **{edge: rows[edge] for edge in EDGES},
        "outcome": _coded(np.where(is_alone, if_alone, if_matched), OUTCOMES),
        "partner": pa.array(rows["partner"], mask=is_alone),
        "partner_class": _coded(rows["partner_label"], names),
        "overlap": pa.array(rows["overlap"], mask=is_alone),
        "error": _coded(rows["error"], KINDS),
        "pair": pa.array(pair, mask=is_alone),
        "length": pa.array(rows["length"], mask=np.isnan(rows["length"])),
    }


def _tally_switches(scene: Scene, matches: Matches) -> Tables:
    """A row for each time that an animal changed id, from the classless CLEAR matching."""
    _, _, matched, changes = matches.tracks(scene.overall)
    now, before = matched[changes.switch], matched[changes.previous[changes.switch]]
    scene_box = scene.overall.computed.scene_box
    rows = {
        "truth_track": scene.truth.ids(now.truth),
        "label": scene.truth_label[now.truth],
        "from_track": scene.computed.ids(scene_box[before.computed]),
        "to_track": scene.computed.ids(scene_box[now.computed]),
        "last_matched_frame": scene.frames.number[before.frame],
    }
    return _with_places(scene, now.frame, rows)


def _switch_columns(rows: Sums, names: Texts) -> dict[str, Any]:
    later = {name: rows[name] for name in ("from_track", "to_track", "last_matched_frame")}
    return {"truth_track": rows["truth_track"], "class": _coded(rows["label"], names), **later}


def _with_places(scene: Scene, frame: Ints, rows: Sums) -> Tables:
    frames, sequences = scene.frames, scene.sequences
    return {
        "rows": {
            "sequence": frames.sequence[frame],
            "frame": scene.frame_in_sequence[frame],
            **rows,
        },
        "all frames": {
            "sequence": frames.sequence,
            "image": frames.image,
            "number": frames.number,
            "is_made_up": frames.is_made_up,
        },
        "footage": {
            "sequence": np.arange(len(sequences)),
            "fps": sequences.fps,
            "in_fractions": sequences.in_fractions,
            "has_truths_numbers": sequences.has_truths_numbers,
        },
    }


def listing_of(name: str, tally: Tally, context: Context) -> Listing:
    """A lister's tally as the rows of its file."""
    rows, frames, sequences = tally["rows"], tally["all frames"], context.sequences(tally)
    frame = frame_in_job(tally, rows)
    is_unplaced = frames["is_made_up"][frame]
    places = {
        "sequence": _coded(rows["sequence"], sequences),
        "image": to_strings(frames["image"]).take(frame),
        "frame": pa.array(frames["number"][frame], mask=is_unplaced),
    }
    table = pa.table(places | LISTERS[name].columns(rows, context.names(tally)))
    counts = np.bincount(rows["sequence"], minlength=len(sequences))
    footage = tally["footage"]
    listed = Listing(table, sequences.tolist(), footage["fps"], footage["in_fractions"], counts)
    if name != "matches":
        return listed

    notes, has_unplaced = [], marked(rows["sequence"][is_unplaced], len(sequences))
    if has_unplaced.any():
        notes.append(
            f"{counted(int(is_unplaced.sum()), 'box is', 'boxes are')} on images whose frame "
            f"numbers neither file gives, in: {listing(sequences[has_unplaced])}. matches.csv has "
            "them by image name, and the files for DIVE leave them out."
        )
    if len(doubtful := sequences[~footage["has_truths_numbers"] & ~has_unplaced]):
        notes.append(
            f"The two sides number their images differently in: {listing(doubtful)}. In the review "
            "files, an image without truth keeps its computed frame number, so go by its name."
        )
    return replace(listed, notes=notes)


def _coded(codes: Array, names: Iterable[str]) -> pa.Array:
    """A negative code is no value."""
    indices = pa.array(codes.astype(np.int32), mask=codes < 0)
    return pa.DictionaryArray.from_arrays(indices, to_strings(names))


LISTERS = {
    "matches": Lister("detections", _tally_matches, _match_columns),
    "switches": Lister("tracks", _tally_switches, _switch_columns),
}
