"""Any table of boxes or points whose columns are named: CSV, a workbook or a DataFrame."""

from viame_score.formats.table.columns import recognises
from viame_score.formats.table.reader import read

__all__ = ["read", "recognises"]
