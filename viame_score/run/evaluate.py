"""`score`: pair the inputs, tally each sequence, and summarize."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from typing import Any

import numpy as np

from viame_score.core import threads
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.modes import BOX_MODES, IN_ALL, MODES, SCORED_MODES
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Cut, Method, Results
from viame_score.core.settings import Settings
from viame_score.inputs.methods import method_inputs
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import Input, as_input
from viame_score.run.intervals import with_intervals
from viame_score.run.job import Job, Progress, no_progress
from viame_score.run.methods import Scored, score_methods
from viame_score.run.notes import fading_notes, lowest_score_notes, trackless_notes
from viame_score.run.sequence import (
    SceneStore,
    SequenceTally,
    Task,
    import_solvers,
    named_tallies,
    tally_sequence,
)
from viame_score.run.summary import summarize
from viame_score.run.workers.choice import Workers
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scorers.review import LISTERS
from viame_score.scorers.slider import best_f1_threshold
from viame_score.scorers.steps import Steps


def score(
    computed: Any,
    truth: Any,
    modes: str | Sequence[str] = "all",
    settings: Settings | None = None,
    *,
    review: bool | Sequence[str] | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Results:
    """Score one or more methods against the truth.

    Args:
        computed: One model's output, or a list of them. Each may be a file, a folder, a DataFrame,
            COCO's dictionary or list of results, or a mapping of sequence names to those.
        truth: The annotations, in any of those forms.
        modes: One or several of the command line's modes: "all", "prc", "mot" and so on.
        settings: The command line's options.
        review: Whether to keep each box's outcome and each identity switch. "all" does by default.
            For only one of them, give ["matches"] or ["switches"].
        jobs: How many cores to use, or None for as many as make it faster and fit in memory.
        scheduler: The address of a Dask cluster to use instead.
        progress: May wrap the sequences as they finish, to show a bar.

    Raises:
        InputError: For input that cannot be scored. It names the place and the cause.
    """
    inputs, truth_input = method_inputs(computed), as_input(truth, "truth")
    workers = Workers(jobs, scheduler)
    asked = [modes] if isinstance(modes, str) else list(modes)
    settings = settings or Settings()
    mode_names = _expanded(asked, settings)
    if mode_names == ["sweep"]:
        settings = replace(settings, per_class=True)
    if review is None:
        review = "all" in asked
    listers = list(review) if isinstance(review, Sequence) else list(LISTERS) * review
    tasks = mode_names if settings.truth_is_counts else [*mode_names, *listers]
    rules = replace(Rules.load(settings, truth_input), sweeps="sweep" in mode_names)
    workers = replace(workers, before_fork=partial(import_solvers, tasks))

    is_overview = "all" in asked

    def score_one(name: str, given: Input) -> Scored:
        job = Job(name, given, truth_input, workers, progress)
        return _scored(job, [Task.of(task, settings) for task in tasks], rules, is_overview)

    with threads.allowed(jobs):
        results = score_methods(inputs, score_one, rules.signature, rules.settings, truth_input)
        results = with_intervals(results, [SCORED_MODES[name] for name in mode_names])
    notes = [*results.notes, *lowest_score_notes(results.methods)]
    return replace(results, notes=notes, is_overview=is_overview)


def _scored(job: Job, tasks: list[Task], rules: Rules, is_overview: bool) -> Scored:
    """One method and, in an overview, its operating point."""
    settings, store = rules.settings, SceneStore()
    at_point = [task.at_point for task in tasks if is_overview and task.name != "switches"]
    slider = [Task("slider", "tracks")] * (is_overview and not settings.truth_is_counts)
    must_choose = is_overview and Cut.of(settings).keeps_every_box
    build = store.build if must_choose and not job.workers.scheduler else None

    at_once = [*tasks, *slider, *([] if must_choose else at_point)]
    first = job.first_pass(partial(tally_sequence, tasks=at_once, build=build), rules)
    sequences, rules = first.pairing.sequences, first.rules
    tallies = named_tallies(sequences, first.done)
    method, notes = summarize(job.name, tallies, tasks, rules, job.workers)

    if is_overview:
        # KWANT's programs have had their say on the plain scores.
        rules = replace(rules, settings=replace(rules.settings, engine="builtin"))
        sliding, _ = summarize(job.name, tallies, slider, replace(rules, metadata=None))
        steps = sliding["slider"].steps if slider else {}
        cut = _best_cut(method, steps) if must_choose else method.cut
        rules = replace(rules, settings=replace(rules.settings, threshold=cut.threshold))
        if must_choose:  # matching and tracks change with the threshold
            work = partial(tally_sequence, tasks=at_point, build=build and store.again)
            tallies = named_tallies(sequences, job.each(work, sequences, rules))
        point = _operating_point(method, tallies, at_point, rules)
        method = replace(method, operating_point=replace(point, cut=cut, steps=steps))

    found = InputDiagnostics.total(part.diagnostics for part in first.done)
    notes += fading_notes(found, rules.settings.threshold)
    is_of_tracks = any(task.name in MODES and MODES[task.name].is_of_tracks for task in tasks)
    if settings.line or (is_of_tracks and not (is_overview and method.survey == "stills")):
        notes += trackless_notes(found)
    if is_overview and any(s.computed and s.computed.is_written_twice for s in sequences):
        notes.append(
            "The model has both _detections and _tracks files. The answer is of the _tracks "
            "files; AP, the ROC curve and matches.csv are of the _detections."
        )
    return Scored(method, first.pairing.notes + notes, first.files)


def _best_cut(method: Method, steps: dict[str, Steps]) -> Cut:
    """The threshold of the best F1 or, against a table, of the least count error."""
    if steps:
        found = method["detection"].overall
        threshold = best_f1_threshold(steps[EVERYTHING], found["tp"] + found["fn"])
        scores, aim = steps[EVERYTHING].score, "best F1"
    else:
        threshold, aim = method["counts"].least_error_threshold(), "least count error"
        scores = np.concatenate([[], *(part.score for part in method["counts"].steps.values())])
    is_moot = len(scores) > 0 and not np.ptp(scores)
    return Cut(float(scores[0]) if is_moot else threshold, chosen_for=aim, is_moot=is_moot)


def _operating_point(
    method: Method, tallies: dict[str, SequenceTally], tasks: list[Task], rules: Rules
) -> Method:
    """Summarize the tasks whose tallies are not those of the plain `method` already."""

    def is_as_plain(task: Task) -> bool:
        plain = Task.of(task.name, rules.settings)
        return all(
            tally.by_task[task] is method.tallies[name].by_task[plain]
            for name, tally in tallies.items()
        )

    point, _ = summarize(method.name, tallies, list(filterfalse(is_as_plain, tasks)), rules)
    scores: dict[str, Any] = method.scores | point.scores
    if "detection" in scores:
        scores["detection"] = scores["detection"].as_filtered()
    listings = {"matches": method.listings["matches"]} if "matches" in method.listings else {}
    return replace(point, scores=scores, listings=listings | point.listings)


def _expanded(asked: Sequence[str], settings: Settings) -> list[str]:
    """The names of the modes to run, each once."""
    names = []
    for name in asked or [""]:
        if name == "all":
            names += ["counts"] if settings.truth_is_counts else [mode.name for mode in IN_ALL]
        elif name in SCORED_MODES:
            names.append(name)
        else:
            choices = listing(["all", *BOX_MODES])
            raise InputError(f"There is no mode {quoted(name)}; choose from {choices}.")
    served = {"counts", "sweep"} if settings.filter_estimator == "count" else {"counts"}
    if settings.truth_is_counts and not served.issuperset(names):
        raise InputError(
            "--truth-format counts gives no boxes, so it serves only the modes all, counts and "
            "sweep --filter-estimator count."
        )
    return list(dict.fromkeys(names))
