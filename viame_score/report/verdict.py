"""Which model is better, in words.

More false alarms can raise recall, and can mend a count that is too low. So where the truth has
boxes, the verdict rests only on mAP, mAP50-95, F1 and IDF1, which they cannot improve. Of those,
only mAP judges names, so where it cannot be compared, the mean of the classes' F1 does that.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from viame_score.core.metrics import HIGH, LOW, Metric, Metrics, score_words
from viame_score.core.results import DIFFERENCE, Method, Results
from viame_score.report.charts import Chart, by_row
from viame_score.report.presenter import Answer, shown_keys
from viame_score.report.tables import Table, has_names, in_species_order, species_order
from viame_score.report.wording import (
    Finding,
    all_of,
    curve_words,
    threshold_words,
    with_interval,
)
from viame_score.scene.notes import is_saved_lower, lowest_scores_differ, uncounted_differ

LEAST_CHANGE = 0.005  # in a species' figure, for the verdict to name it


class _Measure(NamedTuple):
    mode: str
    key: str
    class_key: str = ""  # if classes have such a figure
    decides: bool = True

    @property
    def is_of_curve(self) -> bool:
        return self.key in ("map", "map50_95")

    def scores(self, method: Method) -> Any:
        """mAP is of the whole curve; the others are at any operating point."""
        return (method if self.is_of_curve else method.operating_point or method)[self.mode]

    def metric(self, method: Method) -> Metric:
        return method[self.mode].metrics[self.key]

    def merit(self, method: Method) -> float:
        """Its value, signed so that higher is better."""
        value = self.scores(method).overall[self.key]
        if value is None:
            return -math.inf
        return -value if self.metric(method).better == LOW else value


class _Comparison(NamedTuple):
    """One method against another: the labels of the measures, by how each came out."""

    better: list[str]
    worse: list[str]
    unclear: list[str]
    untested: list[str]  # with the two values

    @property
    def is_win(self) -> bool:
        return bool(self.better) and not self.worse


def verdicts(results: Results) -> list[Finding]:
    """Which method is best, if there are over two; and how each compares with the first."""
    first, *others = results.methods
    measures = [measure for measure in _measures(results) if measure.decides]
    if not measures:
        return []
    findings = [_best(results.methods, measures)] if len(others) > 1 else []
    for method in others:
        claim, detail = _verdict(method, first, measures)
        parts = detail, _by_species(method, first, measures), _at_own_best(method, first)
        findings.append(Finding(claim, " ".join(filter(None, parts))))
    return findings


def figures(results: Results, method: Method) -> list[Answer]:
    """The measures of boxes that the verdict rests on, to set beside the other methods'."""
    shown = []
    for measure in _measures(results):
        if measure.mode == "counts":
            continue
        answer = Answer.of(measure.metric(method), measure.scores(method).overall[measure.key])
        if measure.is_of_curve:
            merit = None if lowest_scores_differ(results.methods) else answer.merit
            answer = answer._replace(meaning=curve_words(results.methods), merit=merit)
        shown.append(answer)
    return shown


class Regression(NamedTuple):
    """The last method against the first."""

    verdict: str
    tested: list[str]  # the labels of the measures that could be told from chance
    is_worse: bool  # in any of those


def regression(results: Results) -> Regression:
    measures = [measure for measure in _measures(results) if measure.decides]
    first, last = results.methods[0], results.methods[-1]
    if not measures:
        return Regression("This mode has no measure that compares models; all has.", [], False)
    better, worse, unclear, _ = _compare(last, first, measures)
    verdict = f"{_verdict(last, first, measures)} {_at_own_best(last, first)}".strip()
    return Regression(verdict, [*better, *worse, *unclear], bool(worse))


def charts(results: Results) -> list[list[Chart]]:
    """Each later method's differences from the first: overall, and then by species."""
    measures, (first, *others) = _measures(results), results.methods
    if not others:
        return []
    change = f"Change from {first.name} to {others[0].name if len(others) == 1 else 'each model'}"
    at_point = threshold_words(results.at_operating_point())

    def of_boxes(drawn: list[_Measure]) -> str:
        """Which boxes the measures are of, as in "F1 and IDF1 at threshold 0.5"."""
        labels = [m.metric(first).label for m in drawn if not m.is_of_curve]
        return f", with {all_of(labels)} {at_point}" if labels else ""

    overall, by_species = [], []
    for better, side in ((HIGH, "Right"), (LOW, "Left")):
        alike = [m for m in measures if m.metric(first).better == better]
        columns = {o.name: [_difference(m, o, first) for m in alike] for o in others}
        if any(not math.isnan(span[0]) for spans in columns.values() for span in spans):
            hint = f"{side} of 0 is better; a bar that crosses 0 may be chance"
            title = f"{change}{of_boxes(alike)}. {hint}"
            overall.append(by_row(title, "Change", [m.metric(first).label for m in alike], columns))
    for measure in filter(lambda measure: measure.class_key, measures):
        gains = {other.name: _class_gains(measure, other, first) for other in others}
        names = species_order(results, (name for table in gains.values() for name in table.index))
        if len(names) > 1:
            label = first[measure.mode].metrics[measure.class_key].label
            columns = {name: table.reindex(names) for name, table in gains.items()}
            where = curve_words(results.methods) if measure.is_of_curve else at_point
            title = f"{change}: {label} by species, {where}"
            by_species.append(by_row(title, "Change", names, columns))
    return [list(map(_without_first_colour, drawn)) for drawn in (overall, by_species)]


def _without_first_colour(chart: Chart) -> Chart:
    """So the later methods keep the colours that they have elsewhere."""
    return replace(chart, series=[replace(s, colour=n) for n, s in enumerate(chart.series, 1)])


def _difference(measure: _Measure, method: Method, first: Method) -> list[float]:
    """The difference, and the ends of any interval."""
    if (span := _span(measure, method, first)) is not None:
        return span.tolist()
    ours, theirs = (measure.scores(m).overall[measure.key] for m in (method, first))
    is_unknown = None in (ours, theirs) or obstacle(method, first)
    return [math.nan if is_unknown else ours - theirs, math.nan, math.nan]


def tables(results: Results) -> list[Table]:
    """Each method's measures, and its differences overall and by species."""
    measures, (first, *others) = _measures(results), results.methods
    if not (measures and others):
        return []
    where = threshold_words(results.at_operating_point())
    if any(measure.is_of_curve for measure in measures):
        where += f"; AP and mAP are {curve_words(results.methods)}"
    glossary = Metrics({m.key: m.metric(first) for m in measures})
    rows = {m.name: {s.key: _own(s, m) for s in measures} for m in results.methods}
    for method in others:
        rows[f"{method.name} minus {first.name}"] = {
            s.key: _gain(s, method, first) for s in measures
        }
    overall = pd.DataFrame.from_dict(rows, "index", object).rename_axis("method")
    shown = [Table(f"With 95% intervals, {where}", overall, glossary, is_summary=True)]

    by_class: dict[tuple[str, str], dict[str, str]] = {}
    for measure in filter(lambda measure: measure.class_key, measures):
        metric = glossary.described[measure.class_key] = first[measure.mode].metrics[
            measure.class_key
        ]
        for method in others:
            for name, span in _class_gains(measure, method, first).iterrows():
                text = with_interval(metric, span, "+") or _signed(metric, span.iloc[0])
                by_class.setdefault((name, method.name), {})[measure.class_key] = text
    if by_class:
        values = pd.DataFrame.from_dict(by_class, "index", object).rename_axis(["class", "method"])
        later = "each model" if others[1:] else others[0].name
        title = f"Change from {first.name} to {later}, by species, {where}"
        shown.append(Table(title, in_species_order(results, values), glossary))
    return shown


def _measures(results: Results) -> list[_Measure]:
    keys, measures = shown_keys(results), []
    if "detection" in keys:
        are_ranked = not any(method.detection.has_one_score for method in results.methods)
        if are_ranked:
            measures.append(_Measure("detection", "map", "ap"))
            if results.settings.matches_by_overlap:
                measures.append(_Measure("detection", "map50_95"))
        if results.has_operating_point or not (results.keeps_every_box and are_ranked):
            measures.append(_Measure("detection", "f1", "f1"))
            if has_names(results) and (not are_ranked or lowest_scores_differ(results.methods)):
                measures.append(_Measure("detection", "mean_f1"))
    if all(method.has_tracks for method in results.methods):
        if "mot" in keys:
            measures.append(_Measure("mot", "idf1"))
        if "hota" in keys and not measures:
            measures.append(_Measure("hota", "hota"))
    if "counts" in keys and results.has_truth:
        key = results.methods[0].counts.key("mae")
        decides = not measures
        measures.append(_Measure("counts", key, key, decides))
        if decides:  # errors that all go one way spoil a total, though they are no larger
            measures.append(_Measure("counts", "bias_size"))
    return measures


def _compare(method: Method, other: Method, measures: list[_Measure]) -> _Comparison:
    comparison = _Comparison([], [], [], [])
    for measure in measures:
        metric, span = measure.metric(method), _span(measure, method, other)
        leader, follower = sorted([method, other], key=measure.merit, reverse=True)
        if measure.is_of_curve and _may_lead_by_faint_boxes(measure, leader, follower):
            continue
        if span is None:
            values = (metric.show(measure.scores(m).overall[measure.key]) for m in (method, other))
            comparison.untested.append(f"{metric.label} {' against '.join(values)}")
        elif span["difference_low"] <= 0 <= span["difference_high"]:
            comparison.unclear.append(metric.label)
        else:
            is_better = (span["difference"] > 0) != (metric.better == LOW)
            (comparison.better if is_better else comparison.worse).append(metric.label)
    return comparison


def _may_lead_by_faint_boxes(measure: _Measure, leader: Method, follower: Method) -> bool:
    """Whether a lead in mAP may come from how far down the boxes were saved."""
    if is_saved_lower(leader, follower):
        return True
    if not (leader.operating_point and follower.operating_point):
        return False
    plain, kept = (
        {method.detection.overall[measure.key] for method in pair}
        for pair in ((leader, follower), (leader.operating_point, follower.operating_point))
    )
    return len(kept) == 1 < len(plain)  # the whole lead is in boxes that neither keeps


def _best(methods: list[Method], measures: list[_Measure]) -> Finding:
    """The method that beats most others beyond chance; of equals, the one with the best figure."""
    beaten = {
        m.name: [o.name for o in methods if o is not m and _compare(m, o, measures).is_win]
        for m in methods
    }
    figure = next((measure for measure in measures if not measure.is_of_curve), measures[0])
    if figure.is_of_curve and lowest_scores_differ(methods):
        return Finding(f"Their mAP cannot say which of the {len(methods)} models is best; run all.")
    best = max(methods, key=lambda method: (len(beaten[method.name]), figure.merit(method)))
    rivals = [m.name for m in methods if m is not best and m.name not in beaten[best.name]]
    start = f"Of the {len(methods)} models, {best.name}"
    if not rivals:
        return Finding(f"{start} is the best.", "It beats each of the others, beyond chance.")
    if beaten[best.name]:
        detail = f"It beats {all_of(beaten[best.name])} beyond chance, but not {all_of(rivals)}."
        return Finding(f"{start} seems the best.", detail)
    metric = figure.metric(best)
    leaders = [method.name for method in methods if figure.merit(method) == figure.merit(best)]
    return Finding(
        f"None of the {len(methods)} models is shown to be the best beyond chance.",
        f"{all_of(leaders)} {'have' if leaders[1:] else 'has'} the best {metric.label}, "
        f"{metric.show(figure.scores(best).overall[figure.key])}.",
    )


def _verdict(method: Method, first: Method, measures: list[_Measure]) -> Finding:
    better, worse, unclear, untested = _compare(method, first, measures)
    both = f"{method.name} and {first.name}"
    if not (better or worse or unclear or untested):
        return Finding(
            f"The mAP of {both} cannot be compared, as their lowest scores differ; run all."
        )
    if not (better or worse or unclear):
        if cause := obstacle(method, first):
            return Finding(cause)
        return Finding(
            f"Telling {both} apart from chance takes five or more sequences, or still images.",
            f"{method.name} has {all_of(untested)}.",
        )

    details = []
    start = f"{method.name} is {'better' if better else 'worse'} than {first.name}"
    if better and worse:
        claim = f"{start} in {all_of(better)}, but worse in {all_of(worse)}."
    elif better or worse:
        claim = f"{start}, beyond chance, in {all_of(better + worse)}."
    else:
        claim = f"There is no clear difference between {both} in {all_of(unclear)}."
    if unclear and (better or worse):
        details.append(f"The difference in {all_of(unclear)} may be chance.")
    ours, theirs = _sequences(method), _sequences(first)
    if ours != theirs:
        details.append(f"That is on the {len(ours & theirs):,} sequences that both have.")
    return Finding(claim, " ".join(details))


def _by_species(method: Method, first: Method, measures: list[_Measure]) -> str:
    """The species that gained most and lost most, by the measure nearest to what a user sees."""
    of_species = [measure for measure in measures if measure.class_key]
    if not of_species:
        return ""
    measure = min(of_species, key=lambda measure: measure.is_of_curve)
    if measure.is_of_curve and lowest_scores_differ([method, first]):
        return ""
    gains = _class_gains(measure, method, first)
    metric = first[measure.mode].metrics[measure.class_key]
    merit = -gains["difference"] if metric.better == LOW else gains["difference"]
    is_clear = (gains["difference_low"] > 0) | (gains["difference_high"] < 0)

    parts, named = [], []
    verbs = ("erred less", "erred more") if metric.better == LOW else ("gained", "lost")
    for verb, size in zip(verbs, (merit, -merit), strict=True):
        changed = size[size >= LEAST_CHANGE].sort_values(ascending=False, kind="stable").index
        if len(changed):
            each = [f"{n} ({_signed(metric, gains['difference'][n])})" for n in changed[:3]]
            if len(changed) > 3:
                each.append(f"{len(changed) - 3:,} more")
            parts.append(f"{verb} on {all_of(each)}")
            named += list(changed[:3])
    if len(gains) < 2 or not parts:
        return ""
    words = f"In {metric.label}, {method.name} {', and '.join(parts)}."
    doubtful = [name for name in named if not is_clear[name]]
    if len(doubtful) == len(named):
        return f"{words} That may be chance."
    return f"{words} For {all_of(doubtful)}, that may be chance." if doubtful else words


def _at_own_best(method: Method, first: Method) -> str:
    """A further sentence, if the threshold that was given changes which of the two leads."""
    points = [one.operating_point for one in (method, first) if one.operating_point]
    ours, theirs = [point.best for point in points] or [None, None]
    if not (ours and theirs) or obstacle(method, first):
        return ""
    metric = method[ours.mode].metrics[ours.key]
    given = [point[ours.mode].overall[ours.key] or 0 for point in points]
    lead, own_lead = (np.sign(round(a - b, 9)) for a, b in (given, (ours.value, theirs.value)))
    if lead == own_lead:
        return ""
    if own_lead:
        leader = method if (own_lead > 0) != (metric.better == LOW) else first
        order = f"{leader.name} has the better {metric.label}"
    else:
        order = f"they have the same {metric.label}"
    each = (
        f"{one.name} {metric.show(best.value)} at {score_words(best.threshold)}"
        for one, best in ((method, ours), (first, theirs))
    )
    return f"But at each one's own best threshold, {order}: {', and '.join(each)}."


def _sequences(method: Method) -> frozenset[str]:
    return next((s.sample.sequences for s in method.scores.values() if s.sample), frozenset())


def obstacle(method: Method, first: Method) -> str | None:
    """Why two methods' own figures are not of the same animals, if they are not."""
    start = f"{method.name} and {first.name} cannot be compared, as they"
    if _sequences(method) != _sequences(first):
        return f"{start} were scored on different sequences. Give both the same ones."
    if "counts" in method.scores and uncounted_differ(method, first):
        return f"{start} did not count the same classes."
    return None


def _span(measure: _Measure, method: Method, other: Method) -> pd.Series | None:
    table = measure.scores(method).differences.get(other.name)
    if table is None or measure.key not in table.frame.index:
        return None
    span = table.frame.loc[measure.key]
    return None if span.isna().any() else span


def _own(measure: _Measure, method: Method) -> Any:
    scores = measure.scores(method)
    if scores.intervals is None or measure.key not in scores.intervals.index:
        return scores.overall[measure.key]
    return with_interval(measure.metric(method), scores.intervals.loc[measure.key].iloc[:3])


def _gain(measure: _Measure, method: Method, first: Method) -> str | None:
    span, metric = _difference(measure, method, first), measure.metric(method)
    return with_interval(metric, span, "+") or (
        None if math.isnan(span[0]) else _signed(metric, span[0])
    )


def _class_gains(measure: _Measure, method: Method, first: Method) -> pd.DataFrame:
    ours, theirs = measure.scores(method), measure.scores(first)
    table = ours.class_intervals
    if table is not None and "difference" in table and measure.class_key in table.index.unique(1):
        gains = table.xs(measure.class_key, level="metric")[DIFFERENCE]
    else:
        plain = ours.classes[measure.class_key] - theirs.classes[measure.class_key]
        plain = plain[:0] if obstacle(method, first) else plain
        gains = plain.to_frame("difference").reindex(columns=DIFFERENCE)
    return gains.dropna(subset="difference")


def _signed(metric: Metric, value: float) -> str:
    return format(value, "+" + metric.style.lstrip("+"))
