"""The step: read again what is plain, stop at what is in doubt, and note the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from viame_score.core.errors import (
    MOST_LISTED,
    InputError,
    Note,
    columns_option,
    counted,
    listing,
)
from viame_score.core.names import SIDES
from viame_score.core.settings import Settings
from viame_score.core.tally import Tally
from viame_score.fit import columns, frames_seen, names, options, places, statistics
from viame_score.fit.findings import Doubt, Trial
from viame_score.fit.sample import TITLES, Sample, Witnesses
from viame_score.inputs.rules import Rules
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.side import class_of


class Reread(Exception):
    """The files plainly call for other settings."""

    def __init__(self, note: str, **changes: Any) -> None:
        self.note, self.changes = note, changes


def with_plain_readings[Result](
    run: Callable[[Settings], Result], settings: Settings
) -> tuple[Result, list[str]]:
    """Run a job, and again whenever its files call for other settings. Also gives the notes."""
    notes: list[str] = []
    while True:
        try:
            return run(settings), list(filter(None, notes))
        except Reread as again:
            settings = replace(settings, **again.changes)
            notes.append(again.note)


@dataclass(frozen=True)
class Fit:
    """What the first pass over a job saw of its two sides."""

    found: InputDiagnostics
    rules: Rules
    witnesses: Sequence[Witnesses] = ()  # some whole sequences
    misfits: Sequence[tuple[str, Witnesses]] = ()  # sequences in which hardly anything matches
    counts: Tally | None = None  # if animals were counted

    def check(self) -> list[Note]:
        """Stop at the first doubt that could change the answer. Return notes on the others."""
        settings, notes = self.rules.settings, []
        for doubt in self.doubts():
            if doubt.is_stop and not (settings.as_given or settings.lenient):
                raise InputError(f"{doubt.note} To score it as it is, add --as-given.")
            notes.append(doubt.note)
        return notes

    def described(self) -> list[str]:
        """For `inspect`: the boxes that match as read and under each rival, and then any doubts."""
        lines = []
        if (sample := self.sample) and len(sample.truth):
            lines.append(f"Of {len(sample.truth):,} sampled true boxes, so many match:")
            lines.append(f"{len(sample.pairs):7,} as read")
            trials = sorted(self.trials(sample), key=lambda trial: -trial.rival)
            lines += [f"{trial.rival:7,} if {trial.reading}" for trial in trials[:MOST_LISTED]]
            if rest := trials[MOST_LISTED:]:
                lines.append(
                    f"{rest[0].rival:7,} or fewer under {counted(len(rest), 'other reading')}"
                )
        doubts = [f"{'A run stops' if d.is_stop else 'Note'}: {d.note}" for d in self.doubts()]
        return lines + (
            doubts or ["No other reading of boxes, frames, classes or columns is better."]
        )

    @cached_property
    def sample(self) -> Sample | None:
        return Sample.of(self.witnesses, self.rules.settings) if self.witnesses else None

    def trials(self, sample: Sample) -> list[Trial]:
        """Of where the boxes are, and of which frames pair."""
        if sample.settings.match == "frame" or not (len(sample.truth) and self.found.computed):
            return []
        rivals = list(places.of_frames(sample, self.found.paired_by))
        if self.rules.needs_places:
            rivals[:0] = places.of_boxes(sample)
        return [places.tried(rival, sample) for rival in rivals]

    def doubts(self) -> Iterator[Doubt]:
        """The likeliest causes come first. This raises `Reread` where a case is plain."""
        parts = self._of_tables(), self._of_points(), self._of_columns(), self._of_places()
        for part in (
            *parts,
            self._of_names(),
            self._of_statistics(),
            options.doubts(self.found, self.rules),
        ):
            yield from filter(None, part)

    def _of_tables(self) -> Iterator[Doubt | None]:
        found, rules = self.found, self.rules
        known = names.classes_of("computed", found, rules)
        headings = [h for h in sorted(found.other_columns) if class_of(h, rules) in known]
        if headings and not (rules.settings.ignore_classes or rules.settings.table_classes):
            raise Reread("", table_classes=headings)
        if not (rules.needs_names and rules.has_truth):
            return
        in_columns = list(names.in_other_columns(found, rules))
        yield from in_columns
        nameless = [names.names_no_class(side, found, rules) for side in SIDES]
        if not any(nameless):
            yield names.as_not_species(found, rules)
        elif (
            not (all(nameless) or in_columns or rules.settings.lenient)
            and found.truth
            and found.computed
        ):
            side = TITLES[nameless.index(True)]
            raise Reread(f"There is no class in {side}, so none is scored.", ignore_classes=True)

    def _of_statistics(self) -> Iterator[Doubt | None]:
        settings, named = self.rules.settings, sorted(self.found.statistics)
        ways = min(self.found.ways, key=len, default=())
        if len(ways) == 1 and not settings.direction:
            note = f"A tally has only passages to the {ways[0]}, so the others are left out."
            raise Reread(note, direction=ways[0])
        if len(named) == 1 and not settings.statistic and named != ["maxn"]:
            raise Reread("", statistic=named[0])
        if len(kinds := sorted({*named, *filter(None, [settings.statistic])})) > 1:
            yield Doubt(
                f"The headings and options name different statistics: {listing(kinds)}.",
                "Count both sides alike, and head each table with what it holds",
            )
        elif not kinds and self.counts:
            yield statistics.doubt_in(self.counts)

    def _of_points(self) -> Iterator[Doubt]:
        signs, rules = self.found.signs, self.rules
        pointed = [signs[f"{side} boxes"] > 0 == signs[f"{side} areas"] for side in SIDES]
        if not (rules.matches_boxes and signs["truth boxes"] and signs["computed boxes"]):
            return
        if all(pointed) and rules.settings.match not in ("distance", "frame"):
            yield Doubt("Both sides have only points, which cannot overlap.", self._by_distance())
        elif any(pointed) and rules.may_choose_match:
            note = f"{TITLES[pointed.index(True)]} has points, so they match by --match cover."
            raise Reread(note.capitalize(), match="cover")

    def _by_distance(self) -> str:
        """The least of some distances at which about as many points match as at any."""
        assert self.sample
        settings, found = replace(self.sample.settings, iou_thresh=0.5), {}
        for distance in (1, 2, 5, 10, 20, 50, 100):
            rule = replace(settings, match="distance", max_distance=distance)
            found[distance] = len(
                self.sample.matched(self.sample.truth, self.sample.computed, rule)
            )
        best = min(distance for distance in found if found[distance] >= 0.9 * found[100])
        return (
            f"Add --match distance --max-distance D; at {best} pixels, {found[best]:,} of "
            f"{len(self.sample.truth):,} true points match"
        )

    def _of_places(self) -> Iterator[Doubt | None]:
        if not (sample := self.sample):
            return
        if places.has_room_to_gain(sample):
            yield (doubt := places.doubt_in(self.trials(sample), sample))
            if doubt and doubt.is_stop:
                return
        if (
            len(sample.truth)
            and self.found.computed
            and self.rules.matches_boxes
            and not sample.pairs
        ):
            seen = (
                f"No box matches any of {len(sample.truth):,} true ones, under any reading tried."
            )
            yield Doubt(seen, "Check that the two sides are of the same images", is_stop=False)
        if self.misfits:  # one file among good ones, unless it has too few animals to tell
            name, sides = max(self.misfits, key=lambda one: min(len(w.boxes) for w in one[1]))
            alone = Sample.of([sides], sample.settings)
            if len(sample.pairs) and len(np.unique(alone.truth.animal)) >= 3:
                yield places.doubt_in(self.trials(alone), alone, f" in {name}")
        is_video = self.found.survey_under(sample.settings) == "video"
        yield frames_seen.only_truths_frames(sample, is_video, self.found.signs["keyframes"] > 0)
        yield frames_seen.only_models_frames(sample)

    def _of_names(self) -> Iterator[Doubt | None]:
        if not (self.rules.needs_names and self.rules.has_truth):
            return
        if not (self.sample and len(self.sample.truth)):
            yield names.none_in_common(self.found, self.rules)
            return
        for trial, changes in names.renamed(self.sample, self.found, self.rules):
            yield trial.doubt(
                f"Of {counted(trial.most, 'box', 'boxes')} that the model found, {trial.as_read:,} "
                f"have the right class as read, but {trial.rival:,} do if {trial.reading}{changes}."
            )

    def _of_columns(self) -> Iterator[Doubt | None]:
        if not (sample := self.sample):
            return
        settings = sample.settings
        named = dict(settings.column_names)
        if "width" not in named:
            yield from columns.as_image_size(sample)
        yield from columns.as_no_animal(sample)
        if "video" not in named:
            yield from columns.as_reader(sample)
            yield from columns.as_video(sample)
        if self.found.signs["scores"] or "score" in named or not self.found.signs["computed boxes"]:
            return
        candidates = list(columns.as_score(sample))
        yield from (doubt for _, doubt in candidates)
        if (settings.threshold or 0) > 0 or self.rules.filter:
            option, remedy = "--filter" if self.rules.filter else "--threshold", "Leave it out"
            if candidates:
                remedy = f"If a column has them, name it: {columns_option(score=candidates[0][0])}"
            yield Doubt(f"{option} has nothing to act on, as the model gives no scores.", remedy)
