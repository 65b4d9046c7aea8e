"""`score`: pair the inputs, tally each sequence, and summarize."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from viame_score.core.errors import InputError, SeveralVideos, listing, quoted
from viame_score.core.modes import BOX_MODES, IN_ALL, MODES
from viame_score.core.results import Method, Results
from viame_score.core.settings import Settings
from viame_score.inputs.methods import method_inputs
from viame_score.inputs.pairing import SequenceInput, pair_inputs
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import Input, as_input
from viame_score.run.intervals import with_intervals
from viame_score.run.methods import Scored, score_methods
from viame_score.run.sequence import SequenceTally, tally_sequence
from viame_score.run.summary import summarize
from viame_score.run.workers.choice import Workers
from viame_score.scene.labelling import class_of
from viame_score.scorers.review import LISTERS

AT_OPERATING_POINT = ("prc", "mot", "hota", "counts")
# Takes the items, a title and their number, and gives the items back.
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]


def score(
    computed: Any,
    truth: Any,
    modes: str | Sequence[str] = "all",
    settings: Settings | None = None,
    *,
    review: bool | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = lambda items, title, total: items,
) -> Results:
    """Score one or more methods against the truth.

    Args:
        computed: One model's output, or a list of them. Each may be a file, a folder, a DataFrame,
            COCO's dictionary or list of results, or a mapping of sequence names to those.
        truth: The annotations, in any of those forms.
        modes: One or several of the command line's modes: "all", "prc", "mot" and so on.
        settings: The command line's options.
        review: Whether to keep each box's outcome and each identity switch. "all" does by default.
        jobs: How many processes score sequences, or None for as many as pay.
        scheduler: The address of a Dask cluster to use instead.
        progress: May wrap the sequences as they finish, to show a bar.

    Raises:
        InputError: For input that cannot be scored. It names the place and the cause.
    """
    inputs, truth_input = method_inputs(computed), as_input(truth, "truth")
    workers = Workers(jobs, scheduler)
    if scheduler:  # its workers have working folders of their own
        inputs = {name: _absolute(given) for name, given in inputs.items()}
        truth_input = _absolute(truth_input)
    asked = [modes] if isinstance(modes, str) else list(modes)
    settings = settings or Settings()
    mode_names = _expanded(asked, settings)
    if mode_names == ["sweep"]:
        settings = replace(settings, per_class=True)
    if review is None:
        review = "all" in asked
    tasks = [*mode_names, *LISTERS] if review and not settings.truth_is_counts else mode_names
    rules = Rules.load(settings, truth_input)

    chooses = "all" in asked and settings.threshold is None and settings.filter is None
    at_point = [name for name in mode_names if name in AT_OPERATING_POINT] if chooses else []

    def score_one(name: str, given: Input) -> Scored:
        return _Job(name, given, truth_input, tasks, at_point, workers, progress).run(rules)

    results = score_methods(inputs, score_one, rules.signature, rules.settings, truth_input)
    results = with_intervals(results, [MODES[name] for name in mode_names])
    if chooses:
        points = with_intervals(results.at_operating_point(), [MODES[name] for name in at_point])
        pairs = zip(results.methods, points.methods, strict=True)
        results = replace(results, methods=[replace(m, operating_point=p) for m, p in pairs])
    return replace(results, is_overview="all" in asked)


@dataclass(frozen=True)
class _Job:
    """One method. Two things show only as the files are read, and make it start again."""

    name: str
    computed: Input
    truth: Input
    tasks: list[str]
    at_point: list[str]  # the modes to score again at the operating point
    workers: Workers
    progress: Progress

    def run(self, rules: Rules, look_inside: bool = False) -> Scored:
        """Score it by the `rules`. With `look_inside`, files are opened before they are paired."""
        pairing, sequence_rules = pair_inputs(self.computed, self.truth, rules, look_inside)
        try:
            tallies = self._tally(pairing.sequences, self.tasks, sequence_rules)
        except SeveralVideos:
            if look_inside:
                raise
            return self.run(rules, look_inside=True)

        if rules.labels:
            spellings = set().union(*(tally.diagnostics.spellings for tally in tallies.values()))
            final = replace(rules, labels=rules.labels.settled(spellings))
            if any(class_of(name, final) != class_of(name, rules) for name in spellings):
                return self.run(final, look_inside)

        method, notes = summarize(self.name, tallies, sequence_rules, self.workers)
        if self.at_point:
            point = self._at_operating_point(method, pairing.sequences, sequence_rules)
            method = replace(method, operating_point=point)
        files = [file for sequence in pairing.sequences for file in sequence.files]
        return Scored(method, pairing.notes + notes, files)

    def _at_operating_point(
        self, method: Method, sequences: list[SequenceInput], rules: Rules
    ) -> Method:
        """Matching and tracks change with the threshold, so the sequences are scored again."""
        if rules.settings.truth_is_counts:
            threshold = method["counts"].least_error_threshold()
        else:
            threshold = method["detection"].overall["max_f1_threshold"]
        rules = replace(rules, settings=replace(rules.settings, threshold=threshold))
        tallies = self._tally(sequences, self.at_point, rules)
        return summarize(self.name, tallies, rules, self.workers)[0]

    def _tally(
        self, sequences: list[SequenceInput], tasks: list[str], rules: Rules
    ) -> dict[str, SequenceTally]:
        tallies = {}
        work = partial(tally_sequence, tasks=tasks, rules=rules)
        with closing(self.workers.run(work, sequences)) as running:
            finished = self.progress(running, f"Scoring {self.name}", len(sequences))
            for sequence, tallied in zip(sequences, finished, strict=True):
                tallies[sequence.name] = SequenceTally(sequence, *tallied)
        return tallies


def _absolute(given: Any) -> Any:
    if isinstance(given, dict):
        return {name: _absolute(place) for name, place in given.items()}
    return given.absolute() if isinstance(given, Path) else given


def _expanded(asked: Sequence[str], settings: Settings) -> list[str]:
    """The names of the modes to run, each once."""
    names = []
    for name in asked or [""]:
        if name == "all":
            names += ["counts"] if settings.truth_is_counts else [mode.name for mode in IN_ALL]
        elif name in BOX_MODES:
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
