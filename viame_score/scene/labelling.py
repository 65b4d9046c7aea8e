"""Decide which class a name is scored under, or why it is not scored."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np

from viame_score.core.arrays import Ints
from viame_score.core.names import REGION_CLASS, fold
from viame_score.inputs.rules import Rules

ONE_CLASS = "all"


class Unscored(IntEnum):
    """These stand where a label would, and are negative so that `label >= 0` means scored."""

    UNLISTED = -1  # by the labels file
    DROPPED = -2
    DONT_CARE = -3
    SUPPRESSED = -4


def class_of(spelling: str, rules: Rules) -> str | Unscored:
    """The folded name that the `rules` score a `spelling` under, or the reason that they do not."""
    settings, name = rules.settings, fold(spelling)
    listed: str | None = name
    if rules.labels:
        listed = rules.labels.classes.get(name, name if rules.labels.only_renames else None)
    names = {name, fold(listed or name)}  # an option may give a class or its synonym
    if fold(REGION_CLASS) in names:
        return Unscored.SUPPRESSED
    if names.intersection(map(fold, settings.dont_care)):
        return Unscored.DONT_CARE
    if names.intersection(map(fold, settings.drop_class)):
        return Unscored.DROPPED
    if listed is None:
        return Unscored.UNLISTED
    return ONE_CLASS if settings.ignore_classes else fold(listed)


def scored_classes(spellings: Iterable[str], rules: Rules) -> list[str]:
    """The folded names, sorted, that the `rules` score these `spellings` under."""
    names = (class_of(spelling, rules) for spelling in spellings)
    return sorted({name for name in names if isinstance(name, str)})


def labels_of(spellings: Iterable[str], classes: list[str], rules: Rules) -> Ints:
    """Each of the `spellings` as an index into `classes`, or as the `rules` leave it `Unscored`."""
    index = {name: label for label, name in enumerate(classes)}
    labels = []
    for spelling in spellings:
        name = class_of(spelling, rules)
        labels.append(name if isinstance(name, Unscored) else index[name])
    return np.array(labels, np.int64)
