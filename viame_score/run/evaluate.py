"""`score`: pair the inputs, tally each sequence, and summarize."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from viame_score.core import threads
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.modes import BOX_MODES, IN_ALL, MODES, SCORED_MODES
from viame_score.core.results import Method, Results
from viame_score.core.settings import Settings
from viame_score.inputs.methods import method_inputs
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import Input, as_input
from viame_score.run.intervals import with_intervals
from viame_score.run.job import Job, Progress, no_progress
from viame_score.run.methods import Scored, score_methods
from viame_score.run.sequence import SceneStore, import_solvers, named_tallies, tally_sequence
from viame_score.run.summary import summarize
from viame_score.run.workers.choice import Workers
from viame_score.scorers.review import LISTERS

AT_OPERATING_POINT = ("prc", "mot", "hota", "counts")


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

    chooses = "all" in asked and settings.threshold is None and settings.filter is None
    at_point = [name for name in mode_names if name in AT_OPERATING_POINT] if chooses else []

    def score_one(name: str, given: Input) -> Scored:
        return _scored(Job(name, given, truth_input, workers, progress), tasks, at_point, rules)

    with threads.allowed(jobs):
        results = score_methods(inputs, score_one, rules.signature, rules.settings, truth_input)
        results = with_intervals(results, [SCORED_MODES[name] for name in mode_names])
        if chooses:
            points = with_intervals(
                results.at_operating_point(), [MODES[name] for name in at_point]
            )
            pairs = zip(results.methods, points.methods, strict=True)
            results = replace(results, methods=[replace(m, operating_point=p) for m, p in pairs])
    return replace(results, is_overview="all" in asked)


def _scored(job: Job, tasks: list[str], at_point: list[str], rules: Rules) -> Scored:
    """One method. The modes `at_point` are scored again at the operating point."""
    store = SceneStore()
    build = store.build if at_point and not job.workers.scheduler else None
    first = job.first_pass(partial(tally_sequence, tasks=tasks, build=build), rules)
    sequences, rules = first.pairing.sequences, first.rules
    method, notes = summarize(job.name, named_tallies(sequences, first.done), rules, job.workers)
    if at_point:  # matching and tracks change with the threshold
        settings = replace(rules.settings, threshold=_best_threshold(method, rules.settings))
        rules = replace(rules, settings=settings)
        again = job.each(
            partial(tally_sequence, tasks=at_point, build=build and store.again), sequences, rules
        )
        point, _ = summarize(job.name, named_tallies(sequences, again), rules, job.workers)
        method = replace(method, operating_point=point)
    return Scored(method, first.pairing.notes + notes, first.files)


def _best_threshold(method: Method, settings: Settings) -> float | None:
    if settings.truth_is_counts:
        return method["counts"].least_error_threshold()
    return method["detection"].overall["max_f1_threshold"]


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
