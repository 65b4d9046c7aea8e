"""HabCam: an image, a species code, and a shape; a row without a shape describes its image."""

import math
import re
from collections.abc import Callable

from viame_score.core.account import EMPTY_MARK
from viame_score.core.annotations import Annotations, FrameNumbers, Images
from viame_score.core.errors import quoted
from viame_score.core.names import is_image_file
from viame_score.formats.document import Document
from viame_score.formats.reading import Records
from viame_score.formats.text.json_text import reading
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet, peek
from viame_score.formats.text.strings import is_number, plain_number

POINT_RADIUS = 50
_SHAPE = re.compile(r"""[\s"'{]*(boundingbox|line|circle|point)["']*\s*(?::(.*))?""", re.IGNORECASE)


def recognises(document: Document) -> bool:
    """Rows that start with an image and a number, of which some have a shape."""
    is_like = document.mostly(lambda row: is_image_file(row[0]) and is_number(row[1]))
    shape = r"""(?i)[\s,;"'{](boundingbox|line|circle|point)["']*[\s,;:]+[-\d\[]"""
    return is_like and bool(re.search(shape, document.text))


def read(document: Document) -> list[Annotations]:
    """The species code is the class. Images are numbered as they first appear."""
    sheet = Sheet.parse(document.text, document.path, DELIMITERS_OR_SPACES)
    rows = [_cells(line, sheet.separator) for line in sheet.lines()]
    first = _first_row(sheet, rows)
    records, images = Records(), dict[str, int]()
    for line, cells in zip(sheet.numbers[first:].tolist(), rows[first:], strict=True):
        with reading(f"{document.path}, line {line}"):
            if len(cells) < 3 or not is_number(cells[1]):
                raise ValueError("a HabCam row has an image, a species code and at least one more")
            frame = images.setdefault(cells[0], len(images))
            if box := _box(cells[2:]):
                code = re.sub(r"[.,]0+$", "", cells[1])
                records.add(line, frame, box, [(code, 1.0)], image=cells[0])
    boxless = len(rows) - first - len(records)
    file = records.finish(
        document.path,
        images=Images.of(images),
        frame_numbers=FrameNumbers.OF_SOME_IMAGES,
        left_out={EMPTY_MARK: boxless},
    )
    return [file]


def _cells(line: str, usual: str) -> list[str]:
    """Files of different years are often joined, so each line may have its own separator."""
    for separator in (usual, *DELIMITERS_OR_SPACES):
        row = [cell.strip() for cell in peek(line, separator)]
        if len(row) > 1 and is_number(row[1]):
            return row
    return line.split()


def _first_row(sheet: Sheet, rows: list[list[str]]) -> int:
    """Leading lines that name no image file and have no shape are a title or a header."""

    def first_that(passes: Callable[[list[str]], bool]) -> int:
        return next((index for index, row in enumerate(rows) if passes(row)), len(rows))

    first = first_that(lambda row: any(is_image_file(cell.strip('"')) for cell in row))
    if first < len(rows):
        return min(first, first_that(lambda row: any(map(_SHAPE.fullmatch, row[2:-1]))))
    first = first_that(lambda row: len(row) > 2 and is_number(row[1]))
    if first == len(rows) and rows and not sheet.line(-1).lower().lstrip('" ').startswith("image"):
        raise sheet.error(0, f"{quoted(sheet.line(0))} is not a row of HabCam")
    return first


def _box(cells: list[str]) -> list[float] | None:
    found = next(((i, m) for i, cell in enumerate(cells) if (m := _SHAPE.fullmatch(cell))), None)
    if not found:
        if any(cells[1:]):
            raise ValueError(f"{quoted(' '.join(cells))} has no boundingBox, line, circle or point")
        return None
    index, match = found
    shape = match[1].lower()
    if match[2]:  # the numbers share its cell: "line": [[1, 2], [3, 4]]
        words = re.findall(r"[^\s\[\](){},]+", match[2])
    else:
        words = list(filter(None, cells[index + 1 :]))
    count = 2 if shape == "point" else 4
    if len(words) != count or not all(map(is_number, words)):
        raise ValueError(f"a {match[1]} is {count} numbers, not {quoted(' '.join(words))}")
    values = [float(plain_number(word)) for word in words]
    if shape == "boundingbox":
        return values
    # A line spans the animal, so its box is a square of that side about its middle.
    start, end = values[:2], values[-2:]
    x, y = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    radius = POINT_RADIUS if shape == "point" else math.dist(start, end) / 2
    return [x - radius, y - radius, x + radius, y + radius]
