"""DIVE JSON, versions 1 and 2: tracks of keyframes, with boxes interpolated between some."""

from viame_score.formats.dive.reader import read, recognises
from viame_score.formats.dive.writer import HOLDS, write

__all__ = ["HOLDS", "read", "recognises", "write"]
