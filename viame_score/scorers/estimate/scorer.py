"""Corrected totals for each class and group, from the counts in each unit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats, Ints, Mask, Texts, positions, split_by
from viame_score.core.columns import Columns
from viame_score.core.errors import listing
from viame_score.core.figures import Figures, records
from viame_score.core.metrics import AMOUNT, COUNT, FACT, Metrics
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Scores
from viame_score.scorers.estimate.regression import (
    LEAST_SEEN,
    Read,
    corrected,
    without_model,
    worth,
)

METRICS = Metrics()
# fmt: off
for _key, _label, _style, _meaning in [
    ("model_total", "Model's count", COUNT, "what the model counted in the whole survey"),
    ("total", "Corrected total", COUNT, "what a reader would have counted in the whole survey"),
    ("low", "Low", COUNT, "the lower end of its 95% interval"),
    ("high", "High", COUNT, "the upper end of its 95% interval"),
    ("mean", "Mean", AMOUNT, "the corrected total for each image or video"),
    ("read_only_total", "Without the model", COUNT, "the total from the units read alone"),
    ("read_only_low", "Its low", COUNT, "the lower end of its 95% interval"),
    ("read_only_high", "Its high", COUNT, "the upper end of its 95% interval"),
    ("worth", "Worth", COUNT, "units to read, with no model, for as narrow an interval"),
    ("units", "Units", COUNT, "images or videos in the survey"),
    ("units_read", "Read", COUNT, "of those, how many a person read"),
    ("units_seen", "Seen in", COUNT, "how many of the units read had an animal"),
    ("animals_read", "Animals read", COUNT, "what the person counted in them"),
    ("area", "Area", AMOUNT, "the area of all the units"),
    ("density", "Density", ".4g", "the corrected total for each unit of area"),
    ("density_low", "Density low", ".4g", "the lower end of its 95% interval"),
    ("density_high", "Density high", ".4g", "the upper end of its 95% interval"),
]:
    METRICS.describe(_key, _label, _style, FACT, _meaning)
# fmt: on


@dataclass(frozen=True)
class UnitCounts(Columns):
    """A row for each class in each unit that has it."""

    unit: Ints
    label: Ints
    count: Floats  # NaN: not counted


@dataclass(frozen=True)
class SampledSurvey:
    classes: Texts  # as they are shown
    size: int  # how many units it has
    model: UnitCounts
    true: UnitCounts  # in the units drawn
    drawn: Ints  # sorted
    probability: Floats  # of each of those
    area: Floats | None = None  # of each unit

    def part(self, is_member: Mask) -> "SampledSurvey":
        """The survey of just the units for which `is_member` is true."""
        renumbered, is_kept = np.cumsum(is_member) - 1, is_member[self.drawn]
        model, true = (counts[is_member[counts.unit]] for counts in (self.model, self.true))
        return SampledSurvey(
            classes=self.classes,
            size=int(is_member.sum()),
            model=replace(model, unit=renumbered[model.unit]),
            true=replace(true, unit=renumbered[true.unit]),
            drawn=renumbered[self.drawn[is_kept]],
            probability=self.probability[is_kept],
            area=None if self.area is None else self.area[is_member],
        )


def summarize(survey: SampledSurvey) -> Scores:
    """The totals of a `survey`. That of all classes together has a line of its own."""
    model_rows = split_by(survey.model.label, len(survey.classes))
    true_rows = split_by(survey.true.label, len(survey.classes))
    rows = [
        _totals(survey, survey.model[model], survey.true[true])
        for model, true in zip(model_rows, true_rows, strict=True)
    ]
    rows.append(_totals(survey, survey.model, survey.true))
    table = pd.DataFrame(rows, pd.Index([*survey.classes, EVERYTHING], name="class"))
    return Scores(
        overall=records(table[-1:])[0],
        class_figures=Figures.of(table[:-1]),
        metrics=METRICS,
        notes=list(_notes(table[:-1], len(survey.drawn))),
    )


def _totals(survey: SampledSurvey, model: UnitCounts, true: UnitCounts) -> dict[str, Any]:
    def in_units_drawn(counts: UnitCounts) -> Floats:
        place = positions(survey.drawn, counts.unit)
        return np.bincount(place[place >= 0], counts.count[place >= 0], len(survey.drawn))

    read = Read(in_units_drawn(true), in_units_drawn(model), survey.probability)
    read = read[~np.isnan(read.true)]
    total = corrected(read, survey.size, model.count.sum())
    alone = without_model(read, survey.size)
    row = {
        "model_total": int(model.count.sum()),
        "total": total.value,
        "low": total.low,
        "high": total.high,
        "mean": total.value / survey.size,
        "read_only_total": alone.value,
        "read_only_low": alone.low,
        "read_only_high": alone.high,
        "worth": worth(read, survey.size, total),
        "units": survey.size,
        "units_read": len(read),
        "units_seen": np.count_nonzero(read.true),
        "animals_read": int(read.true.sum()),
    }
    if survey.area is not None:
        area = float(survey.area.sum())
        row |= {"area": area, "density": total.value / area}
        row |= {"density_low": total.low / area, "density_high": total.high / area}
    return row


def _notes(table: pd.DataFrame, drawn: int) -> Iterator[str]:
    is_open = table["units_read"] < table["units"]
    is_present = table["model_total"] + table["animals_read"] > 0
    if names := list(table.index[is_open & table["units_seen"].between(1, LEAST_SEEN - 1)]):
        yield (
            f"Seen in fewer than {LEAST_SEEN} of the units read, so that the total is rough and "
            f"has no interval: {listing(names, 30)}."
        )
    if names := list(table.index[is_open & is_present & (table["units_seen"] == 0)]):
        yield (
            f"The reader never counted these, so their total is 0: {listing(names, 30)}. If nobody "
            "was looking for them, leave them out with --drop-class."
        )
    if names := list(table.index[is_open & (table["low"] == table["high"])]):
        yield (
            f"The units read fit the model's counts exactly, so the interval has no width, for: "
            f"{listing(names, 30)}. An error in fewer than about 1 unit in {max(drawn // 3, 1):,} "
            "could still have been missed."
        )
    if names := list(table.index[table["units_read"] < drawn]):
        yield (
            f"Units that were not counted are taken as not drawn, for: {listing(names, 30)}. If "
            "those were the fullest, the total is too low."
        )
