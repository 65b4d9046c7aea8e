"""DIVE's configuration file, of which the confidence filters and the type hierarchy matter."""

import json
from dataclasses import dataclass, field
from functools import cached_property

from viame_score.core.errors import InputError, quoted
from viame_score.core.formats import Place
from viame_score.core.names import fold
from viame_score.formats.text import json_text
from viame_score.formats.text.decoding import read_text

KEY = "confidenceFilters"


@dataclass(frozen=True)
class Filter:
    values: dict[str, float]
    parents: dict[str, str] = field(default_factory=dict)  # by folded name; it has no cycle

    def ancestors(self, spelling: str) -> list[str]:
        """A class's folded ancestors in the hierarchy, nearest first."""
        found, name = [], fold(spelling)
        while name in self.parents:
            name = self.parents[name]
            if name in found:
                raise ValueError(f"typeHierarchy makes {quoted(name)} its own ancestor")
            found.append(name)
        return found

    def threshold(self, spelling: str) -> float:
        """The class's own value, else the default, else 0."""
        if spelling in self.values:
            return self.values[spelling]
        return self._folded.get(fold(spelling), self._folded.get("default", 0.0))

    @cached_property
    def _folded(self) -> dict[str, float]:
        return {fold(name): value for name, value in sorted(self.values.items())}


def read(path: Place) -> Filter:
    with json_text.reading(str(path)):
        content = json_text.mapping(json_text.parse(read_text(path), path), "the configuration")
        filters = json_text.mapping(content[KEY], KEY)
        if not filters:
            raise InputError(f"{path}: {KEY} is empty.")
        values = {n: json_text.number(v, f"the value of {quoted(n)}") for n, v in filters.items()}
        tree = json_text.mapping(content.get("typeHierarchy") or {}, "typeHierarchy")
        parents = {fold(n): fold(json_text.name(p, "a parent")) for n, p in tree.items() if p}
        loaded = Filter(values, parents)
        for name in parents:
            loaded.ancestors(name)  # stops at a cycle
        return loaded


def write(filters: dict[str, float]) -> str:
    return json.dumps({KEY: filters}, indent=2) + "\n"
