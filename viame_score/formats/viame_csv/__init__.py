"""VIAME CSV: id, image, frame, box, confidence, length, then class pairs and tagged cells."""

from viame_score.formats.viame_csv.reader import read, recognises
from viame_score.formats.viame_csv.writer import HOLDS, write

__all__ = ["HOLDS", "read", "recognises", "write"]
