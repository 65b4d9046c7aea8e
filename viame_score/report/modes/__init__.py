"""A module per result key. Each has `tables(results)` and `files(results)`."""

from types import ModuleType

from . import clearmot, counts, detection, hota, kwant, mot, roc, sweep

PRESENTERS: dict[str, ModuleType] = {
    "detection": detection,
    "roc": roc,
    "mot": mot,
    "kwant": kwant,
    "hota": hota,
    "counts": counts,
    "sweep": sweep,
    "clearmot": clearmot,
}
