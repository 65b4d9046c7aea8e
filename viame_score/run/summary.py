"""`evaluate`: one pass over a job, whose tallies become scores of the whole and of each group."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from viame_score.core import limits, machine, processes
from viame_score.core.account import Account
from viame_score.core.arrays import texts
from viame_score.core.errors import InputError
from viame_score.core.modes import MODES, SCORED_MODES, Level
from viame_score.core.names import ALL, EVERYTHING, NONE, fold, tidy
from viame_score.core.results import Cut, Method, Scores
from viame_score.core.tally import NO_GROUP, Tally
from viame_score.fit.check import Fit
from viame_score.inputs.rules import Rules
from viame_score.run.batches import BatchInput, Tallied, Task, tally_batch
from viame_score.run.job import Job, first_pass, no_progress
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.side import ONE_CLASS, scored_classes
from viame_score.scorers.base import Context, scorer_of
from viame_score.scorers.review import LISTERS, listing_of
from viame_score.scorers.stock import choice
from viame_score.scorers.stock.programs import ProgramFailure
lazy from viame_score.scorers.stock.engine import with_stock_values


def evaluate(job: Job, tasks: Sequence[Task], keep: bool = False) -> Summary:
    """Tally a job at its own threshold or filter, and join the batches.

    With `keep`, a job that fits in memory keeps its scenes, to be evaluated at a higher threshold.
    """
    keep = keep and job.workers.shares_memory(job.batches)
    work = partial(tally_batch, tasks=tasks, keep=keep)
    if job.diagnostics:
        done = job.each(work)
    else:
        job, done = first_pass(job, work)
        job = replace(job, notes=[*fit_of(job, done).check(), *job.notes])
    batches = [replace(batch, witnesses=frozenset(), scenes=part.scenes) for batch, part in done]
    job = replace(job, batches=batches)

    rules, found = job.rules, job.diagnostics
    assert found
    listed = rules.labels.classes.values() if rules.labels and not rules.has_truth else ()
    columns = scored_classes([*found.columns, *listed], rules)
    names = texts(sequence.name for sequence in job.sequences)
    context = Context(
        rules, shown_names(found, rules), found.survey_under(rules.settings), columns, names
    )
    by_task = _joined([part.by_task for _, part in done], columns)
    is_by_image = rules.metadata and rules.metadata.is_by_image
    by_group = _joined([part.by_group for _, part in done], columns) if is_by_image else by_task
    accounts = {
        level: job.accounts(part.accounts[level] for _, part in done)
        for level in done[0][1].accounts
    }
    return Summary(job, found, context, by_task, by_group, accounts)


def fit_of(job: Job, done: Sequence[tuple[BatchInput, Tallied]]) -> Fit:
    assert job.diagnostics
    witnesses = [sides for _, part in done for sides in part.witnesses]
    misfits = [misfit for _, part in done for misfit in part.misfits]
    tried = [task for task, own in done[0][1].by_task.items() if "individuals steps" in own.tables]
    counts = None
    if tried and not job.rules.settings.statistic:  # a statistic that is named has no rivals
        counts = Tally.join([part.by_task[tried[0]] for _, part in done])
    return Fit(job.diagnostics, job.rules, witnesses, misfits, counts)


@dataclass(frozen=True)
class Summary:
    job: Job  # as its files proved to be
    diagnostics: InputDiagnostics
    context: Context
    by_task: dict[Task, Tally]  # tasks whose levels have the same boxes share one
    by_group: dict[Task, Tally]
    accounts: dict[Level, dict[str, Account]]

    def method(self, tasks: Sequence[Task], is_overview: bool = False) -> Method:
        """The scores and the listings of some tasks."""
        job, context = self.job, self.context
        listers = [task for task in tasks if task.name in LISTERS]
        groups = list(job.rules.metadata.code_of) if job.rules.metadata else []
        return Method(
            job.name,
            self.scores([task for task in tasks if task not in listers], is_overview),
            frames_paired_by=" or ".join(sorted(self.diagnostics.paired_by)),
            listings={t.name: listing_of(t.name, self.by_task[t], context) for t in listers},
            group_of={s.name: groups[s.group] for s in job.sequences if s.group != NO_GROUP},
            survey=context.survey,
            cut=Cut.of(context.settings),
            inputs=self.accounts[tasks[0].level if tasks else "tracks"],
            sequence_count=len(context.sequence_names),
            has_tracks=len(self.diagnostics.with_tracks) == 2,
        )

    def forget(self, tasks: Iterable[Task]) -> None:
        """Free some tasks' tallies, which are most of a large job's memory."""
        for task in tasks:
            del self.by_task[task]
        machine.release_memory()

    def groups(self, task: Task) -> dict[str, Tally]:
        """The rows of a task's tally that are of each value of `--by`."""
        if not (metadata := self.job.rules.metadata):
            return {}
        names, parts = list(metadata.code_of), self.by_group[task].by_group()
        limits.enforce(len(parts), limits.GROUPS, "groups", "--by")
        return {names[code]: tally for code, tally in parts.items()}

    def scores(self, tasks: Sequence[Task], is_overview: bool = False) -> dict[str, Scores]:
        """Each mode's scores, by result key."""
        stock = {task: self._goes_to_stock(task, is_overview) for task in tasks}
        of_group = replace(self.context, is_group=True)
        parts = {task: self.groups(task) for task in tasks}

        def score_group(name: str) -> list[Scores]:
            return [self._scored(t, parts[t][name], of_group, stock[t][0]) for t in tasks]

        names, found = list(parts[tasks[0]]) if tasks else [], {}
        groups = dict(zip(names, processes.each(score_group, names), strict=True))
        for number, task in enumerate(tasks):
            has_stock, cause = stock[task]
            whole = self._scored(task, self.by_task[task], self.context, has_stock)
            found[SCORED_MODES[task.name].key] = whole = whole.with_groups(
                {name: scores[number] for name, scores in groups.items()}
            )
            machine.release_memory()
            if cause:
                whole.notes.append(f"{cause}, so {task.name} is by the built-in engine.")
        return found

    def _scored(self, task: Task, tally: Tally, context: Context, has_stock: bool) -> Scores:
        scores = scorer_of(SCORED_MODES[task.name]).summarize(tally, context)
        is_optional = context.settings.engine == "auto"
        if not has_stock or (is_optional and context.is_group):
            return scores

        progress = no_progress if context.is_group else self.job.progress
        try:
            return with_stock_values(task.name, scores, tally, context, progress)
        except ProgramFailure as failure:
            if not is_optional:
                raise
            return replace(scores, notes=[*scores.notes, str(failure)])

    def _goes_to_stock(self, task: Task, is_overview: bool) -> tuple[bool, str | None]:
        """Whether a task's stock scorer runs; and if it was wanted and cannot, why."""
        settings, tally = self.context.settings, self.by_task[task]
        if not choice.is_wanted(task.name, settings):
            return False, None
        cause = choice.obstacle(task.name, tally, settings)
        if settings.engine == "auto":
            return not cause and choice.is_small(tally), cause
        is_unshown = MODES[task.name].is_of_tracks and self.context.survey == "stills"
        is_optional = choice.STOCK[task.name].is_program or task.name == "hota"
        is_spare = is_overview and (is_optional or is_unshown)
        if cause and not (is_spare and settings.engine == "stock"):
            raise InputError(
                f"--engine {settings.engine}: {cause}. --engine builtin can score this."
            )
        return not cause, cause


def _joined(parts: list[dict[Task, Tally]], more_classes: list[str]) -> dict[Task, Tally]:
    tallies = {task: tuple(id(part[task]) for part in parts) for task in parts[0]}
    joined: dict[tuple[int, ...], Tally] = {}
    for task, identity in tallies.items():
        if identity not in joined:
            machine.release_memory()
            joined[identity] = Tally.join([part[task] for part in parts], more_classes)
        for part in parts:
            del part[task]
    machine.release_memory()
    return {task: joined[identity] for task, identity in tallies.items()}


def shown_names(diagnostics: InputDiagnostics, rules: Rules) -> dict[str, str]:
    """How to show each folded class name: as the truth most often spells it, if it does."""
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
