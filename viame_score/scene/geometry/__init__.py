"""Boxes and outlines: which of them touch, how much they overlap, and what regions cover."""
