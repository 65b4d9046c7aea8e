"""A module or package per mode, and the table that registers them."""

from . import detection, mot
from .base import Scorer

SCORERS: dict[str, Scorer] = {
    "prc": detection.SCORER,
    "mot": mot.SCORER,
}
