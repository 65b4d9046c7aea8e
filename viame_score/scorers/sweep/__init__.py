"""`sweep`: each class's best threshold, found exactly. Its values equal `mot --per-class`.

A *cut* is one distinct score of one class. Scoring anew at every cut would take too long, so each
`*_replay` module adds boxes from the best score down, and reports what each cut changes.
"""

from viame_score.scorers.sweep.scorer import SCORER

__all__ = ["SCORER"]
