"""Score timestamped points, which need none of the classes, scores and frames that boxes do."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Literal

import pandas as pd

from viame_score.core.account import Account
from viame_score.core.callers import public
from viame_score.core.choices import Unpaired
from viame_score.core.errors import InputError, Note, listing, quoted
from viame_score.core.names import SIDES, tidy
from viame_score.core.results import Method, Results
from viame_score.core.settings import FilePath, Settings
from viame_score.formats.survey import points
from viame_score.inputs.folders import PassedOver, is_folder_of_files, sources_in_folder
from viame_score.inputs.pairing import pair_sources
from viame_score.inputs.reviewed import groups_of
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import FromFile, Source, sequence_name
from viame_score.inputs.values import name_methods
from viame_score.run.job import Scored, score_methods
from viame_score.scene.notes import account_notes
from viame_score.scene.points import Measure, PointScene, check_measure
from viame_score.scorers.clearmot import summarize, tally

type PointInput = FilePath | pd.DataFrame
type _Table = Path | pd.DataFrame | None


@public
def clearmot(
    computed: PointInput | Sequence[FilePath] | Mapping[str, PointInput],
    truth: PointInput,
    *,
    max_distance: float | None = None,
    associations: PointInput | None = None,
    measure: Measure = "euclidean",
    switches: Literal["any", "adjacent"] = "any",
    unpaired: Unpaired = "error",
    metadata: FilePath | None = None,
    by: str | Sequence[str] | None = None,
) -> Results:
    """CLEAR MOT for points with an `id`, a `time` and any number of coordinates.

    Args:
        computed: A DataFrame, a CSV file or a folder of them. Several methods are a list of paths,
            or a dictionary by name.
        truth: A DataFrame, a CSV file or a folder of them.
        max_distance: Points this near may match.
        associations: Or these are the pairs: a table of `time`, `truth` and `track`.
        measure: The name of a SciPy distance, or a function of a true and a computed state.
        switches: "adjacent" counts a switch only between consecutive times, as in Stone Soup.
        unpaired: What to do with a file that has no partner.
        metadata: A table whose first column names the sequences.
        by: A column of that table, for each of whose values there are results too.

    >>> tag = pd.DataFrame({"id": "seal", "time": [0, 1], "x": [0, 10]})
    >>> clearmot(tag[:1], tag, max_distance=5).methods[0].clearmot.overall["mota"]
    0.5
    """
    measure = measure.lower() if isinstance(measure, str) else measure
    _check(max_distance, associations, switches)
    check_measure(measure)
    settings = Settings(unpaired=unpaired, metadata=metadata, by=by)
    table = Rules.load(settings).metadata
    given = None if associations is None else points.read_associations(_table(associations))
    named = _named(computed)

    def score_one(name: str, method_input: PointInput) -> Scored:
        passed_over: dict[str, PassedOver] = {side: {} for side in SIDES}
        sequences, said = _sequences(_table(method_input), _table(truth), settings, passed_over)
        notes: list[Note | str] = [*said]
        if given and len(named) * len(sequences) > 1:
            raise InputError("--associations pairs one computed file with one truth file.")
        tallies, read = {}, []
        for sequence, tables in sequences.items():
            read.append(sides := _read(*tables))
            scene = PointScene.of(sides["truth"], sides["computed"])
            if given:
                pairs = scene.associated(given, measure)
            else:
                pairs = scene.within(max_distance or 0, measure)
            tallies[sequence] = tally(scene, pairs, adjacent_only=switches == "adjacent")
            notes += scene.notes
        inputs = [associations, *chain.from_iterable(sequences.values())]
        files = [Path(file) for file in inputs if isinstance(file, str | os.PathLike)]
        accounts = {side: _account([s[side] for s in read], passed_over[side]) for side in SIDES}
        notes += account_notes(accounts)
        method = Method(name, {"clearmot": summarize(tallies)}, inputs=accounts)
        if table:
            groups, _ = groups_of(list(tallies), table)
            if not groups:
                raise InputError(f"{table.source} has no row for {listing(map(quoted, tallies))}.")
            members = {g: [n for n in tallies if groups[n] == g] for g in table.code_of}
            parts = {
                g: summarize({n: tallies[n] for n in own}) for g, own in members.items() if own
            }
            method.scores["clearmot"] = replace(method.clearmot, groups=parts)
        return Scored(method, notes, files)

    rule = "associations" if max_distance is None else f"distance<={max_distance:.15g}"
    signature = f"match:{rule}|measure:{getattr(measure, '__name__', measure)}|switches:{switches}"
    return score_methods(named, score_one, signature, settings, truth)


def _check(max_distance: float | None, associations: PointInput | None, switches: str) -> None:
    if (max_distance is None) == (associations is None):
        raise InputError("Give either --max-distance or --associations, to say which points pair.")
    if max_distance is not None and not (math.isfinite(max_distance) and 0 <= max_distance < 1e100):
        raise InputError("--max-distance must be a finite number, 0 or more.")
    if switches not in ("any", "adjacent"):
        raise InputError(f"--switches is {quoted(switches)}; choose from any, adjacent.")


def _table(given: PointInput) -> Path | pd.DataFrame:
    return given if isinstance(given, pd.DataFrame) else Path(given)


def _named(
    computed: PointInput | Sequence[FilePath] | Mapping[str, PointInput],
) -> Mapping[str, PointInput]:
    if isinstance(computed, pd.DataFrame):
        return {"computed": computed}
    return computed if isinstance(computed, Mapping) else name_methods(computed)


def _sequences(
    computed: Path | pd.DataFrame,
    truth: Path | pd.DataFrame,
    settings: Settings,
    passed_over: dict[str, PassedOver],
) -> tuple[dict[str, tuple[_Table, _Table]], list[str]]:
    """Each sequence's two tables, and the notes on their pairing."""
    paths = [side for side in (computed, truth) if isinstance(side, Path)]
    folders = [path for path in paths if is_folder_of_files(path, None)]
    if not folders:
        name = tidy(sequence_name(truth)) if isinstance(truth, Path) else "truth"
        return {name: (computed, truth)}, []
    if len(paths) < 2:
        raise InputError("A DataFrame is one sequence, and cannot be paired with a folder.")

    def sources(path: Path, side: str) -> list[Source]:
        if path in folders:
            return sources_in_folder(path, None, settings, passed_over[side])
        file = FromFile(path)
        return [Source((sequence_name(path),), str(path), file, file)]

    def file_of(source: Source | None) -> _Table:
        return source.tracks.path if source else None

    pairing = pair_sources(sources(paths[0], "computed"), sources(paths[1], "truth"), settings)
    tables = {s.name: (file_of(s.computed), file_of(s.truth)) for s in pairing.sequences}
    return tables, pairing.notes


def _read(computed: _Table, truth: _Table) -> dict[str, points.Points]:
    """A side without a file has the other's axes, and no points."""
    computed_points = None if computed is None else points.read(computed, "the computed table")
    truth_points = None if truth is None else points.read(truth, "the truth table")
    present = computed_points or truth_points
    assert present
    return {
        "truth": truth_points or present.emptied(),
        "computed": computed_points or present.emptied(),
    }


def _account(tables: list[points.Points], passed_over: PassedOver) -> Account:
    total = Account.total(table.account for table in tables)
    files = sum(table.account.files for table in tables)
    return replace(total, files=files, passed_over=passed_over, scored=total.read)
