"""What scoring returns: dataclasses of DataFrames, and their JSON form."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from . import __version__
from .settings import Settings


@dataclass(frozen=True, kw_only=True)
class Scores:
    """One mode's metrics for one method.

    An undefined value is None in `overall` and NaN in the tables, which have a column per metric.
    """

    overall: dict[str, Any]
    classes: pd.DataFrame
    sequences: pd.DataFrame
    notes: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {
            "overall": self.overall,
            "classes": nested(self.classes),
            "sequences": nested(self.sequences),
        }


@dataclass(frozen=True)
class Method:
    """One model's results. Index it by result key: `method["mot"]`."""

    name: str
    scores: dict[str, Scores]
    frames_paired_by: str

    def __getitem__(self, key: str) -> Any:
        return self.scores[key]

    def to_dict(self) -> dict[str, Any]:
        scores = {key: value.to_dict() for key, value in self.scores.items()}
        return {"name": self.name, "frames_paired_by": self.frames_paired_by, **scores}


@dataclass(frozen=True)
class Results:
    methods: list[Method]
    notes: list[str]
    signature: str
    settings: Settings
    inputs: list[Path]  # every file that was read

    @property
    def keys(self) -> list[str]:
        """The result keys that each method has."""
        return list(self.methods[0].scores)

    @property
    def by_distance(self) -> bool:
        return self.settings.match == "distance" or "clearmot" in self.keys

    def to_dict(self) -> dict[str, Any]:
        """The content of `results.json`."""
        return {
            "version": __version__,
            "signature": self.signature,
            "notes": self.notes,
            "methods": [method.to_dict() for method in self.methods],
        }


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows as plain Python values, with None for NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def nested(table: pd.DataFrame) -> dict[str, Any]:
    """A table as dictionaries, one inside another for each level of its index."""
    tree: dict[str, Any] = {}
    for key, row in zip(table.index, records(table), strict=True):
        *outer, inner = key if isinstance(key, tuple) else (key,)
        branch = tree
        for name in outer:
            branch = branch.setdefault(name, {})
        branch[inner] = row
    return tree
