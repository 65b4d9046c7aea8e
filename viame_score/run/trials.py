"""Score again under the filters that a sweep chose, to see what they really give."""

from dataclasses import replace
from typing import Any

from viame_score.run.batches import Task
from viame_score.run.job import Job
from viame_score.run.summary import evaluate
from viame_score.scorers.sweep.scorer import SweepScores, with_trials


def tried(job: Job, sweep: Any) -> SweepScores:
    """A sweep's scores, with the figures of their filters. All the groups share each pass."""
    settings = replace(job.rules.settings, per_class=True, engine="builtin")
    modes = ["counts"] if settings.truth_is_counts else ["mot", "counts"]
    tasks = [Task.of(mode, settings) for mode in modes]

    def with_figures(parts: dict[Any, SweepScores], by_group: bool) -> dict[Any, SweepScores]:
        figures: dict[Any, list[Any]] = {name: [] for name in parts}
        for number in range(max((len(part.trials) for part in parts.values()), default=0)):
            trials = {name: p.trials[number] for name, p in parts.items() if number < len(p.trials)}
            filters = {key: value for trial in trials.values() for key, value in trial.items()}
            metadata = job.rules.metadata if by_group else None
            rules = replace(
                job.rules, settings=settings, filter=None, trial_filters=filters, metadata=metadata
            )
            summary = evaluate(replace(job, rules=rules), tasks)
            scores = summary.scores(tasks)
            for name in trials:
                figures[name].append(
                    {k: s.groups[name] if by_group else s for k, s in scores.items()}
                )
        return {
            n: with_trials(p, figures[n], summary.context) if p.trials else p
            for n, p in parts.items()
        }

    whole = with_figures({"": sweep}, by_group=False)[""]
    return replace(whole, groups=dict(with_figures(sweep.groups, by_group=True)))
