"""Put what is worth noting about the input into words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations, starmap

import numpy as np

from viame_score.core.account import CROWD, OTHER_KIND, Account, as_region, in_region
from viame_score.core.errors import Note, counted, listing
from viame_score.core.names import SIDES, by_folded_name, encodable, fold, tidy
from viame_score.core.results import Method
from viame_score.inputs.rules import Rules
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.side import class_of, scored_classes

MOST_REMARKS = 10
LOWEST_SCORE_GAP = 0.05
_SIDE_WORDS = {"truth": "the truth", "computed": "the model's output"}
_NO_ANIMALS = "If a class is no animal, use --drop-class, or --dont-care for a region to ignore."


def input_notes(
    diagnostics: InputDiagnostics, rules: Rules, shown: Mapping[str, str]
) -> list[Note | str]:
    """The notes on a run's input, with classes under their shown names."""
    return [
        *_remarks(diagnostics),
        *_left_out(diagnostics),
        *_merged_by_labels(diagnostics, rules, shown),
        *(_one_sided(diagnostics, rules, shown) if rules.has_truth else ()),
    ]


def _remarks(diagnostics: InputDiagnostics) -> Iterator[str]:
    remarks = list(dict.fromkeys(diagnostics.remarks))
    yield from remarks[:MOST_REMARKS]
    if len(remarks) > MOST_REMARKS:
        yield f"There are {len(remarks) - MOST_REMARKS:,} more notes like these."


def _left_out(diagnostics: InputDiagnostics) -> Iterator[Note]:
    unlisted = {"truth": diagnostics.unlisted_truth, "computed": diagnostics.unlisted_computed}
    for side, names in unlisted.items():
        if names:
            yield Note(
                f"Left out, as their top class is not in the labels file: {side} boxes of "
                f"{_with_counts(names)}.",
                "To rename some classes and keep the rest, write its lines as `name: synonym`.",
            )
    if diagnostics.no_animals:
        yield Note(
            f"Left out as no animal, as by --drop-class: {_with_counts(diagnostics.no_animals)}.",
            "To score such a class, list it in --labels.",
        )


def account_notes(accounts: Mapping[str, Account]) -> Iterator[Note | str]:
    """What the accounts show that may have been meant otherwise. The rest is left to them."""
    for account in accounts.values():
        yield from passed_over_notes(account.passed_over)
    if crowds := accounts["truth"].left_out.get(as_region(CROWD)):
        removed = accounts["computed"].left_out.get(in_region(CROWD), 0)
        yield Note(
            f"{counted(crowds, 'crowd region')} removed {counted(removed, 'box', 'boxes')}.",
            "A box marked iscrowd or difficult is no animal to find. CVAT sets iscrowd on every "
            "brush mask; if those are animals, set it to 0.",
        )


def passed_over_notes(passed_over: Mapping[str, str]) -> Iterator[str]:
    """The files that could hold boxes, but are of another kind than the rest of their folder."""
    for reason in sorted({why for why in passed_over.values() if why.endswith(OTHER_KIND)}):
        paths = [encodable(path) for path, own in passed_over.items() if own == reason]
        yield f"Passed over {counted(len(paths), 'file')} ({reason}): {listing(paths, 3)}."


def method_notes(method: Method, rules: Rules) -> Iterator[Note | str]:
    yield from account_notes(method.inputs)
    sides = {side: account for side, account in method.inputs.items() if account.scored}
    if rules.settings.match == "polygon" and rules.matches_boxes:
        for side in (side for side in sides if "outlines" not in sides[side].holds):
            yield f"The {side} side has no outline or mask, so --match polygon matched only boxes."
    if "detection" not in method.scores:
        return
    has_keypoints = len(sides) == 2 and all("keypoints" in a.holds for a in sides.values())
    if has_keypoints and method.detection.overall["keypoint_error"] is None:
        yield "No keypoint was scored: only those named head and tail are. AP is of the boxes."
    if rules.settings.match == "iou" and all("outlines" in a.holds for a in method.inputs.values()):
        yield "Both sides have outlines, but boxes were matched. For outlines, use --match polygon."
    scores = method.detection
    if scores.has_one_score and scores.lowest_score == 1 and scores.overall["fp"]:
        yield Note(
            "The computed boxes have no scores, or all have 1.",
            "So AP ranks nothing; go by F1. If a person drew them, swap the arguments: the truth "
            "comes last.",
        )


def _merged_by_labels(
    diagnostics: InputDiagnostics, rules: Rules, shown: Mapping[str, str]
) -> Iterator[str]:
    if not rules.labels or rules.settings.ignore_classes:
        return
    members: dict[str, dict[str, str]] = defaultdict(dict)
    for spelling in sorted(diagnostics.truth):
        members[str(class_of(spelling, rules))].setdefault(fold(spelling), tidy(spelling))
    merged = [
        f"{shown[key]} ({listing(names.values(), 5)})"
        for key, names in sorted(members.items())
        if len(names) > 1
    ]
    if merged:
        yield (
            f"The labels file merges classes that the truth tells apart: {listing(merged)}. "
            "If they should stay apart, give each its own line."
        )


def _one_sided(
    diagnostics: InputDiagnostics, rules: Rules, shown: Mapping[str, str]
) -> Iterator[Note]:
    def classes(spellings: Iterable[str]) -> set[str]:
        return set(scored_classes(spellings, rules))

    if rules.settings.ignore_classes:
        if len(set(map(fold, diagnostics.truth))) > 1 and not rules.sweeps:
            merged = _with_counts(diagnostics.truth)
            yield Note(f"All of these are taken as animals: {merged}.", _NO_ANIMALS)
        return
    truth, mentioned = classes(diagnostics.truth), classes(diagnostics.mentioned)
    if not (truth and mentioned and rules.needs_names):
        return
    above = {name: set(rules.ancestors.get(name, ())) for name in mentioned}
    computed = mentioned if rules.settings.scores_lesser_guesses else classes(diagnostics.computed)
    known = mentioned.union(*above.values())
    if alone := Counter({s: n for s, n in diagnostics.truth.items() if classes([s]) - known}):
        yield Note(f"Only in the truth: {_with_counts(alone)}.", _NO_ANIMALS)
    only_computed = computed - truth - classes(diagnostics.columns)
    if names := sorted(shown[name] for name in only_computed if not above[name] & truth):
        yield Note(f"Only in the computed boxes: {listing(names)}.")


def fading_notes(diagnostics: InputDiagnostics, threshold: float | None) -> Iterator[Note]:
    """The note on tracks that the threshold, or a filter, drops for their last frame alone."""
    last, usual = np.concatenate([np.zeros((0, 2)), *diagnostics.fading]).T
    least = np.finfo(float).min if threshold is None else threshold
    if count := int(((last < least) & (usual >= least)).sum()):
        yield Note(
            f"{counted(count, 'track is', 'tracks are')} dropped for a low score on the last "
            "frame, though most rows pass.",
            "DIVE does the same; --filter-by row judges each row.",
        )


def trackless_notes(diagnostics: InputDiagnostics) -> Iterator[str]:
    """For a run that asks about tracks, the note on a side that has none."""
    boxes = {side: diagnostics.signs[f"{side} boxes"] for side in SIDES}
    if sides := [
        _SIDE_WORDS[side] for side in SIDES if boxes[side] and side not in diagnostics.with_tracks
    ]:
        yield (
            f"There are no tracks in {' or in '.join(sides)}: no id has two boxes. So figures of "
            "tracking and passage mean nothing."
        )


def is_saved_lower(method: Method, other: Method) -> bool:
    """Whether a method's boxes go down to a much lower score, which alone can raise its mAP."""
    gap = other.detection.lowest_score - method.detection.lowest_score
    return math.isfinite(gap) and round(gap, 9) > LOWEST_SCORE_GAP


def lowest_scores_differ(methods: Sequence[Method]) -> bool:
    return any(starmap(is_saved_lower, permutations(methods, 2)))


def lowest_score_notes(methods: Sequence[Method]) -> Iterator[str]:
    if "detection" in methods[0].scores and lowest_scores_differ(methods):
        lowest = {method.name: method.detection.lowest_score for method in methods}
        each = (f"{name} {score:.3g}" for name, score in lowest.items() if math.isfinite(score))
        yield (
            f"The models differ in their lowest score: {listing(each)}. Fainter "
            "boxes raise mAP, so a lead that they may explain is not counted. To compare mAP, "
            "save every model's boxes down to one score."
        )


def uncounted_differ(method: Method, other: Method) -> bool:
    """Whether one is a second reader who left out counts that the other has."""
    ours, theirs = (one["counts"].sample for one in (method, other))
    return bool(ours and theirs and ours.uncounted != theirs.uncounted)


def uncounted_notes(methods: Sequence[Method]) -> Iterator[str]:
    if "counts" in methods[0].scores and any(uncounted_differ(methods[0], m) for m in methods[1:]):
        yield (
            "A reader left out counts that the others have, so their errors are of different "
            "animals. They are compared only on the videos or images where they counted the same "
            "classes. To compare them everywhere, leave such a class out with --drop-class."
        )


def said_once(notes_by_method: Mapping[str, Iterable[Note | str]]) -> list[str]:
    """The notes on several methods, with what they have in common said once.

    >>> odd = [Note(f"{count} are odd.", "Look.") for count in (2, 3)]
    >>> said_once({"a": ["No ray.", odd[0]], "b": ["No ray.", odd[1]]})
    ['No ray.', 'a: 2 are odd. b: 3 are odd. Look.']
    """
    # By advice (or, without any, by the note), and then by what was seen: the methods.
    topics: dict[Note, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for method, notes in notes_by_method.items():
        for note in dict.fromkeys(notes):
            seen, advice = Note(note) if isinstance(note, str) else note
            topics[Note("" if advice else seen, advice)][seen].append(method)
    merged = []
    for (_, advice), cases in topics.items():
        sentences = (
            seen if len(methods) == len(notes_by_method) else f"{listing(methods)}: {seen}"
            for seen, methods in cases.items()
        )
        merged.append(str(Note(" ".join(sentences), advice)))
    return merged


def _with_counts(spellings: Counter[str]) -> str:
    counts = by_folded_name(spellings).most_common()
    return listing((f"{name} ({count:,})" for name, count in counts))
