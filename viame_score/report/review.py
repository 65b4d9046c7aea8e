"""The errors one by one: `matches.csv` and `switches.csv` for R, and `review/` for DIVE."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viame_score.core import threads
from viame_score.core.annotations import Annotations, ClassPairs, Rows
from viame_score.core.arrays import Array, Texts, count_of, marked, rank_in_run, run_starts, texts
from viame_score.core.outputs import Files, file_names
from viame_score.core.results import Listing, Method, Results
from viame_score.core.tags import OF_BOX, Attributes
from viame_score.formats.text.strings import to_texts
from viame_score.formats.viame_csv.writer import write_each
from viame_score.report.presenter import method_folders
from viame_score.report.spreadsheet import ROWS_AT_ONCE, csv_pieces
from viame_score.scorers.review import EDGES


def files(results: Results, has_switches: bool) -> Files:
    """The listings of every box, and for DIVE the boxes that the page counts."""
    for name in results.methods[0].listings:
        if name != "switches" or has_switches:
            yield Path(f"{name}.csv"), _spreadsheet(results, name)
    for method in results.at_operating_point().methods:
        if matches := method.listings.get("matches"):
            paths = review_paths(results, method).values()
            yield from zip(paths, _files_for_dive(matches), strict=True)


def review_paths(results: Results, method: Method) -> dict[str, Path]:
    """The path of each sequence's file for DIVE, if any are written."""
    folder = next(folder for other, folder in method_folders(results) if other.name == method.name)
    if not (results.is_for_review and "matches" in method.listings):
        return {}
    names = {sequence: sequence.split("/") for sequence in method.listings["matches"].sequences}
    safe = file_names(part for parts in names.values() for part in parts)
    return {
        sequence: folder / "review" / f"{'/'.join(safe[part] for part in parts)}.csv"
        for sequence, parts in names.items()
    }


def _spreadsheet(results: Results, name: str) -> Iterator[bytes]:
    parts = []
    for method in results.methods:
        rows = method.listings[name].rows
        column = pa.DictionaryArray.from_arrays(np.zeros(len(rows), np.int32), [method.name])
        parts.append(rows.add_column(0, "method", column))
    return csv_pieces(pa.concat_tables(parts), null="")  # such a cell does not apply


def _files_for_dive(matches: Listing) -> Iterator[bytes]:
    """One for each sequence. They are made together, some `ROWS_AT_ONCE` at a time."""
    bounds = np.append(0, np.cumsum(matches.row_counts))
    firsts = np.flatnonzero(run_starts(bounds[:-1] // ROWS_AT_ONCE)).tolist()

    def written(span: tuple[int, int]) -> list[bytes]:
        first, stop = span
        file = _for_dive(matches.rows[bounds[first] : bounds[stop]], first)
        return write_each(file, np.nan_to_num(matches.fps[first:stop]).tolist())

    for files in threads.in_turn(written, pairwise([*firsts, len(matches.sequences)])):
        yield from files


def _for_dive(matches: pa.Table, first_sequence: int) -> Annotations:
    """A box for each outcome, as a track of its own; a matched pair shows as its computed box."""
    is_shown = pc.or_(pc.equal(matches["side"], "computed"), pc.equal(matches["outcome"], "miss"))
    # DIVE would put a box whose frame number is not known on some other image.
    table = matches.filter(pc.and_(is_shown, matches["frame"].is_valid()))

    def numbers(name: str) -> Array:
        return table[name].to_numpy()

    def words(name: str) -> Texts:
        return to_texts(table[name].combine_chunks().cast(pa.string()).fill_null(""))

    row, images = np.arange(len(table)), words("image")
    sequence = table["sequence"].combine_chunks().indices.to_numpy() - first_sequence
    # DIVE renumbers frames if only some are named.
    images[marked(sequence[images == ""], count_of(sequence))[sequence]] = ""
    rows = Rows.of(
        row,
        track=rank_in_run(sequence) + 1,
        frame=numbers("frame"),
        image=images,
        corners=np.column_stack([numbers(edge) for edge in EDGES]),
        confidence=numbers("score"),
    )

    # Each box tells its own id and class, and those of the true box that it matches, if any.
    is_miss = words("side") == "truth"
    has_partner = table["partner"].is_valid().to_numpy()
    names = np.where(is_miss[:, None], _TRUTH_FIRST, _COMPUTED_FIRST)
    values = np.column_stack([words(n) for n in ("track", "class", "partner", "partner_class")])
    is_told = np.column_stack([np.ones((len(row), 2), bool), has_partner, has_partner])
    owner = np.nonzero(is_told)[0]
    kind = texts([OF_BOX]).repeat(len(owner))
    return Annotations(
        "",
        replace(rows, sequence=sequence),
        ClassPairs.of(row, words("outcome"), numbers("score")),
        attributes=Attributes(owner, kind, names[is_told], values[is_told]),
    )


_COMPUTED_FIRST = texts(["computed_id", "computed_class", "truth_id", "truth_class"])
_TRUTH_FIRST = np.roll(_COMPUTED_FIRST, 2)
