"""DIVE JSON, versions 1 and 2. A track's boxes are its *features*; some are interpolated."""

import json
import math
from collections import defaultdict
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from viame_score.core import limits
from viame_score.core.annotations import Annotations, Rows
from viame_score.core.arrays import Ints, ranges, starts_of
from viame_score.core.errors import quoted
from viame_score.core.tags import NOTE, OF_BOX, OF_TRACK
from viame_score.formats import dive_project
from viame_score.formats.document import Document
from viame_score.formats.reading import Outline, Records, Ring, as_attributes
from viame_score.formats.text.json_text import (
    Finite,
    Whole,
    confidence_pairs,
    mapping,
    name,
    number,
    reading,
    typed,
    unused_fields,
)
from viame_score.formats.writing import Feature, attributes_by_row, pairs_by_row, with_track_ids

Entry = dict[str, Any]

_TRACK_FIELDS = {"id", "trackId", "begin", "end", "confidencePairs", "attributes", "features"}
_FEATURE_FIELDS = {
    "frame", "bounds", "keyframe", "interpolate", "fishLength", "geometry", "head", "tail",
    "attributes", "notes",
}  # fmt: skip


_Point = tuple[Finite, Finite]


class _Geometry(Struct):
    type: str
    coordinates: list[Any]


class _Shape(Struct):
    geometry: _Geometry
    properties: Entry | None = None


class _GeoJson(Struct):
    features: list[_Shape] | None = None


class _Feature(Struct, rename="camel", gc=False):
    frame: Whole
    bounds: tuple[Finite, Finite, Finite, Finite] | None = None
    interpolate: bool | None = None
    fish_length: Finite | None = None
    geometry: _GeoJson | None = None
    head: list[Finite] | None = None
    tail: list[Finite] | None = None
    attributes: Entry | None = None
    notes: list[str | int] | None = None


class _Track(Struct, rename="camel"):
    features: list[_Feature] | None
    id: Whole | None = None
    track_id: Whole | None = None  # in version 1
    confidence_pairs: Any = None
    attributes: Entry | None = None


def recognises(document: Document) -> bool:
    """JSON with tracks. Version 1 is the bare map of them."""
    if not (document.is_json and isinstance(document.json, dict)):
        return False
    first: Any = next(iter(document.json.values()), {"features": []})
    return "tracks" in document.json or (isinstance(first, dict) and "features" in first)


def read(document: Document) -> list[Annotations]:
    """Read the keyframes, and fill in the interpolated boxes."""
    path = document.path
    with reading(str(path)):
        content = mapping(document.json, "DIVE JSON")
        if "tracks" in content or "version" in content:
            tracks = mapping(content["tracks"] or {}, "tracks")
            fps = number(content.get("fps") or 0, "fps")
        else:  # version 1 is the bare map of tracks
            tracks, fps = content, 0
    if not fps and isinstance(path, Path) and dive_project.holds_annotations(path):
        fps = dive_project.frame_rate(path.parent)

    records = Records()
    gaps: list[int] = []
    seen_ids: set[int] = set()
    boxless = 0
    for key, entry in tracks.items():
        with reading(f"{path}, track {quoted(key)}"):
            track: _Track = typed(entry, _Track)
            if (track_id := track.id if track.track_id is None else track.track_id) is None:
                raise KeyError("id")
            if track_id in seen_ids and track_id >= 0:
                raise ValueError(f"another track has the id {track_id}")
            seen_ids.add(track_id)
            boxless += sum(feature.bounds is None for feature in track.features or ())
            gaps += _add_track(records, track_id, track)
    limits.enforce(sum(gaps), limits.INTERPOLATED_BOXES, "boxes made by interpolation", path)
    keyframes = records.finish(
        path,
        fps=fps if fps > 0 else None,
        place_name="feature",
        left_out={"being features without a box": boxless},
        unused=_unused(content, tracks),
    )
    return [Annotations.join([keyframes, _interpolate(keyframes, np.array(gaps, np.int64))])]


def _unused(content: Entry, tracks: Entry) -> tuple[str, ...]:
    features = [feature for track in tracks.values() for feature in track["features"] or ()]
    boxed = (feature for feature in features if feature.get("bounds") is not None)
    shapes = (s for f in boxed for s in (f.get("geometry") or {}).get("features") or ())
    has_lines = any(
        shape["geometry"]["type"] not in ("Polygon", "Point")
        and shape.get("properties") != {"key": "HeadTails"}
        for shape in shapes
    )
    whole = [] if content is tracks else [content]
    unused = (
        *unused_fields(whole, {"tracks", "version", "fps"}, "the file"),
        *unused_fields(tracks.values(), _TRACK_FIELDS, "each track"),
        *unused_fields(features, _FEATURE_FIELDS, "each feature"),
    )
    return (*unused, "lines") if has_lines else unused


def _add_track(records: Records, track_id: int, track: _Track) -> list[int]:
    """Add the keyframes, and return how many frames to fill in after each."""
    pairs = confidence_pairs(track.confidence_pairs, "pairs")
    of_track = as_attributes(OF_TRACK, track.attributes or {})
    features = sorted((f for f in track.features or () if f.bounds), key=lambda f: f.frame)
    gaps = []
    for feature, following in zip(features, features[1:] + features[-1:], strict=True):
        outlines, keypoints = _geometry(feature)
        notes = [(NOTE, "", name(note, "a note")) for note in feature.notes or ()]
        records.add(
            len(records) + 1,
            feature.frame,
            feature.bounds or (),
            pairs,
            track=track_id,
            length=feature.fish_length or 0,
            outlines=outlines,
            keypoints=keypoints.items(),
            attributes=[*as_attributes(OF_BOX, feature.attributes or {}), *notes, *of_track],
        )
        gaps.append(max(following.frame - feature.frame - 1, 0) if feature.interpolate else 0)
    return gaps


def _geometry(feature: _Feature) -> tuple[list[Outline], dict[str, Ring]]:
    """A feature's outlines and its named points."""
    outlines: list[Outline] = []
    points: Entry = {"head": feature.head, "tail": feature.tail}
    for shape in (feature.geometry and feature.geometry.features) or ():
        if shape.geometry.type == "Polygon":
            rings = typed(shape.geometry.coordinates, list[list[_Point]])
            outlines.append([list(chain.from_iterable(ring)) for ring in rings])
        elif shape.geometry.type == "Point":
            points[name((shape.properties or {}).get("key") or "point", "a key")] = (
                shape.geometry.coordinates
            )
    return outlines, {key: typed(point, _Point) for key, point in points.items() if point}


def _interpolate(keyframes: Annotations, gaps: Ints) -> Annotations:
    """The boxes between keyframes. One with a gap is followed by the next of its track."""
    keyframe, step = ranges(np.ones_like(gaps), gaps)
    before, after = keyframes.rows[keyframe], keyframes.rows[keyframe + 1]
    share = (step / (gaps[keyframe] + 1))[:, None]
    rows = Rows.of(
        before.place,
        track=before.track,
        frame=before.frame + step,
        corners=before.corners + share * (after.corners - before.corners),
        confidence=before.confidence,
    )
    pair_count = np.bincount(keyframes.pairs.row, minlength=len(keyframes))
    what = "class scores made by interpolation"
    limits.enforce(int(pair_count @ gaps), 4 * limits.INTERPOLATED_BOXES, what, keyframes.source)
    row, pair = ranges(starts_of(pair_count)[keyframe], pair_count[keyframe])
    return Annotations(keyframes.source, rows, replace(keyframes.pairs[pair], row=row))


# Write DIVE JSON, version 2, with every box a keyframe.

HOLDS = {
    Feature.CLASSES, Feature.LESSER_CLASSES, Feature.LENGTHS, Feature.OUTLINES, Feature.HOLES,
    Feature.HEADS_AND_TAILS, Feature.OTHER_KEYPOINTS, Feature.ATTRIBUTES, Feature.NOTES,
}  # fmt: skip


def write(file: Annotations) -> dict[str, str]:
    """A track takes the classes of its last row."""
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
