"""What a scorer is, and how the sums in its tally are added up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from viame_score.core.arrays import Array, Ints, Texts, positions, texts
from viame_score.core.choices import Survey
from viame_score.core.metrics import Metrics, Sample, Terms
from viame_score.core.modes import Level, Mode
from viame_score.core.results import Figures, Scores, records
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, Tally, added_by, stack, take
from viame_score.inputs.rules import Rules
from viame_score.matching.matches import Matches
from viame_score.scene.scene import MatchProblem, Scene
from viame_score.survey.statistics import Statistic, chosen

LEAST_UNITS = 5  # for an interval

Tables = Mapping[str, Sums]


@dataclass(frozen=True)
class Context:
    """What is known only once every sequence has been read."""

    rules: Rules
    shown: Mapping[str, str]  # each folded class name, as it is shown
    survey: Survey
    columns: list[str]  # the classes of a table of counts, even if always 0
    sequence_names: Texts  # by their numbers in the job
    is_group: bool = False  # the tally is of one group of `--by`, and not of the whole job

    @property
    def settings(self) -> Settings:
        return self.rules.settings

    @property
    def statistic(self) -> Statistic:
        return chosen(self.settings, self.survey)

    def names(self, tally: Tally) -> Texts:
        """What each of a tally's labels is shown as."""
        return texts(self.shown.get(key, key) for key in tally.keys)

    def sequences(self, tally: Tally) -> Texts:
        return self.sequence_names[tally.sequences]

    def resamples_images(self, tally: Tally) -> bool:
        """Whether these are stills, in too few sequences to resample those."""
        return self.survey == "stills" and len(tally.sequences) < LEAST_UNITS


@dataclass(frozen=True)
class Scorer:
    """Two pure functions: one reduces a scene to tables, the other any such tally to metrics."""

    level: Level
    tally: Callable[[Scene, Matches], Tables]
    summarize: Callable[[Tally, Context], Scores]
    resampled: tuple[str, ...] = ()  # the formulas that get an interval
    has_detection_mode: bool = False
    assigns: bool = False  # it needs `matching/solvers.py`

    def level_under(self, settings: Settings) -> Level:
        """Its level, which `--detection-mode` may change."""
        return "detections" if self.has_detection_mode and settings.detection_mode else self.level


def scorer_of(mode: Mode) -> Scorer:
    return import_module(f"viame_score.{mode.package}.{mode.key}").SCORER


def sums_by_cell(scene: Scene, count: Callable[[MatchProblem], Sums]) -> dict[str, Sums]:
    """The table "sums": a row for each sequence and, under `--per-class`, each class in each.

    `count` takes a problem, and gives named columns with a row for each of its cells.
    """
    parts = [problem.keys() | dict(count(problem)) for problem in scene.problems()]
    return {"sums": stack(parts)}


def add_up(
    tally: Tally,
    metrics: Metrics,
    context: Context,
    shared: Sequence[str] = (),
    more_labels: Sequence[int] = (),
    **constants: float,
) -> Scores:
    """Add the table "sums" over the sequences, and only then work out the metrics.

    Args:
        shared: The columns in which every class has the overall total.
        more_labels: Classes that get a row even if no sequence has them.
        constants: Values that formulas can read as if they were columns.
    """
    sums = tally["sums"]
    if more_labels:
        zeros = {name: np.zeros(len(more_labels), column.dtype) for name, column in sums.items()}
        sums = stack([sums, zeros | {"label": np.array(more_labels)}])
    labels, totals = added_by(sums["label"], sums)
    totals |= {name: np.full(len(labels), totals[name][-1]) for name in shared}

    # The formulas take the rows of the classes, of them all, and of each sequence in one go.
    by_sequence = np.flatnonzero(sums["label"] == tally.all_label)
    rows = {
        name: np.concatenate([total, sums[name][by_sequence]]) for name, total in totals.items()
    }
    size, names = len(labels), context.names(tally)[labels].tolist()
    extra = {name: np.full(size + len(tally.sequences), v) for name, v in constants.items()}
    values = metrics.evaluate(rows | extra)
    label, sequences = positions(labels, sums["label"]), context.sequences(tally)
    terms = {name: Terms(sums["sequence"], label, sums[name]) for name in totals}
    return Scores(
        overall=records(take(values, slice(size - 1, size)))[0],
        class_figures=Figures({"class": names[:-1]}, take(values, slice(size - 1))),
        sequence_figures=Figures({"sequence": sequences}, take(values, slice(size, None))),
        metrics=metrics,
        totals=totals | {"label": labels},
        sample=Sample(sequences, names, terms, metrics.formulas, shared, frozenset(sequences)),
    )


def by_sequence(scene: Scene, sequence: Ints, **columns: Array) -> dict[str, Array]:
    """A table with each sequence's total of some columns, given the sequence of each value."""
    size = len(scene.sequences)
    totals = {name: np.bincount(sequence, values, size) for name, values in columns.items()}
    return {"sequence": np.arange(size), **totals}
