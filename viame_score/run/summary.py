"""Turn the tallies of any set of sequences into one method's scores."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from viame_score.core.modes import SCORED_MODES, Level
from viame_score.core.names import ALL, EVERYTHING, NONE, fold, tidy
from viame_score.core.results import Cut, Method, Scores
from viame_score.core.settings import Survey
from viame_score.formats.tables.dive_config import Filter
from viame_score.inputs.rules import Rules
from viame_score.run.groups import with_groups
from viame_score.run.notes import input_notes, listing_notes
from viame_score.run.sequence import (
    SequenceTally,
    Task,
    named_tallies,
    read_scenes,
    tally_filtered,
)
from viame_score.run.workers.choice import Workers
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.labelling import ONE_CLASS, class_of, scored_classes
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, scorer_of
from viame_score.scorers.review import LISTERS, with_distinct_pairs, with_shown_names


def summarize(
    name: str,
    tallies: Mapping[str, SequenceTally],
    tasks: Sequence[Task],
    rules: Rules,
    workers: Workers | None = None,
) -> tuple[Method, list[str]]:
    """A method's scores and listings for some tasks, and the notes about it.

    A scorer that must read the files again does so on the `workers`.
    """
    diagnostics = _added(tallies)
    shown, survey = shown_names(diagnostics, rules), diagnostics.survey_under(rules.settings)
    summary = _Summary(rules, shown, survey, workers or Workers())
    modes = [task for task in tasks if task.name not in LISTERS]
    scores = summary.scores(tallies, modes)
    notes = input_notes(diagnostics, rules, shown)
    notes += [note for mode_scores in scores.values() for note in mode_scores.notes]

    listings = {}
    for task in tasks:
        if task.name in LISTERS:
            parts = {sequence: tally.by_task[task] for sequence, tally in tallies.items()}
            named = {key: with_shown_names(part, shown) for key, part in parts.items()}
            listings[task.name] = with_distinct_pairs(named)
            notes += listing_notes(parts)
    method = Method(
        name,
        scores,
        frames_paired_by=" or ".join(sorted(diagnostics.paired_by)),
        listings=listings,
        tallies=dict(tallies),
        survey=survey,
        cut=Cut.of(rules.settings),
        has_tracks=len(diagnostics.with_tracks) == 2,
    )
    if rules.metadata:
        # --duration is of all the sequences together, so a group has no rates.
        settings = replace(rules.settings, aoi=None, gsd=None, duration=None)
        if settings.engine == "auto":  # it would start KWANT's programs again for every group
            settings = replace(settings, engine="builtin")
        of_group = replace(summary, rules=replace(rules, settings=settings))
        method = with_groups(method, _members(tallies), partial(of_group.scores, tasks=modes))
    return method, notes


@dataclass(frozen=True)
class _Summary:
    """What all the sequences decide together, and that holds for any part of them."""

    rules: Rules
    shown: dict[str, str]
    survey: Survey
    workers: Workers

    def scores(
        self, tallies: Mapping[str, SequenceTally], tasks: Sequence[Task]
    ) -> dict[str, Scores]:
        """Each mode's scores for these `tallies`, by result key."""
        diagnostics, scores = _added(tallies), {}
        spellings = _computed_spellings(diagnostics, self.rules)
        for task in tasks:
            context = Context(
                rules=self.rules,
                spellings=spellings,
                shown=self.shown,
                survey=self.survey,
                columns=scored_classes(diagnostics.columns, self.rules),
                scenes=partial(_scenes_again, tallies, task.level, self.rules),
                rescore=partial(self._rescore, tallies),
            )
            parts = {sequence: tally.by_task[task] for sequence, tally in tallies.items()}
            mode = SCORED_MODES[task.name]
            scores[mode.key] = scorer_of(mode).summarize(parts, context)
        return scores

    def _rescore(
        self,
        tallies: Mapping[str, SequenceTally],
        modes: Sequence[str],
        filters: Mapping[str, Filter],
    ) -> dict[str, Scores]:
        work = partial(tally_filtered, tasks=modes, rules=self.rules, filters=filters)
        sequences = [tally.sequence for tally in tallies.values()]
        with closing(self.workers.run(work, sequences)) as finished:
            tasks = [Task.of(mode, self.rules.settings) for mode in modes]
            return self.scores(named_tallies(sequences, finished), tasks)


def _members(tallies: Mapping[str, SequenceTally]) -> Iterator[tuple[str, str, SequenceTally]]:
    for name, tally in tallies.items():
        if tally.sequence.group is not None:
            yield tally.sequence.group, name, tally
        for group, by_task in tally.by_group.items():
            yield (
                group,
                name,
                replace(tally, sequence=replace(tally.sequence, group=group), by_task=by_task),
            )


def _added(tallies: Mapping[str, SequenceTally]) -> InputDiagnostics:
    return InputDiagnostics.total(tally.diagnostics for tally in tallies.values())


def shown_names(diagnostics: InputDiagnostics, rules: Rules) -> dict[str, str]:
    """How to show each folded class name in the `diagnostics` or the `rules`.

    That is as the truth most often spells it, if it does.
    """
    listed = Counter(rules.labels.classes.values() if rules.labels else ())
    shown = {ALL: EVERYTHING, NONE: "(none)"}
    for counts in (diagnostics.truth, listed, Counter(diagnostics.columns), diagnostics.mentioned):
        for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
            name = tidy(spelling)
            # Tables have rows of these names, so a real class that has one is shown in quotes.
            is_reserved = name in (EVERYTHING, "(none)", "(mean)")
            shown.setdefault(fold(name), f'"{name}"' if is_reserved else name)
    if rules.settings.ignore_classes:
        shown[ONE_CLASS] = ONE_CLASS
    return shown


def _computed_spellings(diagnostics: InputDiagnostics, rules: Rules) -> dict[str, list[str]]:
    """Every way that the computed files spell each class, with and without padding."""
    spellings: dict[str, list[str]] = {}
    for spelling in sorted({*diagnostics.mentioned, *map(str.strip, diagnostics.mentioned)}):
        spellings.setdefault(str(class_of(spelling, rules)), []).append(spelling)
    return spellings


def _scenes_again(
    tallies: Mapping[str, SequenceTally], level: Level, rules: Rules
) -> Iterator[Scene]:
    for tally in tallies.values():
        scenes, _ = read_scenes(tally.sequence, [level], rules)
        yield scenes[level]
