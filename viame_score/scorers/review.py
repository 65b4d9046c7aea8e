"""What became of each box, and where each identity switch was: the errors, one by one."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..columns import Ints, lookup
from ..errors import listing
from ..names import SIDES
from ..scene.overlaps import Layer
from ..scene.scene import Level, Scene
from . import detection
from .mot import clear
from .mot.links import Links

OUTCOMES = ["hit", "wrong_class", "miss", "false_alarm"]
HIT, WRONG_CLASS, MISS, FALSE_ALARM = range(4)
EDGES = ["left", "top", "right", "bottom"]


class Listing(NamedTuple):
    """Like a scorer, but its rows are the result. Columns named `*class` hold folded names."""

    level: Level
    tally: Callable[[Scene], pd.DataFrame]


def matches(scene: Scene) -> pd.DataFrame:
    """A row for each box, from the classless detection matching."""
    view = scene.overall
    pairs, truths = detection.match(view, view.gate), len(view.truth)
    true, found = scene.truth.boxes, scene.computed.boxes[view.computed.box]
    track = np.concatenate(
        [_ids(scene.truth, view.truth.box), _ids(scene.computed, view.computed.box)]
    )
    label = np.concatenate([scene.truth_label, scene.top_label[view.computed.box]])
    is_computed = np.arange(len(label)) >= truths

    ends = np.concatenate([pairs.truth, truths + pairs.computed])
    partner = lookup(ends, np.roll(ends, len(pairs)), len(label), fill=-1)
    alone = partner < 0
    named = np.where(label == label[partner], HIT, WRONG_CLASS)
    outcome = np.where(alone, np.where(is_computed, FALSE_ALARM, MISS), named)
    overlap = np.tile(scene.settings.reported(pairs.similarity), 2)

    frame, box = np.concatenate([true.frame, found.frame]), np.concatenate([true.box, found.box])
    table = pd.DataFrame(
        {
            **_places(scene, frame),
            "side": pd.Categorical.from_codes(is_computed.astype(int), SIDES),
            "track": track,
            "class": _classes(scene, label),
            "score": np.concatenate([np.full(truths, np.nan), view.computed.score]),
            **dict(zip(EDGES, box.T, strict=True)),
            "outcome": pd.Categorical.from_codes(outcome, OUTCOMES),
            "partner": pd.arrays.IntegerArray(track[partner], alone),
            "partner_class": _classes(scene, np.where(alone, -1, label[partner])),
            "overlap": lookup(ends, overlap, len(label), fill=np.nan),
        }
    )
    table.attrs["fps"] = scene.truth.file.fps or scene.computed.file.fps
    table.attrs["is_misnumbered"] = not scene.has_truths_numbers
    return table.take(np.argsort(frame, kind="stable")).reset_index(drop=True)


def switches(scene: Scene) -> pd.DataFrame:
    """A row for each time that an animal changed id, from the classless CLEAR matching."""
    view = scene.overall
    links = Links.of(scene, view)
    matched = links[clear.match(links, view.place)]
    changes = clear.changes(matched)
    now, before = matched[changes.switch], matched[changes.previous[changes.switch]]
    return pd.DataFrame(
        {
            **_places(scene, now.frame),
            "truth_track": _ids(scene.truth, now.truth),
            "class": _classes(scene, scene.truth_label[now.truth]),
            "from_track": _ids(scene.computed, view.computed.box[before.computed]),
            "to_track": _ids(scene.computed, view.computed.box[now.computed]),
            "last_matched_frame": scene.frames.number[before.frame],
        }
    )


def listing_notes(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    doubtful = listing(name for name, table in tables.items() if table.attrs.get("is_misnumbered"))
    note = (
        f"The two sides number their images differently in: {doubtful}. In the review files, an "
        "image without truth keeps its computed frame number, so go by its name."
    )
    return [note] if doubtful else []


def _places(scene: Scene, frame: Ints) -> dict[str, object]:
    image = pd.Series(scene.frames.image[frame], dtype=object)
    return {"image": image, "frame": scene.frames.number[frame]}


def _ids(layer: Layer, box: Ints) -> Ints:
    return layer.file.rows.track[layer.boxes.row[box]]


def _classes(scene: Scene, label: Ints) -> pd.Categorical:
    return pd.Categorical.from_codes(label, scene.classes).remove_unused_categories()


LISTINGS = {"matches": Listing("detections", matches), "switches": Listing("tracks", switches)}
