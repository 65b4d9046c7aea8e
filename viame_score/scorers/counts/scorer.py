"""Put the sequences' counts together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import Array, Floats, positions
from viame_score.core.metrics import COUNT, Sample, Terms
from viame_score.core.names import EVERYTHING, SIDES
from viame_score.core.results import Figures, Scores, records
from viame_score.core.settings import Survey
from viame_score.core.tally import Sums, Tally, ratio
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, Tables, add_up
from viame_score.scorers.counts import formulas
from viame_score.scorers.counts.formulas import FIT, OF_FRAMES, OF_MAXN, count_key
from viame_score.scorers.counts.tally import tally as tally_counts
from viame_score.scorers.steps import Steps, StepsByClass, above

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
    units: dict[str, float]  # by class and "(all)": the videos or images that an error is over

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

    def pairs(self, name: str, kinds: Sequence[str] = ("maxn",)) -> Floats:
        """One class's true and computed counts, zeros included.

        They are by image for stills. Otherwise they are by sequence, for each of these `kinds`.
        """
        if self.images is not None and self.image_counts is not None and "maxn" in kinds:
            rows = self.image_counts[self.image_counts["class"] == name]
            counts = np.zeros((len(self.images), 2))
            counts[rows["image"]] = rows[["truth", "computed"]]
            counts = counts[self.images["is_read"].to_numpy() | (counts[:, 1] > 0)]
        else:
            table = self.with_zeros([name])
            counts = np.vstack(
                [table[[f"truth_{k}", f"computed_{k}"]].astype(float) for k in kinds]
            )
        return counts[~np.isnan(counts[:, 0])]

    def least_error_threshold(self) -> float | None:
        """The one threshold, for all classes, with the least count error. Of equals, the lowest."""
        if not sum(map(len, self.steps.values())):
            return None
        scores, totals = Steps.join(list(self.steps.values())).running_totals()
        change = totals[:, 0]
        return above(scores[0]) if change.min() > 0 else float(scores[change == change.min()][-1])

    def at_thresholds(
        self, thresholds: Floats, names: Sequence[str], survey: Survey
    ) -> dict[str, dict[str, Floats]]:
        """For some classes or "(all)": both totals and the mean error, at each threshold."""
        nothing = np.zeros((len(thresholds), 2))
        changes = {name: steps.at(thresholds) for name, steps in self.steps.items()}
        changes[EVERYTHING] = sum(changes.values(), nothing)
        keys = [count_key(key, survey) for key in ("computed_total", "truth_total", "mae")]
        true_totals = {**self.classes[keys[1]].fillna(0), EVERYTHING: self.overall[keys[1]]}
        values = {}
        for name in names:
            (change, total), true = changes.get(name, nothing).T, true_totals.get(name, 0)
            error = ratio(true + change, np.array(self.units.get(name, self.units[EVERYTHING])))
            values[name] = dict(zip(keys, (total, np.full(len(total), true), error), strict=True))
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
        content = super().to_dict(by_sequence)
        if by_sequence:  # even an empty one has an entry
            filled = content["sequences"]
            content["sequences"] = {
                n: filled.get(n, {}) for n in self.error_figures.index["sequence"]
            }
        return content


def _tally(scene: Scene, matches: Matches) -> Tables:
    return tally_counts(scene)


def _summarize(tally: Tally, context: Context) -> CountScores:
    metrics = formulas.METRICS
    if context.settings.line:
        metrics = formulas.PASSAGE.including(metrics)
    always = [label for label, key in enumerate(tally.classes) if key in context.columns]
    scores = add_up(tally, metrics, context, ("units", "frame_units"), always)
    names, totals = context.names(tally), scores.totals
    is_of_maxn = bool(np.isnan(totals["frame_units"]).any())

    def finished(table: Sums, is_of_class: bool) -> dict[str, Array]:
        """Counts are whole numbers, and a table of MaxN says nothing of frames."""
        columns = {}
        for key, column in table.items():
            if is_of_maxn and ("frame" in key or key in _FRAME_TOTALS):
                columns[key] = np.full(len(column), np.nan)
            else:
                columns[key] = _as_whole(column) if metrics[key].style == COUNT else column
        if is_of_class:
            return columns
        return {k: c for k, c in columns.items() if k not in _FITS or (is_of_maxn and "frame" in k)}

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
    steps = tally.tables.get(f"{context.survey} steps") or tally["video steps"]
    units = formulas.units(totals, OF_FRAMES if context.survey == "stills" else OF_MAXN)
    by_image = images and context.resamples_images(tally)
    return CountScores(
        overall=records(overall)[0],
        class_figures=scores.class_figures.with_columns(
            finished(scores.class_figures.columns, True)
        ),
        sequence_figures=Figures(
            {k: np.asarray(v)[is_listed] for k, v in cells.index.items()}, listed, _FRAMES
        ),
        error_figures=scores.sequence_figures.with_columns(
            finished(scores.sequence_figures.columns, False)
        ),
        cell_figures=cells,
        image_columns=images,
        metrics=metrics,
        totals=totals,
        units=dict(zip(names[totals["label"]], units, strict=True)),
        sample=_by_image(tally, *images, scores, overall["frames"][0])
        if images and by_image
        else scores.sample,
        steps=StepsByClass(steps, names, np.unique(steps["label"])),
        notes=_notes(cells, context),
    )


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
    return Figures(index, columns, _FRAMES)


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
    units = images["sequence"] + "/" + images["key"]
    served = {key: scores.metrics.formulas[key] for key in _RESAMPLED if key.startswith(OF_FRAMES)}
    return Sample(units, classes, terms, served, shared=["frame_units"], is_of_images=True)


def _notes(cells: Figures, context: Context) -> list[str]:
    if not (context.rules.frame_list and np.isnan(cells.columns["computed_mean"]).any()):
        return []
    return [
        "MeanCount is undefined, and errors by image are over the images with truth, as the list "
        "does not tell how many images each sequence has. List each image in a folder named after "
        "its sequence."
    ]


_RESAMPLED = ("mae", "bias", "nmae", "frame_mae", "frame_bias", "frame_nmae", "passage_nmae")
SCORER = Scorer("tracks", _tally, _summarize, resampled=_RESAMPLED)
