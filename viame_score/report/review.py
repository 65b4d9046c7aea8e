"""The errors one by one: `matches.csv` and `switches.csv` for R, and `review/` for DIVE."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viame_score.core.annotations import Annotations, ClassPairs, Rows
from viame_score.core.arrays import Array, Texts, texts
from viame_score.core.files import Files, file_names
from viame_score.core.results import Listing, Method, Results
from viame_score.core.tags import OF_BOX, Attributes
from viame_score.formats import viame_csv
from viame_score.formats.text.strings import to_texts
from viame_score.report.presenter import method_folders
from viame_score.report.spreadsheet import csv_pieces
from viame_score.scorers.review import EDGES


def files(results: Results) -> Files:
    """The listings of every box, and for DIVE the boxes that the page counts."""
    for name in results.methods[0].listings:
        yield Path(f"{name}.csv"), _spreadsheet(results, name)
    for method in results.at_operating_point().methods:
        for sequence, path in review_paths(results, method).items():
            yield path, viame_csv.write(_for_dive(method.listings["matches"][sequence]))[""]


def review_paths(results: Results, method: Method) -> dict[str, Path]:
    """The file for DIVE of each sequence, if this `method` of the `results` has any."""
    folder = next(folder for other, folder in method_folders(results) if other.name == method.name)
    names = {sequence: sequence.split("/") for sequence in method.listings.get("matches", {})}
    safe = file_names(part for parts in names.values() for part in parts)
    return {
        sequence: folder / "review" / f"{'/'.join(safe[part] for part in parts)}.csv"
        for sequence, parts in names.items()
    }


def _spreadsheet(results: Results, name: str) -> Iterator[bytes]:

    table = pa.concat_tables(
        _with_names(part.rows, method=method.name, sequence=sequence)
        for method in results.methods
        for sequence, part in method.listings[name].items()
    )
    return csv_pieces(table, null="")  # these cells are not undefined, but do not apply


def _with_names(rows: pa.Table, **names: str) -> pa.Table:
    """Put a column before the others for each of these names, the same on every row."""
    for position, (column, name) in enumerate(names.items()):
        values = pa.DictionaryArray.from_arrays(np.zeros(len(rows), np.int32), [name])
        rows = rows.add_column(position, column, values)
    return rows


def _for_dive(matches: Listing) -> Annotations:
    """A box for each outcome, as a track of its own; a matched pair shows as its computed box."""
    is_shown = pc.or_(
        pc.equal(matches.rows["side"], "computed"), pc.equal(matches.rows["outcome"], "miss")
    )
    # DIVE would put a box whose frame number is not known on some other image.
    table = matches.rows.filter(pc.and_(is_shown, matches.rows["frame"].is_valid()))

    def numbers(name: str) -> Array:
        return table[name].to_numpy()

    def words(name: str) -> Texts:
        return to_texts(table[name].combine_chunks().cast(pa.string()).fill_null(""))

    row, images = np.arange(len(table)), words("image")
    rows = Rows.of(
        row,
        track=row + 1,
        frame=numbers("frame"),
        image=images if all(images) else "",  # DIVE renumbers frames if only some are named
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
        rows,
        ClassPairs.of(row, words("outcome"), numbers("score")),
        attributes=Attributes(owner, kind, names[is_told], values[is_told]),
        fps=matches.fps,
    )


_COMPUTED_FIRST = texts(["computed_id", "computed_class", "truth_id", "truth_class"])
_TRUTH_FIRST = np.roll(_COMPUTED_FIRST, 2)
