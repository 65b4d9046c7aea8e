"""Put the sequences' counts together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import starts_of, texts
from viame_score.core.metrics import COUNT
from viame_score.core.names import NONE, SIDES
from viame_score.core.results import Scores, records
from viame_score.core.sums import Sums
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, add_up
from viame_score.scorers.counts import formulas, passage
from viame_score.scorers.counts.formulas import FIT, OF_FRAMES
from viame_score.scorers.counts.tally import CountedImages, Tally, tally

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
        notes=_notes(counts, context),
    )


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
