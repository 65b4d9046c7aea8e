"""`score`: pair the inputs, ask for each pass over them, and summarize."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from viame_score.core import threads
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.formats import COUNT_TABLE
from viame_score.core.modes import BOX_MODES, IN_ALL, MODES, SCORED_MODES
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Cut, Method, Results
from viame_score.core.settings import Settings
from viame_score.core.tally import NO_GROUP
from viame_score.inputs.count_tables import tables_among, with_truth_format
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import Input, as_input, method_inputs
from viame_score.run.batches import Task, tally_batch
from viame_score.run.intervals import with_intervals
from viame_score.run.job import Job, Progress, Scored, Work, first_pass, no_progress, score_methods
from viame_score.run.summary import Summary
from viame_score.run.workers import Workers
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.notes import (
    fading_notes,
    input_notes,
    lowest_score_notes,
    method_notes,
    trackless_notes,
    uncounted_notes,
    with_doubt,
)
from viame_score.scorers.review import LISTERS, listing_of
from viame_score.scorers.slider import best_f1_threshold, steps_of
from viame_score.scorers.steps import Steps

_LISTED_BY = {"matches": "prc", "switches": "mot"}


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
            COCO's data, a list with each image's arrays, or a mapping of sequence names to those.
        truth: The annotations, in any of those forms.
        modes: One or several of the command line's modes: "all", "prc", "mot" and so on.
        settings: The command line's options.
        review: Whether to keep each box's outcome and each identity switch. By default "prc"
            keeps the first, "mot" the second and "all" both. ["matches"] keeps only the first.
        jobs: How many cores to use, or None for as many as make it faster and fit in memory.
        scheduler: The address of a Dask cluster to use instead.
        progress: May wrap the sequences as they finish, to show a bar.

    Raises:
        InputError: For input that cannot be scored. It names the place and the cause.
    """
    inputs, truth_input = (
        method_inputs(computed),
        None if truth is None else as_input(truth, "truth"),
    )
    workers = Workers(jobs, scheduler)
    asked = [modes] if isinstance(modes, str) else list(modes)
    settings = with_truth_format(settings or Settings(), truth_input, inputs.values())
    tables = tables_among(inputs, truth_input, settings)
    if truth is None and (tables or asked != ["counts"]):
        raise InputError("Without a truth, only the mode counts can run, on a model's boxes.")
    mode_names = _expanded(asked, settings, bool(tables))
    if mode_names == ["sweep"]:
        settings = replace(settings, per_class=True)
    is_overview = "all" in asked
    if review is None:
        listers = [name for name, mode in _LISTED_BY.items() if mode in mode_names]
    else:
        listers = list(review) if isinstance(review, Sequence) else list(LISTERS) * review
    names = mode_names if settings.truth_is_counts or tables else [*mode_names, *listers]
    rules = replace(
        Rules.load(settings, truth_input), sweeps="sweep" in mode_names, has_truth=truth is not None
    )
    is_for_review = bool(listers) and (is_overview or review is not None)

    def score_one(name: str, given: Input) -> Scored:
        own = _for_a_table(rules) if name in tables else rules
        plan = partial(Job.of, name, given, truth_input, own, workers, progress)
        tasks = [Task.of(name, settings) for name in names]
        return _scored(plan, tasks, own, is_overview, is_for_review)

    with threads.allowed(jobs):
        results = score_methods(inputs, score_one, rules.signature, rules.settings, truth_input)
        results = with_intervals(results, [SCORED_MODES[name] for name in mode_names])
    stock = [s.stock_scorer for m in results.methods for s in m.scores.values() if s.stock_scorer]
    return replace(
        results,
        notes=[
            *results.notes,
            *lowest_score_notes(results.methods),
            *uncounted_notes(results.methods),
        ],
        signature="|".join([results.signature, *dict.fromkeys(stock)]),
        is_overview=is_overview,
        is_for_review=is_for_review,
    )


def _for_a_table(rules: Rules) -> Rules:
    """A second reader's counts have no scores, so they ignore what cuts the models beside them."""
    settings = replace(rules.settings, computed_format=COUNT_TABLE, threshold=None, filter=None)
    return replace(rules, settings=settings, filter=None)


def _scored(
    plan: Callable[..., Job],
    tasks: list[Task],
    rules: Rules,
    is_overview: bool,
    is_for_review: bool,
) -> Scored:
    """One method and, in an overview, its operating point."""
    settings = rules.settings
    at_point = [task.at_point for task in tasks if is_overview and task.name != "switches"]
    slider = [Task("slider", "tracks")] * (
        is_overview and any(task.name == "prc" for task in tasks)
    )
    must_choose = is_overview and Cut.of(settings).keeps_every_box

    def work(job: Job) -> Work:
        keep = must_choose and job.workers.shares_memory(job.batches)
        return partial(
            tally_batch, tasks=[*tasks, *slider, *([] if must_choose else at_point)], keep=keep
        )

    job, done = first_pass(plan, work)
    diagnostics = InputDiagnostics.total(part.diagnostics for _, part in done)
    summary = Summary.of(job, diagnostics, done)
    method, listing_notes = _method(summary, diagnostics, tasks, is_overview)
    if not rules.has_truth and method.cut.keeps_every_box and method["counts"].scores_vary:
        raise InputError(
            "The model's scores vary, so every faint box would be counted as an animal. Give "
            "--threshold, or --filter with the dive.config.json that sweep chose where you have "
            "truth."
        )
    if "sweep" in method.scores:
        from viame_score.run.trials import tried

        method.scores["sweep"] = tried(job, diagnostics, method["sweep"])

    cut = method.cut
    if is_overview:
        steps = steps_of(summary.by_task[slider[0]], summary.context) if slider else {}
        if must_choose:  # matching and tracks change with the threshold
            summary.keep_only([])
            cut = _best_cut(method, steps)
            batches = [replace(batch, scenes=part.scenes) for batch, part in done]
            job = replace(_at(job, cut), batches=batches)
            summary = Summary.of(job, diagnostics, job.each(partial(tally_batch, tasks=at_point)))
        else:
            summary = replace(summary, context=replace(summary.context, rules=_at(job, cut).rules))
            shared = summary.by_task
            at_point = [t for t in at_point if shared[t] is not shared[Task.of(t.name, settings)]]
            summary.keep_only(at_point)
        point = _operating_point(method, _method(summary, diagnostics, at_point, is_overview)[0])
        point = with_doubt(replace(point, inputs=summary.accounts["tracks"]), settings)
        method = replace(method, operating_point=replace(point, cut=cut, steps=steps))

    else:
        method = with_doubt(method, settings)
    notes = [*job.notes, *input_notes(diagnostics, job.rules, summary.context.shown)]
    notes += method_notes(method, job.rules)
    notes += [note for scores in method.scores.values() for note in scores.notes]
    notes += [*listing_notes * is_for_review, *fading_notes(diagnostics, cut.threshold)]
    is_of_tracks = any(task.name in MODES and MODES[task.name].is_of_tracks for task in tasks)
    if settings.line or (is_of_tracks and not (is_overview and method.survey == "stills")):
        notes += trackless_notes(diagnostics, settings)
    if is_overview and any(s.computed and s.computed.is_written_twice for s in job.sequences):
        notes.append(
            "The model has both _detections and _tracks files. The answer is of the _tracks "
            "files; AP, the ROC curve and matches.csv are of the _detections."
        )
    return Scored(method, notes, job.files)


def _method(
    summary: Summary, diagnostics: InputDiagnostics, tasks: list[Task], is_overview: bool
) -> tuple[Method, list[str]]:
    """The scores and listings of some tasks, and the notes on those listings."""
    job, context = summary.job, summary.context
    listed = {
        t.name: listing_of(t.name, summary.by_task[t], context) for t in tasks if t.name in LISTERS
    }
    groups = list(job.rules.metadata.code_of) if job.rules.metadata else []
    method = Method(
        job.name,
        summary.scores([task for task in tasks if task.name not in LISTERS], is_overview),
        frames_paired_by=" or ".join(sorted(diagnostics.paired_by)),
        listings={name: rows for name, (rows, _) in listed.items()},
        group_of={s.name: groups[s.group] for s in job.sequences if s.group != NO_GROUP},
        survey=context.survey,
        cut=Cut.of(context.settings),
        inputs=summary.accounts[tasks[0].level if tasks else "tracks"],
        has_tracks=len(diagnostics.with_tracks) == 2,
    )
    return method, [note for _, notes in listed.values() for note in notes]


def _at(job: Job, cut: Cut) -> Job:
    """The job at its operating point. KWANT's programs confirm only the plain scores."""
    settings = replace(job.rules.settings, threshold=cut.threshold)
    settings = settings if settings.engine == "stock" else replace(settings, engine="builtin")
    return replace(job, rules=replace(job.rules, settings=settings))


def _best_cut(method: Method, steps: Mapping[str, Steps]) -> Cut:
    """The threshold of the best F1 or, against a table, of the least count error."""
    if steps:
        overall = method["detection"].overall
        threshold = best_f1_threshold(steps[EVERYTHING], overall["tp"] + overall["fn"])
        scores, aim = steps[EVERYTHING].score, "best F1"
    else:
        threshold, aim = method["counts"].least_error_threshold(), "least count error"
        scores = np.concatenate([[], *(part.score for part in method["counts"].steps.values())])
    is_moot = len(scores) > 0 and not np.ptp(scores)
    return Cut(float(scores[0]) if is_moot else threshold, chosen_for=aim, is_moot=is_moot)


def _operating_point(plain: Method, differing: Method) -> Method:
    """The scores and listings that differ at the operating point, with the other plain ones."""
    scores: dict[str, Any] = plain.scores | differing.scores
    if "detection" in scores:
        scores["detection"] = scores["detection"].as_filtered()
    listings = {name: rows for name, rows in plain.listings.items() if name == "matches"}
    return replace(differing, scores=scores, listings=listings | differing.listings)


def _expanded(asked: Sequence[str], settings: Settings, has_reader: bool) -> list[str]:
    """The names of the modes to run, each once."""
    names = []
    for name in asked or [""]:
        if name == "all":
            names += (
                ["counts"]
                if settings.truth_is_counts or has_reader
                else [mode.name for mode in IN_ALL]
            )
        elif name in SCORED_MODES:
            names.append(name)
        else:
            choices = listing(["all", *BOX_MODES])
            raise InputError(f"There is no mode {quoted(name)}; choose from {choices}.")
    served = {"counts", "sweep"} if settings.tunes_counts else {"counts"}
    if has_reader and names != ["counts"]:
        raise InputError(
            "A COMPUTED is a table of counts, so it serves only the modes all and counts. If it "
            "has places, name their columns with --columns."
        )
    if settings.truth_is_counts and not served.issuperset(names):
        raise InputError(
            "The truth is a table of counts, so it serves only the modes all, counts and sweep "
            "--filter-estimator count or total. If it has places, name their columns with "
            "--columns."
        )
    return list(dict.fromkeys(names))
