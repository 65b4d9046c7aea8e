"""Read VIAME CSV. A row has three parts, of which the last two may have any length:

7,a.png,2,10,20,50,60,0.8,-1,  cod,0.6,hake,0.3,  (kp) head 12 25,(atr) sex f
nine fixed columns             class pairs        tagged cells
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs, Rows
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    Texts,
    distinct,
    first_true,
    ranges,
    run_starts,
    starts_of,
    texts,
)
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import is_clock, is_image_file
from viame_score.formats.document import Document
from viame_score.formats.reading import by_video, may_name_video
from viame_score.formats.table.columns import header_row
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import check_size, normalised
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import encode, is_empty, is_number, plain_number, trimmed
from viame_score.formats.viame_csv.tagged_cells import find_tags, with_tags

FIXED_COLUMNS = 9
# From a quoted tag that has a line break, to the end of its row.
_QUOTED = r'[^"]*(?:""[^"]*)*"(?![^,;\t\n])'
_BROKEN_ROW = re.compile(rf'"\([^"\n]*(?:""[^"\n]*)*\n{_QUOTED}(?:"\({_QUOTED}|[^\n])*')
_QUOTED_NUMBER = re.compile(r'"\s*[-+]?\d*,\d')
_FRAME_RATE = {  # by the decimal marks that are allowed
    marks: re.compile(rf"\bmeta.*?\bfps\s*[:=]\s*(\d{{1,9}}(?:[{marks}]\d+)?)", re.IGNORECASE)
    for marks in (".", ".,")
}


def recognises(document: Document) -> bool:
    """Any row with an id, a frame and a box; or a heading and no row."""
    if document.is_json or document.is_xml or document.is_keyed_table:
        return False
    # Spaces never part its cells, though a row with an outline has more of them than commas.
    rows = Sheet.parse(document.first_lines, document.path).first_rows()
    if alike := list(filter(_is_like_a_row, rows)):
        # A wide table of counts is rows of numbers too, but under a header that names no box.
        has_header = any(len(row) > 6 and not any(map(is_number, row)) for row in rows)
        is_foreign = has_header and header_row(rows, document.settings) is None
        whole = [row for row in alike if len(row) >= FIXED_COLUMNS]
        return not is_foreign or any(_has_image_or_time(row) or _has_pair(row) for row in whole)
    if document.text[:2000].lstrip('" \n').startswith(("# 1:", "# metadata")):
        return True
    has_only_heading = not rows or len(rows[-1]) >= 7 or "\n#" in document.text[:2000]
    return has_only_heading and not document.sample


def _is_like_a_row(row: list[str]) -> bool:
    """It may be broken, but one that starts with a name and no image is of some other table."""
    if len(row) < 4 or not (is_number(row[0]) or _has_image_or_time(row)):
        return False
    return sum(map(is_number, [row[0], *row[2:7]])) >= 4


def _has_image_or_time(row: list[str]) -> bool:
    return is_image_file(row[1]) or is_clock(row[1])


def _has_pair(row: list[str]) -> bool:
    return len(row) > 10 and bool(row[9]) and not is_number(row[9]) and is_number(row[10])


def read(document: Document) -> list[Annotations]:
    blocks, fps = _read_blocks(document)  # the text is freed before the blocks are joined
    return by_video(replace(Annotations.join(blocks), fps=fps))


def read_together(paths: Sequence[Path]) -> list[Annotations] | None:
    """Parse many small files as one, since each step of reading has a fixed cost.

    That serves files as programs write them: UTF-8 and commas, with nothing but rows and comments.
    For any others it returns None, and `read` can say what they are, or what is wrong.
    """
    try:
        for path in paths:
            check_size(path)
        parts = [_with_tags_on_one_line(normalised(path.read_bytes().decode())) for path in paths]
        text = "\n".join(parts)
        if "\0" in text or _QUOTED_NUMBER.search(text):  # its decimal mark would be the file's own
            return None
        sheet = Sheet.parse(text, "", [","])
        every_row = Annotations.join(sheet.read_blocks(_read_block))
    except InputError, OSError, UnicodeError:
        return None
    _, images = distinct(every_row.rows.image)
    if any(map(is_number, images)):  # as in MOTChallenge
        return None

    lines_before = starts_of(np.array([part.count("\n") + 1 for part in parts]))
    owner = np.searchsorted(lines_before, every_row.rows.place) - 1
    every_row.rows.place[:] -= lines_before[owner]
    comments: list[list[str]] = [[] for _ in paths]
    for index, comment in zip(
        np.searchsorted(lines_before, list(sheet.comments)) - 1,
        sheet.comments.values(),
        strict=True,
    ):
        comments[index].append(comment)
    files = [
        replace(file, source=str(path), format="viame_csv", fps=_frame_rate(own, ","))
        for file, path, own in zip(
            every_row.split(np.bincount(owner, minlength=len(paths))), paths, comments, strict=True
        )
    ]
    if not any(map(may_name_video, images)):
        return files
    videos = list(map(by_video, files))
    return [only for [only] in videos] if max(map(len, videos)) == 1 else None


def _read_blocks(document: Document) -> tuple[list[Annotations], float | None]:
    sheet = Sheet.parse(_with_tags_on_one_line(document.take_text()), document.path)
    blocks = sheet.below_heading(slice(3, 7), "VIAME CSV").read_blocks(_read_block)
    return blocks, _frame_rate(sheet.comments.values(), sheet.separator)


def _with_tags_on_one_line(text: str) -> str:
    r"""DIVE quotes an attribute that has line breaks. They move to its row's end, as empty lines.

    >>> _with_tags_on_one_line('1,"(atr) note a\nb",(kp) head 1 2\n2')
    '1,"(atr) note a b",(kp) head 1 2\n\n2'
    """
    if '"' not in text or '"(' not in text:  # one letter is found far faster
        return text
    return _BROKEN_ROW.sub(lambda row: row[0].replace("\n", " ") + "\n" * row[0].count("\n"), text)


def _read_block(cells: Cells) -> Annotations:
    cells.require(FIXED_COLUMNS, "VIAME CSV")
    rows = Rows.of(
        cells.line,
        track=cells.integers(0, "the id"),
        image=cells.words(1),
        frame=cells.integers(2, "the frame number"),
        corners=cells.corners(3),
        confidence=cells.numbers(7, "the confidence", optional=True),
        length=cells.numbers(8, "the length", optional=True),
    )
    # These are places in `cells.flat`. A row's pairs end at its first tag, or with the row.
    pairs_start, row_stop = cells.start + FIXED_COLUMNS, cells.start + cells.width
    tag_row, tag_place = find_tags(cells, pairs_start)
    is_first_tag = run_starts(tag_row)
    pairs_stop = row_stop.copy()
    pairs_stop[tag_row[is_first_tag]] = tag_place[is_first_tag]

    pairs = _class_pairs(cells, pairs_start, pairs_stop).best_first()
    file = Annotations(cells.source, rows, pairs)
    return with_tags(file, cells, tag_row, tag_place) if len(tag_row) else file


def _class_pairs(cells: Cells, start: Ints, stop: Ints) -> ClassPairs:
    """Read each row's alternating names and scores. The last name may lack its score."""
    row, number_in_row = ranges(np.zeros_like(start), (stop - start + 1) // 2)
    name_place = start[row] + 2 * number_in_row
    score_cells = cells.at(name_place + 1, name_place + 1 < stop[row])
    score = cells.parse(score_cells, row, "the class score", optional=True)

    codes, distinct_names = encode(cells.flat.take(name_place))
    is_named = ~is_empty(trimmed(distinct_names))[codes]
    name = texts(distinct_names.to_pylist())[codes]
    if (is_named & np.isnan(score)).any():
        _check_unscored(cells, row, name, score)
    pairs = ClassPairs.of(row, name, score)
    return pairs if is_named.all() else pairs[is_named]


def _check_unscored(cells: Cells, row: Ints, name: Texts, score: Floats) -> None:
    """No score means 1, so a slipped column or a remark would become the row's top class."""
    codes, spellings = distinct(name)

    def is_unscored_and(test: Callable[[str], bool]) -> Mask:
        passes = np.array([test(spelling.strip()) for spelling in spellings], bool)
        return np.isnan(score) & passes[codes]

    is_first = run_starts(row)
    is_species_code = is_first & is_unscored_and(str.isdigit)
    is_stray_score = is_unscored_and(is_number) & ~is_species_code
    if is_stray_score.any():
        pair = first_true(is_stray_score)
        raise cells.error(row[pair], f"{quoted(name[pair])} is a score without a class")

    follows_a_score = ~is_first & ~np.isnan(np.roll(score, 1))
    is_remark = is_unscored_and(bool) & follows_a_score
    if is_remark.any():
        pair = first_true(is_remark)
        cause = "follows the class pairs without a score; if it is a remark, put (note) before it"
        raise cells.error(row[pair], f"{quoted(name[pair])} {cause}")
    is_named = is_unscored_and(bool) | ~np.isnan(score)
    cells.refuse_missing_scores(score[is_named], row[is_named])


def _frame_rate(comments: Iterable[str], separator: str) -> float | None:
    stated = _FRAME_RATE["." if separator == "," else ".,"]
    for comment in comments:
        if found := stated.search(comment[:10_000]):
            return float(plain_number(found[1])) or None
    return None
