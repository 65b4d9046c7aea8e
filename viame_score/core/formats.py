"""The table of formats of boxes. Each key is the name of a module in `formats/`."""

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
WRITABLE = [name for name, entry in FORMATS.items() if entry.writable]
# The name of a truth that is a table of counts, and so has no boxes.
COUNT_TABLE = "counts"
