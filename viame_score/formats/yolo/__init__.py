"""YOLO: a text file for each image, whose boxes are fractions of that image."""

from viame_score.formats.yolo.reader import read, recognises, recognises_folder

__all__ = ["read", "recognises", "recognises_folder"]
