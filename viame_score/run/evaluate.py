"""`score`: pair the inputs, ask for each pass over them, and summarize."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from viame_score.core import threads
from viame_score.core.callers import public
from viame_score.core.errors import InputError, Note, counted, listing, quoted
from viame_score.core.formats import COUNT_TABLE
from viame_score.core.modes import BOX_MODES, IN_ALL, MODES, SCORED_MODES
from viame_score.core.results import Method, Results
from viame_score.core.settings import Settings
from viame_score.core.settings_file import options_of
from viame_score.fit.check import with_plain_readings
from viame_score.inputs.count_tables import tables_among, with_truth_format
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import Input, as_input, method_inputs, with_named_ids
from viame_score.run.batches import Task
from viame_score.run.intervals import with_intervals
from viame_score.run.job import Job, Progress, Scored, no_progress, score_methods
from viame_score.run.overview import overview
from viame_score.run.summary import evaluate, shown_names
from viame_score.run.workers import Workers
from viame_score.scene.notes import (
    fading_notes,
    input_notes,
    lowest_score_notes,
    method_notes,
    trackless_notes,
    uncounted_notes,
)
from viame_score.scorers.review import LISTERS
from viame_score.scorers.suspects import suspects
lazy from viame_score.run.trials import tried

_LISTED_BY = {"matches": "prc", "switches": "mot"}


@public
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
        truth: The annotations, in any of those forms; or None, for "counts" alone.
        modes: One or several of the command line's modes: "all", "prc", "mot" and so on.
        settings: The command line's options.
        review: Whether to keep each box's outcome and each identity switch. By default "prc"
            keeps the first, "mot" the second and "all" both. ["matches"] keeps only the first.
        jobs: How many cores to use, or None for as many as make it faster and fit in memory.
        scheduler: The address of a Dask cluster to use instead.
        progress: May wrap the sequences as they finish, to show a bar.

    Returns:
        A `Method` for each model. Each of the `notes` is also given as an `InputWarning`.

    Raises:
        InputError: For input that cannot be scored. It names the place and the cause.

    One of two animals is found:

    >>> truth = [{"boxes": [[0, 0, 9, 9], [20, 0, 29, 9]], "labels": [1, 1]}]
    >>> found = [{"boxes": [[0, 0, 9, 9]], "labels": [1], "scores": [0.9]}]
    >>> score(found, truth, "prc").methods[0].detection.overall["recall"]
    0.5
    """
    inputs, truth_input = (
        method_inputs(computed),
        None if truth is None else as_input(truth, "truth"),
    )
    asked, workers = [modes] if isinstance(modes, str) else list(modes), Workers(jobs, scheduler)
    settings = with_named_ids(settings or Settings(), [*inputs.values(), truth_input])
    with threads.allowed(jobs):
        results, notes = with_plain_readings(
            partial(_score, inputs, truth_input, asked, review, workers, progress),
            with_truth_format(settings, truth_input, inputs.values()),
        )
    if is_of_itself := any(_is_same(given, truth_input) for given in inputs.values()):
        notes.append(
            "A model and the truth are the same file or folder: it is scored against itself."
        )
    results = replace(results, options=options_of(settings))
    stock = [s.stock_scorer for m in results.methods for s in m.scores.values() if s.stock_scorer]
    notes += [
        *results.notes,
        *lowest_score_notes(results.methods),
        *uncounted_notes(results.methods),
    ]
    signature = "|".join([results.signature, *dict.fromkeys(stock)])
    return replace(
        results, notes=notes, signature=signature, is_of_itself=is_of_itself and len(inputs) == 1
    )


def _is_same(first: Input, second: Input | None) -> bool:
    return isinstance(first, Path) and isinstance(second, Path) and first.samefile(second)


def _score(
    inputs: Mapping[str, Input],
    truth_input: Input | None,
    asked: list[str],
    review: bool | Sequence[str] | None,
    workers: Workers,
    progress: Progress,
    settings: Settings,
) -> Results:
    tables = tables_among(inputs, truth_input, settings)
    is_cut = settings.threshold or settings.filter is not None
    if is_cut and tables == inputs.keys() and not settings.as_given:
        raise InputError(
            "--threshold and --filter have nothing to act on, as a table of counts has no scores. "
            "Leave them out, or add --as-given to score it as it is."
        )
    if truth_input is None and (tables or asked != ["counts"]):
        raise InputError("Without a truth, only the mode counts can run, on a model's boxes.")
    mode_names = _expanded(asked, settings, bool(tables))
    if mode_names == ["sweep"]:
        settings = replace(settings, per_class=True)
    is_overview = "all" in asked
    if review is None:
        listers = [name for name, mode in _LISTED_BY.items() if mode in mode_names]
    elif isinstance(review, bool):
        listers = list(LISTERS) if review else []
    else:
        listers = [review] if isinstance(review, str) else list(review)
        if not set(listers) <= set(LISTERS):
            raise InputError(f"review takes True, False, or some of {listing(LISTERS)}.")
    names = mode_names if settings.truth_is_counts or tables else [*mode_names, *listers]
    rules = Rules.load(settings, truth_input)
    rules = replace(rules, modes=(*mode_names, *asked), has_truth=truth_input is not None)
    is_for_review = bool(listers) and (is_overview or review is not None)
    signature, stated = rules.signature, rules.settings
    if is_overview and settings.engine == "auto":  # only kwant and roc take to the programs
        rules = replace(rules, settings=replace(rules.settings, engine="builtin"))

    def job_of(name: str, own: Rules) -> Job:
        own = _for_a_table(own) if name in tables else own
        return Job.of(name, inputs[name], truth_input, own, workers, progress)

    # Figures that stand side by side must be of the same videos.
    shared, notes = None, []
    if tables and len(inputs) > 1 and settings.unpaired == "skip":
        each = [frozenset(s.name for s in job_of(name, rules).sequences) for name in inputs]
        if len(set(each)) > 1 and (shared := frozenset.intersection(*each) or None):
            notes.append(
                f"All are scored on only the {counted(len(shared), 'video')} that all have."
            )

    def score_one(name: str, given: Input) -> Scored:
        job = job_of(name, replace(rules, only=shared))
        tasks = [Task.of(name, settings) for name in names]
        if is_overview:
            job, method = overview(job, tasks, is_compared=len(inputs) > 1)
        else:
            job, method = _single(job, tasks)
        return Scored(method, _notes(job, method, mode_names, is_for_review), job.files)

    results = score_methods(inputs, score_one, signature, stated, truth_input)
    results = _with_suspects(with_intervals(results, [SCORED_MODES[name] for name in mode_names]))
    notes += results.notes
    if rules.filter:
        results = replace(results, filter_thresholds=rules.filter.values)
    return replace(results, notes=notes, is_overview=is_overview, is_for_review=is_for_review)


def _with_suspects(results: Results) -> Results:
    """Let each method list the suspects, from the boxes of every model's operating point."""
    points = results.at_operating_point().methods
    matches = {m.name: m.listings["matches"].rows for m in points if "matches" in m.listings}
    if not matches:
        return results
    find = partial(suspects, matches)
    return replace(results, methods=[replace(m, find_suspects=find) for m in results.methods])


def _for_a_table(rules: Rules) -> Rules:
    """A second reader's counts have no scores, so they ignore what cuts the models beside them."""
    settings = replace(rules.settings, computed_format=COUNT_TABLE, threshold=None, filter=None)
    return replace(rules, settings=settings, filter=None)


def _single(job: Job, tasks: list[Task]) -> tuple[Job, Method]:
    """A method under the modes that were named, and the job as its files proved to be."""
    summary = evaluate(job, tasks)
    job, method = summary.job, summary.method(tasks)
    del summary
    if not job.rules.has_truth and method.cut.keeps_every_box and method.counts.scores_vary:
        raise InputError(
            "The model's scores vary, so every faint box would be counted as an animal. Give "
            "--threshold, or --filter with the dive.config.json that sweep chose where you have "
            "truth."
        )
    if "sweep" in method.scores:
        method.scores["sweep"] = tried(job, method.sweep)
    return job, method


def _notes(job: Job, method: Method, modes: list[str], is_for_review: bool) -> list[Note | str]:
    diagnostics, settings, point = job.diagnostics, job.rules.settings, method.operating_point
    assert diagnostics
    shown = shown_names(diagnostics, job.rules)
    notes = [*job.notes, *input_notes(diagnostics, job.rules, shown)]
    notes += method_notes(method, job.rules)
    notes += [note for scores in method.scores.values() for note in scores.notes]
    if is_for_review:
        notes += [note for rows in method.listings.values() for note in rows.notes]
    notes += fading_notes(diagnostics, (point or method).threshold)
    is_of_tracks = any(mode in MODES and MODES[mode].is_of_tracks for mode in modes)
    if settings.line or (is_of_tracks and not (point and method.survey == "stills")):
        notes += trackless_notes(diagnostics)
    if not (job.rules.has_truth or settings.survey or settings.line) and method.survey == "stills":
        notes.append(
            "The model has no tracks and names its images, so each is counted alone. If they are "
            "frames of video, add --survey video to count by MaxN."
        )
    if point and any(s.computed and s.computed.is_written_twice for s in job.sequences):
        notes.append(
            "The model has both _detections and _tracks files. The answer is of the _tracks "
            "files; AP, the ROC curve and matches.csv are of the _detections."
        )
    return notes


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
