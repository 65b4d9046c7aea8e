"""Why a model errs, and how well it measures."""

from typing import Any

import numpy as np

from viame_score.core.arrays import Floats
from viame_score.core.results import Results
from viame_score.report.charts import MOST_CLASSES, Axis, Chart, Series, by_row
from viame_score.report.modes.detection import error_kinds, error_tables, with_ranking
from viame_score.report.page import matrices
from viame_score.report.tables import (
    Numbers,
    Table,
    glossary_of,
    side_by_side,
    species_order,
    summary,
)
from viame_score.report.wording import ERRORS, curve_words, threshold_words, with_guesses
from viame_score.scorers.detection.measurements import LENGTH_KEYS, MEAN_KEYS


def why_parts(results: Results) -> list[Any]:
    point = results.at_operating_point()
    meanings = " ".join(f"{label}: {meaning}." for label, meaning in ERRORS.values())
    sizes, ranked = ("map_small", "map_medium", "map_large"), with_ranking(results)
    lesser = with_guesses(results)
    numbers: list[Table] = error_tables(results)
    kinds, charts = error_kinds(results), []
    counts = {m.name: list(map(m.detection.errors.get, kinds)) for m in point.methods}
    labels = [ERRORS[kind][0] for kind in kinds]
    charts.append(by_row(f"Kinds of error, {threshold_words(point)}", "Boxes", labels, counts))
    if ranked.methods:
        costs = {m.name: list(map(m.detection.error_costs.get, kinds)) for m in ranked.methods}
        gain = f"Rise in {glossary_of(results, 'detection')['map'].label}"
        charts.append(
            by_row(
                f"How much mAP would rise without each kind, {curve_words(ranked.methods)}",
                gain,
                labels,
                costs,
            )
        )
        charts.append(_calibration(ranked.at_operating_point()))
        title = f"mAP50-95 by the animal's size{lesser}"
        numbers.append(summary(ranked, "detection", title, sizes, curve_words(ranked.methods)))
    shown = [
        charts,
        f"{meanings} These judge each box within its own species, so they do not add up to the "
        "misses and false alarms above.",
        Numbers(numbers),
        *(
            matrices.of_confusion(point, m)
            for m in point.methods
            if m.detection.has_several_classes
        ),
    ]
    return shown


def _calibration(results: Results) -> Chart:
    where = threshold_words(results)
    title = f"Calibration, {where}. Below the grey line, scores promise too much"
    chart = Chart(title, Axis("Score"), Axis("Share of boxes that are right"), has_diagonal=True)
    for number, method in enumerate(results.methods):
        scores = method.detection
        points = scores.calibration["score"], scores.calibration["precision"]
        chart.series.append(Series(method.name, *points, number))
        chart.series.append(Series("", *points, number, kind="dots"))
    return chart


# How well a model measures.

LENGTH_BINS = 15


def length_parts(results: Results) -> list[Any]:
    """The errors of length by species, and each common species' two distributions."""
    values = side_by_side(
        results,
        "detection",
        lambda s: s.classes[[*LENGTH_KEYS, *MEAN_KEYS]].dropna(subset="length_mae"),
    )
    if values.empty:
        return []
    title = f"Errors of length, and mean lengths, by species, {threshold_words(results)}"
    true_class, true_length = results.methods[0].detection.lengths["truth"]
    charts = [_recall_by_length(results)]
    for name in species_order(results, true_class)[:MOST_CLASSES]:
        sides: list[tuple[str, int | None, Floats]] = [
            ("Truth", None, true_length[true_class == name])
        ]
        for number, method in enumerate(results.methods):
            classes, length = method.detection.lengths["computed"]
            sides.append((method.name, number, length[classes == name]))
        edges = np.histogram_bin_edges(np.concatenate([side[2] for side in sides]), LENGTH_BINS)
        series = []
        for label, colour, length in sides:
            share = np.histogram(length, edges)[0] / max(len(length), 1)
            y = np.concatenate([[0], share, [0]])
            series.append(
                Series(
                    label,
                    np.append(edges[0], edges),
                    y,
                    colour,
                    0,
                    "steps-post",
                )
            )
        up = Axis.fitted("Share of measured boxes", [line.y for line in series])
        charts.append(
            Chart(
                f"{name}: lengths, of {len(sides[0][2]):,} true boxes",
                Axis("Length", edges[0], edges[-1]),
                up,
                series,
            )
        )
    return [charts, Numbers([Table(title, values, glossary_of(results, "detection"))])]


def _recall_by_length(results: Results) -> Chart:
    parts = {method.name: method.detection.recall_by_length for method in results.methods}
    first = parts[results.methods[0].name]
    rows = [
        f"{shortest:.4g} to {longest:.4g} ({boxes:,})"
        for shortest, longest, boxes in zip(
            first["shortest"], first["longest"], first["boxes"], strict=True
        )
    ]
    alike = {
        n: own["recall"]
        for n, own in parts.items()
        if np.array_equal(own["longest"], first["longest"])
    }
    return by_row(f"Recall by true length, {threshold_words(results)}", "Recall", rows, alike)
