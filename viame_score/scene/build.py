"""Turn a pair of files into scenes."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from ..annotations import Annotations
from ..columns import Ints, marked
from ..formats.document import missing_size
from ..settings import Settings
from .census import Census
from .classes import REGION, UNLISTED, Claims, Naming, class_of, label_spellings, stated_maxn
from .coverage import restrict
from .extents import Extent
from .frames import align
from .matching import RULES
from .overlaps import Boxes, Layer, Overlaps
from .regions import excused
from .rules import Rules
from .scene import Level, Scene


def build_scenes(
    truth_file: Annotations,
    computed_file: Annotations,
    levels: Collection[Level],
    extent: Extent,
    rules: Rules,
) -> tuple[dict[Level, Scene], Census]:
    """A scene for each level, all on one overlap table, and what is worth noting about them."""
    settings = rules.settings
    _check_units(truth_file, computed_file, settings)
    aligned = align(truth_file, computed_file, settings.align)
    aligned, frames_read = restrict(aligned, (truth_file, computed_file), extent, rules)
    true, found = (Naming.of(file, settings.default_label) for file in (truth_file, computed_file))
    if "tracks" in levels:
        true.tracks.check_one_box_a_frame(truth_file, aligned.truth)
        found.tracks.check_one_box_a_frame(computed_file, aligned.computed)
    classes, (true_labels, found_labels) = label_spellings(rules, true, found)

    all_truth = _boxes(true, aligned.truth)
    true_top = true.top_spelling()[all_truth.row]
    label = np.where(truth_file.rows.is_region[all_truth.row], REGION, true_labels[true_top])
    truth = Layer(truth_file, all_truth[label >= 0])
    computed = Layer(computed_file, _boxes(found, aligned.computed))

    whole_tracks = {level: rules.judges_whole_tracks(level) for level in levels}
    claims = {
        whole: found.claims(computed.boxes.row, found_labels, rules, whole)
        for whole in set(whole_tracks.values())
    }
    overlaps = _overlaps(truth, computed, claims.values(), rules)
    if (label == REGION).any():
        candidates = overlaps[overlaps.similarity >= settings.gate]
        regions = Layer(truth_file, all_truth[label == REGION])
        hidden = excused(regions, computed, candidates, settings)
        claims = {whole: own[~hidden[own.box]] for whole, own in claims.items()}
    scenes = {
        level: Scene(
            settings=settings,
            level=level,
            frames=aligned.frames,
            has_truths_numbers=aligned.has_truths_numbers,
            classes=classes,
            truth=truth,
            truth_label=label[label >= 0],
            computed=computed,
            claims=claims[whole],
            overlaps=overlaps,
            frames_read=frames_read,
            stated_maxn=stated_maxn(truth_file, rules),
        )
        for level, whole in whole_tracks.items()
    }

    found_top = found.top_spelling()[computed.boxes.row]
    census = Census(
        truth=true.tally_spellings(true_top[label >= 0]) + _stated(truth_file, rules, str),
        computed=found.tally_spellings(found_top[found_labels[found_top] >= 0]),
        mentioned=found.tally_spellings(found.spelling[found_labels[found.spelling] >= 0]),
        unlisted_truth=true.tally_spellings(true_top[label == UNLISTED])
        + _stated(truth_file, rules, UNLISTED),
        unlisted_computed=found.tally_spellings(found_top[found_labels[found_top] == UNLISTED]),
        wavering_tracks=found.count_wavering_tracks(found_labels) if True in claims else 0,
        unread=Counter(
            truth=len(truth_file) - len(all_truth),
            computed=len(computed_file) - len(computed.boxes),
        ),
        spellings={*true.spellings, *found.spellings, *truth_file.maxn},
        paired_by={aligned.paired_by} if len(truth_file) and len(computed_file) else set(),
        unmatched=_nothing_matches(next(iter(scenes.values()))),
        remarks=[*truth_file.notes, *computed_file.notes],
    )
    return scenes, census


def _stated(table: Annotations, rules: Rules, fate: object) -> Counter[str]:
    """A table's counts of the classes that are scored (`str`), or that meet another fate."""
    fates = {name: class_of(name, rules) for name in table.maxn}
    return Counter({n: table.maxn[n] for n, own in fates.items() if fate in (own, type(own))})


def _check_units(truth: Annotations, computed: Annotations, settings: Settings) -> None:
    """Overlap is the same in fractions of an image as in pixels, but the two cannot be mixed."""
    for file, other in ((truth, computed), (computed, truth)):
        needs_pixels = settings.match == "distance" or not other.missing_image
        if file.missing_image and len(other) and needs_pixels and settings.match != "frame":
            raise missing_size(file)


def _boxes(naming: Naming, frame: Ints) -> Boxes:
    rows = naming.tracks.by_frame(frame)
    rows = rows[frame[rows] >= 0]
    return Boxes(rows, frame[rows], naming.tracks.code[rows], naming.file.rows.box[rows])


def _overlaps(truth: Layer, computed: Layer, claims: Collection[Claims], rules: Rules) -> Overlaps:
    """Boxes that no view will keep are left out, so a threshold makes the table smaller."""
    threshold = rules.settings.threshold
    wanted = [c.box if threshold is None else c.box[c.score >= threshold] for c in claims]
    kept = np.flatnonzero(marked(np.concatenate(wanted), len(computed.boxes)))
    rule = RULES[rules.settings.match]
    pairs = rule(truth, Layer(computed.file, computed.boxes[kept]), rules.settings)
    return Overlaps(pairs.truth, kept[pairs.computed], pairs.similarity)


def _nothing_matches(scene: Scene) -> list[str]:
    if (scene.overlaps.similarity >= scene.settings.gate).any():
        return []
    if not (len(scene.overall.truth) and len(scene.overall.computed)):
        return []
    spans = [
        f"{file.source} (frames {file.rows.frame.min()} to {file.rows.frame.max()})"
        for file in (scene.computed.file, scene.truth.file)
    ]
    return [" and ".join(spans)]
