"""BIIGLE's image annotation report: a row for each label of each shape."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from viame_score.core.annotations import Annotations, Images
from viame_score.core.arrays import Texts
from viame_score.core.errors import InputError, listing
from viame_score.core.names import fold
from viame_score.formats.document import Document
from viame_score.formats.headings import Headed, plain
from viame_score.formats.reading import Records, bounds, numbered_by_name
from viame_score.formats.text import json_text
from viame_score.formats.text.json_text import Finite, reading, typed
from viame_score.formats.text.sheet import Sheet

_NEEDED = {"class": "labelname", "image": "filename", "shape": "shapename", "points": "points"}
_OPTIONAL = {"image size": "attributes", "annotation": "annotationid"}
_HIERARCHY = "labelhierarchy"


def recognises(document: Document) -> bool:
    return _header_row(document.first_rows) is not None


def read(document: Document) -> list[Annotations]:
    sheet = Sheet.parse(document.text, document.path, has_comments=False)
    if (top := _header_row(sheet.first_rows())) is None:
        raise InputError(
            f"{document.path}: BIIGLE's report has label_name, filename, shape_name and points."
        )
    table = Headed.at(sheet, top)
    header = list(map(plain, table.header))
    roles = {role: header.index(h) for role, h in (_NEEDED | _OPTIONAL).items() if h in header}
    cells = [table.cells.words(roles.get(role, len(header) + 1)) for role in _NEEDED | _OPTIONAL]
    notes = []
    if _HIERARCHY in header:
        roles["hierarchy"] = header.index(_HIERARCHY)
        hierarchy = table.cells.words(roles["hierarchy"])
        if shared := _names_of_several_labels(cells[0], hierarchy):
            cells[0] = np.where(np.isin(cells[0], shared) & (hierarchy != ""), hierarchy, cells[0])
            notes.append(
                f"{document.path}: labels that share a name go by their whole hierarchy: "
                f"{listing(shared)}."
            )

    # An annotation with several labels has a row for each.
    annotations: dict[object, list[Any]] = defaultdict(list)
    for line, *row, annotation in zip(table.cells.line.tolist(), *cells, strict=True):
        annotations[annotation or line].append((line, *row))
    records, sizes = Records(), {}
    for rows in annotations.values():
        line, _, image, shape, points, attributes = rows[0]
        with reading(place := f"{document.path}, line {line}"):
            stated = json_text.mapping(
                json_text.parse(attributes or "{}", place) or {}, "attributes"
            )
            sizes[image] = [json_text.number(stated.get(k) or 0, k) for k in ("width", "height")]
            values = typed(json_text.parse(points or "[]", place), list[Finite])
            outlines = [[values]] if fold(shape) in ("polygon", "rectangle") else []
            pairs = [(label, 1.0) for _, label, *_ in rows]
            corners = _corners(fold(shape), values, sizes[image])
            records.add(line, 0, corners, pairs, image=image, outlines=outlines)

    spare = table.spare({role: [column] for role, column in roles.items()})
    text, first_lines = table.as_text(spare), [rows[0][0] for rows in annotations.values()]
    file = records.finish(
        document.path,
        columns=table.headings(roles),
        notes=tuple(notes),
        unused=tuple(table.header[column] for column in spare),
        spare=text and text.take(np.searchsorted(table.cells.line, first_lines)),
        left_out={"being further labels of one shape": len(table.cells) - len(records)},
    )
    file = numbered_by_name(file)
    names = file.images.name
    return [replace(file, images=Images.of(names, size=[sizes[name] for name in names]))]


def _names_of_several_labels(name: Texts, hierarchy: Texts) -> list[str]:
    """A name need not be unique: `Sponges > Encrusting` is not `Corals > Encrusting`."""
    labels = {(own, above) for own, above in zip(name, hierarchy, strict=True) if above}
    uses = Counter(fold(own) for own, _ in labels)
    return sorted({own for own, _ in labels if uses[fold(own)] > 1})


def _header_row(rows: list[list[str]]) -> int | None:
    return next(
        (n for n, row in enumerate(rows) if set(map(plain, row)) >= {*_NEEDED.values()}), None
    )


def _corners(shape: str, values: list[float], image_size: list[float]) -> list[float]:
    if shape == "wholeframe":
        return [0, 0, *image_size]
    if shape == "circle":
        x, y, radius = typed(values, tuple[float, float, float])
        return [x - radius, y - radius, x + radius, y + radius]
    if shape == "ellipse" and len(values) == 8:  # the ends of its two axes, in turn
        x, y = (sum(values[axis::2]) / 4 for axis in (0, 1))
        across, down = (
            math.hypot(values[0] - x, values[2] - x),
            math.hypot(values[1] - y, values[3] - y),
        )
        return [x - across, y - down, x + across, y + down]
    return bounds(values)
