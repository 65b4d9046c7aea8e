"""Open a file of boxes, and hand it to the reader of its format."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from viame_score.core.annotations import Annotations
from viame_score.core.errors import InputError, listing
from viame_score.core.formats import FORMATS, Place, Value
from viame_score.core.settings import Settings
from viame_score.formats.text import json_text
from viame_score.formats.text.decoding import read_text, suffix_of
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.strings import is_number
from viame_score.formats.text.xml_text import Element, parse_xml

SAMPLE_CHARACTERS = 20_000


def module_of(format_name: str) -> ModuleType:
    """The module that reads, and perhaps writes, the format with this key in `FORMATS`."""
    return import_module(f"viame_score.formats.{format_name}")


@dataclass(frozen=True)
class Document:
    path: Place
    is_truth: bool | None = None  # None: it is not being scored
    partner: Place | None = None  # the file that it is scored with
    settings: Settings = field(default_factory=Settings)

    def read(self, format_name: str | None = None) -> list[Annotations]:
        """Read the boxes of each of its videos. By default, its content tells the format."""
        if isinstance(self.path, Value):  # a format's option is for the files beside it
            if isinstance(self.path.data, Annotations):
                return module_of("by_image").read(self)
            format_name = None if self.is_json else "table"
        return module_of(format_name or self._recognised()).read(self)

    def _recognised(self) -> str:
        for name in FORMATS:
            if module_of(name).recognises(self):
                return name
        titles = [entry.title for entry in FORMATS.values()]
        message = f"{self.path} is not in a format that viame-score reads: {listing(titles, 99)}."
        if not self.is_json and not self.is_xml and self.text.strip():
            message += " If it is a table of boxes, name its columns with --columns."
            if self.is_truth:
                message += " If it is a table of counts, add --truth-format counts."
        raise InputError(message)

    @property
    def extension(self) -> str:
        return suffix_of(self.path)

    @property
    def file(self) -> Path:
        """Its path, for the formats that are only ever on a disk."""
        assert isinstance(self.path, Path)
        return self.path

    @property
    def partner_file(self) -> Path | None:
        """The partner, if that is on a disk."""
        return self.partner if isinstance(self.partner, Path) else None

    @cached_property
    def text(self) -> str:
        return "" if isinstance(self.path, Value) else read_text(self.path)

    def take_text(self) -> str:
        """Its text, of which it keeps no copy, as that may be large."""
        text = self.text
        del self.__dict__["text"]
        return text

    @cached_property
    def json(self) -> Any:
        if isinstance(self.path, Value):
            return self.path.data
        if (
            self.text.startswith("[")
            and (array := module_of("coco.catalogue").as_array(self.text)) is not None
        ):
            return array
        return json_text.parse(self.text, self.path)

    @property
    def is_json(self) -> bool:
        if self.extension == ".json":
            return True
        return self.text[:1000].lstrip().startswith(('{"', "{\n", "[{"))

    @property
    def is_coco(self) -> bool:
        """Whether it is a whole COCO file, with a table of images."""
        is_file = not (isinstance(self.path, Path) and self.path.is_dir())
        return is_file and self.is_json and isinstance(self.json, dict) and "images" in self.json

    @property
    def is_xml(self) -> bool:
        return self.extension == ".xml" or self.text[:1000].lstrip().startswith(("<?xml", "<annot"))

    @cached_property
    def xml(self) -> Element:
        return parse_xml(self.text, self.path)

    @cached_property
    def first_rows(self) -> list[list[str]]:
        """The first rows that are no comments, without trailing empty cells."""
        sheet = Sheet.parse(self.text[:SAMPLE_CHARACTERS], self.path, DELIMITERS_OR_SPACES)
        rows = sheet.first_rows()
        for row in rows:
            while row and not row[-1]:
                row.pop()
        return rows

    @cached_property
    def sample(self) -> list[list[str]]:
        """Those of them that hold a number, and are not too short to hold a box."""
        return [row for row in self.first_rows if len(row) > 2 and any(map(is_number, row))]

    def mostly(self, fits: Callable[[list[str]], bool]) -> bool:
        """Whether most sampled rows pass a test; a title or a broken row may not."""
        return bool(self.sample) and 2 * sum(map(fits, self.sample)) >= len(self.sample)
