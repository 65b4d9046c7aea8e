"""Write VIAME CSV."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viame_score.core.annotations import Annotations, ClassPairs
from viame_score.core.arrays import Ints, run_starts
from viame_score.core.names import tidy
from viame_score.core.tags import Attributes, Keypoints, Outlines, UnreadTags
from viame_score.formats.text.strings import (
    Strings,
    all_bytes,
    concatenated,
    csv_cell,
    join_runs,
    map_distinct,
    matching,
    numerals,
    to_strings,
    trimmed,
    with_point,
)
from viame_score.formats.writing import Feature, with_track_ids

HOLDS = set(Feature) - {
    Feature.REGIONS, Feature.MASKS, Feature.EMPTY_IMAGES, Feature.IMAGE_SIZES, Feature.AREAS,
    Feature.UNUSED_CLASSES,
}  # fmt: skip
HEADER = (
    "# 1: Detection or Track-id,2: Video or Image Identifier,3: Unique Frame Identifier,"
    "4-7: Img-bbox(TL_x,TL_y,BR_x,BR_y),8: Confidence,9: Length,10-11+: Species,Confidence Pairs\n"
)


def write(file: Annotations) -> dict[str, bytes]:
    return {"": write_each(file, [file.fps])[0]}


def write_each(file: Annotations, rates: Sequence[float | None]) -> list[bytes]:
    """The content of each of the sequences that a file joins, given their frame rates."""
    rows = with_track_ids(file).rows
    length = np.nan_to_num(rows.length, nan=-1)
    numbers = map(numerals, (rows.frame, *rows.corners.T, rows.confidence, length))
    image = map_distinct(_cell, to_strings(rows.image))
    fixed = concatenated(numerals(rows.track), image, *numbers, separator=",")

    # Each part is some cells and their rows. A stable sort by row keeps the parts in this order.
    parts = [
        (np.arange(len(rows)), fixed),
        _pair_cells(file.pairs.best_first()),
        _outline_cells(file.outlines),
        _keypoint_cells(file.keypoints),
        _attribute_cells(file.attributes),
        _unread_cells(file.unread_tags),
    ]
    row = np.concatenate([row for row, _ in parts])
    cells = pa.concat_arrays([cells for _, cells in parts])
    by_row = np.argsort(row, kind="stable")
    lines = join_runs(cells.take(by_row), np.flatnonzero(run_starts(row[by_row])), ",")

    by_time = np.lexsort((rows.frame, rows.track, rows.sequence))  # VIAME drops rows that go back
    lines = concatenated(lines.take(by_time), "\n")
    bounds = np.searchsorted(rows.sequence[by_time], np.arange(len(rates) + 1)).tolist()
    return [
        (HEADER + (f"# metadata,fps: {rate:.12g}\n" if rate else "")).encode()
        + all_bytes(lines[a:b])
        for rate, (a, b) in zip(rates, pairwise(bounds), strict=True)
    ]


def _pair_cells(pairs: ClassPairs) -> tuple[Ints, Strings]:
    name = map_distinct(lambda name: _cell(tidy(name)), to_strings(pairs.name))
    return pairs.row, concatenated(name, ",", with_point(numerals(pairs.score)))


def _outline_cells(outlines: Outlines) -> tuple[Ints, Strings]:
    starts = np.flatnonzero(outlines.starts_ring)
    points = join_runs(numerals(outlines.point.ravel()), 2 * starts, " ")
    kind = pc.if_else(outlines.is_hole[starts], "(hole) ", "(poly) ")
    return outlines.row[starts], concatenated(kind, points)


def _keypoint_cells(keypoints: Keypoints) -> tuple[Ints, Strings]:
    x, y = map(numerals, keypoints.point.T)
    text = concatenated("(kp)", to_strings(keypoints.name), x, y, separator=" ")
    return keypoints.row, _cells(text)


def _attribute_cells(attributes: Attributes) -> tuple[Ints, Strings]:
    name, value = to_strings(attributes.name), to_strings(attributes.value)
    text = trimmed(concatenated(name, " ", value))
    return attributes.row, _cells(concatenated("(", to_strings(attributes.kind), ") ", text))


def _unread_cells(tags: UnreadTags) -> tuple[Ints, Strings]:
    return tags.row, _cells(concatenated("(", to_strings(tags.kind), ") ", to_strings(tags.text)))


def _cells(strings: Strings) -> Strings:
    """As `_cell` does, for strings of which most differ and few need it."""
    needs_care = matching(strings, r'[",\r\n\x00]')
    return pc.replace_with_mask(
        strings, needs_care, map_distinct(_cell, strings.filter(needs_care))
    )


def _cell(text: str) -> str:
    """A row of VIAME CSV is one line, even within quotes."""
    return csv_cell(text if text.isprintable() else re.sub(r"[\r\n\0]", " ", text))
