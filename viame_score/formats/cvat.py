"""CVAT XML: shapes within each `<image>`, or within each `<track>` of a video."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from viame_score.core.annotations import Annotations
from viame_score.core.errors import InputError, counted, quoted
from viame_score.core.tags import OF_BOX
from viame_score.formats.document import Document
from viame_score.formats.records import Records, as_attributes, bounds
from viame_score.formats.text.json_text import integer, number, reading

_SCORE_NAMES = ("score", "confidence")
_DEEPEST = 4  # annotations, image, box, attribute


@dataclass
class _Element:
    tag: str
    line: int
    attributes: dict[str, str]
    children: list["_Element"] = field(default_factory=list)
    text: str = ""

    def numbers(self, *names: str) -> list[float]:
        return [number(self.attributes[name], name) for name in names]


def recognises(document: Document) -> bool:
    return document.extension == ".xml" or document.text.startswith(("<?xml", "<annotations"))


def read(document: Document) -> list[Annotations]:
    path, root = document.path, _parse(document)
    if root.tag != "annotations":
        raise InputError(
            f"{path}, line {root.line}: CVAT XML starts with <annotations>, not <{root.tag}>."
        )
    holders = [child for child in root.children if child.tag in ("image", "track")]
    if len({holder.attributes.get("task_id") for holder in holders if holder.tag == "track"}) > 1:
        raise InputError(f"{path}: this holds the tracks of several tasks; export each one alone.")

    records, images, labels_only = Records(), dict[str, int](), 0
    for index, holder in enumerate(holders):
        image = holder.attributes.get("name", "").strip() if holder.tag == "image" else ""
        with reading(f"{path}, line {holder.line}"):
            own_id = integer(holder.attributes.get("id", index), "id")
            if image and images.setdefault(image, own_id) != own_id:
                raise ValueError(f"two images have the name {quoted(image)}")
        for shape in holder.children:
            if shape.tag == "tag":
                labels_only += 1
            elif shape.tag != "attribute" and shape.attributes.get("outside") != "1":
                with reading(f"{path}, line {shape.line}"):
                    _add_shape(records, shape, holder, own_id, image)
    note = f"{path}: left out {counted(labels_only, 'whole-image tag')}, as a tag has no box."
    return [records.finish(path, images=images, notes=(note,) if labels_only else ())]


def _add_shape(
    records: Records, shape: _Element, holder: _Element, own_id: int, image: str
) -> None:
    given = holder.attributes | shape.attributes
    described = {
        c.attributes.get("name", ""): c.text.strip() for c in shape.children if c.tag == "attribute"
    }
    named = {key.lower(): value for key, value in (given | described).items()}
    score = number(next((named[key] for key in _SCORE_NAMES if named.get(key)), 1), "the score")
    points = _points(shape)
    is_track = holder.tag == "track"
    records.add(
        shape.line,
        integer(given["frame"], "frame") if is_track else own_id,
        bounds(points),
        [(given.get("label", ""), score)],
        track=own_id if is_track else -1,
        image=image,
        outlines=[[points]] if shape.tag == "polygon" else [],
        attributes=as_attributes(OF_BOX, described),
    )


def _points(shape: _Element) -> list[float]:
    if shape.tag == "box":
        return shape.numbers("xtl", "ytl", "xbr", "ybr")
    if shape.tag in ("polygon", "polyline", "points"):
        return [number(word, "a point") for word in re.split("[;,]", shape.attributes["points"])]
    if shape.tag == "ellipse":
        x, y, across, down = shape.numbers("cx", "cy", "rx", "ry")
        return [x - across, y - down, x + across, y + down]
    if shape.tag == "mask":
        x, y, width, height = shape.numbers("left", "top", "width", "height")
        return [x, y, x + width, y + height]
    raise ValueError(f"a <{shape.tag}> cannot be read as a box")


def _parse(document: Document) -> _Element:
    """Expat itself, since it gives line numbers and can refuse entities before expanding any."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    stack = [_Element("", 0, {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = _Element(tag, parser.CurrentLineNumber, attributes)
        if len(stack) <= _DEEPEST:
            stack[-1].children.append(element)
        stack.append(element)

    def text(data: str) -> None:
        if stack[-1].tag == "attribute":
            stack[-1].text += data

    def refuse(*_: object) -> None:
        place = f"{document.path}, line {parser.CurrentLineNumber}"
        raise InputError(f"{place}: XML entities are not expanded; remove the entity declaration.")

    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    parser.EndElementHandler = lambda _: stack.pop()
    parser.EntityDeclHandler = refuse
    # Nothing may come before the declaration, so stray leading space moves to just after it.
    body = re.sub(r"\A(\s+)(<\?xml[^>]*>)", r"\2\1", document.text)
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise InputError(f"{document.path}, line {error.lineno}: not valid XML: {cause}.") from None
    return stack[0].children[0]
