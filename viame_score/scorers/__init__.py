"""A module or package per mode, and the table that registers them."""

from . import counts, detection, hota, mot, sweep
from .base import Scorer
from .kwant import hadwav, roc

SCORERS: dict[str, Scorer] = {
    "prc": detection.SCORER,
    "roc": roc.SCORER,
    "mot": mot.SCORER,
    "kwant": hadwav.SCORER,
    "hota": hota.SCORER,
    "counts": counts.SCORER,
    "sweep": sweep.SCORER,
}
# What `all` runs.
EVERY_MODE = ("prc", "roc", "mot", "kwant", "hota", "counts")
