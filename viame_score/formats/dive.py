"""DIVE JSON, versions 1 and 2: tracks of keyframes, with boxes interpolated between some."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .. import limits
from ..annotations import Annotations, ClassPairs, Rows
from ..columns import ranges
from ..errors import counted, quoted
from . import tags
from .document import Document
from .json_text import array, integer, mapping, name, number, numbers, reading
from .records import Records
from .writing import Feature, pairs_by_row, with_track_ids

HOLDS = {
    Feature.CLASSES, Feature.LESSER_CLASSES, Feature.LENGTHS, Feature.OUTLINES, Feature.HOLES,
    Feature.HEADS_AND_TAILS, Feature.OTHER_KEYPOINTS, Feature.ATTRIBUTES, Feature.FRAME_RATE,
}  # fmt: skip


def recognises(document: Document) -> bool:
    return document.is_json


def read(document: Document) -> list[Annotations]:
    path = document.path
    with reading(str(path)):
        content = mapping(document.json, "DIVE JSON")
        is_version_2 = "tracks" in content or "version" in content
        tracks = mapping(content["tracks"] or {}, "tracks") if is_version_2 else content
        fps = number(content.get("fps") or 0, "fps") if is_version_2 else 0

    records, gaps, ids, boxless = Records(), list[int](), set[int](), 0
    for key, track in tracks.items():
        with reading(f"{path}, track {quoted(key)}"):
            track = mapping(track, "a track of DIVE JSON")
            track_id = integer(track["id" if "trackId" not in track else "trackId"], "its id")
            if track_id in ids and track_id >= 0:
                raise ValueError(f"another track has the id {track_id}")
            ids.add(track_id)
            features = [mapping(f, "a feature") for f in array(track["features"], "features")]
            boxed = [feature for feature in features if feature.get("bounds") is not None]
            boxless += len(features) - len(boxed)
            gaps += _add_track(records, track_id, track, boxed)

    limits.enforce(sum(gaps), limits.INTERPOLATED_BOXES, "boxes made by interpolation", path)
    notes = (f"{path}: {counted(boxless, 'feature has', 'features have')} no box.",) * bool(boxless)
    keyframes = records.finish(
        path, fps=fps if fps > 0 else None, place_name="feature", notes=notes
    )
    return [Annotations.join([keyframes, _interpolate(keyframes, np.array(gaps, np.int64))])]


def write(file: Annotations) -> dict[str, str]:
    """A track takes the classes of its last row."""
    file = with_track_ids(file)
    rows, pairs, extras = file.rows, pairs_by_row(file), _feature_extras(file)
    tracks: dict[str, dict[str, Any]] = {}
    for row in np.lexsort((rows.frame, rows.track)).tolist():
        track_id, frame = int(rows.track[row]), int(rows.frame[row])
        start = {"id": track_id, "begin": frame, "attributes": {}, "features": []}
        track = tracks.setdefault(str(track_id), start)
        track |= {"end": frame, "confidencePairs": pairs[row]}
        track["attributes"] |= extras[row].pop("trk-atr", {})
        length = {} if math.isnan(rows.length[row]) else {"fishLength": rows.length[row]}
        feature = {"frame": frame, "bounds": rows.box[row].tolist(), "keyframe": True}
        track["features"].append(feature | {"interpolate": False} | length | extras[row])
    rate = {"fps": file.fps} if file.fps else {}
    return {"": json.dumps({"version": 2, **rate, "tracks": tracks, "groups": {}}) + "\n"}


def _add_track(
    records: Records, track_id: int, track: dict[str, Any], features: list[dict[str, Any]]
) -> list[int]:
    """Add the keyframes, and return how many frames to fill in after each."""
    listed = (
        array(p, "a confidence pair", 2) for p in array(track.get("confidencePairs"), "pairs")
    )
    pairs = [(name(label, "a class"), number(score, "a score")) for label, score in listed]
    track_tags = tags.attribute_tags(
        "trk-atr", mapping(track.get("attributes") or {}, "attributes")
    )
    features = sorted(features, key=lambda feature: integer(feature["frame"], "a frame"))
    frames = [integer(feature["frame"], "a frame") for feature in features]
    for frame, feature in zip(frames, features, strict=True):
        records.add(
            len(records) + 1,
            frame,
            numbers(feature["bounds"], f"the bounds on frame {frame}", 4),
            pairs,
            track=track_id,
            length=number(feature.get("fishLength") or 0, "fishLength"),
            tags=[*_feature_tags(feature), *track_tags],
        )
    return [
        max(after - frame - 1, 0) if feature.get("interpolate") in (True, "true") else 0
        for frame, after, feature in zip(frames, frames[1:] + frames[-1:], features, strict=True)
    ]


def _feature_tags(feature: dict[str, Any]) -> Iterator[str]:
    points = {end: feature[end] for end in ("head", "tail") if feature.get(end)}
    for shape in array(
        mapping(feature.get("geometry") or {}, "geometry").get("features"), "shapes"
    ):
        geometry = mapping(mapping(shape, "a shape")["geometry"], "a geometry")
        coordinates = array(geometry["coordinates"], "coordinates")
        if geometry["type"] == "Polygon":
            rings = (array(ring, "a ring") for ring in coordinates)
            yield from tags.outline_tags(
                [[v for p in r for v in numbers(p, "a point", 2)] for r in rings]
            )
        elif geometry["type"] == "Point":
            key = mapping(shape.get("properties") or {}, "properties").get("key")
            points[name(key or "point", "a key")] = coordinates
    yield from (tags.keypoint_tag(key, numbers(at, "a point", 2)) for key, at in points.items())
    yield from tags.attribute_tags("atr", mapping(feature.get("attributes") or {}, "attributes"))
    yield from (f"(note) {name(note, 'a note')}" for note in array(feature.get("notes"), "notes"))


def _interpolate(keyframes: Annotations, gaps: Any) -> Annotations:
    """The boxes between keyframes. One with a gap is followed by the next of its track."""
    key, step = ranges(np.ones_like(gaps), gaps)
    before = keyframes.rows[key]
    share = (step / (gaps[key] + 1))[:, None]
    rows = Rows.of(
        before.place,
        track=before.track,
        frame=before.frame + step,
        box=before.box + share * (keyframes.rows.box[key + 1] - before.box),
        confidence=before.confidence,
    )
    count = np.bincount(keyframes.pairs.row, minlength=len(keyframes))
    what = "class scores made by interpolation"
    limits.enforce(int(count @ gaps), 4 * limits.INTERPOLATED_BOXES, what, keyframes.source)
    row, pair = ranges((np.cumsum(count) - count)[key], count[key])
    pairs: ClassPairs = replace(keyframes.pairs[pair], row=row)
    return Annotations(keyframes.source, rows, pairs)


def _feature_extras(file: Annotations) -> dict[int, dict[str, Any]]:
    extras: dict[int, dict[str, Any]] = defaultdict(dict)

    def add_shape(row: int, key: str, kind: str, coordinates: Any) -> None:
        geometry = extras[row].setdefault("geometry", {"type": "FeatureCollection", "features": []})
        shape = {"type": kind, "coordinates": coordinates}
        geometry["features"].append(
            {"type": "Feature", "properties": {"key": key}, "geometry": shape}
        )

    for row, outlines in tags.outlines(file).items():
        for index, outline in enumerate(outlines):
            rings = [np.reshape(ring, (-1, 2)).tolist() for ring in outline]
            add_shape(row, str(index or ""), "Polygon", rings)
    for row, points in tags.keypoints(file).items():
        for key, point in points.items():
            add_shape(row, key, "Point", point)
        if {"head", "tail"} <= points.keys():
            add_shape(row, "HeadTails", "LineString", [points["head"], points["tail"]])
    for row, kind, body in tags.bodies(file, "atr", "trk-atr", "note"):
        if kind == "note":
            extras[row].setdefault("notes", []).append(body)
        else:
            key, _, value = body.partition(" ")
            extras[row].setdefault("attributes" if kind == "atr" else kind, {})[key] = _typed(value)
    return extras


def _typed(value: str) -> Any:
    """DIVE keeps booleans and numbers as such; text such as `007` stays text."""
    if re.fullmatch(r"true|false|-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?", value):
        return json.loads(value) if json.dumps(json.loads(value)) == value else value
    return value
