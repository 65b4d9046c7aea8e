"""Readers of the user's files. Nothing outside this package parses one."""

from pathlib import Path

from ..annotations import Annotations
from . import viame_csv
from .text import read_text


def read(path: Path) -> Annotations:
    return viame_csv.read(path, read_text(path))
