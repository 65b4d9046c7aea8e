"""`mot`: the CLEAR and identity statistics, under motmetrics' names."""

from viame_score.scorers.mot.scorer import SCORER

__all__ = ["SCORER"]
