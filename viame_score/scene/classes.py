"""The classes and scores that the computed boxes are judged by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from viame_score.core import threads
from viame_score.core.arrays import (
    Columns,
    Floats,
    Ints,
    Mask,
    count_of,
    distinct,
    marked,
    ranges,
    rank_in_run,
    run_starts,
    starts_of,
    texts,
)
from viame_score.core.names import fold
from viame_score.formats.survey.dive_config import Filter
from viame_score.inputs.rules import Rules
from viame_score.scene.side import Side, Unscored

MOST_GUESSES = 5  # that the top-N shares look at
PAIRS_AT_ONCE = 200_000


@dataclass(frozen=True)
class ClassScores(Columns):
    """A row for each scored class of each box. Sorted by box, with its best class first.

    It is a scene's largest table, so its indices have 32 bits. Widen them before you multiply.
    """

    scene_box: Ints
    label: Ints
    score: Floats
    is_top: Mask  # a box whose top class is not in the labels file has no such row
    is_parent: Mask  # the model named a class below this one
    in_crowd: Ints  # a bit for each of the scene's problems in which a crowd takes it

    @classmethod
    def of(cls, scene_box: Ints, label: Ints, score: Floats) -> ClassScores:
        """From pairs that have each box's best first."""
        is_parent, in_crowd = np.zeros(len(label), bool), np.zeros(len(label), np.int8)
        scene_box, label = scene_box.astype(np.int32), label.astype(np.int32)
        return cls(scene_box, label, score, run_starts(scene_box), is_parent, in_crowd)

    @cached_property
    def top(self) -> ClassScores:
        return self[self.is_top]

    def equals(self, other: ClassScores) -> bool:
        return all(map(np.array_equal, self._columns(), other._columns(), strict=True))

    def reaching(self, threshold: float | None) -> ClassScores:
        if threshold is None or self.score.min(initial=threshold) >= threshold:
            return self
        return self[self.score >= threshold]


@dataclass(frozen=True)
class Filters:
    """DIVE's filters, and which of them judges each row of a file."""

    every: list[Filter]
    of_row: Ints


def parents_taken(
    has_truth: Mask, classes: list[str], ancestors: Mapping[str, Sequence[str]]
) -> Ints:
    """By sequence and label, the label that a computed animal is scored under.

    That is its own, unless the truth has none of it there but has one of its ancestors. Here the
    reader named only the genus in the first sequence:

    >>> has_truth = np.array([[True, False], [True, True], [False, False]])
    >>> parents_taken(has_truth, ["gadus", "cod"], {"cod": ["gadus"]}).tolist()
    [[0, 0], [0, 1], [0, 1]]
    """
    label_of = {name: label for label, name in enumerate(classes)}
    taken = np.tile(np.arange(len(classes)), (len(has_truth), 1))
    for name, label in label_of.items():
        for parent in [label_of[a] for a in reversed(ancestors.get(name, ())) if a in label_of]:
            taken[has_truth[:, parent] & ~has_truth[:, label], label] = parent
    return taken


def class_scores(
    side: Side, rules: Rules, filters: Filters | None, whole_tracks: bool, taken: Ints | None = None
) -> ClassScores:
    """The class scores of a side's boxes: their own, or their tracks'.

    Any filter is applied here, and the threshold later. `taken` is from `parents_taken`.
    """
    naming, file_rows = side.naming, side.layer.boxes.file_row
    deciding = naming.deciding_rows(whole_tracks)[file_rows]
    scoring_rows = deciding if whole_tracks else file_rows

    least = (
        np.array([[f.threshold(n) for n in naming.spellings] for f in filters.every])
        if filters
        else None
    )

    def of_boxes(boxes: Ints) -> ClassScores:
        scene_box, pair = naming.pairs_of(deciding[boxes])
        spelling, score = naming.pair_spelling[pair], naming.pair_score[pair]
        if rules.settings.aux_confidence:
            score = naming.file.rows.confidence[scoring_rows[boxes]][scene_box]
        if filters and least is not None:
            passes = score >= least[filters.of_row[file_rows[boxes]][scene_box], spelling]
            scene_box, spelling, score = scene_box[passes], spelling[passes], score[passes]
        if rules.filter and rules.filter.parents:
            order = _deepest_first(scene_box, spelling, naming.spellings, rules.filter)
            spelling, score = spelling[order], score[order]
        label = named = side.labels[spelling]
        if taken is not None:
            sequence = naming.file.rows.sequence[file_rows[boxes]][scene_box]
            label = np.where(named < 0, named, taken[sequence, named.clip(0)])
        scores = _scored(scene_box, label, score, label != named)
        if not rules.needs_every_class:
            scores = scores[rank_in_run(scores.scene_box) < MOST_GUESSES]
        return replace(scores, scene_box=boxes[scores.scene_box].astype(np.int32))

    # A model may score 150 classes on every row, so they are taken a block at a time.
    blocks = int(naming.pair_count[deciding].sum()) // PAIRS_AT_ONCE + 1
    parts = threads.each(of_boxes, np.array_split(np.arange(len(file_rows)), blocks))
    return ClassScores.join(parts) if blocks > 1 else parts[0]


def _scored(scene_box: Ints, label: Ints, score: Floats, is_parent: Mask) -> ClassScores:
    """The pairs, which have each box's best first, as far as their classes are scored."""
    scores = replace(ClassScores.of(scene_box, label, score), is_parent=is_parent)
    # A box that is dropped, or is a region, takes its lesser classes with it.
    top = scores.top
    is_no_animal = (top.label < 0) & (top.label != Unscored.UNLISTED)
    is_set_aside = marked(top.scene_box[is_no_animal], count_of(scene_box))
    is_scored = (scores.label >= 0) & ~is_set_aside[scene_box]
    return _merge_synonyms(scores if is_scored.all() else scores[is_scored])


def _deepest_first(scene_box: Ints, spelling: Ints, spellings: list[str], config: Filter) -> Ints:
    """An order of the pairs in which each box starts with the one that DIVE shows.

    That is its best pair that is no ancestor of another: `fish 0.9, cod 0.6` shows as cod.
    """
    name_of, names = distinct(texts(map(fold, spellings)))
    code = {name: index for index, name in enumerate(names)}
    above = [[code[a] for a in config.ancestors(name) if a in code] for name in names]
    count = np.array([len(ancestors) for ancestors in above], np.int64)
    name = name_of[spelling]
    pair, place = ranges(starts_of(count)[name], count[name])
    ancestor = np.fromiter(chain.from_iterable(above), np.int64)[place]
    is_ancestor = np.isin(scene_box * len(names) + name, scene_box[pair] * len(names) + ancestor)

    deep = np.flatnonzero(~is_ancestor)
    is_shown = marked(deep[run_starts(scene_box[deep])], len(scene_box))
    return np.lexsort((~is_shown, scene_box))


def _merge_synonyms(scores: ClassScores) -> ClassScores:
    """Keep a box's first, and so its best, score for each class."""
    box_and_class = scores.scene_box.astype(np.int64) * count_of(scores.label) + scores.label
    if run_starts(np.sort(box_and_class)).all():
        return scores
    order = np.argsort(box_and_class, kind="stable")
    firsts = order[run_starts(box_and_class[order])]
    return scores[marked(firsts, len(scores))]
