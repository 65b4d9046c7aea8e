"""Join the batches' tallies, and turn each into scores: of the whole job, and of each group."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from viame_score.core import limits, machine, processes
from viame_score.core.account import Account
from viame_score.core.arrays import texts
from viame_score.core.errors import InputError
from viame_score.core.modes import MODES, SCORED_MODES, Level
from viame_score.core.names import ALL, EVERYTHING, NONE, fold, tidy
from viame_score.core.results import Scores
from viame_score.core.tally import Tally
from viame_score.inputs.rules import Rules
from viame_score.run.batches import BatchInput, Tallied, Task
from viame_score.run.job import Job, no_progress
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.side import ONE_CLASS, scored_classes
from viame_score.scorers.base import Context, scorer_of


@dataclass(frozen=True)
class Summary:
    job: Job
    context: Context
    by_task: dict[Task, Tally]
    by_group: dict[Task, Tally]
    accounts: dict[Level, dict[str, Account]]

    @classmethod
    def of(
        cls, job: Job, found: InputDiagnostics, done: Sequence[tuple[BatchInput, Tallied]]
    ) -> "Summary":
        """Join the tallies of a pass, and free its parts. Tasks that shared a tally still do."""
        rules, names = job.rules, texts(sequence.name for sequence in job.sequences)
        listed = rules.labels.classes.values() if rules.labels and not rules.has_truth else ()
        columns = scored_classes([*found.columns, *listed], rules)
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
        return cls(job, context, by_task, by_group, accounts)

    def keep_only(self, tasks: Sequence[Task]) -> None:
        """Free the other tasks' tallies, which are most of a large job's memory."""
        for tallies in (self.by_task, self.by_group):
            for task in tallies.keys() - tasks:
                del tallies[task]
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
        obstacles = (
            self._obstacles(tasks, is_overview) if self.context.settings.engine == "stock" else {}
        )
        has_stock = {task: task in obstacles and not obstacles[task] for task in tasks}
        of_group = replace(self.context, is_group=True)
        parts = {task: self.groups(task) for task in tasks}

        def score_group(name: str) -> list[Scores]:
            return [self._scored(t, parts[t][name], of_group, has_stock[t]) for t in tasks]

        names, found = list(parts[tasks[0]]) if tasks else [], {}
        groups = dict(zip(names, processes.each(score_group, names), strict=True))
        for number, task in enumerate(tasks):
            whole = self._scored(task, self.by_task[task], self.context, has_stock[task])
            found[SCORED_MODES[task.name].key] = whole = replace(
                whole, groups={name: scores[number] for name, scores in groups.items()}
            )
            if cause := obstacles.get(task):
                whole.notes.append(f"{cause}, so {task.name} is by the built-in engine.")
        return found

    def _scored(self, task: Task, tally: Tally, context: Context, has_stock: bool) -> Scores:
        scores = scorer_of(SCORED_MODES[task.name]).summarize(tally, context)
        if not has_stock:
            return scores
        from viame_score.scorers.stock.engine import with_stock_values

        progress = no_progress if context.is_group else self.job.progress
        return with_stock_values(task.name, scores, tally, context, progress)

    def _obstacles(self, tasks: Sequence[Task], is_overview: bool) -> dict[Task, str | None]:
        """Why each stock scorer cannot run. That stops the run, unless `all` can do without."""
        from viame_score.scorers.stock.engine import STOCK, obstacle

        found = {
            t: obstacle(t.name, self.by_task[t], self.context) for t in tasks if t.name in STOCK
        }
        for task, cause in found.items():
            is_unshown = MODES[task.name].is_of_tracks and self.context.survey == "stills"
            if cause and not (is_overview and (STOCK[task.name].is_program or is_unshown)):
                raise InputError(f"--engine stock: {cause}. --engine builtin can score this.")
        return found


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
