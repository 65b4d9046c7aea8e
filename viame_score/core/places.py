"""Where input comes from: a file, or a value that Python hands over."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias


@dataclass(frozen=True, eq=False)
class Value:
    """What a file would hold, already parsed, so that the same readers serve."""

    name: str  # for messages
    suffix: str  # as that file's would be
    # A DataFrame; JSON's values or an array of COCO results; `Annotations`; or an option's text.
    data: Any = field(repr=False)

    def __str__(self) -> str:
        return self.name


Place: TypeAlias = Path | Value


def is_path(given: Any) -> bool:
    """Whether what was `given` names a file or a folder."""
    return isinstance(given, str | os.PathLike)
