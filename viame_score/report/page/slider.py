"""The threshold slider. Its values at every stop are worked out here, for the page to look up."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from viame_score.core.arrays import Floats, Ints
from viame_score.core.metrics import Metric, score_words
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Method, Results
from viame_score.core.steps import Steps
from viame_score.report.charts import MOST_CLASSES, Axis, Chart, Series
from viame_score.report.tables import species_order
from viame_score.scorers.detection import scorer as detection

MOST_ROWS = 150


@dataclass(frozen=True)
class Row:
    names: list[str]
    cells: list[tuple[str, str]]  # the value at first, and JSON of those at every stop


@dataclass(frozen=True)
class Slider:
    thresholds: list[str]
    start: int
    basis: str  # what its values are of
    marked: dict[str, int]  # the stops that have a button, by its words
    headings: list[str]
    metrics: list[Metric]
    rows: list[Row]
    # The first row in which a wrong name counts as an error, if that is not so of those above.
    first_named_row: int | None
    species_left_out: int
    charts: list[list[Chart]]


def slider_of(results: Results) -> Slider | None:
    """None unless the results have boxes or counts whose scores differ."""
    first = results.methods[0]
    keys = [key for key in ("detection", "counts") if key in results.keys]
    every = (s.score for m in results.methods for part in _steps(m) for s in part.values())
    scores = np.concatenate([np.zeros(0), *every])
    if not len(scores) or not np.ptp(scores):
        return None
    best = {m.name: t for m in results.methods if (t := _best(m)) is not None}
    stops = _stops(scores, list(best.values()), results.settings.threshold)
    # It starts where the answer is: at any given cut, or else at the last method's best.
    is_given = not (results.keeps_every_box and best)
    start = 0 if is_given else int(np.searchsorted(stops, list(best.values())[-1]))

    values = {method.name: _values(method, stops) for method in results.methods}
    sizes = {name: size for method in results.methods for name, size in _sizes(method).items()}
    names = [EVERYTHING, *species_order(results, sizes)][: MOST_ROWS // len(values) + 1]
    left_out = len(sizes) + 1 - len(names)
    names = names[:1] if len(names) == 2 else names  # one class is all of them
    glossary = first[keys[0]].metrics.including(*(first[key].metrics for key in keys[1:]))
    rows = []
    for name in names:
        for method, by_class in values.items():
            if name in by_class:
                shown = [list(map(glossary[k].show, v.tolist())) for k, v in by_class[name].items()]
                cells = [
                    (texts[start], json.dumps(texts, separators=(",", ":"))) for texts in shown
                ]
                label = _label(name, "detection" in keys and len(names) > 1)
                rows.append(Row([label, method] if len(values) > 1 else [label], cells))
    return Slider(
        thresholds=[
            score_words(stop, 3 if stop in best.values() else 6) for stop in stops.tolist()
        ],
        start=start,
        basis=_basis(results),
        marked={
            f"Best for {name}: {score_words(threshold)}": int(np.searchsorted(stops, threshold))
            for name, threshold in best.items()
        },
        headings=["Species", "Model"][: len(rows[0].names)],
        metrics=[glossary[key] for key in values[first.name][EVERYTHING]],
        rows=rows,
        first_named_row=len(values) if "detection" in keys and len(names) > 1 else None,
        species_left_out=left_out,
        charts=_charts(
            values, names, stops, {key: m.label for key, m in glossary.described.items()}
        ),
    )


def _label(name: str, ignores_names: bool) -> str:
    if name != EVERYTHING:
        return name
    return "Any animal, names ignored" if ignores_names else "All species"


def _basis(results: Results) -> str:
    if results.is_overview and results.settings.filter_by == "track":
        if results.is_of_stills:
            return "It works as DIVE's does."
        return "Like DIVE's, it keeps or drops whole tracks."
    return "It gives what --threshold would."


def _steps(method: Method) -> list[Mapping[str, Steps]]:
    """Those of finding and then of counting, as far as it has them."""
    steps: list[Mapping[str, Steps]] = []
    if "detection" in method.scores:
        at_point = method.operating_point and method.operating_point.steps
        steps.append(at_point or method.detection.steps)
    if "counts" in method.scores:
        steps.append(method.counts.steps)
    return steps


def _best(method: Method) -> float | None:
    if point := method.operating_point:
        return point.threshold if point.cut.chosen_for and not point.cut.is_moot else None
    if "detection" in method.scores:
        scores = method.detection
        return None if scores.has_one_score else scores.overall["max_f1_threshold"]
    return method.counts.least_error_threshold()


def _hits_and_boxes(method: Method, name: str, stops: Floats) -> Ints:
    """From the operating point up they are its own, as distractors take other boxes there."""
    point, nothing = method.operating_point or method, Steps.of_hits(np.zeros(0), np.zeros(0, bool))
    kept = point.detection.steps.get(name, nothing).at(stops)
    if point.threshold is None:
        return kept
    return np.where(
        stops[:, None] >= point.threshold, kept, _steps(method)[0].get(name, nothing).at(stops)
    )


def _stops(scores: Floats, best: list[float], floor: float | None) -> Floats:
    """Hundredths; and the scores' own quantiles, since they may crowd near 0 or 1."""
    stops = [float(f"{score:.4g}") for score in np.quantile(scores, np.linspace(0, 1, 21))]
    is_usual = scores.min() >= 0 and scores.max() <= 1
    if is_usual:
        stops = [stop for stop in stops if not 0.01 < stop < 0.99] + (np.arange(101) / 100).tolist()
    else:
        stops += [float(f"{score:.4g}") for score in np.linspace(scores.min(), scores.max(), 81)]
    if min(stops) > scores.min():  # the first stop keeps every box
        stops.append(scores.min())
    every = np.unique([*stops, *best, *([] if floor is None else [floor])])
    return every if floor is None else every[every >= floor]


def _sizes(method: Method) -> dict[str, float]:
    if "detection" in method.scores:
        table = (method.operating_point or method).detection.top_classes
        names = sorted(_steps(method)[0].keys() - {EVERYTHING})
        return (table["tp"] + table["fn"]).reindex(names, fill_value=0).to_dict()
    return method.counts.seen["truth_sum"].to_dict()


def _values(method: Method, stops: Floats) -> dict[str, dict[str, Floats]]:
    """By class and metric, the value at each of the stops."""
    sizes = _sizes(method)
    values: dict[str, dict[str, Floats]] = {name: {} for name in (EVERYTHING, *sizes)}
    if "detection" in method.scores:
        for name, truth in {EVERYTHING: sum(sizes.values()), **sizes}.items():
            hits, boxes = _hits_and_boxes(method, name, stops).T
            keys = ("precision", "recall", "fp", "fn")
            values[name] = detection.METRICS.only(keys).evaluate(
                {"matches": hits, "computed": boxes, "truth": np.array(truth)}
            )
    if "counts" in method.scores:
        for name, of_counts in method.counts.at_thresholds(stops, list(values)).items():
            values[name] |= of_counts
    return values


def _charts(
    values: dict[str, dict[str, dict[str, Floats]]],
    names: list[str],
    stops: Floats,
    labels: dict[str, str],
) -> list[list[Chart]]:
    """The curves of finding, and then that of counting."""
    counting: list[Chart] = []
    charts, keys = [], list(next(iter(values.values()))[EVERYTHING])
    for method, by_class in values.items():
        if "recall" not in keys:
            break
        title = f"{method}: precision against recall. Higher and further right is better"
        charts.append(Chart(title, Axis("Recall"), Axis("Precision")))
        for colour, name in enumerate(names[: MOST_CLASSES + 1], -1):
            if name in by_class:
                points = by_class[name]["recall"], by_class[name]["precision"]
                label = _label(name, len(names) > 1)
                ink = None if colour < 0 else colour
                charts[-1].series.append(Series(label, *points, ink, follows_slider=True))
    if (error := keys[-1]).endswith("mae"):
        curves = {method: by_class[EVERYTHING][error] for method, by_class in values.items()}
        # With no threshold the error may be huge, which would flatten the part that matters.
        top = [min(curve.max(), 2 * max(curve[-1], curve.min())) for curve in curves.values()]
        across, down = Axis.fitted("Threshold", stops), Axis.fitted(labels[error], top)
        lines = [
            Series(method, stops, curve, number, number, follows_slider=True)
            for number, (method, curve) in enumerate(curves.items())
        ]
        title = f"{labels[error]} against the threshold. Lower is better"
        counting.append(Chart(title, across, down, lines))
    return [charts + counting] if len(charts) == 1 else [charts, counting]
