"""Corrected totals: which units to read, and what they say of the whole survey."""
