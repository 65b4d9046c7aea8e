"""Open a file of boxes, and hand it to the reader of its format."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

from viame_score.core import limits
from viame_score.core.annotations import Annotations
from viame_score.core.errors import InputError, UnknownFormat, listing
from viame_score.core.formats import FORMATS, Place, Value
from viame_score.core.names import fold
from viame_score.core.settings import Settings
from viame_score.formats.headings import named_columns
from viame_score.formats.text import json_text
from viame_score.formats.text.decoding import read_text, suffix_of
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.strings import is_number
from viame_score.formats.text.workbook import other_sheets
from viame_score.formats.text.xml_text import Element, parse_xml
from viame_score.formats.walk import kind_of, walk

SAMPLE_CHARACTERS, SAMPLE_FILES = 20_000, 20


def module_of(format_name: str) -> ModuleType:
    """The module that reads, and perhaps writes, the format with this key in `FORMATS`."""
    return import_module(f"viame_score.formats.{format_name}")


@dataclass(frozen=True)
class Document:
    path: Place
    is_truth: bool | None = None  # None: it is not being scored
    partner: Place | None = None  # the file that it is scored with
    settings: Settings = field(default_factory=Settings)
    is_inspected: bool = False  # it is only described, so it need not have a partner

    def read(self, format_name: str | None = None) -> list[Annotations]:
        """Read the boxes of each of its videos. By default, its content tells the format."""
        if isinstance(self.path, Value):  # a format's option is for the files beside it
            if isinstance(self.path.data, Annotations):
                format_name = "by_image"
            else:
                format_name = None if self.is_json else "table"
        format_name = format_name or self.format_name()
        videos, sheets = module_of(format_name).read(self), other_sheets(self.path)
        return [
            replace(file, format=format_name, unused=(*file.unused, *sheets)) for file in videos
        ]

    def format_name(self) -> str:
        """The first format that has evidence for it. None is a fallback."""
        for name in FORMATS:
            if module_of(name).recognises(self):
                return name
        message = f"{self.path} is not in a format that viame-score reads."
        if not self.is_json and not self.is_xml and self.text.strip():
            message += (
                " If it is a table of boxes, no heading says where a box is. Give it a header such "
                "as image,left,top,right,bottom,class, or name its own columns, as in --columns "
                '"image=Photo,x=Across,y=Down,width=Wide,height=High,class=Animal".'
            )
            message += f" If it is a table of counts, add {self.format_option} counts."
        if sheets := other_sheets(self.path):
            message += f" Only one of its sheets is read, and not {listing(sheets)}."
        message += " --help-all lists the formats."
        raise UnknownFormat(message)

    @cached_property
    def partner_classes(self) -> set[str]:
        """The folded classes of the file that it is scored with, or of a folder's first files."""
        places = [self.partner] if self.partner else []
        if self.partner_file and self.partner_file.is_dir():
            places = list(
                islice((f for f in walk(self.partner_file, {}) if kind_of(f)), SAMPLE_FILES)
            )
        names: set[str] = set()
        for place in places:
            with suppress(InputError):  # it is reported when that file is read for itself
                for file in Document(place, settings=self.settings).read():
                    names.update(file.pairs.name, file.classes)
                    if file.spare and not len(file.pairs):  # any column may hold its classes
                        names.update(*file.spare.slice(0, 300).to_pydict().values())
        return set(map(fold, names))

    @property
    def format_option(self) -> str:
        return "--computed-format" if self.is_truth is False else "--truth-format"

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

    @property
    def first_lines(self) -> str:
        """The start of its text, up to the end of a line."""
        most = SAMPLE_CHARACTERS + limits.LINE_CHARACTERS
        end = self.text.find("\n", SAMPLE_CHARACTERS, most)
        return self.text[:end] if end >= 0 else self.text[:most]

    @cached_property
    def first_rows(self) -> list[list[str]]:
        """The first rows that are no comments, without trailing empty cells."""
        sheet = Sheet.parse(self.first_lines, self.path, DELIMITERS_OR_SPACES)
        rows = sheet.first_rows()
        for row in rows:
            while row and not row[-1]:
                row.pop()
        return rows

    @cached_property
    def sample(self) -> list[list[str]]:
        """Those of them that hold a number, and are not too short to hold a box."""
        return [row for row in self.first_rows if len(row) > 2 and any(map(is_number, row))]

    @property
    def is_keyed_table(self) -> bool:
        """Whether a header starts with a video or an image, as no format of fixed order does."""
        header = next((row for row in self.first_rows if len(row) > 1), [""])
        return bool(named_columns(header[:1], "video", "image"))

    def mostly(self, fits: Callable[[list[str]], bool]) -> bool:
        """Whether most sampled rows pass a test; a title or a broken row may not."""
        return bool(self.sample) and 2 * sum(map(fits, self.sample)) >= len(self.sample)
