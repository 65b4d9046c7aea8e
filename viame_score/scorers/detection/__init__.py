"""`prc`: precision, recall, AP and the confusion matrix, by COCO's matching."""

from viame_score.scorers.detection.scorer import SCORER

__all__ = ["SCORER"]
