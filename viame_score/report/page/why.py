"""Why a model errs: the kinds of error, its confusions, the animals' size, and calibration."""

from dataclasses import dataclass, replace

from viame_score.core.results import Method, Results
from viame_score.report.charts import Axis, Chart
from viame_score.report.modes.detection import error_tables, with_ranking
from viame_score.report.tables import Table, summary
from viame_score.report.wording import ERRORS, curve_words, threshold_words

MOST_CONFUSED = 12


@dataclass(frozen=True)
class Matrix:
    title: str
    columns: list[str]
    rows: dict[str, list[tuple[str, int]]]  # each cell's text, and its percentage of the row


def parts(results: Results) -> list[Table | Matrix | list[Chart] | str]:
    """What the `results` of detection tell."""
    point = results.at_operating_point()
    kinds = " ".join(f"{label}: {meaning}." for label, meaning in ERRORS.values())
    sizes, ranked = ("map_small", "map_medium", "map_large"), with_ranking(results)
    lesser = ", lesser guesses included" * results.settings.scores_lesser_guesses
    shown: list[Table | Matrix | list[Chart] | str] = [
        *error_tables(results),
        f"{kinds} These judge each box within its own species, so they do not add up to the misses "
        "and false alarms above.",
        *(_matrix(point, m) for m in point.methods if m["detection"].has_several_classes),
    ]
    if ranked.methods:
        title = f"mAP50-95 by the animal's size{lesser}"
        shown.append(summary(ranked, "detection", title, sizes, curve_words(ranked.methods)))
        shown.append([_calibration(ranked.at_operating_point())])
    return shown


def _matrix(results: Results, method: Method) -> Matrix:
    table = method["detection"].confusion
    sizes = (table.sum(axis=0) + table.sum(axis=1)).iloc[:-1]
    names = [*sizes.nlargest(MOST_CONFUSED).index, table.index[-1]]
    totals, rows = table.sum(axis=1).clip(lower=1), {}
    for label, name in zip([*names[:-1], "No animal"], names, strict=True):
        counts = table.loc[name, names].tolist()
        rows[label] = [(f"{n:,}" if n else "", round(100 * n / totals[name])) for n in counts]
    part = f", for the {MOST_CONFUSED} commonest" if len(sizes) > MOST_CONFUSED else ""
    where = threshold_words(replace(results, methods=[method]))
    return Matrix(
        f"What {method.name} called each true species{part}, {where}",
        [*names[:-1], "Not found"],
        rows,
    )


def _calibration(results: Results) -> Chart:
    where = threshold_words(results)
    title = f"Calibration, {where}. Below the grey line, scores promise too much"
    chart = Chart(title, Axis("Score"), Axis("Share found and rightly named"), has_diagonal=True)
    for number, method in enumerate(results.methods):
        scores = method["detection"]
        label = f"{method.name} (error {scores.metrics['ece'].show(scores.overall['ece'])})"
        points = scores.calibration["score"], scores.calibration["precision"]
        chart.line(label, *points, number, number)
        chart.dots("", *points, number)
    return chart
