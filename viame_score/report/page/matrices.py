"""Shaded tables with a column for each species: confusions, and a season's counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from viame_score.core.results import Method, Results
from viame_score.report.modes.season import by_unit_and_class
from viame_score.report.tables import species_order
from viame_score.report.wording import cut_words, threshold_words

MOST_CONFUSED, MOST_SPECIES, MOST_ROWS = 12, 25, 300


@dataclass(frozen=True)
class Matrix:
    title: str
    corner: str  # what the rows are
    columns: list[str]
    rows: dict[str, list[tuple[str, int]]]  # each cell's text, and its shade in percent
    rows_left_out: int = 0


def of_season(results: Results) -> Iterator[Matrix]:
    """Each method's counts by video, or still image, and species."""
    for method in results.methods:
        statistic = method.counts.statistic
        table = by_unit_and_class(method.counts, results.is_of_stills, statistic)
        names = species_order(results, method.counts.seen.index)
        shown = table[names[:MOST_SPECIES]].iloc[:MOST_ROWS]
        shades = (100 * shown.abs() / (shown.abs().to_numpy().max(initial=0) or 1)).round()
        rows = {
            unit: [(statistic.show(n) if n else "", s) for n, s in zip(*row, strict=True)]
            for unit, *row in zip(shown.index, shown.to_numpy(), shades.to_numpy(int), strict=True)
        }
        title = f"By {statistic.unit} and species, from {method.name} {cut_words([method])}"
        if len(names) > MOST_SPECIES:
            title += f", for the {MOST_SPECIES} commonest"
        corner = statistic.unit.capitalize()
        yield Matrix(f"{title}. A blank is 0", corner, list(shown), rows, len(table) - len(shown))


def of_confusion(results: Results, method: Method) -> Matrix:
    table = method.detection.confusion
    sizes = (table.sum(axis=0) + table.sum(axis=1)).iloc[:-1]
    names = [*species_order(results, sizes.nlargest(MOST_CONFUSED).index), table.index[-1]]
    totals, rows = table.sum(axis=1).clip(lower=1), {}
    for label, name in zip([*names[:-1], "No animal"], names, strict=True):
        counts = table.loc[name, names].tolist()
        rows[label] = [(f"{n:,}" if n else "", round(100 * n / totals[name])) for n in counts]
    part = f", for the {MOST_CONFUSED} commonest" if len(sizes) > MOST_CONFUSED else ""
    where = threshold_words(replace(results, methods=[method]))
    return Matrix(
        f"What {method.name} called each true species{part}, {where}",
        "True species",
        [*names[:-1], "Not found"],
        rows,
    )
