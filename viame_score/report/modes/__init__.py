"""A module per result key. Each has `tables(results)` and `files(results)`."""

from types import ModuleType

from . import detection, mot

PRESENTERS: dict[str, ModuleType] = {"detection": detection, "mot": mot}
