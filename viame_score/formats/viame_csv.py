"""VIAME CSV: id, image, frame, box, confidence, length, then class pairs and tagged cells."""

import csv
import io
import re
from dataclasses import replace

import numpy as np

from ..annotations import Annotations, ClassPairs, Rows, Tags
from ..columns import Ints, Mask, Texts, distinct, latest, ranges, run_starts, texts
from ..errors import InputError, quoted
from .cells import Cells, is_number, plain_number
from .document import Document
from .sheet import Sheet
from .writing import Feature, numerals, pairs_by_row, with_track_ids

HOLDS = set(Feature) - {Feature.REGIONS}
FIXED_COLUMNS = 9
HEADER = (
    "# 1: Detection or Track-id,2: Video or Image Identifier,3: Unique Frame Identifier,"
    "4-7: Img-bbox(TL_x,TL_y,BR_x,BR_y),8: Confidence,9: Length,10-11+: Species,Confidence Pairs\n"
)
_TAG = re.compile(r"\s*\((kp|atr|trk-atr|[+-]?poly|hole|note|mask)\)", re.IGNORECASE)
_UNKNOWN_TAG = re.compile(r"\s*\([\w+-]+\)\s+\S")
_FREE_TEXT = re.compile(r"\((note|atr|trk-atr)\)", re.IGNORECASE)
_OTHER_LAYOUT = re.compile(r"(x_?(max|2)|right),.*|.*,(w|.*width)", re.IGNORECASE)


def recognises(document: Document) -> bool:
    """It is the format of last resort, so its errors are the ones that an unknown file gets."""
    return True


def read(document: Document) -> list[Annotations]:
    sheet = Sheet.parse(document.text, document.path)
    try:
        body = sheet.below_heading(slice(3, 7), "VIAME CSV")
        _check_header(sheet, body)
        return [replace(body.read(_read_block), fps=_frame_rate(sheet))]
    except InputError as error:
        if document.is_truth and not any(
            is_number(sheet.row(i)[0]) for i in range(len(sheet))[-5:]
        ):
            raise InputError(
                f"{error} If this is a table of MaxN, add --truth-format counts."
            ) from None
        raise


def write(file: Annotations) -> dict[str, str]:
    file = with_track_ids(file)
    rows, tails = file.rows, pairs_by_row(file)
    numbers = (rows.frame, *rows.box.T, rows.confidence, np.nan_to_num(rows.length, nan=-1))
    table = [
        [track, _one_line(image), *rest]
        for track, image, *rest in zip(
            numerals(rows.track), rows.image, *map(numerals, numbers), strict=True
        )
    ]
    for row, pairs in tails.items():
        table[row] += [cell for name, score in pairs for cell in (_one_line(name), repr(score))]
    for row, tag in zip(file.tags.row.tolist(), file.tags.text, strict=True):
        table[row].append(_one_line(tag))
    text = io.StringIO()
    order = np.lexsort((rows.frame, rows.track)).tolist()  # VIAME drops rows that go back in time
    csv.writer(text, lineterminator="\n").writerows(table[row] for row in order)
    rate = f"# metadata,fps: {file.fps:.12g}\n" if file.fps else ""
    return {"": HEADER + rate + text.getvalue()}


def _one_line(text: str) -> str:
    return text if text.isprintable() else re.sub(r"[\r\n\0]", " ", text)


def _read_block(cells: Cells) -> Annotations:
    cells.require(FIXED_COLUMNS, "VIAME CSV")
    rows = Rows.of(
        cells.line,
        track=cells.integers(0, "the id"),
        image=cells.words(1),
        frame=cells.integers(2, "the frame number"),
        box=cells.corners(3),
        confidence=cells.numbers(7, "the confidence", optional=True),
        length=cells.numbers(8, "the length", optional=True),
    )
    row, index = ranges(cells.start + FIXED_COLUMNS, cells.width - FIXED_COLUMNS)
    position = index - cells.start[row] - FIXED_COLUMNS
    tail = cells.flat[index]
    following = np.where(np.roll(position, -1) > 0, np.roll(tail, -1), "")

    is_tag = _find_tags(tail, following) if "(" in cells.text else np.zeros(len(tail), bool)
    last_tag = latest(is_tag)
    past_pairs = is_tag[last_tag] & (row[last_tag] == row)
    following[np.roll(is_tag, -1)] = ""
    at_name = ~past_pairs & (position % 2 == 0)
    pairs = _class_pairs(cells, row[at_name], tail[at_name], following[at_name])
    tags = _tags(cells, row[past_pairs], tail[past_pairs], is_tag[past_pairs], pairs)
    return Annotations(cells.source, rows, pairs, tags)


def _find_tags(tail: Texts, following: Texts) -> Mask:
    """A bracketed word starts a tag, unless it is new to us and has a score, like a class."""
    return np.array(
        [
            "(" in cell
            and bool(_TAG.match(cell) or (_UNKNOWN_TAG.match(cell) and not is_number(after)))
            for cell, after in zip(tail, following, strict=True)
        ],
        bool,
    )


def _class_pairs(cells: Cells, row: Ints, name: Texts, score: Texts) -> ClassPairs:
    scores = cells.parse(score, row, "the class score", optional=True)
    codes, spellings = distinct(name)
    named = np.array([bool(spelling.strip()) for spelling in spellings], bool)[codes]
    numeric = np.array([is_number(spelling) for spelling in spellings], bool)[codes]
    # No score means 1, so a slipped column or a remark would become the row's top class.
    unscored, is_first = named & np.isnan(scores), run_starts(row)
    for index in np.flatnonzero(unscored & numeric):
        if not (is_first[index] and name[index].strip().isdigit()):  # a species code is a class
            raise cells.error(row[index], f"{quoted(name[index])} is a score without a class")
    for index in np.flatnonzero(unscored & ~is_first & ~np.isnan(np.roll(scores, 1)))[:1]:
        cause = "follows the class pairs without a score; if it is a remark, put (note) before it"
        raise cells.error(row[index], f"{quoted(name[index])} {cause}")
    return ClassPairs.of(row[named], texts(spellings)[codes[named]], scores[named])


def _tags(cells: Cells, row: Ints, text: Texts, is_tag: Mask, pairs: ClassPairs) -> Tags:
    """Collect tagged cells, mending free text that VIAME's own quoting leaves split at commas."""
    has_pairs = set(pairs.row.tolist()) if len(row) else set()
    pieces: list[list[str]] = []
    for owner, cell, starts_tag in zip(row.tolist(), text, is_tag, strict=True):
        if starts_tag:
            pieces.append([cell.lstrip()])
        elif cell.strip():
            tag = pieces[-1][0]
            may_be_score = owner not in has_pairs and is_number(cell) and '"' not in tag
            if may_be_score or not _FREE_TEXT.match(tag):
                cause = f"{quoted(cell)} follows a tagged cell; class pairs must come first"
                raise cells.error(owner, cause)
            pieces[-1].append(cell)
    return Tags.of(row[is_tag], (",".join(parts).strip() for parts in pieces))


def _check_header(sheet: Sheet, body: Sheet) -> None:
    """A header is skipped, so it must not announce boxes of another layout."""
    above = int(np.searchsorted(sheet.numbers, body.numbers[0])) - 1 if len(body) else -1
    if above >= 0 and _OTHER_LAYOUT.fullmatch(",".join(sheet.row(above)[4:6])):
        names = quoted(", ".join(sheet.row(above)[3:7]))
        raise sheet.error(above, f"the box is {names}; VIAME CSV has left, top, right, bottom")


def _frame_rate(sheet: Sheet) -> float | None:
    marks = "." if sheet.separator == "," else ".,"
    stated = re.compile(rf"\bmeta.*?\bfps\s*[:=]\s*(\d{{1,9}}(?:[{marks}]\d+)?)", re.IGNORECASE)
    for comment in sheet.comments.values():
        if found := stated.search(comment[:10_000]):
            return float(plain_number(found[1])) or None
    return None
