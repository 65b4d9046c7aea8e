"""COCO and kwcoco: images, categories, and annotations whose bbox is x, y, width, height."""

from .reader import read, recognises
from .writer import HOLDS, write

__all__ = ["HOLDS", "read", "recognises", "write"]
