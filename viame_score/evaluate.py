"""Run scorers over sequences, and merge their tallies into results."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from . import workers
from .errors import InputError, listing, quoted
from .results import Method, Results, Scores, attributed
from .scene.census import Census
from .scene.pairing import Pair, name_methods, pair_inputs
from .scene.rules import Rules
from .scene.scene import Scene
from .scorers import EVERY_MODE, SCORERS
from .scorers.base import Context, Scorer
from .scorers.intervals import intervals
from .scorers.review import LISTINGS, listing_notes
from .sequence import SequenceTally, level_of, read_scenes, tally_sequence
from .settings import FilePath, Settings

# Takes the items, a title and their number, and gives the items back.
Progress = Callable[[Iterable[SequenceTally], str, int], Iterable[SequenceTally]]


def score(
    computed: FilePath | Sequence[FilePath],
    truth: FilePath,
    modes: str | Sequence[str] = "all",
    settings: Settings | None = None,
    *,
    review: bool | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = lambda items, title, total: items,
) -> Results:
    """Score one or more methods against the truth.

    Each path is a file or a folder. `modes` are the command line's: "prc", "mot" and so on.
    `review` keeps each box's outcome and each identity switch, which "all" does by default.
    `jobs` is how many processes score sequences, or None for as many as pay; `scheduler` is the
    address of a Dask cluster to use instead. `progress` may wrap the sequences as they finish.
    Raises `InputError`, naming the place and the cause, for input that cannot be scored.
    """
    paths = name_methods(computed)
    workers.check(jobs, scheduler)
    if scheduler:  # its workers have working folders of their own
        paths, truth = {name: p.absolute() for name, p in paths.items()}, Path(truth).absolute()
    asked, settings = [modes] if isinstance(modes, str) else list(modes), settings or Settings()
    modes = _expanded(asked, settings)
    work = [*modes, *LISTINGS] if ("all" in asked if review is None else review) else modes
    rules = Rules.load(replace(settings, per_class=True) if modes == ["sweep"] else settings)

    methods: list[Method] = []
    notes, inputs = [], list(rules.settings.files)
    for name, path in paths.items():
        (pairs, _, pairing_notes), own_rules = pair_inputs(path, Path(truth), rules)
        tally = partial(tally_sequence, modes=work, rules=own_rules)
        with closing(workers.run(tally, pairs, jobs, scheduler)) as done:
            finished = progress(done, f"Scoring {name}", len(pairs))
            tallies = {pair.name: own for pair, own in zip(pairs, finished, strict=True)}
        method, own_notes = _merge(name, pairs, tallies, own_rules, methods[0] if methods else None)
        methods.append(method)
        notes += attributed(pairing_notes + own_notes, name, len(paths))
        inputs += [file for pair in pairs for file in pair.files]
    return Results(methods, notes, rules.signature, rules.settings, inputs)


def _merge(
    name: str,
    pairs: Sequence[Pair],
    tallies: Mapping[str, SequenceTally],
    rules: Rules,
    first: Method | None,
) -> tuple[Method, list[str]]:
    """One method's results, and the notes about them."""
    census = Census.total([tally.census for tally in tallies.values()])
    shown, spellings = census.shown_names(rules), census.computed_spellings(rules)
    notes, scores, listings = census.notes(rules, shown), {}, {}
    for mode in list(tallies[pairs[0].name].by_mode):
        own = {sequence: tally.by_mode.pop(mode) for sequence, tally in tallies.items()}
        if mode in LISTINGS:
            listings[mode] = {key: _with_shown_names(table, shown) for key, table in own.items()}
            notes += listing_notes(own)
            continue
        scorer = SCORERS[mode]
        context = Context(rules, spellings, shown, partial(_scenes_again, pairs, mode, rules))
        scores[scorer.key] = _with_intervals(scorer.summarize(own, context), scorer, first)
        notes += scores[scorer.key].notes
    return Method(name, scores, " or ".join(sorted(census.paired_by)), listings), notes


def _with_intervals(scores: Scores, scorer: Scorer, first: Method | None) -> Scores:
    if scorer.formula is None or scores.sums is None:
        return scores
    baseline = first[scorer.key].sums if first else None
    table = intervals(scores.sums, baseline, scorer.formula, scorer.resampled)
    return replace(scores, intervals=table)


def _with_shown_names(table: pd.DataFrame, shown: Mapping[str, str]) -> pd.DataFrame:
    for column in table.filter(like="class"):
        table[column] = table[column].cat.rename_categories(shown)
    return table


def _scenes_again(pairs: Sequence[Pair], mode: str, rules: Rules) -> Iterator[Scene]:
    return (read_scenes(pair, {mode: level_of(mode, rules)}, rules)[0][mode] for pair in pairs)


def _expanded(asked: Sequence[str], settings: Settings) -> list[str]:
    modes = [mode for name in asked for mode in (EVERY_MODE if name == "all" else [name])]
    for mode in modes or [""]:
        if mode not in SCORERS:
            choices = listing(["all", *SCORERS])
            raise InputError(f"There is no mode {quoted(mode)}; choose from {choices}.")
    served = {"counts", "sweep"} if settings.filter_estimator == "count" else {"counts"}
    if settings.truth_is_counts and not served.issuperset(modes):
        raise InputError(
            "--truth-format counts gives no boxes, so it serves only the modes counts and "
            "sweep --filter-estimator count."
        )
    return list(dict.fromkeys(modes))
