"""MOTChallenge: frame (from 1), id, left, top, width and height, and then either

a score, and three world coordinates that are not used     results, and MOT15's truth
a flag, a class number and a visibility                    later truth, and CVAT's export
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs, FrameNumbers, Role, Rows
from viame_score.core.arrays import Floats, first_true, texts
from viame_score.core.errors import InputError
from viame_score.formats.document import Document
from viame_score.formats.survey import lists
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.strings import as_lines, is_number, numerals, to_texts
from viame_score.formats.writing import Feature, best_scores, to_xywh

HOLDS = {Feature.ROW_SCORES}
CLASS_NAMES = "labels.txt"
PEDESTRIAN = 1
# Person on a vehicle, static person, distractor and reflection; MOT20 adds other vehicles.
DISTRACTORS = (2, 7, 8, 12)
MOT20_DISTRACTOR = 6


def recognises(document: Document) -> bool:
    """Rows of six to ten numbers, or in a text file eleven."""
    if document.is_keyed_table:
        return False
    widest = 10 if document.extension == ".csv" or "# 1:" in document.text[:2000] else 11
    if not document.mostly(lambda row: 6 <= len(row) <= widest and all(map(is_number, row))):
        return False
    if document.extension == ".csv" and not document.mostly(lambda row: len(row) == 10):
        if all(len(row) == 9 and is_number(row[1]) for row in document.sample):
            raise InputError(
                f"{document.path}: rows of nine numbers could be MOTChallenge or VIAME CSV. "
                "Say which with --computed-format or --truth-format (in convert, --from)."
            )
        return False
    return True


def read(document: Document) -> list[Annotations]:
    sheet = Sheet.parse(document.text, document.path, DELIMITERS_OR_SPACES)
    body = sheet.below_heading(slice(2, 6), "MOTChallenge")
    blocks = body.read_blocks(_read_block)
    rows = Rows.join([rows for rows, _, _ in blocks])
    number = np.concatenate([number for _, number, _ in blocks])
    has_classes = bool(len(rows)) and bool(((number >= 1) & (number % 1 == 0)).all())
    names_file = _names_file(document) if has_classes else None

    # Column 7 is a flag in truth, and a score in results. `convert` is not told which it has.
    has_flags = document.is_truth
    if has_flags is None:
        has_flags = has_classes and bool(np.isin(rows.confidence, (0, 1)).all())
    if has_flags:
        role = np.where(rows.confidence == 0, Role.IGNORED, Role.ANIMAL)
        if has_classes and not names_file:
            role[(role == Role.IGNORED) & np.isin(number, _distractors(document))] = Role.DISTRACTOR
        rows = replace(rows, role=role.astype(np.int8))

    file = Annotations(str(document.path), rows, frame_numbers=FrameNumbers.STATED_FROM_ONE)
    if any(has_more for _, _, has_more in blocks):
        file = replace(file, unused=("visibility" if has_classes else "world coordinates",))
    return [_with_classes(file, number, names_file) if has_classes else file]


def write(file: Annotations) -> dict[str, bytes]:
    """Write the layout of results, which also serves as MOT15 truth."""
    file = file.keep(file.rows.role == Role.ANIMAL)
    rows, order = file.rows, np.lexsort((file.rows.track, file.rows.frame))
    columns = (rows.frame + 1, rows.track.clip(-1), *to_xywh(rows.corners).T, best_scores(file))
    cells = [numerals(column[order]) for column in columns]
    return {"": as_lines([*cells, "-1,-1,-1"], ",")}


def _read_block(cells: Cells) -> tuple[Rows, Floats, bool]:
    """The rows; their class numbers, where they have nine columns; and whether they say more."""
    cells.require(6, "MOTChallenge")
    names = "the left edge", "the top edge", "the width", "the height"
    x, y, width, height = cells.number_columns(2, *names).T
    width, height = (np.where(size == -1, 0, size) for size in (width, height))  # a point
    number, ninth, tenth = (cells.numbers(i, f"column {i + 1}", optional=True) for i in (7, 8, 9))
    score = cells.numbers(6, "the score", optional=True)
    cells.refuse_missing_scores(score)
    rows = Rows.of(
        cells.line,
        frame=cells.integers(0, "the frame number") - 1,
        track=cells.integers(1, "the id"),
        corners=np.column_stack([x, y, x + width, y + height]),
        confidence=score,
    )
    has_more = bool((np.nan_to_num(ninth, nan=-1) != -1).any())
    return rows, np.where(np.isnan(tenth) & ~np.isnan(ninth), number, -1), has_more


def _distractors(document: Document) -> tuple[int, ...]:
    names = (_sequence_name(file) for file in (document.file, document.partner_file) if file)
    if any(name.startswith("mot20-") for name in names):
        return *DISTRACTORS, MOT20_DISTRACTOR
    return DISTRACTORS


def _sequence_name(file: Path) -> str:
    """
    >>> _sequence_name(Path("mot2024/MOT17-02/gt/gt.txt"))
    'mot17-02'
    """
    names = [part.lower() for part in (*file.absolute().parent.parts, file.stem)]
    return next(name for name in reversed(names) if name != "gt")


def _names_file(document: Document) -> Path | None:
    """A model's output seldom comes with the names, but its truth does."""
    owners = [document.file] if document.is_truth else [document.file, document.partner_file]
    candidates = (owner.parent / CLASS_NAMES for owner in owners if owner)
    return next((path for path in candidates if path.is_file()), None)


def _with_classes(file: Annotations, number: Floats, names_file: Path | None) -> Annotations:
    """Without names, class 1 has none, like the results that it is scored against."""
    is_named = file.rows.role == Role.ANIMAL
    if names_file is None:
        is_named &= number != PEDESTRIAN
        name = to_texts(numerals(number[is_named]))
    else:
        names = texts(lists.lines(names_file).values())
        is_unknown = is_named & (number > len(names))
        if is_unknown.any():
            row = first_true(is_unknown)
            cause = f"there is no class number {number[row]:g} among the names in {names_file}"
            raise InputError(f"{file.where(row)}: {cause}.")
        name = names[number[is_named].astype(np.int64) - 1]
    pairs = ClassPairs.of(np.flatnonzero(is_named), name, file.rows.confidence[is_named])
    return replace(file, pairs=pairs, sidecars=(names_file,) if names_file else ())
