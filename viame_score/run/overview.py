"""`all`: a method's plain scores, and the same modes again at its operating point."""

from dataclasses import replace
from typing import Any

import numpy as np

from viame_score.core.names import EVERYTHING
from viame_score.core.results import Best, Cut, Method
from viame_score.core.steps import Steps
from viame_score.run.batches import SLIDER, Task
from viame_score.run.job import Job
from viame_score.run.summary import evaluate
from viame_score.scorers.counts import CountScores
from viame_score.scorers.slider import best_f1, fainter_steps, steps_of


def overview(job: Job, tasks: list[Task], is_compared: bool) -> tuple[Job, Method]:
    """A method with its operating point, and the job as its files proved to be."""
    at_point = [task.at_point for task in tasks if task.name != "switches"]
    slider = [SLIDER] if any(task.name == "prc" for task in tasks) else []
    if Cut.of(job.rules.settings).keeps_every_box:
        return _at_best_threshold(job, tasks, slider, at_point)

    # The cut is known, so one pass serves. A tally that is shared need not be scored again.
    summary = evaluate(job, [*tasks, *slider, *at_point])
    settings, tally = summary.context.settings, summary.by_task
    differing = [t for t in at_point if tally[t] is not tally[Task.of(t.name, settings)]]
    plain = summary.method(tasks, is_overview=True)
    summary.forget(set(tally) - {*differing, *slider})
    point = _joined(plain, summary.method(differing, is_overview=True))
    point = replace(point, inputs=summary.accounts["tracks"])
    if slider:
        steps, fainter = steps_of(tally[SLIDER], summary.context), fainter_steps(tally[SLIDER])
        point = replace(point, steps=steps, found_below=_hits(fainter))
    if is_compared and settings.threshold is not None:
        best = (
            _best_f1(plain, Steps.join([steps[EVERYTHING], fainter]))
            if slider
            else _least_error(summary.job)
        )
        point = replace(point, best=best)
    return summary.job, replace(plain, operating_point=point)


def _at_best_threshold(
    job: Job, tasks: list[Task], slider: list[Task], at_point: list[Task]
) -> tuple[Job, Method]:
    """Evaluate twice, since matching and tracks change with the threshold."""
    summary = evaluate(job, [*tasks, *slider], keep=True)
    job, plain = summary.job, summary.method(tasks, is_overview=True)
    steps = steps_of(summary.by_task[SLIDER], summary.context) if slider else {}
    summary.forget(list(summary.by_task))

    cut = _best_cut(plain, steps.get(EVERYTHING))
    there = evaluate(job.at(cut.threshold), at_point).method(at_point, is_overview=True)
    point = replace(_joined(plain, there), cut=cut, steps=steps)
    if steps and cut.threshold is not None:
        every = steps[EVERYTHING]
        point = replace(point, found_below=_hits(every[every.score < cut.threshold]))
    return job, replace(plain, operating_point=point)


def _best_cut(plain: Method, steps: Steps | None) -> Cut:
    """The threshold of the best F1 or, against a table, of the least count error."""
    if steps is None:
        threshold, aim = plain.counts.least_error_threshold(), "least count error"
        scores = np.concatenate([[], *(part.score for part in plain.counts.steps.values())])
    else:
        best = _best_f1(plain, steps)
        threshold, aim, scores = best.threshold if best else None, "best F1", steps.score
    is_moot = len(scores) > 0 and not np.ptp(scores)
    return Cut(float(scores[0]) if is_moot else threshold, chosen_for=aim, is_moot=is_moot)


def _best_f1(method: Method, steps: Steps) -> Best | None:
    overall = method.detection.overall
    peak = best_f1(steps, overall["tp"] + overall["fn"])
    return Best("detection", "f1", peak.f1, peak.threshold) if peak else None


def _least_error(job: Job) -> Best | None:
    """The count error at its own best threshold, which may lie below the job's."""
    tasks = [Task("counts", "tracks")]
    uncut = replace(job, rules=replace(job.rules, metadata=None)).at(None)
    counts = evaluate(uncut, tasks).scores(tasks)["counts"]
    assert isinstance(counts, CountScores)
    if (threshold := counts.least_error_threshold()) is None:
        return None
    key = counts.key("mae")
    [error] = counts.at_thresholds(np.array([threshold]), [EVERYTHING])[EVERYTHING][key]
    return Best("counts", key, float(error), threshold)


def _hits(steps: Steps) -> int:
    return int(steps.adds[:, 0].sum())


def _joined(plain: Method, differing: Method) -> Method:
    """The scores and listings that differ at the operating point, with the other plain ones."""
    scores: dict[str, Any] = plain.scores | differing.scores
    if "detection" in scores:
        scores["detection"] = scores["detection"].as_filtered()
    listings = {name: rows for name, rows in plain.listings.items() if name == "matches"}
    return replace(differing, scores=scores, listings=listings | differing.listings)
