"""Decide which boxes match: the adapters to pycocotools and motmetrics, and what they share."""
