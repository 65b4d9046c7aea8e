"""The answer, in plain sentences. The terminal and the page both open with it."""

from typing import Any

import pandas as pd

from viame_score.core.errors import counted, listing
from viame_score.core.metrics import COUNT, FACT, Metric, Metrics, score_words
from viame_score.core.names import DIRECTIONS, EVERYTHING
from viame_score.core.results import Method, Results
from viame_score.core.settings import Settings
from viame_score.report.presenter import Answer, headline_of, is_tracked, presenter_of, shown_keys
from viame_score.report.tables import Table, glossary_of, in_species_order, side_by_side
from viame_score.report.wording import (
    ERRORS,
    curve_words,
    cut_words,
    percent,
    threshold_words,
    with_guesses,
)

WHOSE_MOTA = (
    "That MOTA is motmetrics'. For TrackEval's, as on leaderboards, run hota --engine stock."
)
FEW_BOXES = 10  # a class with fewer is not called the weakest, if another has more


def lead(results: Results) -> str:
    """Which boxes the answers are of, and why."""
    points = results.at_operating_point().methods
    words = f"Scored {cut_words(points, lists_each=True)}"
    if aims := [m.cut.chosen_for for m in points if m.cut.chosen_for and not m.cut.keeps_every_box]:
        words += f", chosen on these data for the {aims[0]}. Expect a little worse on other data"
    if moot := [method.name for method in points if method.cut.is_moot]:
        words += f". Every box of {listing(moot)} has the same score, so no threshold can be chosen"
    is_cut = any(method.has_tracks and not method.cut.keeps_every_box for method in points)
    if results.is_overview and is_cut and results.settings.filter_by == "track":
        words += ". As in DIVE, a track is kept or dropped whole, by its last score"
    if results.is_of_itself:
        words += ". The model and the truth are the same files, so this says nothing of any model"
    return f"{words}."


def answers(results: Results, method: Method) -> list[Answer]:
    """What the results say of one method: at its operating point, and then over all scores."""
    point, keys = method.operating_point or method, shown_keys(results)
    is_raw, shown = _is_raw(method), list[Answer]()
    for key in keys:
        shown += presenter_of(results, key).answers(results, point)
    if not results.has_truth:
        return shown
    if "detection" in keys:
        shown += _over_all_thresholds(method) if is_raw else [*_found(point), *_named(point)]
    if "counts" in keys:
        is_uncut = not method.operating_point and method.cut.keeps_every_box
        counts = (
            _passage(point, results.settings)
            if results.settings.line
            else _counted(point, is_uncut)
        )
        shown = [*counts, *shown] if results.settings.line else [*shown, *counts]
    if "detection" in keys:
        shown += _measured(point)
    if "mot" in keys and point.has_tracks:
        shown += _tracked(point)
    if "detection" in keys:
        shown += _weakest(point, by="ap" if is_raw else "f1")
        shown += [] if is_raw else [*_commonest_error(point), *_to_publish(method)]
        shown += _costliest(method, results.settings.scores_lesser_guesses)
    elif "counts" in keys:
        shown += _worst_counted(point)
    if not shown or keys == ["mot"]:
        shown += _headlines(results, point)
    return shown


def by_species(results: Results) -> list[Table]:
    """One table by top class, at the operating point, the commonest first."""
    point, parts, glossary = results.at_operating_point(), [], Metrics()
    title = f"By species, {threshold_words(point)}"
    if "detection" in results.keys:
        kept = side_by_side(point, "detection", lambda scores: scores.top_classes)
        curves = side_by_side(results, "detection", _ranked_classes)
        glossary = glossary_of(results, "detection").including()
        glossary.describe("true_boxes", "True boxes", COUNT, FACT, "boxes in the truth")
        if all(map(_is_raw, results.methods)):
            parts.append(curves[["ap", "max_f1", "max_f1_threshold"]].reindex(kept.index))
            title = f"By species, {_ap_words(results)}"
        else:
            parts.append(kept[["recall", "precision"]])
            if len(curves):
                parts[0] = parts[0].assign(ap=curves["ap"])
                title += f"; {glossary['ap'].label} is {_ap_words(results)}"
        parts[0].insert(0, "true_boxes", kept["tp"] + kept["fn"])
    if "counts" in results.keys:
        counts = side_by_side(point, "counts", lambda s: s.seen)
        keys = headline_of(results, "counts")
        wanted = [*keys[:2], keys[-2]] if parts else keys
        if parts and results.methods[0].counts.statistic.unit == "image":
            parts[0] = parts[0].drop(columns="true_boxes")
        parts.append(counts[wanted])
        glossary = glossary_of(results, "counts").including(glossary)
    if not parts or not any(map(len, parts)):
        return []
    values = in_species_order(results, pd.concat(parts, axis=1))
    return [Table(title, values, glossary, is_ordered=True)]


def _is_raw(method: Method) -> bool:
    """Nobody runs a model with no threshold, so the precision of every faint box is no answer."""
    if method.operating_point or "detection" not in method.scores:
        return False
    return method.cut.keeps_every_box and not method.detection.has_one_score


def _ranked_classes(scores: Any) -> pd.DataFrame:
    return scores.classes[:0] if scores.has_one_score else scores.classes


def _ap_words(results: Results) -> str:
    return curve_words(results.methods) + with_guesses(results)


def _share(question: str, share: float, words: str, remark: str = "") -> Answer:
    """An answer such as "Found: 80% of the true boxes were found"."""
    return Answer(question, percent(share), f"{words}.", _MEANINGS[question], remark, share)


_MEANINGS = {
    "Found": "share of the true boxes",
    "Real": "share of the model's boxes",
    "Named": "share of those found with the right name",
    "Tracked": "animals followed for 80% of their time",
}


def _over_all_thresholds(method: Method) -> list[Answer]:
    scores = method.detection
    if not scores.overall["tp"]:
        return _found(method)
    threshold, best_f1, mean_ap = (scores.overall[k] for k in ("max_f1_threshold", "max_f1", "map"))
    best = scores.curves[EVERYTHING].set_index("threshold").loc[threshold]
    where = f"at threshold {score_words(threshold)}"
    there = (
        f"is {where}, on these data. There, {percent(best.recall)} of the true boxes were found, "
        f"and {percent(best.precision)} of the model's are real."
    )
    about_ap = f"is the {scores.metrics['map'].label}, {curve_words([method])}."
    return [
        Answer("Found and named", f"{mean_ap:.3f}", about_ap),
        Answer("Best F1", f"{best_f1:.3f}", there, "of finding, whatever the name", where, best_f1),
    ]


def _found(method: Method) -> list[Answer]:
    stats = method.detection.overall
    alarms = counted(stats["fp"], "false alarm")
    if stats["recall"] is None:
        return [Answer("Found", "n/a", f"No true box was scored. The model raised {alarms}.")]
    words = f"of the true boxes were found ({stats['tp']:,} of {stats['tp'] + stats['fn']:,})"
    if stats["fn"] and method.steps and not method.cut.keeps_every_box:
        more = f"{method.found_below:,}" if method.found_below else "none"
        words += f". A lower threshold could find {more} of the {stats['fn']:,} missed"
    shown = [_share("Found", stats["recall"], words, f"{stats['fn']:,} missed")]
    if stats["precision"] is not None:
        words = f"of the model's boxes are real, with {alarms}"
        shown.append(_share("Real", stats["precision"], words, alarms))
    return shown


def _named(method: Method) -> list[Answer]:
    scores = method.detection
    if scores.overall["top1"] is None or not scores.has_several_classes:
        return []
    return [_share("Named", scores.overall["top1"], "of those found have the right name")]


def _counted(method: Method, is_raw: bool) -> list[Answer]:
    scores, statistic = method.counts, method.counts.statistic
    total, true = scores.overall["computed_sum"], scores.overall["truth_sum"]
    what = "animals were counted" if statistic.unit == "image" else f"is the {statistic.total}"
    against = f"against a true {statistic.show(true)}"
    words = f"{what}, {against}"
    if true and abs(total - true) > 1e-9:
        words += f" ({percent(abs(total - true) / true)} too {'many' if total > true else 'few'})"
    gaps = scores.classes["computed_sum"] - scores.classes["truth_sum"]
    over, under = gaps[gaps > 1e-9].sum(), -gaps[gaps < -1e-9].sum()
    if over and under:
        words += (
            f". That hides errors both ways: {statistic.show(over)} too many of some species, "
            f"and {statistic.show(under)} too few of others"
        )
    # A total may be right by cancelling, so it is the error that has a better and a worse.
    shown = [Answer("Counted", statistic.show(total), f"{words}.", statistic.total, against)]
    shown += _count_error(method)

    best = scores.least_error_threshold() if is_raw else None
    lowest = min((steps.score.min() for steps in scores.steps.values() if len(steps)), default=None)
    if best is not None and best != lowest:
        advice = "would count best on these data. Here every box is counted, however unsure."
        shown.insert(0, Answer("Threshold", score_words(best), advice, "that would count best"))
    return shown


def _count_error(method: Method) -> list[Answer]:
    statistic = method.counts.statistic
    if (error := method.counts.overall[statistic.key("mae")]) is None:
        return []
    words = f"{statistic.things} are miscounted in {statistic.a_unit}, on average"
    return [
        Answer("Count error", f"{error:.2f}", f"{words}.", words.replace(" are", ""), "", -error)
    ]


def _passage(method: Method, settings: Settings) -> list[Answer]:
    stats, shown = method.counts.overall, []
    ways = [way for way in DIRECTIONS if f"truth_{way}" in stats]
    right, left = map(settings.word_for, DIRECTIONS)
    rows = {"net": ("Net passage", f"{right} minus {left}")}
    rows |= {way: (f"Passed {settings.word_for(way)}", "crossings of the line") for way in ways}
    for key, (question, meaning) in rows.items():
        against = f"against a true {stats[f'truth_{key}']:,}"
        words = f"({meaning}), {against}." if key == "net" else f"were counted, {against}."
        shown.append(Answer(question, f"{stats[f'computed_{key}']:,}", words, meaning, against))
    return shown + _count_error(method)


def _measured(method: Method) -> list[Answer]:
    scores = method.detection
    stats, by_class = scores.overall, scores.classes["length_mape"].dropna()
    if (error := stats["length_mape"]) is None:
        return []
    way = "short" if stats["length_bias"] < 0 else "long"
    words = (
        f"is the mean error in the length of those found, or {stats['length_mae']:.3g} in the "
        f"files' unit. On balance they are {abs(stats['length_bias']):.3g} too {way}. The model's "
        f"mean length is {stats['computed_length_mean']:.4g}, against a true "
        f"{stats['truth_length_mean']:.4g}."
    )
    recall = scores.recall_by_length["recall"]
    if len(recall) > 1:
        words += f" It found {percent(recall[0])} of the shortest, "
        words += f"and {percent(recall[-1])} of the longest."
    if len(by_class) > 1:
        words += f" The error is largest for {by_class.idxmax()}, at {by_class.max():.1%}."
    return [Answer("Measured", f"{error:.1%}", words, "mean error in length", "", -error)]


def _tracked(method: Method) -> list[Answer]:
    stats = method.mot.overall
    if not (animals := stats["num_unique_objects"]):
        return []
    changes = counted(stats["num_switches"], "change of id", "changes of id")
    were = counted(animals, "animal was", "animals were")
    words = f"of {were} followed for 80% of their time, with {changes}"
    return [_share("Tracked", stats["mostly_tracked"] / animals, words, changes)]


def _weakest(method: Method, by: str) -> list[Answer]:
    scores = method.detection
    table = (scores.classes if by == "ap" else scores.top_classes).assign(
        true=lambda rows: rows["tp"] + rows["fn"]
    )
    table = table[table["true"] >= (FEW_BOXES if (table["true"] >= FEW_BOXES).sum() > 1 else 1)]
    if len(table) < 2 or table[by].min() == 1:
        return []
    name = table[by].idxmin()
    row = table.loc[name]
    if by == "ap":
        label = scores.metrics["ap"].label
        return [
            Answer("Weakest species", name, f"has an {label} of {row['ap']:.3f}.", f"by {label}")
        ]
    words = f"is found and named {percent(row['recall'])} of the time"
    words += f", and {percent(row['precision'])} of its boxes are right." if row["tp"] else "."
    taken_for = scores.confusion.loc[name].drop(name).iloc[:-1]
    mistaken = scores.confusion[name].drop(name).iloc[:-1]
    if taken_for.max() >= max(mistaken.max(), 1):
        amount = percent(taken_for.max() / row["true"])
        words += f" It is taken for {taken_for.idxmax()} {amount} of the time."
    elif mistaken.max():
        words += f" {counted(mistaken.max(), 'box', 'boxes')} of {mistaken.idxmax()} took its name."
    else:
        words += " It is never confused with another."
    return [Answer("Weakest species", name, words, "by F1")]


def _commonest_error(method: Method) -> list[Answer]:
    errors = method.detection.errors
    kind = max(errors, key=errors.__getitem__)
    label, meaning = ERRORS[kind]
    words = f"({counted(errors[kind], 'box', 'boxes')}): {meaning}."
    return [Answer("Commonest error", label, words, "in boxes")] if errors[kind] else []


def usual_figures(method: Method) -> dict[str, tuple[Metric, float]]:
    """Those that papers quote, by key. They are of the plain scores, not of the operating point."""
    modes: dict[str, str] = {}
    if not method.detection.has_one_score:
        modes |= {"map": "detection", "map50_95": "detection"}
    if is_tracked(method):
        modes |= {"hota": "hota", "idf1": "mot", "mota": "mot"}
    return {
        key: (method[mode].metrics[key], value)
        for key, mode in modes.items()
        if mode in method.scores and (value := method[mode].overall[key]) is not None
    }


def _to_publish(method: Method) -> list[Answer]:
    if not (figures := usual_figures(method)):
        return []
    listed = ", ".join(f"{m.label} {m.show(value)}" for m, value in figures.values())
    listed += f". {WHOSE_MOTA}" if "mota" in figures else "."
    if method.cut.keeps_every_box:
        return [Answer("To publish", "", f"With no threshold: {listed}")]
    where = curve_words([method])
    return [Answer("Usual figures", "", f"{where[0].upper()}{where[1:]}: {listed}")]


def _costliest(method: Method, has_other_map: bool) -> list[Answer]:
    """Costs go by top class, so where `map` does not, they come with a mAP of their own."""
    scores = method.detection
    kind = max(scores.errors, key=lambda kind: scores.error_costs[kind] or 0)
    cost, now = scores.error_costs[kind] or 0, scores.top_class_map
    if scores.has_one_score or cost < 0.0005:
        return []
    mean_ap = "the mAP of the first guesses" if has_other_map else "mAP"
    words = (
        f"hurt most. Without them, {mean_ap} would rise from {now:.3f} to {now + cost:.3f}, "
        f"{curve_words([method])}."
    )
    return [Answer("Costliest error", ERRORS[kind][0], words)]


def _worst_counted(method: Method) -> list[Answer]:
    scores = method.counts
    statistic, table = scores.statistic, scores.classes
    error = table[scores.key("mae")].fillna(0)
    if len(table) < 2 or not error.any():
        return []
    name = error.idxmax()
    computed, true = (statistic.show(table.loc[name, f"{s}_sum"]) for s in ("computed", "truth"))
    words = (
        f"is out by {error[name]:.2f} {statistic.a_unit}, and adds up to "
        f"{computed} against a true {true}."
    )
    return [Answer("Most miscounted", name, words, "species")]


def _headlines(results: Results, method: Method) -> list[Answer]:
    """For a mode with no sentences of its own: its chief figures, and what they mean."""
    figures = (
        (method[mode].metrics[key], method[mode].overall[key])
        for mode in shown_keys(results)
        for key in headline_of(results, mode)
    )
    return [Answer.of(metric, value) for metric, value in figures]
