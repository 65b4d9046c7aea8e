"""Open a file of boxes, and hand it to the reader of its format."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from viame_score.core.annotations import Annotations
from viame_score.core.formats import FORMATS
from viame_score.core.settings import Settings
from viame_score.formats.text import json_text
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.numbers import is_number
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet

SAMPLE_CHARACTERS = 20_000


def module_of(format_name: str) -> ModuleType:
    """The module that reads, and perhaps writes, the format with this key in `FORMATS`."""
    return import_module(f"viame_score.formats.{format_name}")


@dataclass(frozen=True)
class Document:
    path: Path
    is_truth: bool | None = None  # None: it is not being scored
    partner: Path | None = None  # the file that it is scored with
    settings: Settings = field(default_factory=Settings)

    def read(self, format_name: str | None = None) -> list[Annotations]:
        """Its boxes: one entry for each video. Without a `format_name`, its content tells."""
        if format_name is None:
            format_name = next(name for name in FORMATS if module_of(name).recognises(self))
        return module_of(format_name).read(self)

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
        if self.extension == ".json":
            return True
        return self.text[:1000].lstrip().startswith(('{"', "{\n", "[{"))

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first rows that hold a number, without trailing empty cells."""
        sheet = Sheet.parse(self.text[:SAMPLE_CHARACTERS], self.path, DELIMITERS_OR_SPACES)
        rows = sheet.first_rows()
        for row in rows:
            while row and not row[-1]:
                row.pop()
        return [row for row in rows if len(row) > 2 and any(map(is_number, row))]

    def mostly(self, fits: Callable[[list[str]], bool]) -> bool:
        """Whether most sampled rows pass the test `fits`; a title or a broken row may not."""
        return bool(self.sample) and 2 * sum(map(fits, self.sample)) >= len(self.sample)
