"""Where a model errs, and why."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from viame_score.core.arrays import Floats
from viame_score.core.errors import counted
from viame_score.core.results import Method, Results
from viame_score.report.charts import MOST_CLASSES, Axis, Chart, Series
from viame_score.report.modes.detection import error_tables, with_ranking
from viame_score.report.review import review_paths
from viame_score.report.tables import Table, glossary_of, side_by_side, summary
from viame_score.report.wording import ERRORS, clock, curve_words, threshold_words
from viame_score.scorers.detection.measurements import LENGTH_KEYS
from viame_score.scorers.detection.places import MOST_IMAGES, Stretch

MOST_ROWS = 300


@dataclass(frozen=True)
class Row:
    names: list[str]
    misses: int
    false_alarms: int
    lines: list[str]  # its worst stretches, or for an image its cause
    file: str  # to open in DIVE, if there is one


@dataclass(frozen=True)
class Where:
    title: str
    headings: list[str]
    rows: list[Row]
    rows_left_out: int


def where_of(results: Results) -> Where | None:
    """The places with errors, at the operating point and worst first."""
    if "detection" not in results.keys:
        return None
    rows = []
    for method in results.methods:
        files = {name: path.as_posix() for name, path in review_paths(results, method).items()}
        model = [method.name] if len(results.methods) > 1 else []
        listed = _images if results.is_of_stills else _videos
        rows += listed(method.operating_point or method, model, files)
    rows.sort(key=lambda row: -(row.misses + row.false_alarms))
    unit = "Image" if results.is_of_stills else "Video"
    title = f"{unit}s by misses plus false alarms, {threshold_words(results.at_operating_point())}"
    headings = [unit, "Model"][: 1 + (len(results.methods) > 1)]
    most = MOST_IMAGES if results.is_of_stills else MOST_ROWS
    return Where(title, headings, rows[:most], max(len(rows) - most, 0))


def _videos(method: Method, model: list[str], files: dict[str, str]) -> list[Row]:
    scores, rows = method["detection"], []
    errors = scores.sequences[["fn", "fp"]].to_numpy().tolist()
    for (name, places), (misses, false_alarms) in zip(scores.places.items(), errors, strict=True):
        lines = []
        for stretch in places.stretches:
            when = f"Frames {stretch.first} to {stretch.last}"
            if places.fps:
                when += (
                    f" ({clock(stretch.first, places.fps)} to {clock(stretch.last, places.fps)})"
                )
            counts = (
                counted(stretch.misses, "miss", "misses"),
                counted(stretch.false_alarms, "false alarm"),
            )
            lines.append(f"{when}: {', '.join(counts)}. {_cause(stretch, method)}")
        rows.append(Row([name, *model], misses, false_alarms, lines, files.get(name, "")))
    return rows


def _images(method: Method, model: list[str], files: dict[str, str]) -> list[Row]:
    every_place, rows = method["detection"].places, []
    for name, places in every_place.items():
        for image in places.images:
            shown = image.image or f"frame {image.first}"
            names = [f"{name}: {shown}" if len(every_place) > 1 else shown, *model]
            lines = [_cause(image, method)]
            rows.append(Row(names, image.misses, image.false_alarms, lines, files.get(name, "")))
    return rows


def _cause(stretch: Stretch, method: Method) -> str:
    name = method["detection"].shown[stretch.name]
    words = f"Mostly {ERRORS[stretch.cause][0].lower()} ({name})."
    if stretch.wrong_names:
        words += (
            f" {counted(stretch.wrong_names, 'found box has', 'found boxes have')} a wrong name."
        )
    return words


# Why a model errs: the kinds of error, its confusions, the animals' size, and calibration.

MOST_CONFUSED = 12


@dataclass(frozen=True)
class Matrix:
    title: str
    columns: list[str]
    rows: dict[str, list[tuple[str, int]]]  # each cell's text, and its percentage of the row


def why_parts(results: Results) -> list[Table | Matrix | list[Chart] | str]:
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
        chart.series.append(Series(label, *points, number, number))
        chart.series.append(Series("", *points, number, kind="dots"))
    return chart


# How well a model measures.

LENGTH_BINS = 15


def length_parts(results: Results) -> list[Table | list[Chart]]:
    """The errors of length by species, and each common species' two distributions."""
    values = side_by_side(
        results, "detection", lambda s: s.classes[list(LENGTH_KEYS)].dropna(how="all")
    )
    if values.empty:
        return []
    title = f"Lengths of the animals found, by true species, {threshold_words(results)}"
    true_class, true_length = results.methods[0]["detection"].lengths["truth"]
    charts = []
    for name, _ in Counter(true_class).most_common(MOST_CLASSES):
        sides: list[tuple[str, int | None, Floats]] = [
            ("Truth", None, true_length[true_class == name])
        ]
        for number, method in enumerate(results.methods):
            classes, length = method["detection"].lengths["computed"]
            sides.append((method.name, number, length[classes == name]))
        edges = np.histogram_bin_edges(np.concatenate([side[2] for side in sides]), LENGTH_BINS)
        series = []
        for label, colour, length in sides:
            share = np.histogram(length, edges)[0] / max(len(length), 1)
            y = np.concatenate([[0], share, [0]])
            series.append(
                Series(
                    f"{label} ({len(length):,})",
                    np.append(edges[0], edges),
                    y,
                    colour,
                    colour or 0,
                    "steps-post",
                )
            )
        up = Axis.fitted("Share of measured boxes", [line.y for line in series])
        charts.append(Chart(f"{name}: lengths", Axis("Length", edges[0], edges[-1]), up, series))
    return [Table(title, values, glossary_of(results, "detection")), charts]
