"""Where input comes from: a file, or a value that Python hands over."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias


@dataclass(frozen=True, eq=False)
class Value:
    """A value as the text that a file of it would hold, so that the same readers serve."""

    name: str  # for messages
    suffix: str  # as that file's would be
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.name


Place: TypeAlias = Path | Value


def is_path(given: Any) -> bool:
    """Whether what was `given` names a file or a folder."""
    return isinstance(given, str | os.PathLike)
