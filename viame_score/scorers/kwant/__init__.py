"""`kwant`: KWANT's track statistics, from its programs or without them.

KWANT does not match one to one: every pair that overlaps enough is a match, so a second box on an
animal is no false alarm. It reports 0, not "undefined", where there is nothing to divide by.
"""

from viame_score.scorers.kwant.scorer import SCORER

__all__ = ["SCORER"]
