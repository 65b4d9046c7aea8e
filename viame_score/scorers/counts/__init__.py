"""`counts`: how wrong would a survey's counts be? By top class; no boxes are matched."""

from viame_score.scorers.counts.scorer import SCORER

__all__ = ["SCORER"]
