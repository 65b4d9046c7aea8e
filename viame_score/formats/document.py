"""Open an annotation file, and hand it to the reader of its format."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..annotations import Annotations
from ..errors import InputError, quoted
from . import FORMATS, json_text, module
from .cells import is_number
from .sheet import DELIMITERS, SPACES, Sheet
from .text import read_text

SAMPLE_CHARACTERS = 20_000
SAMPLE_ROWS = 30


@dataclass(frozen=True)
class Document:
    path: Path
    is_truth: bool = False
    partner: Path | None = None  # the file that it is scored with

    def read(self, format_name: str | None = None) -> list[Annotations]:
        """Its boxes: one entry, unless the file holds several videos."""
        name = format_name or next(name for name in FORMATS if module(name).recognises(self))
        return module(name).read(self)

    @property
    def extension(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def text(self) -> str:
        return read_text(self.path)

    @cached_property
    def json(self) -> Any:
        return json_text.parse(self.text, self.path)

    @property
    def is_json(self) -> bool:
        return self.extension == ".json" or self.text[:1000].lstrip().startswith(
            ('{"', "{\n", "[{")
        )

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first rows that hold a number, without trailing empty cells."""
        sheet = Sheet.parse(self.text[:SAMPLE_CHARACTERS], self.path, (*DELIMITERS, SPACES))
        rows = [sheet.row(index) for index in range(min(len(sheet), SAMPLE_ROWS))]
        for row in rows:
            while row and not row[-1]:
                row.pop()
        return [row for row in rows if len(row) > 2 and any(map(is_number, row))]

    def mostly(self, fits: Callable[[list[str]], bool]) -> bool:
        """Whether most sampled rows fit a layout; a title or a broken row may not."""
        return bool(self.sample) and 2 * sum(map(fits, self.sample)) >= len(self.sample)


def missing_size(file: Annotations) -> InputError:
    return InputError(
        f"{file.source}: YOLO boxes are fractions of their image, and the image "
        f"{quoted(file.missing_image, 200)} was not found to give its size."
    )
