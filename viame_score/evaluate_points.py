"""Score timestamped points, which need none of the classes, scores and frames that boxes do."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd

from .errors import InputError, quoted
from .formats import points
from .results import Method, Results, attributed
from .scene.pairing import name_methods, pair_sources
from .scene.points import Measure, PointScene, check_measure
from .scene.sources import Source, folder_sources, is_folder_of_files, sequence_name
from .scorers import clearmot as scorer
from .settings import FilePath, Settings, Unpaired

Input: TypeAlias = FilePath | pd.DataFrame
Table: TypeAlias = Path | pd.DataFrame | None


def clearmot(
    computed: Input | Sequence[FilePath] | Mapping[str, Input],
    truth: Input,
    *,
    max_distance: float | None = None,
    associations: Input | None = None,
    measure: Measure = "euclidean",
    switches: Literal["any", "adjacent"] = "any",
    unpaired: Unpaired = "error",
) -> Results:
    """CLEAR MOT for points with an `id`, a `time` and any number of coordinates.

    Each input is a DataFrame, a CSV file or a folder of them; several methods are a list of
    paths, or a dictionary by name. Pairs are matched within `max_distance`, or are given by
    `associations` (`time`, `truth`, `track`). `measure` is the name of a SciPy distance, or a
    function of a true and a computed state. With `switches="adjacent"`, a switch counts only
    between consecutive times, as in Stone Soup.
    """
    measure = measure.lower() if isinstance(measure, str) else measure
    _check(max_distance, associations, switches)
    check_measure(measure)
    settings = Settings(unpaired=unpaired)
    given = None if associations is None else points.read_associations(_table(associations))
    methods, notes, inputs = [], [], [associations]
    named = _named(computed)
    for name, own in named.items():
        sequences, own_notes = _sequences(_table(own), _table(truth), settings)
        if given and len(named) * len(sequences) > 1:
            raise InputError("--associations pairs one computed file with one truth file.")
        tallies = {}
        for sequence, (found, true) in sequences.items():
            scene = _scene(found, true)
            pairs = (
                scene.associated(given, measure)
                if given
                else scene.within(max_distance or 0, measure)
            )
            tallies[sequence] = scorer.tally(scene, pairs, adjacent_only=switches == "adjacent")
            inputs += [found, true]
            own_notes += scene.notes
        methods.append(Method(name, {"clearmot": scorer.summarize(tallies)}, ""))
        notes += attributed(own_notes, name, len(named))
    rule = "associations" if max_distance is None else f"distance<={max_distance:.15g}"
    signature = f"match:{rule}|measure:{getattr(measure, '__name__', measure)}|switches:{switches}"
    files = [Path(file) for file in inputs if isinstance(file, str | os.PathLike)]
    return Results(methods, notes, signature, settings, files)


def _check(max_distance: float | None, associations: Input | None, switches: str) -> None:
    if (max_distance is None) == (associations is None):
        raise InputError("Give either --max-distance or --associations, to say which points pair.")
    if max_distance is not None and not (math.isfinite(max_distance) and 0 <= max_distance < 1e100):
        raise InputError("--max-distance must be a finite number, 0 or more.")
    if switches not in ("any", "adjacent"):
        raise InputError(f"--switches is {quoted(switches)}; choose from any, adjacent.")


def _table(given: Input) -> Path | pd.DataFrame:
    return given if isinstance(given, pd.DataFrame) else Path(given)


def _named(computed: Input | Sequence[FilePath] | Mapping[str, Input]) -> Mapping[str, Input]:
    if isinstance(computed, pd.DataFrame):
        return {"computed": computed}
    return computed if isinstance(computed, Mapping) else name_methods(computed)


def _sequences(
    computed: Path | pd.DataFrame, truth: Path | pd.DataFrame, settings: Settings
) -> tuple[dict[str, tuple[Table, Table]], list[str]]:
    paths = [side for side in (computed, truth) if isinstance(side, Path)]
    if not [path for path in paths if is_folder_of_files(path, None)]:
        return {sequence_name(truth) if isinstance(truth, Path) else "truth": (computed, truth)}, []
    if len(paths) < 2:
        raise InputError("A DataFrame is one sequence, and cannot be paired with a folder.")
    found, true = (
        folder_sources(p, None, None) if p.is_dir() else [Source((sequence_name(p),), p, p)]
        for p in paths
    )
    pairs, _, notes = pair_sources(found, true, settings)
    return {
        p.name: (p.computed and p.computed.tracks, p.truth and p.truth.tracks) for p in pairs
    }, notes


def _scene(computed: Table, truth: Table) -> PointScene:
    """A side without a file has the other's axes, and no points."""
    found = None if computed is None else points.read(computed, "the computed table")
    true = None if truth is None else points.read(truth, "the truth table")
    present = found or true
    assert present
    return PointScene.of(true or present.emptied(), found or present.emptied())
