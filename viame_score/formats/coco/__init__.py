"""COCO and kwcoco: images, categories, and annotations whose bbox is x, y, width, height."""

from viame_score.formats.coco.reader import read, recognises
from viame_score.formats.coco.writer import HOLDS, write

__all__ = ["HOLDS", "read", "recognises", "write"]
