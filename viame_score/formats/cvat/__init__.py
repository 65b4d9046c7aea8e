"""CVAT XML: shapes within each `<image>`, or within each `<track>` of a video."""

from viame_score.formats.cvat.reader import read, recognises

__all__ = ["read", "recognises"]
