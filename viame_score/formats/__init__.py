"""Readers and writers of the user's files. Nothing outside this package parses one.

A format of boxes is a module here with `read(document)` and `recognises(document)`, and a row in
`FORMATS`. One that can be written also has `write(annotations)` and `HOLDS`.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Format(NamedTuple):
    title: str
    extension: str
    writable: bool = False


# A file is of the first format that recognises it.
FORMATS = {
    "coco": Format("COCO", ".json", writable=True),
    "dive": Format("DIVE JSON", ".json", writable=True),
    "cvat": Format("CVAT XML", ".xml"),
    "kw18": Format("kw18", ".kw18", writable=True),
    "mot": Format("MOTChallenge", ".txt", writable=True),
    "scallop_tk": Format("Scallop-TK", ".csv"),
    "habcam": Format("HabCam", ".txt"),
    "yolo": Format("YOLO", ".txt"),
    "viame_csv": Format("VIAME CSV", ".csv", writable=True),
}


def module(name: str) -> ModuleType:
    return import_module(f".{name}", __name__)
