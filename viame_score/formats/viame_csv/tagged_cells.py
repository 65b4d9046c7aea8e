"""Read VIAME's tagged cells, such as `(kp) head 3 4`, into typed columns."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from viame_score.core import limits
from viame_score.core.annotations import Annotations, ClassPairs
from viame_score.core.arrays import (
    Ints,
    Mask,
    Texts,
    first_true,
    marked,
    ranges,
    run_ends,
    run_starts,
    starts_of,
    texts,
)
from viame_score.core.errors import quoted
from viame_score.core.tags import (
    NOTE,
    OF_BOX,
    OF_TRACK,
    Attributes,
    Keypoints,
    Outlines,
    UnreadTags,
)
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.strings import (
    NUMBER,
    Strings,
    concatenated,
    encode,
    flattened,
    is_empty,
    join_runs,
    map_distinct,
    matching,
    to_floats,
    to_texts,
    trimmed,
)

_SPACE = r"[\s\p{Z}]"
_KNOWN_TAG = rf"^{_SPACE}*\((kp|atr|trk-atr|[+-]?poly|hole|note|mask)\)"
_ANY_TAG = rf"^{_SPACE}*\([\pL\pN_+-]+\){_SPACE}+\S"
_FREE_TEXT = r"^\((note|atr|trk-atr)\)"
_OTHER_SPELLINGS = {"+poly": "poly", "-poly": "hole"}


class _Tags(NamedTuple):
    row: Ints
    kind: Texts
    text: Strings  # what follows the kind

    def only(self, kept: Mask) -> _Tags:
        return _Tags(self.row[kept], self.kind[kept], self.text.filter(kept))


def find_tags(cells: Cells, first_place: Ints) -> tuple[Ints, Ints]:
    """The row of each cell that starts a tag, and its place in `cells.flat`.

    Each row is searched from its `first_place`. A bracketed word that is new to us starts a tag
    too, unless a score follows it, as one does a class such as `(juv) cod`.
    """
    if not cells.holds("("):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    row_stop = cells.start + cells.width
    row, place = ranges(first_place, row_stop - first_place)
    candidates = cells.flat.take(place)
    is_tag = matching(candidates, _KNOWN_TAG)

    unknown = np.flatnonzero(~is_tag)
    unknown = unknown[matching(candidates.take(unknown), _ANY_TAG)]
    following = cells.at(place[unknown] + 1, place[unknown] + 1 < row_stop[row[unknown]])
    is_tag[unknown] = ~matching(following, NUMBER)
    return row[is_tag], place[is_tag]


def with_tags(file: Annotations, cells: Cells, row: Ints, place: Ints) -> Annotations:
    """Read the tags that `find_tags` found into a file's typed columns."""
    tags = _split_off_kinds(row, _whole_tags(cells, row, place, file.pairs))
    is_ring = (tags.kind == "poly") | (tags.kind == "hole")
    is_point = tags.kind == "kp"
    is_attribute = (tags.kind == OF_BOX) | (tags.kind == OF_TRACK) | (tags.kind == NOTE)

    was_read = is_attribute.copy()
    outlines, was_read[is_ring] = _outlines(tags.only(is_ring))
    keypoints, was_read[is_point] = _keypoints(tags.only(is_point))
    unread = tags.only(~was_read)
    return replace(
        file,
        outlines=outlines,
        keypoints=keypoints,
        attributes=_attributes(tags.only(is_attribute)),
        unread_tags=UnreadTags(unread.row, unread.kind, to_texts(unread.text)),
    )


def _whole_tags(cells: Cells, row: Ints, place: Ints, pairs: ClassPairs) -> Strings:
    """Each tag's text, mending free text that VIAME's own quoting leaves split at its commas."""
    row_stop = (cells.start + cells.width)[row]
    stop = np.where(run_ends(row), row_stop, np.roll(place, -1))
    tag, piece_place = ranges(place, stop - place)
    pieces = cells.flat.take(piece_place)
    is_filled = ~is_empty(trimmed(pieces))
    tag, pieces = tag[is_filled], pieces.filter(is_filled)

    extra = np.flatnonzero(~run_starts(tag))  # the cells that follow a tag, and start none
    owner, extra_row = trimmed(cells.flat.take(place[tag[extra]])), row[tag[extra]]
    row_has_pairs = marked(pairs.row, len(cells))[extra_row]
    may_be_score = matching(pieces.take(extra), NUMBER) & ~row_has_pairs & ~matching(owner, '"')
    is_stray = may_be_score | ~matching(owner, _FREE_TEXT)
    if is_stray.any():
        stray = first_true(is_stray)
        cause = f"{quoted(pieces[extra[stray]])} follows a tagged cell; class pairs must come first"
        raise cells.error(extra_row[stray], cause)
    return join_runs(pieces, np.flatnonzero(run_starts(tag)), ",")


def _split_off_kinds(row: Ints, tags: Strings) -> _Tags:
    halves = pc.split_pattern(tags, ")", max_splits=1)
    codes, spellings = encode(pc.list_element(halves, 0))
    kinds = [spelling.strip().removeprefix("(").lower() for spelling in spellings.to_pylist()]
    kind = texts(_OTHER_SPELLINGS.get(kind, kind) for kind in kinds)[codes]
    return _Tags(row, kind, trimmed(pc.list_element(halves, 1)))


def _outlines(rings: _Tags) -> tuple[Outlines, Mask]:
    """The rings that are lists of x y points, and which those are."""
    words, count = flattened(pc.utf8_split_whitespace(rings.text))
    values = to_floats(words)
    ring = np.repeat(np.arange(len(count)), count)
    is_empty_ring = is_empty(rings.text)
    has_bad_value = marked(ring[~(np.abs(values) <= limits.COORDINATE)], len(count))
    is_sound = (count % 2 == 0) & ~has_bad_value

    point = values[is_sound[ring]].reshape(-1, 2)
    ring = ring[is_sound[ring]][::2]
    outlines = Outlines(rings.row[ring], ring, (rings.kind == "hole")[ring], point)
    return outlines, is_sound | is_empty_ring


def _keypoints(tags: _Tags) -> tuple[Keypoints, Mask]:
    """The tags that are `name x y`, and which those are. A name may have spaces."""
    words, count = flattened(pc.utf8_split_whitespace(tags.text, max_splits=2, reverse=True))
    complete = np.flatnonzero(count == 3)
    first = starts_of(count)[complete]
    name = map_distinct(lambda name: " ".join(name.split()), words.take(first))
    point = np.column_stack([to_floats(words.take(first + axis)) for axis in (1, 2)])
    is_sound = np.abs(point).max(axis=1) <= limits.COORDINATE
    keypoints = Keypoints(tags.row[complete], to_texts(name), point)[is_sound]
    return keypoints, marked(complete[is_sound], len(count))


def _attributes(tags: _Tags) -> Attributes:
    """An attribute's name is its first word, and a note has none."""
    text = concatenated(pc.if_else(tags.kind == NOTE, " ", ""), tags.text, " ")
    halves = pc.split_pattern(text, " ", max_splits=1)
    name, value = (to_texts(trimmed(pc.list_element(halves, half))) for half in (0, 1))
    return Attributes(tags.row, tags.kind, name, value)
