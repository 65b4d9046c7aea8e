"""`counts`: how wrong would a survey's counts be? It gathers what `survey/` works out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import Array, Floats, positions
from viame_score.core.metrics import COUNT, Sample, Terms
from viame_score.core.names import DIRECTIONS, EVERYTHING, SIDES, image_path
from viame_score.core.results import Figures, Scores, records
from viame_score.core.steps import Steps, StepsByClass, above
from viame_score.core.tally import Sums, Tally, ratio, take
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, Tables, add_up
from viame_score.survey import errors, ratios
from viame_score.survey.errors import FIT, OF_FRAMES, Baseline
from viame_score.survey.statistics import BY_IMAGE, ERROR, MAXN, PASSAGE, TOTAL, Statistic
from viame_score.survey.tally import tally as tally_counts

_FITS = [*FIT, *(OF_FRAMES + key for key in FIT)]  # these mean something only for one class
_FRAME_TOTALS = ("truth_total", "computed_total")
_COUNTS = [f"{side}_{count}" for count in ("maxn", "mean", "tracks") for side in SIDES]
_FRAMES = [f"{side}_{which}_frame" for which in ("maxn", "first") for side in SIDES]


@dataclass(frozen=True, kw_only=True)
class CountScores(Scores):
    """`sequences` has a row for each class that either side has in each sequence."""

    error_figures: Figures = field(repr=False)
    cell_figures: Figures = field(repr=False)  # as `sequences`, with those left out and absent too
    image_columns: tuple[Sums, Sums] | None = field(repr=False)
    steps: Mapping[str, Steps] = field(repr=False)  # by class: of the error, and of the count
    statistic: Statistic = field(repr=False)
    length_columns: Sums = field(repr=False)  # without truth: each counted animal's

    def key(self, name: str) -> str:
        """The key of "mae", "bias" or the like, for this statistic."""
        return self.statistic.key(name)

    def with_groups(self, groups: Mapping[str, Any]) -> CountScores:
        """With `--by`, the scores gain the test for drift."""
        if not (groups and self.sample):
            return replace(self, groups=dict(groups))
        p_values = ratios.drift(
            [_ratios(group.sample, self.statistic) for group in groups.values()]
        )
        by_class = np.array([p_values.get(name, np.nan) for name in self.classes.index], float)
        columns = {**self.class_figures.columns, "drift_p": by_class}
        return replace(
            self,
            groups=dict(groups),
            overall=self.overall | {"drift_p": p_values.get(EVERYTHING)},
            class_figures=self.class_figures.with_columns(columns),
        )

    @property
    def seen(self) -> pd.DataFrame:
        """The rows of `classes` that either side has any of."""
        return self.classes[self.totals["pairs"][:-1] > 0]

    @property
    def class_sizes(self) -> dict[str, float]:
        """The true counts or, without a truth, the model's."""
        if "truth_sum" in self.overall:
            sizes = Baseline.of(self.totals, self.statistic).error
        else:
            sizes = self.classes["computed_sum"].abs()
        return dict(zip(self.classes.index, sizes, strict=False))

    @property
    def scores_vary(self) -> bool:
        scores = [steps.score for steps in self.steps.values() if len(steps)]
        return bool(scores and min(map(np.min, scores)) < max(map(np.max, scores)))

    @property
    def by_sequence(self) -> pd.DataFrame:
        """The metrics of `overall`, for each sequence."""
        return self.error_figures.frame

    @cached_property
    def images(self) -> pd.DataFrame | None:
        """For stills: sequence, frame, image and is_read."""
        return self.image_columns and pd.DataFrame(self.image_columns[0]).drop(columns="key")

    @cached_property
    def image_counts(self) -> pd.DataFrame | None:
        """For stills: image (a row of `images`), class, truth and computed."""
        return self.image_columns and pd.DataFrame(self.image_columns[1])

    def pairs(self, name: str) -> Floats:
        """One class's true and computed counts, with zeros: by image, or by video and way."""
        kinds = [self.statistic.column]
        if self.statistic is PASSAGE:
            kinds = [way for way in DIRECTIONS if f"truth_{way}" in self.overall]
        if self.images is not None and self.image_counts is not None and self.statistic is BY_IMAGE:
            rows = self.image_counts[self.image_counts["class"] == name]
            counts = np.zeros((len(self.images), 2))
            counts[rows["image"]] = rows[["truth", "computed"]]
            counts = counts[self.images["is_read"].to_numpy() | (counts[:, 1] > 0)]
        else:
            cells, classes = self.cell_figures.columns, self.cell_figures.index["class"]
            is_own = np.asarray(classes) == name
            absent = len(self.error_figures.index["sequence"]) - is_own.sum()
            rows = is_own & ~cells["is_left_out"]
            known = [
                np.column_stack([cells[f"{side}_{kind}"][rows] for side in SIDES]) for kind in kinds
            ]
            counts = np.vstack([*known, np.zeros((absent * len(kinds), 2))])
        return counts[~np.isnan(counts[:, 0])]

    def least_error_threshold(self) -> float | None:
        """The one threshold, for all classes, with the least count error. Of equals, the lowest."""
        if not sum(map(len, self.steps.values())):
            return None
        scores, totals = Steps.join(list(self.steps.values())).running_totals()
        change = totals[:, ERROR]
        return above(scores[0]) if change.min() > 0 else float(scores[change == change.min()][-1])

    def at_thresholds(
        self, thresholds: Floats, names: Sequence[str]
    ) -> dict[str, dict[str, Floats]]:
        """For some classes or "(all)": both totals and the mean error, at each threshold."""
        nothing = np.zeros((len(thresholds), 3))
        changes = {name: steps.at(thresholds) for name, steps in self.steps.items()}
        changes[EVERYTHING] = sum(changes.values(), nothing)
        keys = ["computed_sum", "truth_sum", self.key("mae")]
        columns = zip(*Baseline.of(self.totals, self.statistic), strict=True)
        baselines = dict(zip([*self.classes.index, EVERYTHING], columns, strict=True))
        values = {}
        for name in names:
            change, total = changes.get(name, nothing).T[[ERROR, TOTAL]]
            units, true, error, _ = baselines.get(name, (baselines[EVERYTHING][0], 0, 0, 0))
            figures = total, np.full(len(total), true), ratio(error + change, np.array(units))
            values[name] = dict(zip(keys, figures, strict=True))
        return values

    def with_zeros(self, classes: Sequence[str]) -> pd.DataFrame:
        """`sequences`, with a row for every sequence and each of these classes."""
        cells = self.cell_figures.frame.copy()
        left_out = cells.index[cells.pop("is_left_out")]
        absent = cells.xs(EVERYTHING, level="class")
        index = pd.MultiIndex.from_product([absent.index, classes], names=["sequence", "class"])
        zeros = absent.iloc[np.repeat(np.arange(len(absent)), len(classes))].set_axis(index)
        zeros = zeros[~index.isin(self.sequences.index) & ~index.isin(left_out)]
        parts = [part for part in (self.sequences, zeros) if len(part)] or [zeros]
        table = pd.concat(parts)
        return table.astype(dict.fromkeys(table.select_dtypes("int64"), "Int64")).reindex(index)

    def to_dict(self, by_sequence: bool = True) -> dict[str, Any]:
        content, named = super().to_dict(by_sequence), {"statistic": self.statistic.name}
        content = named | content | {"overall": named | content["overall"]}
        content["classes"] = {name: named | row for name, row in content["classes"].items()}
        if by_sequence:  # even an empty one has an entry
            filled = content["sequences"]
            content["sequences"] = {
                n: filled.get(n, {}) for n in self.error_figures.index["sequence"]
            }
        return content


def _tally(scene: Scene, matches: Matches) -> Tables:
    return tally_counts(scene)


def _summarize(tally: Tally, context: Context) -> CountScores:
    statistic = context.statistic
    metrics = errors.metrics_of(statistic, context.rules)
    always = [label for label, key in enumerate(tally.classes) if key in context.columns]
    scores = add_up(tally, metrics, context, ("units", "frame_units"), always)
    if (whole := with_every_listed_image(tally, context)) is not tally:
        by_sequence = scores.sequence_figures
        scores = add_up(whole, metrics, context, ("units", "frame_units"), always)
        scores = replace(scores, sequence_figures=by_sequence)
    names, totals = context.names(tally), scores.totals
    has_no_frames = bool(np.isnan(totals["frame_units"]).any())

    def finished(table: Sums, is_of_class: bool) -> dict[str, Array]:
        """Counts are whole numbers, and a table by video says nothing of frames."""
        columns = {}
        for key, column in table.items():
            if has_no_frames and ("frame" in key or key in _FRAME_TOTALS):
                columns[key] = np.full(len(column), np.nan)
            else:
                columns[key] = _as_whole(column) if metrics[key].style == COUNT else column
        if is_of_class:
            return columns
        return {
            k: c for k, c in columns.items() if k not in _FITS or (has_no_frames and "frame" in k)
        }

    overall = finished(
        {key: np.array([value], float) for key, value in scores.overall.items()}, False
    )
    cells = _cells(tally, context)
    is_listed = (tally["counts"]["label"] != tally.all_label) & ~tally["counts"]["is_left_out"]
    listed = {
        key: column[is_listed] for key, column in cells.columns.items() if key != "is_left_out"
    }
    images = (
        _images(tally, context) if context.survey == "stills" and "images" in tally.tables else None
    )
    steps = tally[f"{statistic.name} steps"]
    sample = scores.sample if context.rules.has_truth else None
    if sample and images and statistic is BY_IMAGE and context.resamples_images(tally):
        sample = _by_image(tally, *images, scores, overall["frames"][0])
    if sample:
        sample = replace(sample, known_intervals=partial(_ratio_intervals, sample, statistic))
    return CountScores(
        overall=records(overall)[0],
        class_figures=scores.class_figures.with_columns(
            finished(scores.class_figures.columns, True)
        ),
        sequence_figures=Figures(
            {k: np.asarray(v)[is_listed] for k, v in cells.index.items()}, listed, cells.whole
        ),
        error_figures=scores.sequence_figures.with_columns(
            finished(scores.sequence_figures.columns, False)
        ),
        cell_figures=cells,
        image_columns=images,
        metrics=metrics,
        totals=totals,
        statistic=statistic,
        length_columns=_lengths(tally, context) if "lengths" in tally.tables else {},
        sample=sample,
        steps=StepsByClass(steps, names, np.unique(steps["label"])),
        notes=_notes(tally, context, is_whole=whole is not tally),
    )


def _ratios(sample: Sample, statistic: Statistic) -> dict[str, ratios.Ratio]:
    a, b = (sample.terms[statistic.key(side)] for side in "ab")
    return ratios.ratios(a.unit, a.label, a.value, b.value, sample.classes)


def _ratio_intervals(sample: Sample, statistic: Statistic) -> dict[tuple[str, str], Any]:
    """A class that is in too few units has none."""
    own = _ratios(sample, statistic)
    return {(c, "ratio"): own[c].interval if c in own else (np.nan, np.nan) for c in sample.classes}


def with_every_listed_image(tally: Tally, context: Context) -> Tally:
    """Count the images of one list for several cameras once each, even if no file has them.

    Nothing tells whose those are, so they are shared evenly, which serves only the whole job.
    """
    listed = context.rules.frame_list
    if not (listed and listed.total and "images" in tally.tables) or context.is_group:
        return tally
    sums, names = tally["sums"], tally["images"]["image"]
    rows = np.flatnonzero(sums["label"] == tally.all_label)
    spare = listed.total - int(np.nansum(sums["frame_units"][rows]))
    if len(rows) < 2 or spare < 0 or len(set(map(image_path, names))) < len(names):
        return tally
    units = sums["frame_units"].copy()
    units[rows] += (spare + np.arange(len(rows))) // len(rows)
    return replace(tally, tables={**tally.tables, "sums": {**sums, "frame_units": units}})


def _lengths(tally: Tally, context: Context) -> Sums:
    """Each animal that the statistic counts."""
    table = take(
        tally["lengths"], tally["lengths"]["is_of_video"] | (context.statistic is BY_IMAGE)
    )
    files = {"file": table["file"]} if any(table["file"]) else {}
    return {
        "sequence": context.sequences(tally)[table["sequence"]],
        "image": table["image"],
        "class": context.names(tally)[table["label"]],
        "track": table["track"],
        "length": table["length"],
        **files,
    }


def _as_whole(column: Array) -> Array:
    """Integers, unless some value is undefined."""
    return column if np.isnan(column).any() else column.astype(np.int64)


def _cells(tally: Tally, context: Context) -> Figures:
    counts = tally["counts"]
    columns = {key: counts[key] for key in (*_COUNTS, *_FRAMES, *counts)}
    index = {
        "sequence": context.sequences(tally)[columns.pop("sequence")],
        "class": context.names(tally)[columns.pop("label")],
    }
    if not columns["computed_maxn_file"].astype(bool).any():
        del columns["computed_maxn_file"]
    columns |= {key: _as_whole(columns[key]) for key in _COUNTS if "mean" not in key}
    known = {
        k: c for k, c in columns.items() if k == "is_left_out" or errors.is_known(k, context.rules)
    }
    return Figures(index, known, [key for key in _FRAMES if key in known])


def _images(tally: Tally, context: Context) -> tuple[Sums, Sums]:
    images, counts = tally["images"], tally["image counts"]
    first = np.searchsorted(images["sequence"], counts["sequence"])
    named = {"image": first + counts["image"], "class": context.names(tally)[counts["label"]]}
    return (
        {**images, "sequence": context.sequences(tally)[images["sequence"]]},
        named | {side: counts[side] for side in SIDES},
    )


def _by_image(tally: Tally, images: Sums, counts: Sums, scores: Scores, frames: float) -> Sample:
    """The errors by frame, with the image as the unit."""
    assert scores.sample
    classes = scores.sample.classes
    unit = np.tile(counts["image"], 2)  # each row counts for its class, and for them all
    of_class = positions(scores.totals["label"], tally["image counts"]["label"])
    label = np.append(of_class, np.full(len(of_class), len(classes) - 1))
    a, b = (np.tile(np.nan_to_num(counts[side]), 2) for side in SIDES)
    is_left_out = np.tile(np.isnan(counts["truth"]), 2) & (label < len(classes) - 1)
    read = np.flatnonzero(images["is_read"])
    weight = np.full(len(read), frames / max(len(read), 1))
    terms = {
        "frame_a": Terms(unit, label, a),
        "frame_b": Terms(unit, label, b),
        "frame_distance": Terms(unit, label, np.abs(b - a)),
        "frame_left_out": Terms(unit, label, is_left_out),
        "frame_units": Terms(read, np.full(len(read), len(classes) - 1), weight),
    }
    units: Array = images["sequence"] + "/" + images["key"]
    served = {key: scores.metrics.formulas[key] for key in _RESAMPLED if key not in _OF_VIDEOS}
    return Sample(
        units, classes, terms, served, ["frame_units"], scores.sample.sequences, is_of_images=True
    )


def _notes(tally: Tally, context: Context, is_whole: bool) -> list[str]:
    is_unknown = np.isnan(tally["counts"]["computed_mean"]).any()
    has_frames = not np.isnan(tally["sums"]["frame_units"]).any()
    if not (context.rules.frame_list and is_unknown and has_frames):
        return []
    which = "a sequence's or a group's errors by image" if is_whole else "errors by image"
    return [
        f"MeanCount is undefined, and {which} are over the images with truth, as the list does "
        "not tell how many images each sequence has. List each image in a folder named after its "
        "sequence."
    ]


_ERRORS = ("mae", "bias", "nmae")
_OF_VIDEOS = [statistic.key(key) for statistic in (MAXN, PASSAGE) for key in _ERRORS]
_RESAMPLED = (*_OF_VIDEOS, *map(BY_IMAGE.key, _ERRORS), "ratio", "bias_size")
SCORER = Scorer("tracks", _tally, _summarize, resampled=_RESAMPLED)
