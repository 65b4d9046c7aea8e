"""Put the sequences' counts together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats, starts_of, texts
from viame_score.core.metrics import COUNT, Metrics
from viame_score.core.names import EVERYTHING, NONE, SIDES
from viame_score.core.results import Scores, records
from viame_score.core.sample import Sample, Terms
from viame_score.core.sums import Sums
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, add_up, images_are_units, join_groups
from viame_score.scorers.counts import formulas, passage
from viame_score.scorers.counts.formulas import FIT, OF_FRAMES, OF_MAXN
from viame_score.scorers.counts.tally import CountedImages, Tally, tally
from viame_score.scorers.steps import Steps, above

_FITS = [*FIT, *(OF_FRAMES + key for key in FIT)]  # these mean something only for one class
_FRAME_TOTALS = ("truth_total", "computed_total")
_COUNTS = [f"{side}_{count}" for count in ("maxn", "mean", "tracks") for side in SIDES]
_FRAMES = [f"{side}_{which}_frame" for which in ("maxn", "first") for side in SIDES]


@dataclass(frozen=True, kw_only=True)
class CountScores(Scores):
    """`sequences` has a row for each class that either side has in each sequence."""

    by_sequence: pd.DataFrame  # the metrics of `overall`, for each sequence
    absent: pd.DataFrame  # by sequence, the row of a class that neither side has
    left_out: pd.MultiIndex  # the sequences and classes that were not counted
    images: pd.DataFrame | None  # for stills: sequence, frame, image and is_read
    image_counts: pd.DataFrame | None  # image (a row of `images`), class, truth and computed
    steps: dict[str, Steps] = field(repr=False)  # by class: of the error, and of the count
    units: dict[str, float]  # by class and "(all)": the videos or images that an error is over

    def pairs(self, name: str, kinds: Sequence[str] = ("maxn",)) -> Floats:
        """A true and a computed count of the class with this `name`, zeros included.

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

    def with_zeros(self, classes: Sequence[str]) -> pd.DataFrame:
        """`sequences`, with a row for every sequence and each of these `classes`."""
        index = pd.MultiIndex.from_product(
            [self.absent.index, classes], names=["sequence", "class"]
        )
        zeros = self.absent.iloc[np.repeat(np.arange(len(self.absent)), len(classes))]
        zeros = zeros.set_axis(index)[
            ~index.isin(self.sequences.index) & ~index.isin(self.left_out)
        ]
        parts = [part for part in (self.sequences, zeros) if len(part)] or [zeros]
        table = pd.concat(parts)
        return table.astype(dict.fromkeys(table.select_dtypes("int64"), "Int64")).reindex(index)

    def to_dict(self) -> dict[str, Any]:
        """These scores as `results.json` holds them, with an entry even for an empty sequence."""
        content = super().to_dict()
        filled = content["sequences"]
        return content | {"sequences": {n: filled.get(n, {}) for n in self.by_sequence.index}}


def _tally(scene: Scene, matches: Matches) -> Tally:
    return tally(scene)


def _summarize(tallies: Mapping[str, Tally], context: Context) -> CountScores:
    metrics = formulas.METRICS
    if context.settings.line:
        metrics = passage.METRICS.including(metrics)
    sums = {sequence: part.sums for sequence, part in tallies.items()}
    first = next(iter(sums))
    zeros = {n: np.zeros(len(context.columns), c.dtype) for n, c in sums[first].columns.items()}
    sums[first] = Sums.stack([sums[first], Sums(context.columns, zeros)])
    scores = add_up(sums, metrics, context.shown, shared=("units", "frame_units"))

    def finished(table: pd.DataFrame) -> pd.DataFrame:
        """Counts are whole numbers, and a table of MaxN says nothing of frames."""
        if is_of_maxn:
            table = table.assign(**dict.fromkeys(of_frames, np.nan))
        return _with_whole_numbers(table, [key for key in table if metrics[key].style == COUNT])

    is_of_maxn = bool(np.isnan(sums[first]["frame_units"]).any())
    of_frames = [key for key in scores.overall if "frame" in key or key in _FRAME_TOTALS]
    counts = _counts_table(tallies, context)
    is_absent = counts.index.get_level_values("class") == context.shown[NONE]
    is_left_out = counts.pop("is_left_out").to_numpy()
    images, image_counts = _image_tables(tallies, context)
    overall = finished(pd.DataFrame([scores.overall]).drop(columns=_FITS))
    return CountScores(
        overall=records(overall)[0],
        classes=finished(scores.classes),
        sequences=counts[~is_absent & ~is_left_out],
        by_sequence=finished(scores.sequences.drop(columns=_FITS)),
        absent=counts[is_absent].droplevel("class"),
        left_out=counts.index[is_left_out],
        images=images,
        image_counts=image_counts,
        metrics=metrics,
        sums=scores.sums,
        units=_units(sums.values(), context),
        sample=_by_image(tallies, images, image_counts, scores, metrics)
        if images is not None and images_are_units(context, len(tallies))
        else scores.sample,
        steps={
            context.shown[key]: steps
            for key, steps in join_groups(part.steps[context.survey] for part in tallies.values())
        },
        notes=_notes(counts, context),
    )


def _units(parts: Iterable[Sums], context: Context) -> dict[str, float]:
    prefix = OF_FRAMES if context.survey == "stills" else OF_MAXN
    totals = Sums.stack(list(parts)).added_by_name()
    units = totals[f"{prefix}units"].sum() - totals[f"{prefix}left_out"]
    return {context.shown[key]: count for key, count in zip(totals.names, units, strict=True)}


def _counts_table(tallies: Mapping[str, Tally], context: Context) -> pd.DataFrame:
    counts = Sums.stack([part.counts for part in tallies.values()])
    sequence = np.repeat(texts(tallies), [len(part.counts) for part in tallies.values()])
    names = [context.shown[key] for key in counts.names]
    index = pd.MultiIndex.from_arrays([sequence, names], names=["sequence", "class"])
    table = pd.DataFrame(dict.fromkeys([*_COUNTS, *_FRAMES]) | counts.columns, index)
    if table["computed_maxn_file"].isna().all():
        del table["computed_maxn_file"]
    return _with_whole_numbers(table, [key for key in (*_COUNTS, *_FRAMES) if "mean" not in key])


def _with_whole_numbers(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Those columns as integers, where none of their values is undefined or may be."""
    kinds = {key: "int64" for key in keys if table[key].notna().all()}
    return table.astype(kinds | {key: "Int64" for key in keys if key in _FRAMES})


def _image_tables(
    tallies: Mapping[str, Tally], context: Context
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    parts: list[CountedImages] = [part.images for part in tallies.values() if part.images]
    if context.survey != "stills" or len(parts) < len(tallies):
        return None, None
    sizes = np.array([len(part.name) for part in parts])
    images = {
        "sequence": np.repeat(texts(tallies), sizes),
        "frame": np.concatenate([part.number for part in parts]),
        "image": np.concatenate([part.name for part in parts]),
        "is_read": np.concatenate([part.is_read for part in parts]),
    }
    rows = [part.counts.frame + start for part, start in zip(parts, starts_of(sizes), strict=True)]
    shown = [texts(context.shown.get(key, key) for key in part.classes) for part in parts]
    counts = {
        "image": np.concatenate(rows),
        "class": np.concatenate(
            [n[part.counts.label] for n, part in zip(shown, parts, strict=True)]
        ),
        "truth": np.concatenate([part.counts.truth for part in parts]),
        "computed": np.concatenate([part.counts.computed for part in parts]),
    }
    return pd.DataFrame(images), pd.DataFrame(counts)


def _by_image(
    tallies: Mapping[str, Tally],
    images: pd.DataFrame,
    counts: pd.DataFrame,
    scores: Scores,
    metrics: Metrics,
) -> Sample:
    """The errors by frame, with the image as the unit."""
    classes = [*scores.classes.index, EVERYTHING]
    unit = np.tile(counts["image"], 2)  # each row counts for its class, and for them all
    of_class = pd.Index(classes).get_indexer(counts["class"])
    label = np.append(of_class, np.full(len(counts), len(classes) - 1))
    a, b = (np.tile(counts[side].fillna(0), 2) for side in SIDES)
    is_left_out = np.tile(counts["truth"].isna(), 2) & (label < len(classes) - 1)
    read = np.flatnonzero(images["is_read"])
    weight = np.full(len(read), scores.overall["frames"] / max(len(read), 1))
    terms = {
        "frame_a": Terms(unit, label, a),
        "frame_b": Terms(unit, label, b),
        "frame_distance": Terms(unit, label, np.abs(b - a)),
        "frame_left_out": Terms(unit, label, is_left_out),
        "frame_units": Terms(read, np.full(len(read), len(classes) - 1), weight),
    }
    units = texts(f"{n}/{key}" for n, t in tallies.items() if t.images for key in t.images.key)
    served = {key: metrics.formulas[key] for key in _RESAMPLED if key.startswith(OF_FRAMES)}
    return Sample(units, classes, terms, served, shared=["frame_units"], is_of_images=True)


def _notes(counts: pd.DataFrame, context: Context) -> list[str]:
    if not (context.rules.frame_list and counts["computed_mean"].isna().any()):
        return []
    return [
        "MeanCount is undefined, and errors by image are over the images with truth, as the list "
        "does not tell how many images each sequence has. List each image in a folder named after "
        "its sequence."
    ]


_RESAMPLED = ("mae", "bias", "nmae", "frame_mae", "frame_bias", "frame_nmae", "passage_nmae")
SCORER = Scorer("tracks", _tally, _summarize, resampled=_RESAMPLED)
