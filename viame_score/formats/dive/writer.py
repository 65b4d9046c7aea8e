"""Write DIVE JSON, version 2, with every box a keyframe."""

import json
import math
from collections import defaultdict
from typing import Any

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.tags import NOTE, OF_BOX, OF_TRACK
from viame_score.formats.writing import Feature, attributes_by_row, pairs_by_row, with_track_ids

HOLDS = {
    Feature.CLASSES, Feature.LESSER_CLASSES, Feature.LENGTHS, Feature.OUTLINES, Feature.HOLES,
    Feature.HEADS_AND_TAILS, Feature.OTHER_KEYPOINTS, Feature.ATTRIBUTES, Feature.NOTES,
}  # fmt: skip


def write(file: Annotations) -> dict[str, str]:
    """The content of the `file`. A track takes the classes of its last row."""
    file = with_track_ids(file)
    rows, pairs, shapes = file.rows, pairs_by_row(file), _shapes_by_row(file)
    of_box, of_track = attributes_by_row(file, OF_BOX), attributes_by_row(file, OF_TRACK)
    notes = _notes_by_row(file)
    tracks: dict[str, dict[str, Any]] = {}
    for row in np.lexsort((rows.frame, rows.track)).tolist():
        track_id, frame = int(rows.track[row]), int(rows.frame[row])
        feature: dict[str, Any] = {
            "frame": frame,
            "bounds": rows.corners[row].tolist(),
            "keyframe": True,
            "interpolate": False,
        }
        if not math.isnan(rows.length[row]):
            feature["fishLength"] = rows.length[row]
        if row in shapes:
            feature["geometry"] = {"type": "FeatureCollection", "features": shapes[row]}
        if row in of_box:
            feature["attributes"] = of_box[row]
        if row in notes:
            feature["notes"] = notes[row]

        new_track = {"id": track_id, "begin": frame, "attributes": {}, "features": []}
        track = tracks.setdefault(str(track_id), new_track)
        track |= {"end": frame, "confidencePairs": pairs[row]}
        track["attributes"] |= of_track.get(row, {})
        track["features"].append(feature)
    # DIVE's web version takes any JSON with an "fps" for a configuration, and imports no track.
    return {"": json.dumps({"version": 2, "tracks": tracks, "groups": {}}) + "\n"}


def _shapes_by_row(file: Annotations) -> dict[int, list[dict[str, Any]]]:
    """Outlines and keypoints, as GeoJSON."""
    file.check_outlines()
    shapes = defaultdict(list)
    for row, outlines in file.outlines.by_row().items():
        for index, outline in enumerate(outlines):
            rings = [ring.tolist() for ring in outline]
            shapes[row].append(_shape(str(index or ""), "Polygon", rings))
    for row, points in file.keypoints.by_row().items():
        for key, point in points.items():
            shapes[row].append(_shape(key, "Point", point))
        if "head" in points and "tail" in points:
            shapes[row].append(_shape("HeadTails", "LineString", [points["head"], points["tail"]]))
    return shapes


def _shape(key: str, kind: str, coordinates: Any) -> dict[str, Any]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": {"key": key}, "geometry": geometry}


def _notes_by_row(file: Annotations) -> dict[int, list[str]]:
    notes, by_row = file.attributes[file.attributes.kind == NOTE], defaultdict(list)
    for row, note in zip(notes.row.tolist(), notes.value, strict=True):
        by_row[row].append(note)
    return by_row
