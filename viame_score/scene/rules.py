"""The settings, together with the files that they name, read once for all sequences."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ..formats import labels
from ..names import fold
from ..settings import Settings


@dataclass(frozen=True)
class Rules:
    settings: Settings
    labels: labels.Labels | None

    @classmethod
    def load(cls, settings: Settings) -> "Rules":
        return cls(settings, labels.read(Path(settings.labels)) if settings.labels else None)

    @property
    def signature(self) -> str:
        contents = {}
        if self.labels:
            contents["labels"] = {name: fold(to) for name, to in self.labels.classes.items()}
        return self.settings.signature({key: _digest(value) for key, value in contents.items()})


def _digest(content: dict) -> str:
    return hashlib.sha256(repr(sorted(content.items())).encode()).hexdigest()[:8]
