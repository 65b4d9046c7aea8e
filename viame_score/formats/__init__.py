"""Readers of the user's files. Nothing outside this package parses one."""

from pathlib import Path

from ..annotations import Annotations
from . import kw18, viame_csv
from .text import Document, read_text


def read(path: Path) -> Annotations:
    module = kw18 if path.suffix.lower() == ".kw18" else viame_csv
    return module.read(Document(path, read_text(path)))[0]
