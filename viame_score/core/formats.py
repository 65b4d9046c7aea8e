"""What an input can be: a file in one of these formats, or a value from Python.

Each key of `FORMATS` is the name of a module in `formats/`.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from viame_score.core.names import encodable


class Format(NamedTuple):
    title: str
    extension: str
    writable: bool = False
    is_by_image: bool = False  # it has a file for each image, so a folder is one sequence


# A file is of the first format that recognises it.
FORMATS = {
    "megadetector": Format("MegaDetector", ".json"),
    "coco": Format("COCO", ".json", writable=True),
    "dive": Format("DIVE JSON", ".json", writable=True),
    "voc": Format("Pascal VOC", ".xml", is_by_image=True),
    "cvat": Format("CVAT XML", ".xml"),
    "biigle": Format("BIIGLE's image report", ".csv"),
    "oceaneyes": Format("OceanEyes", ".csv"),
    "table": Format("a table with named columns", ".csv"),
    "kw18": Format("kw18", ".kw18", writable=True),
    "mot": Format("MOTChallenge", ".txt", writable=True),
    "scallop_tk": Format("Scallop-TK", ".csv"),
    "fishnet": Format("Fishnet", ".csv"),
    "habcam": Format("HabCam", ".txt"),
    "yolo": Format("YOLO", ".txt", is_by_image=True),
    "viame_csv": Format("VIAME CSV", ".csv", writable=True),
}
WRITABLE = [name for name, entry in FORMATS.items() if entry.writable]
# The name of a truth that is a table of counts, and so has no boxes.
COUNT_TABLE = "counts"
POINTS = "points"  # the timestamped tables of `clearmot`


# Where input comes from: a file, or a value that Python hands over.


@dataclass(frozen=True, eq=False)
class Value:
    """What a file would hold, already parsed, so that the same readers serve."""

    name: str  # for messages
    suffix: str  # as that file's would be
    # A DataFrame; JSON's values or an array of COCO results; `Annotations`; or an option's text.
    data: Any = field(repr=False)

    def __str__(self) -> str:
        return self.name


Place = Path | Value


def is_path(given: Any) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(given, str | os.PathLike)


def described(given: Any) -> str:
    """What to call an input in a heading."""
    return encodable(str(given)) if is_path(given) else "data in memory"
