"""What became of each box, and where each identity switch was: the errors, one by one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viame_score.core.arrays import Array, Ints, Mask
from viame_score.core.modes import Level
from viame_score.core.names import SIDES
from viame_score.core.results import Listing
from viame_score.formats.text.strings import to_strings
from viame_score.matching.errors import KINDS, NO_ERROR
from viame_score.matching.matches import NO_BOX, Matches
from viame_score.scene.geometry.overlaps import Boxes
from viame_score.scene.scene import Scene

OUTCOMES = ["hit", "wrong_class", "miss", "false_alarm"]
HIT, WRONG_CLASS, MISS, FALSE_ALARM = range(4)
EDGES = ["left", "top", "right", "bottom"]


class Lister(NamedTuple):
    """Like a scorer, but its rows are the result. Columns named `*class` hold folded names."""

    level: Level
    tally: Callable[[Scene, Matches], Listing]


def _list_matches(scene: Scene, matches: Matches) -> Listing:
    """A row for each box, from the classless detection matching."""
    table, computed = matches.table, scene.overall.computed
    truth_box = scene.overall.truth.scene_box
    boxes = Boxes.join([scene.truth.boxes, scene.computed.boxes[computed.scene_box]])
    ids = np.concatenate([scene.truth.ids(truth_box), scene.computed.ids(computed.scene_box)])
    score = np.concatenate([np.full(len(truth_box), np.nan), computed.score])

    is_alone = table.partner == NO_BOX
    pair = np.cumsum(~is_alone)  # true boxes come first, so they number the matches
    partner_label = table.label[table.partner]
    if_alone = np.where(table.is_computed, FALSE_ALARM, MISS)
    if_matched = np.where(table.label == partner_label, HIT, WRONG_CLASS)
    rows = pa.table(
        {
            **_places(scene, boxes.frame),
            "side": _coded(table.is_computed, SIDES),
            "track": ids,
            "class": _coded(table.label, scene.classes),
            "score": pa.array(score, mask=~table.is_computed),
            **dict(zip(EDGES, boxes.corners.T, strict=True)),
            "outcome": _coded(np.where(is_alone, if_alone, if_matched), OUTCOMES),
            "partner": pa.array(ids[table.partner], mask=is_alone),
            "partner_class": _coded(partner_label, scene.classes, is_missing=is_alone),
            "overlap": pa.array(scene.settings.reported(table.similarity), mask=is_alone),
            "error": _coded(table.error, KINDS, is_missing=table.error == NO_ERROR),
            "pair": pa.array(pair[np.minimum(np.arange(len(table)), table.partner)], mask=is_alone),
        }
    )
    fps = scene.truth.file.fps or scene.computed.file.fps
    by_frame = np.argsort(boxes.frame, kind="stable")
    return Listing(rows.take(by_frame), fps, scene.has_truths_numbers)


def _list_switches(scene: Scene, matches: Matches) -> Listing:
    """A row for each time that an animal changed id, from the classless CLEAR matching."""
    _, _, matched, changes = matches.tracks(scene.overall)
    now, before = matched[changes.switch], matched[changes.previous[changes.switch]]
    scene_box = scene.overall.computed.scene_box
    columns = {
        **_places(scene, now.frame),
        "truth_track": scene.truth.ids(now.truth),
        "class": _coded(scene.truth_label[now.truth], scene.classes),
        "from_track": scene.computed.ids(scene_box[before.computed]),
        "to_track": scene.computed.ids(scene_box[now.computed]),
        "last_matched_frame": scene.frames.number[before.frame],
    }
    return Listing(pa.table(columns))


def with_shown_names(listing: Listing, shown: Mapping[str, str]) -> Listing:
    """The `listing` with its folded class names as they are `shown`."""
    rows = listing.rows
    for index, name in enumerate(rows.column_names):
        if name.endswith("class"):
            column = rows[name].combine_chunks()
            names = to_strings([shown.get(key, key) for key in column.dictionary.to_pylist()])
            rows = rows.set_column(
                index, name, pa.DictionaryArray.from_arrays(column.indices, names)
            )
    return replace(listing, rows=rows)


def with_distinct_pairs(listings: Mapping[str, Listing]) -> dict[str, Listing]:
    """The `listings` of all the sequences, with any pairs numbered on from one to the next."""
    numbered, before = dict(listings), 0
    for sequence, listing in listings.items():
        if "pair" in (rows := listing.rows).column_names:
            pair = pc.add(rows["pair"], before)
            numbered[sequence] = replace(
                listing, rows=rows.drop_columns("pair").append_column("pair", pair)
            )
            before += (len(pair) - pair.null_count) // 2
    return numbered


def _places(scene: Scene, frame: Ints) -> dict[str, Any]:
    frames = scene.frames
    number = pa.array(frames.number[frame], mask=frames.is_made_up[frame])
    return {"image": to_strings(frames.image).take(frame), "frame": number}


def _coded(codes: Array, names: Sequence[str], is_missing: Mask | None = None) -> pa.Array:
    indices = pa.array(codes.astype(np.int32), mask=is_missing)
    return pa.DictionaryArray.from_arrays(indices, to_strings(names))


LISTERS = {
    "matches": Lister("detections", _list_matches),
    "switches": Lister("tracks", _list_switches),
}
