"""Pascal VOC: an XML file for each image. A `difficult` object is a region of its class."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from viame_score.core.annotations import Annotations, FrameNumbers, Images, Role
from viame_score.core.errors import InputError
from viame_score.core.names import encodable, fold_case, image_path, natural_order
from viame_score.formats.document import Document
from viame_score.formats.reading import Records, turned_by_degrees
from viame_score.formats.text.json_text import number, reading
from viame_score.formats.text.strings import plain_number
from viame_score.formats.text.xml_text import Element
from viame_score.formats.walk import walk

_UNSET = ("", "0", "Unspecified")


def recognises(document: Document) -> bool:
    return (
        document.is_xml
        and "<annotations>" not in document.text[:200]
        and document.xml.tag == "annotation"
    )


def recognises_folder(folder: Path) -> bool:
    """By the first XML file in a folder."""
    return any(recognises(Document(file)) for file in islice(_xml_files(folder), 1))


def read(document: Document) -> list[Annotations]:
    path = document.file
    files = _files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: no .xml file in this folder.")
    roots = [Document(file).xml for file in files]
    # Loaders find the image by the file's stem. <filename> goes stale when files are renamed.
    stated = [root.text_at("filename") for root in roots]
    names = [
        name
        if image_path(name)[-1] == fold_case(file.stem) or (not path.is_dir() and name)
        else encodable(file.stem)
        for name, file in zip(stated, files, strict=True)
    ]
    if len(set(names)) < len(names):
        names = [
            encodable(file.relative_to(path.parent).with_suffix("").as_posix()) for file in files
        ]

    records, sizes = Records(), []
    for frame, (file, root, name) in enumerate(zip(files, roots, names, strict=True)):
        if root.tag != "annotation":
            raise InputError(f"{file}: Pascal VOC starts with <annotation>, not <{root.tag}>.")
        with reading(f"{file}, <size>"):
            sizes.append([_number(root, "size", side, blank="0") for side in ("width", "height")])
        for entry in root.every("object"):
            with reading(f"{file}, line {entry.line}"):
                _add(records, entry, frame, name)
    images = Images.of(names, size=sizes)
    unused = tuple(
        f"each object's <{tag}>"
        for tag in ("pose", "truncated", "occluded")
        if any(o.text_at(tag) not in _UNSET for root in roots for o in root.every("object"))
    )
    numbering = FrameNumbers.OF_SOME_IMAGES
    return [
        records.finish(
            path, images=images, frame_numbers=numbering, sidecars=tuple(files), unused=unused
        )
    ]


def _files(folder: Path) -> list[Path]:
    return sorted(_xml_files(folder), key=lambda file: natural_order(str(file)))


def _xml_files(folder: Path) -> Iterator[Path]:
    return walk(folder, {}, ".xml")


def _add(records: Records, entry: Element, frame: int, image: str) -> None:
    corners = [_number(entry, "bndbox", edge) for edge in ("xmin", "ymin", "xmax", "ymax")]
    score = _number(entry, "score" if entry.every("score") else "confidence", blank="1")
    turns = [a for a in entry.find("attributes", "attribute") if a.text_at("name") == "rotation"]
    is_difficult = entry.text_at("difficult").lower() in ("1", "true")
    records.add(
        entry.line,
        frame,
        corners,
        [(entry.text_at("name"), score)],
        image=image,
        role=Role.CROWD if is_difficult else Role.ANIMAL,
        attributes=turned_by_degrees(_number(turns[0], "value", blank="0") if turns else 0),
    )


def _number(element: Element, *path: str, blank: str = "") -> float:
    return number(plain_number(element.text_at(*path) or blank), f"<{path[-1]}>")
