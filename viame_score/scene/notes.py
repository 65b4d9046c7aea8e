"""Put what is worth noting about the input into words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, permutations, starmap

import numpy as np

from viame_score.core.account import (
    BELOW_THRESHOLD,
    CROWD,
    DROPPED,
    EMPTY_MARK,
    FILTERED,
    HIDDEN,
    MEDIA,
    MERGED,
    NO_ANNOTATIONS,
    NO_PARTNER,
    OUR_OWN,
    REGIONS,
    SUPPRESSED,
    UNLISTED,
    UNREAD,
    Account,
    as_region,
    in_region,
)
from viame_score.core.errors import counted, listing, quoted
from viame_score.core.names import SIDES, by_folded_name, encodable, fold, tidy
from viame_score.core.results import Method
from viame_score.core.settings import Settings
from viame_score.inputs.rules import Rules
from viame_score.scene.diagnostics import DIVES_FILTER, InputDiagnostics
from viame_score.scene.side import class_of, scored_classes

MOST_REMARKS = 10
LOWEST_SCORE_GAP = 0.05
NO_MATCH = "No box matches"
_SIDE_WORDS = {"truth": "the truth", "computed": "the model's output"}
_WORDED_ELSEWHERE = {UNREAD, BELOW_THRESHOLD, FILTERED, UNLISTED, DROPPED, EMPTY_MARK, MERGED}
_WORDED_ELSEWHERE |= {words(kind) for kind in REGIONS for words in (as_region, in_region)}
_ABOUT_CROWDS = (
    " A box marked iscrowd or difficult is no animal to find. CVAT sets iscrowd on every brush "
    "mask; if those are animals, set it to 0."
)
_NO_ANIMALS = " If a class is no animal, use --drop-class, or --dont-care for a region to ignore."


def input_notes(diagnostics: InputDiagnostics, rules: Rules, shown: Mapping[str, str]) -> list[str]:
    """The notes on a run's input, with classes under their shown names."""
    return [
        *_few_matches(diagnostics, rules),
        *_remarks(diagnostics),
        *_left_out(diagnostics),
        *_never_seen(diagnostics, rules),
        *_not_in_filter(diagnostics, rules),
        *_merged_by_labels(diagnostics, rules, shown),
        *(_one_sided(diagnostics, rules, shown) if rules.has_truth else ()),
        *_misnamed(diagnostics, rules, shown),
        *_suspicions(diagnostics),
    ]


def _remarks(diagnostics: InputDiagnostics) -> Iterator[str]:
    remarks = list(dict.fromkeys(diagnostics.remarks))
    yield from remarks[:MOST_REMARKS]
    if len(remarks) > MOST_REMARKS:
        yield f"There are {len(remarks) - MOST_REMARKS:,} more notes like these."


def _left_out(diagnostics: InputDiagnostics) -> Iterator[str]:
    for side, unlisted in (
        ("truth", diagnostics.unlisted_truth),
        ("computed", diagnostics.unlisted_computed),
    ):
        if unlisted:
            yield (
                f"Left out, as their top class is not in the labels file: {side} boxes of "
                f"{_with_counts(unlisted)}. To rename some classes and keep the rest, write its "
                "lines as `name: synonym`."
            )


def account_notes(accounts: Mapping[str, Account]) -> Iterator[str]:
    """What the accounts show that no option asked for."""
    truth, computed = (Counter(accounts[side].left_out) for side in SIDES)
    for side, account in accounts.items():
        yield from passed_over_notes(account.passed_over)
        if account.unused:
            yield f"Not used in {_SIDE_WORDS[side]}: {listing(sorted(account.unused))}."
        if count := account.taken_as_parent:
            yield (
                f"Scored as a parent class, where the truth names only that: {count:,} of "
                f"{account.scored:,} in {_SIDE_WORDS[side]}."
            )
        for reason, count in account.left_out.items():
            if reason not in _WORDED_ELSEWHERE:
                yield f"In {_SIDE_WORDS[side]}, left out {counted(count, 'row')} {reason}."
    if truth[UNREAD] + computed[UNREAD]:
        each = (
            f"{n[UNREAD]:,} {side}"
            for side, n in zip(SIDES, (truth, computed), strict=True)
            if n[UNREAD]
        )
        yield f"Left out, as their frames are not scored: {' and '.join(each)} boxes."
    if computed[UNREAD] == accounts["computed"].read > 0:
        yield (
            "No computed box is left to score. Check that the frames are named as in the "
            "files, and that any times count from the video's start."
        )
    for kind in REGIONS:
        removed = [
            counted(number, f"{side} box", f"{side} boxes")
            for side, left_out in (("true", truth), ("computed", computed))
            if (number := left_out[in_region(kind)])
        ]
        count = truth[as_region(kind)] + computed[as_region(kind)] * (kind == SUPPRESSED)
        regions = counted(count, f"{kind} region") if count else f"The {kind} attribute"
        advice = _ABOUT_CROWDS * (kind == CROWD)
        if count or removed:
            yield f"{regions} removed {' and '.join(removed) or 'no box'}.{advice}"


def passed_over_notes(passed_over: Mapping[str, str]) -> Iterator[str]:
    for reason in sorted(
        set(passed_over.values()) - {MEDIA, HIDDEN, OUR_OWN, NO_ANNOTATIONS, NO_PARTNER}
    ):
        paths = [encodable(path) for path, own in passed_over.items() if own == reason]
        yield f"Passed over {counted(len(paths), 'file')} ({reason}): {listing(paths, 3)}."


def method_notes(method: Method, rules: Rules) -> Iterator[str]:
    """The notes on a method's account, and on what only its user can know."""
    point = method.operating_point or method
    yield from account_notes(method.inputs)
    yield from filter(None, [point.doubt])
    if "detection" not in method.scores:
        return
    if rules.settings.match == "iou" and all("outlines" in a.holds for a in method.inputs.values()):
        yield "Both sides have outlines, but boxes were matched. For outlines, use --match polygon."
    scores = method["detection"]
    is_by_x = any({"x", "width"} <= dict(a.columns).keys() for a in method.inputs.values())
    if is_by_x and 5 * scores.overall["tp"] < min(a.scored for a in method.inputs.values()):
        yield (
            "Few boxes match, and a table's x and y were taken for each box's top left corner. "
            "If they are its centre, as Roboflow's are, add --columns cx=x,cy=y."
        )
    if scores.has_one_score and scores.lowest_score == 1 and scores.overall["fp"]:
        yield (
            "The computed boxes have no scores, or all have 1. So AP ranks nothing; go by F1. If a "
            "person drew them, swap the arguments: the truth comes last."
        )


def with_doubt(method: Method, settings: Settings) -> Method:
    """Ask whether the still images without truth were read, if the answer turns on that."""
    if method.operating_point:
        return replace(method, operating_point=with_doubt(method.operating_point, settings))
    true, computed = (method.inputs[side].scored for side in SIDES)
    doubtful = method.inputs["computed"].on_unmentioned_images
    is_settled = settings.all_frames or settings.frame_list is not None
    if method.survey != "stills" or is_settled or not 0 < doubtful < computed:
        return method
    hits = method["detection"].overall["tp"] if "detection" in method.scores else 0
    precisions, rest = (hits / computed, hits / (computed - doubtful)), computed - doubtful
    if (computed - true) * (rest - true) < 0:
        effect = f"the model counts too few ({rest:,} of {true:,}), and not too many"
    elif precisions[1] - precisions[0] >= 0.05:
        effect = f"precision is {precisions[1]:.0%}, and not {precisions[0]:.0%}"
    else:
        return method
    doubt = (
        f"{counted(doubtful, 'box is', 'boxes are')} on images that the truth never mentions. If "
        f"nobody read those, {effect}. Say which were read with --list, or use --all-frames."
    )
    return replace(method, doubt=doubt)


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


def _misnamed(
    diagnostics: InputDiagnostics, rules: Rules, shown: Mapping[str, str]
) -> Iterator[str]:
    """Most found boxes have one wrong name for each true class, as when class ids are shifted."""
    usual_name: dict[str, str] = {}
    for (true, given), _ in sorted(
        diagnostics.named_as.items(), key=lambda cell: (-cell[1], cell[0])
    ):
        usual_name.setdefault(true, given)
    slips = {true: given for true, given in usual_name.items() if true != given}
    if (
        sum(diagnostics.named_as[slip] for slip in slips.items())
        <= 0.6 * diagnostics.named_as.total()
    ):
        return
    if len({given for _, given in diagnostics.named_as}) == 1 < len(usual_name):
        advice = "If the model does not tell classes apart, use --ignore-classes."
    elif set(slips.values()) & set(scored_classes(diagnostics.truth, rules)):
        advice = "Check that both files number their classes alike."
    else:
        advice = "If these are the same classes, join their names with --labels."
    pairs = (f"{shown[true]} as {shown[given]}" for true, given in slips.items())
    yield f"Most found boxes have the wrong class, in one fixed way: {listing(pairs, 5)}. {advice}"


def _never_seen(diagnostics: InputDiagnostics, rules: Rules) -> Iterator[str]:
    seen = set(map(fold, diagnostics.spellings))
    listed = rules.labels.classes if rules.labels else {}
    seen |= {fold(listed[name]) for name in seen & listed.keys()}
    options = {"--drop-class": rules.settings.drop_class, "--dont-care": rules.settings.dont_care}
    for option, names in options.items():
        for name in names:
            if fold(name) not in seen:
                yield f"No box has the class {quoted(name)}, which {option} names."


def _not_in_filter(diagnostics: InputDiagnostics, rules: Rules) -> Iterator[str]:
    """A tuned filter's default is its lowest threshold, which may keep a new class's faintest."""
    listed = set(map(fold, rules.filter.values if rules.filter else ())) - {"default"}
    default = rules.filter.threshold("default") if rules.filter else 0
    names = sorted(name for name in diagnostics.computed if fold(name) not in listed)
    if listed and names and default < DIVES_FILTER:
        yield (
            f"The filter has no threshold for {listing(names)}, so even a score of "
            f"{default:g} counts. Add each to the filter, or check them by eye."
        )


def _one_sided(
    diagnostics: InputDiagnostics, rules: Rules, shown: Mapping[str, str]
) -> Iterator[str]:
    def classes(spellings: Iterable[str]) -> set[str]:
        return {shown[name] for name in scored_classes(spellings, rules)}

    settings = rules.settings
    if settings.ignore_classes:
        if len(set(map(fold, diagnostics.truth))) > 1 and not rules.sweeps:
            merged = _with_counts(diagnostics.truth)
            yield f"--ignore-classes takes all of these as animals: {merged}.{_NO_ANIMALS}"
        return
    truth, mentioned = classes(diagnostics.truth), classes(diagnostics.mentioned)
    computed = mentioned if settings.scores_lesser_guesses else classes(diagnostics.computed)
    advice = "If the other side spells a class differently, join the spellings with --labels."
    if {fold(settings.default_label)} in (set(map(fold, truth)), set(map(fold, mentioned))):
        advice = "One side names no class, so use --ignore-classes or --default-label."
    elif diagnostics.columns and truth - mentioned:
        advice += " Leave out a column that is no class with --drop-class."
    if not (truth and mentioned):
        advice = "The other side has no boxes."
    known = truth | classes(diagnostics.columns)
    above = {
        name: {shown.get(key) for key in rules.ancestors.get(fold(name), ())} for name in mentioned
    }
    known |= {name for name in mentioned if above[name] & truth}
    mentioned |= {name for name in truth if any(name in names for names in above.values())}
    alone = Counter({s: n for s, n in diagnostics.truth.items() if classes([s]) - mentioned})
    if alone:
        yield f"Only in the truth: {_with_counts(alone)}. {advice}{_NO_ANIMALS * bool(mentioned)}"
    if names := computed - known:
        yield f"Only in the computed boxes: {listing(sorted(names))}. {advice}"


def _suspicions(diagnostics: InputDiagnostics) -> Iterator[str]:
    signs = diagnostics.signs
    if count := signs["faint truth"]:
        yield (
            f"{counted(count, 'true box has', 'true boxes have')} a score under {DIVES_FILTER}, "
            "which DIVE hides from a reviewer by default. If nobody checked them, drop them with "
            f"--truth-threshold {DIVES_FILTER}."
        )
    if 2 * signs["beyond truth"] > signs["computed"]:
        yield (
            f"{signs['beyond truth']:,} of the {signs['computed']:,} computed boxes come before "
            "the truth's first frame or after its last. Any that are kept are false alarms, so if "
            "those frames were not read, say which were with --windows or --list."
        )
    if count := signs["wavering tracks"]:
        yield (
            f"{counted(count, 'track changes', 'tracks change')} top class on the way. As in DIVE, "
            "a track goes by its last frame; --filter-by row judges each row."
        )


def _few_matches(diagnostics: InputDiagnostics, rules: Rules) -> Iterator[str]:
    """That few boxes match, or none, and the likeliest cause."""
    signs, settings = diagnostics.signs, rules.settings
    advice = ""
    if signs["found by cover"] >= max(2 * signs["found"], signs["truth"] / 10, 1):
        advice = (
            f"About {signs['found by cover']:,} would with --match cover. Try that if one side "
            "draws its boxes much larger than the other, or has points."
        )
    elif signs["points"] and 2 * signs["found"] <= signs["truth"]:
        advice = "Points have no area to overlap, so use --match distance --max-distance D."
    if signs["fractions"] == len(diagnostics.unmatched) > 0:
        advice = "One side seems to be in fractions of the image. Give both in pixels."

    if signs["found"] and advice:
        yield f"At most {signs['found']:,} of the {signs['truth']:,} true boxes can match. {advice}"
    elif diagnostics.unmatched:
        usual = "Check that the files are of the same images, at the same size and frame rate"
        usual += ", and that --max-distance is large enough." if settings.max_distance else "."
        usual += " If one counts frames from 1 and the other from 0, use --frame-offset."
        files = listing(dict.fromkeys(diagnostics.unmatched), 5)
        yield f"{NO_MATCH} between {files}. {advice or usual}"


def fading_notes(diagnostics: InputDiagnostics, threshold: float | None) -> Iterator[str]:
    """The note on tracks that the threshold, or a filter, drops for their last frame alone."""
    last, usual = np.concatenate([np.zeros((0, 2)), *diagnostics.fading]).T
    least = np.finfo(float).min if threshold is None else threshold
    if count := int(((last < least) & (usual >= least)).sum()):
        yield (
            f"{counted(count, 'track is', 'tracks are')} dropped for a low score on the last "
            "frame, though most rows pass. DIVE does the same; --filter-by row judges each row."
        )


def trackless_notes(diagnostics: InputDiagnostics, settings: Settings) -> Iterator[str]:
    """For a run that asks about tracks, the note on a side that has none."""
    boxes = {"truth": diagnostics.truth, "computed": diagnostics.computed}
    boxes |= {side: Counter() for side in settings.sides_of_counts}
    if sides := [
        _SIDE_WORDS[side] for side in SIDES if boxes[side] and side not in diagnostics.with_tracks
    ]:
        yield (
            f"There are no tracks in {' or in '.join(sides)}: no id has two boxes. So figures of "
            "tracking and passage mean nothing."
        )


def is_saved_lower(method: Method, other: Method) -> bool:
    """Whether a method's boxes go down to a much lower score, which alone can raise its mAP."""
    gap = other["detection"].lowest_score - method["detection"].lowest_score
    return math.isfinite(gap) and round(gap, 9) > LOWEST_SCORE_GAP


def lowest_scores_differ(methods: Sequence[Method]) -> bool:
    return any(starmap(is_saved_lower, permutations(methods, 2)))


def lowest_score_notes(methods: Sequence[Method]) -> Iterator[str]:
    if "detection" in methods[0].scores and lowest_scores_differ(methods):
        lowest = {method.name: method["detection"].lowest_score for method in methods}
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


def said_once(notes_by_method: Mapping[str, Iterable[str]]) -> list[str]:
    """The notes on several methods, with what they have in common said once.

    A note's first sentence is what was seen, and the rest is advice.

    >>> said_once({"a": ["No ray.", "2 are odd. Look."], "b": ["No ray.", "3 are odd. Look."]})
    ['No ray.', 'a: 2 are odd. b: 3 are odd. Look.']
    """
    if len(notes_by_method) == 1:
        return _most_urgent_first(dict.fromkeys(chain(*notes_by_method.values())))
    # By advice (or, without any, by the note), and then by what was seen: the methods.
    topics: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for method, notes in notes_by_method.items():
        for note in dict.fromkeys(notes):
            seen, *rest = re.split(r"(?<=\.) (?=[A-Z])", note, maxsplit=1)
            topics[("".join(rest), "" if rest else seen)][seen].append(method)
    merged = []
    for (advice, _), cases in topics.items():
        sentences = (
            seen if len(methods) == len(notes_by_method) else f"{listing(methods)}: {seen}"
            for seen, methods in cases.items()
        )
        merged.append(" ".join([*sentences, advice]).strip())
    return _most_urgent_first(merged)


def _most_urgent_first(notes: Iterable[str]) -> list[str]:
    return sorted(notes, key=lambda note: NO_MATCH not in note)


def _with_counts(spellings: Counter[str]) -> str:
    counts = by_folded_name(spellings).most_common()
    return listing((f"{name} ({count:,})" for name, count in counts))
