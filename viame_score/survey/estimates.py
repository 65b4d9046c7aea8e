"""A survey's total, corrected by the units that a person read."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from viame_score.core.account import amount
from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    Mask,
    Texts,
    distinct,
    positions,
    scatter,
    split_by,
    total_of,
)
from viame_score.core.errors import listing
from viame_score.core.metrics import AMOUNT, COUNT, FACT, Metrics
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Figures, Scores, records
from viame_score.core.tally import ratio
from viame_score.survey.ground import Transects, by_transect, expanded

# The survey sampler's regression estimator of a total. docs/metrics.md has its formulas.

LEAST_SEEN = 10  # with animals in fewer of the units read, intervals cover too seldom
LEAST_FOR_A_LINE = 10  # units read in a stratum; lines through fewer are too unsteady to add up


@dataclass(frozen=True)
class Read(Columns):
    """A row for each unit that a person read."""

    true: Floats
    model: Floats
    probability: Floats  # with which it was drawn


class Total(NamedTuple):
    value: float
    variance: float = math.nan
    degrees_of_freedom: float = math.inf  # of that variance
    least: float = -math.inf  # what was counted in the units read
    seen: float = math.inf  # in how many of them
    allowance: float = 0  # for errors that are too rare for the sample to have met

    @classmethod
    def of_strata(cls, strata: Sequence[Total]) -> Total:
        """Strata are drawn apart, so variances add. The degrees of freedom are Satterthwaite's."""
        value, variance, degrees_of_freedom, least, seen, allowance = np.array(strata).T
        variance = np.where(seen == 0, 0, variance) if seen.any() else variance
        denominator = (variance**2 / degrees_of_freedom).sum()
        degrees_of_freedom = variance.sum() ** 2 / denominator if denominator else math.inf
        seen = seen[np.isfinite(seen)].sum() if np.isfinite(seen).any() else math.inf
        # Unseen errors do most harm if all are in the stratum that was read most thinly.
        return cls(
            value.sum(), variance.sum(), degrees_of_freedom, least.sum(), seen, allowance.max()
        )

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        if self.seen < LEAST_SEEN or math.isnan(self.variance):
            return math.nan
        return max(self._students_t * math.sqrt(self.variance), self.allowance)

    @property
    def interval_variance(self) -> float:
        """The variance that would give an interval of this width."""
        return (self.margin / self._students_t) ** 2

    @property
    def _students_t(self) -> float:
        return float(stdtrit(min(self.degrees_of_freedom, 1e9), 0.975))

    @property
    def low(self) -> float:
        return max(self.value - self.margin, self.least)

    @property
    def high(self) -> float:
        return self.value + self.margin


def corrected(read: Read, units: int, model_total: float) -> Total:
    """The regression estimator of a total, with its variance.

    It fits a line of true count on model count, and adds up the line's values over every unit.
    Here the line is 1 + 2 x model, so six units in which the model counts 6 hold 6 + 2 x 6:

    >>> read = Read(np.array([1, 3, 5]), np.array([0, 1, 2]), np.full(3, 0.5))
    >>> round(corrected(read, units=6, model_total=6).value, 9)
    18.0
    """
    animals = float(read.true.sum())
    if len(read) == units:
        return Total(animals, 0, least=animals)
    if not len(read):
        return Total(math.nan, seen=0)

    # A unit that was drawn with probability 0.1 has the weight of 10 units.
    weight = 1 / read.probability
    mean_model = np.average(read.model, weights=weight)
    offset = read.model - mean_model
    # The line's slope is the sum of `pull` times the true counts. If the model counts the same
    # in every unit read, the line is level.
    pull = weight * offset / (weight @ offset**2) if np.ptp(read.model) else np.zeros(len(read))
    share = weight / weight.sum()  # likewise, for the line's height at the mean

    # So the total is a weighted sum too: each unit read stands for so many of the survey's.
    calibration_weights = units * share + (model_total - units * mean_model) * pull
    least = animals if read.true.min() >= 0 else -math.inf  # net passage has no floor
    total, seen = (
        max(float(calibration_weights @ read.true), least),
        int(np.count_nonzero(read.true)),
    )
    # The rule of three: n units can all miss a fault that 3 in n have, one time in twenty.
    # That fault is one animal; or a usual count if that is less, as a MeanCount may be.
    fault = min(np.abs(read.true).sum() / seen, 1) if seen else 1
    allowance = min(3 / len(read), 1) * (units - len(read)) * fault
    is_open = read.probability < 1
    if is_open.sum() < 2 or not seen:
        return Total(total, least=least, seen=seen, allowance=allowance)

    # The jackknife: how far the total moves when each unit is left out.
    size = int(is_open.sum())
    error = (calibration_weights * _left_out_errors(read.true, offset, share, pull))[is_open]
    squares = error**2 * (1 - read.probability[is_open]) * (size - 1) / size
    variance = float(squares.sum())
    if variance < 1e-12:
        return Total(total, 0, least=least, seen=seen, allowance=allowance)
    # A few schools may carry most of the variance, and then it is as uncertain as a few units'.
    degrees_of_freedom = variance**2 / (squares**2).sum()
    return Total(total, variance, degrees_of_freedom, least, seen, allowance)


def without_model(read: Read, units: int) -> Total:
    """The total from the units read alone: their weighted mean, scaled up."""
    return corrected(Read(read.true, np.zeros(len(read)), read.probability), units, 0)


def effective_sample_size(read: Read, units: int, total: Total) -> float:
    """The size of the simple random sample, with no model, that would be as precise.

    Reading m units of N gives a variance of N² (1/m - 1/N) S², where S² is the variance between
    units. This estimates S² from those `read`, and solves for m.
    """
    if len(read) == units:
        return units
    if math.isnan(total.margin) or not np.ptp(read.true):
        return math.nan
    between_units = np.cov(read.true, aweights=1 / read.probability)
    return float(1 / (total.interval_variance / (units**2 * between_units) + 1 / units))


def _left_out_errors(true: Floats, offset: Floats, share: Floats, pull: Floats) -> Floats:
    """How far each unit lies from the line that is fitted without it.

    That is its residual over 1 less its leverage. If one unit alone sets the slope, its leverage
    is 1, and the line without it is level.
    """
    from_mean = true - share @ true
    residual, leverage = from_mean - (pull @ true) * offset, share + pull * offset
    is_alone = leverage > 1 - 1e-9
    return np.where(is_alone, from_mean, residual) / (1 - np.where(is_alone, share, leverage))


# Corrected totals for each class and group, from the counts in each unit.

METRICS = Metrics()
# fmt: off
for _key, _label, _style, _meaning in [
    ("model_total", "Model's count", COUNT, "what the model counted in the whole survey"),
    ("total", "Corrected total", COUNT, "what a reader would have counted in the whole survey"),
    ("low", "Low", COUNT, "the lower end of its 95% interval"),
    ("high", "High", COUNT, "the upper end of its 95% interval"),
    ("se", "SE", ",.1f", "the standard error of the corrected total"),
    ("cv", "CV", ".1%", "that, as a share of the total"),
    ("mean", "Mean", AMOUNT, "the corrected total for each unit"),
    ("read_only_total", "Without the model", COUNT, "the total from the units read alone"),
    ("read_only_low", "Its low", COUNT, "the lower end of its 95% interval"),
    ("read_only_high", "Its high", COUNT, "the upper end of its 95% interval"),
    ("read_only_se", "Its SE", ",.1f", "its standard error"),
    ("worth", "Worth", COUNT, "units to read, with no model, for as narrow an interval"),
    ("units", "Units", COUNT, "images, videos or clusters in the survey"),
    ("units_read", "Read", COUNT, "of those, how many a person read"),
    ("units_seen", "Seen in", COUNT, "how many of the units read had an animal"),
    ("animals_read", "Animals read", COUNT, "what the person counted in them"),
    ("expanded_total", "Whole total", COUNT, "the total over the strata's whole area, or time"),
    ("expanded_density", "Whole density", ".4g", "that, for each unit of their area or time"),
    ("expanded_se", "SE", ",.1f", "its standard error, from the spread between transects"),
    ("expanded_cv", "CV", ".1%", "that, as a share of the whole total"),
    ("expanded_low", "Low", COUNT, "the lower end of its 95% interval"),
    ("expanded_high", "High", COUNT, "the upper end of its 95% interval"),
    ("area", "Area", AMOUNT, "the area of all the units"),
    ("density", "Density", ".4g", "the corrected total for each unit of area that was imaged"),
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
    word: str = "unit"  # for one
    transect: Ints | None = None  # of each unit, as an index into the next
    transects: Transects | None = None

    def by_class(self) -> list[tuple[UnitCounts, UnitCounts]]:
        """The model's and the true counts of each class, and then of them all."""
        rows = (split_by(side.label, len(self.classes)) for side in (self.model, self.true))
        classes = [(self.model[m], self.true[t]) for m, t in zip(*rows, strict=True)]
        return [*classes, (self.model, self.true)]

    def part(self, is_member: Mask) -> SampledSurvey:
        """The survey of some of the units."""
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
            word=self.word,
            transect=None if self.transect is None else self.transect[is_member],
            transects=self.transects,
        )


@dataclass(frozen=True, kw_only=True)
class EstimateScores(Scores):
    unit: str  # what was drawn: "image", "video", or the name of a column of clusters
    strata: int  # that its totals are the sum of
    has_least_width: bool  # the total's interval is that of the rule of three
    draw: str = ""  # how the sample was drawn, in words
    # With `--stratum-area`: each transect's stratum and areas, and its corrected counts.
    transects: pd.DataFrame | None = field(default=None, repr=False)
    transect_word: str = ""

    @property
    def class_sizes(self) -> dict[str, float]:
        return self.classes["animals_read"].abs().to_dict()


def summarize(survey: SampledSurvey, strata: Sequence[SampledSurvey] = ()) -> EstimateScores:
    """Each class's total. That of all classes together is fitted by itself.

    The totals are the sums of any strata's, if each has enough units read for a line of its own.
    """
    if not all(len(part.drawn) >= min(LEAST_FOR_A_LINE, part.size) for part in strata):
        strata = ()
    whole, *parts = (_by_class(part) for part in (survey, *strata))
    in_strata = list(zip(*parts or [whole], strict=True))
    totals = [Total.of_strata([corrected(*stratum) for stratum in own]) for own in in_strata]
    rows = [_row(survey, *own) for own in zip(whole, in_strata, totals, strict=True)]
    table = pd.DataFrame(rows, pd.Index([*survey.classes, EVERYTHING], name="class"))
    notes, transects = list(_notes(table[:-1], len(survey.drawn))), None
    if survey.transects:
        transects = _transects(survey, strata or [survey], list(table.index))
        table = table.assign(**_expanded_figures(transects, totals))
        sizes = transects.iloc[:, 0].value_counts()
        if lone := sorted(sizes.index[sizes < 2]):
            notes.append(
                f"The whole total has no interval, as a stratum has only one "
                f"{survey.transects.word}. Join it to another: {listing(lone)}."
            )
    return EstimateScores(
        overall=records(table[-1:])[0],
        class_figures=Figures.of(table[:-1]),
        metrics=METRICS,
        notes=notes,
        transects=transects,
        transect_word=survey.transects.word if survey.transects else "",
        unit=survey.word,
        strata=len(strata),
        has_least_width=0 < totals[-1].allowance == totals[-1].margin,
    )


def _transects(
    survey: SampledSurvey, parts: Sequence[SampledSurvey], names: list[str]
) -> pd.DataFrame:
    """The table of `units.csv`. Each of the `parts` is corrected by a line of its own."""
    assert survey.transects and survey.transect is not None
    every, size = survey.transects, len(survey.transects.names)
    counts = np.zeros((size, len(names)))
    for part in parts:
        assert part.transect is not None
        for label, pair in enumerate(part.by_class()):
            model, true = (np.bincount(s.unit, s.count, part.size).astype(float) for s in pair)
            is_counted = ~np.isnan(true[part.drawn])
            drawn, probability = part.drawn[is_counted], part.probability[is_counted]
            counts[:, label] += by_transect(
                part.transect, model, drawn, true[drawn], probability, size
            )
    about: dict[str, Array] = {"stratum": every.stratum, "transect": every.names}
    about |= {"area": every.area, "stratum_area": every.stratum_area}
    table = pd.concat([pd.DataFrame(about), pd.DataFrame(counts.round(9), columns=names)], axis=1)
    return table.iloc[np.unique(survey.transect)]


def on_the_ground(
    count: Floats, area: Floats, stratum_area: Floats, strata: Sequence[Ints], imaged: Total
) -> Total:
    """The whole total, from each transect's corrected count, and the total in the images."""
    parts = [Total(*expanded(count[rows], area[rows], stratum_area[rows[0]])) for rows in strata]
    scale = sum(stratum_area[rows[0]] for rows in strata) / area.sum()
    total = Total.of_strata(parts)
    return total._replace(
        value=float(np.maximum(total.value, imaged.least)),
        least=imaged.least,
        seen=imaged.seen,
        allowance=imaged.allowance * scale,
    )


def _expanded_figures(transects: pd.DataFrame, imaged: Sequence[Total]) -> dict[str, Floats]:
    stratum, _, area, stratum_area, *counts = (column.to_numpy() for _, column in transects.items())
    code, names = distinct(stratum.astype(object))
    strata = split_by(code, len(names))
    totals = [
        on_the_ground(c, area, stratum_area, strata, own)
        for c, own in zip(counts, imaged, strict=True)
    ]
    value, variance, low, high = np.array([[t.value, t.variance, t.low, t.high] for t in totals]).T
    return {
        "expanded_total": value,
        "expanded_density": value / scatter(code, stratum_area).sum(),
        "expanded_se": np.sqrt(variance),
        "expanded_cv": ratio(np.sqrt(variance), np.abs(value)),
        "expanded_low": low,
        "expanded_high": high,
    }


class _Counted(NamedTuple):
    """One class in one stratum: the arguments of `corrected`."""

    read: Read
    units: int
    model_total: float


def _by_class(survey: SampledSurvey) -> list[_Counted]:
    """For each class, and then for them all."""

    def in_units_drawn(counts: UnitCounts) -> Floats:
        place = positions(survey.drawn, counts.unit)
        return total_of(place[place >= 0], counts.count[place >= 0], len(survey.drawn))

    def counted(model: UnitCounts, true: UnitCounts) -> _Counted:
        read = Read(in_units_drawn(true), in_units_drawn(model), survey.probability)
        return _Counted(read[~np.isnan(read.true)], survey.size, model.count.sum())

    return [counted(model, true) for model, true in survey.by_class()]


def _row(
    survey: SampledSurvey, whole: _Counted, strata: Sequence[_Counted], total: Total
) -> dict[str, Any]:
    read = whole.read
    alone = Total.of_strata([without_model(stratum.read, stratum.units) for stratum in strata])
    row = {
        "model_total": amount(whole.model_total),
        "total": total.value,
        "low": total.low,
        "high": total.high,
        "se": math.sqrt(total.variance),
        "cv": math.sqrt(total.variance) / abs(total.value) if total.value else math.nan,
        "mean": total.value / survey.size,
        "read_only_total": alone.value,
        "read_only_low": alone.low,
        "read_only_high": alone.high,
        "read_only_se": math.sqrt(alone.variance),
        "worth": effective_sample_size(read, survey.size, total),
        "units": survey.size,
        "units_read": len(read),
        "units_seen": np.count_nonzero(read.true),
        "animals_read": amount(read.true.sum()),
    }
    if survey.area is not None:
        area = float(survey.area.sum())
        row |= {"area": area, "density": total.value / area}
        row |= {"density_low": total.low / area, "density_high": total.high / area}
    return row


def _notes(table: pd.DataFrame, drawn: int) -> Iterator[str]:
    is_open = table["units_read"] < table["units"]
    is_present = (table["model_total"] != 0) | (table["units_seen"] > 0)
    if names := list(table.index[is_open & table["units_seen"].between(1, LEAST_SEEN - 1)]):
        yield (
            f"Seen in fewer than {LEAST_SEEN} of the units read, so that the total is rough and "
            f"has no interval: {listing(names)}."
        )
    if names := list(table.index[is_open & is_present & (table["units_seen"] == 0)]):
        yield (
            f"The reader never counted these, so their total is 0: {listing(names)}. If nobody "
            "was looking for them, leave them out with --drop-class."
        )
    if names := list(table.index[table["units_read"] < drawn]):
        yield (
            f"Units that were not counted are taken as not drawn, for: {listing(names)}. If "
            "those were the fullest, the total is too low."
        )
