"""The answer, in plain sentences. The terminal and the page both open with it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from viame_score.core.errors import counted
from viame_score.core.metrics import COUNT, FACT, Metrics
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Method, Results
from viame_score.report.presenter import headline_of, shown_keys
from viame_score.report.tables import Table, glossary_of, side_by_side
from viame_score.report.wording import ERRORS, percent, score_words, threshold_words

FEW_BOXES = 10  # a class with fewer is not called the weakest, if another has more


class Answer(NamedTuple):
    question: str
    figure: str
    words: str  # which follow the figure


def lead(results: Results) -> str:
    """Which threshold the answers of the `results` are at, and why."""
    point = results.at_operating_point()
    where = threshold_words(point)
    if not results.has_operating_point or all(m.threshold is None for m in point.methods):
        return f"Scored {where}."
    aim = "least count error" if results.settings.truth_is_counts else "best F1"
    return (
        f"Scored {where}, chosen on these data for the {aim}. Expect a little worse on other data."
    )


def answers(results: Results, method: Method) -> list[Answer]:
    """What the `results` say of one `method`, at its operating point if it has one."""
    point, keys = method.operating_point or method, shown_keys(results)
    is_raw = results.keeps_every_box(point)
    found = []
    if "detection" in keys and is_raw and not results.has_operating_point:
        found += _over_all_thresholds(point)
    elif "detection" in keys:
        found += [*_found(point), *_named(method, point)]
    if "counts" in keys:
        found += _passage(point) if results.settings.line else _counted(point, is_raw)
    if "mot" in keys:
        found += _tracked(point)
    if "detection" in keys:
        found += [*_weakest(point, by="ap" if is_raw else "f1"), *_costliest(point)]
    elif "counts" in keys:
        found += _worst_counted(point)
    if "sweep" in keys:
        found += _tuned(point)
    return found


def by_species(results: Results) -> list[Table]:
    """One table of the `results` by top class, at the operating point, the commonest first."""
    point, parts, glossary = results.at_operating_point(), [], Metrics()
    if "detection" in results.keys:
        found = side_by_side(point, "detection", lambda scores: scores.top_classes)
        ap = side_by_side(results, "detection", lambda scores: scores.top_classes)["ap"]
        parts.append(found[["recall", "precision"]].assign(ap=ap))
        parts[0].insert(0, "true_boxes", found["tp"] + found["fn"])
        glossary = glossary_of(results, "detection").including()
        glossary.describe("true_boxes", "True boxes", COUNT, FACT, "boxes in the truth")
    if "counts" in results.keys:
        counts = side_by_side(point, "counts", lambda s: s.classes[s.classes["n"] > 0])
        keys = headline_of(results, "counts")
        wanted = [*keys[:2], keys[-2]] if parts and not results.settings.line else keys
        if parts and wanted[0] == "truth_total":
            parts[0] = parts[0].drop(columns="true_boxes")
        parts.append(counts[wanted])
        glossary = glossary_of(results, "counts").including(glossary)
    if not parts or not any(map(len, parts)):
        return []
    values = pd.concat(parts, axis=1)
    size = values.filter(regex="^tru").iloc[:, 0].groupby(level="class").transform("max")
    values = values.iloc[(-size.fillna(0)).argsort(kind="stable")]
    title = f"By species, {threshold_words(point)}" + (
        "; AP is over all thresholds" * ("ap" in values)
    )
    return [Table(title, values, glossary, is_ordered=True)]


def _over_all_thresholds(method: Method) -> list[Answer]:
    """Nobody runs a model with no threshold, so its raw precision is no answer."""
    scores = method["detection"]
    threshold = scores.overall["max_f1_threshold"]
    if threshold is None:
        return _found(method)
    [(hits, boxes)] = scores.steps[EVERYTHING].at(np.array([threshold]))
    recall = hits / (scores.overall["tp"] + scores.overall["fn"])
    return [
        Answer(
            "Found and named", f"{scores.overall['map']:.3f}", "is the mAP, over all thresholds."
        ),
        Answer(
            "Best threshold",
            score_words(threshold),
            f"gives the best F1 on these data. There, {percent(recall)} of the true boxes were "
            f"found, and {percent(hits / boxes)} of the model's boxes are real.",
        ),
    ]


def _found(method: Method) -> list[Answer]:
    stats = method["detection"].overall
    alarms = counted(stats["fp"], "false alarm")
    if stats["recall"] is None:
        return [Answer("Found", "n/a", f"No true box was scored. The model raised {alarms}.")]
    share = f"of the true boxes were found ({stats['tp']:,} of {stats['tp'] + stats['fn']:,})."
    found = [Answer("Found", percent(stats["recall"]), share)]
    if stats["precision"] is not None:
        real = f"of the model's boxes are real, with {alarms}."
        found.append(Answer("Real", percent(stats["precision"]), real))
    return found


def _named(method: Method, point: Method) -> list[Answer]:
    right, mean_ap = (
        point["detection"].overall["top1"],
        method["detection"].top_classes["ap"].mean(),
    )
    if right is None:
        return []
    words = f"of those found have the right name. mAP is {mean_ap:.3f}."
    return [Answer("Named", percent(right), words)]


def _counted(method: Method, is_raw: bool) -> list[Answer]:
    scores, of_stills = method["counts"], method.survey == "stills"
    stats = scores.overall
    total, true = (
        stats[f"{side}_total" if of_stills else f"{side}_maxn_total"]
        for side in ("computed", "truth")
    )
    error = stats["frame_mae" if of_stills else "mae"]
    words = "animals were counted" if of_stills else "is the sum of MaxN"
    words += f", against a true {true:,}"
    if true and total != true:
        words += f" ({percent(abs(total - true) / true)} too {'many' if total > true else 'few'})"
    words += "."
    if error is not None:
        words += f" The mean error is {error:.2f} animals {'an image' if of_stills else 'a video'}."
    found = [Answer("Counted", f"{total:,}", words)]
    best = scores.least_error_threshold() if is_raw else None
    lowest = min((steps.score.min() for steps in scores.steps.values() if len(steps)), default=None)
    if best is not None and best != lowest:
        advice = "would count best on these data. Here every box is counted, however unsure."
        found.insert(0, Answer("Threshold", score_words(best), advice))
    return found


def _passage(method: Method) -> list[Answer]:
    stats = method["counts"].overall
    return [
        Answer(
            f"Passed {way}",
            f"{stats[f'computed_{way}']:,}",
            f"were counted, against a true {stats[f'truth_{way}']:,}.",
        )
        for way in ("right", "left")
    ]


def _tracked(method: Method) -> list[Answer]:
    stats = method["mot"].overall
    animals = stats["num_unique_objects"]
    if animals == stats["num_objects"]:
        return []  # no animal has two boxes to follow
    changes = counted(stats["num_switches"], "change of id", "changes of id")
    words = f"of {counted(animals, 'animal')} were followed for 80% of their time, with {changes}."
    return [Answer("Tracked", percent(stats["mostly_tracked"] / animals), words)]


def _weakest(method: Method, by: str) -> list[Answer]:
    scores = method["detection"]
    table = scores.top_classes.assign(true=lambda rows: rows["tp"] + rows["fn"])
    table = table[table["true"] >= (FEW_BOXES if (table["true"] >= FEW_BOXES).sum() > 1 else 1)]
    if len(table) < 2 or table[by].min() == 1:
        return []
    name = table[by].idxmin()
    row = table.loc[name]
    if by == "ap":
        words = f"has an AP of {row['ap']:.3f}."
    else:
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
    return [Answer("Weakest species", name, words)]


def _costliest(method: Method) -> list[Answer]:
    scores = method["detection"]
    kind = max(scores.errors, key=lambda kind: scores.error_costs[kind] or 0)
    if not scores.error_costs[kind]:
        return []
    boxes = counted(scores.errors[kind], "box", "boxes")
    gain = f"({boxes}): mending them would add {scores.error_costs[kind]:.3f} to mAP."
    return [Answer("Costliest error", ERRORS[kind][0], gain)]


def _worst_counted(method: Method) -> list[Answer]:
    of_stills, table = method.survey == "stills", method["counts"].classes
    error = table["frame_mae" if of_stills else "mae"].fillna(0)
    if len(table) < 2 or not error.any():
        return []
    name, total = error.idxmax(), "total" if of_stills else "maxn_total"
    computed, true = (table.loc[name, f"{side}_{total}"] for side in ("computed", "truth"))
    words = (
        f"is out by {error[name]:.2f} {'an image' if of_stills else 'a video'}, and adds up to "
        f"{computed:,} against a true {true:,}."
    )
    return [Answer("Most miscounted", name, words)]


def _tuned(method: Method) -> list[Answer]:
    scores, found = method["sweep"], []
    key = f"filter_{scores.measure}"
    if (value := scores.overall[key]) is not None:
        metric = scores.metrics[key]
        words = (
            f"is the {metric.label.removesuffix(' there')} with dive.config.json, on these data."
        )
        found.append(Answer("With the filter", metric.show(value), words))
    if scores.overall.get("held_out") is not None:
        metric = scores.metrics["held_out"]
        found.append(
            Answer("Held out", metric.show(scores.overall["held_out"]), f"is the {metric.meaning}.")
        )
    return found
