"""Rival readings of a table's unused columns: as the score, the reader or the video, or as
marking rows that are no animal. `names.py` tries them as the class."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    best_rows,
    count_of,
    distinct,
    group_codes,
    marked,
    scatter,
)
from viame_score.core.errors import columns_option, counted, quoted
from viame_score.core.names import REJECTIONS, SIDES, fold
from viame_score.fit.findings import LEAST_GAIN, Doubt, Trial
from viame_score.fit.sample import Boxes, Sample, Witness
from viame_score.formats.text.strings import to_floats
from viame_score.scene.geometry.boxes import area, centres

MOST_READERS = 10
SMALLEST_IMAGE = 400  # pixels each way


def _headings(witness: Witness) -> list[str]:
    return witness.spare.column_names if witness.spare and len(witness.boxes) else []


def _coded(witness: Witness, heading: str, boxes: Boxes) -> tuple[Ints, list[str]]:
    column = witness.column(heading, boxes).dictionary_encode()
    return column.indices.to_numpy().astype(np.int64), column.dictionary.to_pylist()


def as_score(sample: Sample) -> Iterator[tuple[str, Doubt | None]]:
    """For a model without scores: each column that could be them, the likeliest first.

    With too few boxes to try it on, a column of varied fractions is in doubt.
    """
    witness, boxes = sample.whole_computed, sample.computed
    is_hit = marked(sample.pairs.computed, len(boxes))
    found = []
    for heading in _headings(witness):
        every = to_floats(witness.column(heading, witness.boxes))
        if not (0 <= every.min() < every.max() <= 100):  # nor if any is no number
            continue
        chance, doubt = _chance_of_right_order(every[boxes.row], is_hit), None
        start = f"{witness.title} has no scores as read, but"
        if min(is_hit.sum(), (~is_hit).sum()) >= LEAST_GAIN and chance >= 0.8:
            doubt = f"{start} {quoted(heading)} ranks {chance:.0%} of hits above false alarms."
        elif len(boxes) < 2 * LEAST_GAIN and every.max() <= 1 and (every % 1).any():
            doubt = f"{start} {quoted(heading)} holds fractions."
        remedy = f"Add {columns_option(score=heading)} or, if it is no score, --columns score="
        found.append((-chance, -every.mean(), heading, Doubt(doubt, remedy) if doubt else None))
    return ((heading, doubt) for *_, heading, doubt in sorted(found))


def _chance_of_right_order(value: Floats, is_hit: Mask) -> float:
    """How often a hit has a higher value than a false alarm; a tie is half right.

    >>> _chance_of_right_order(np.array([9, 5, 5, 1]), np.array([True, True, False, False]))
    0.875
    """
    false = np.sort(value[~is_hit])
    below = sum(np.searchsorted(false, value[is_hit], side).sum() for side in ("left", "right"))
    return float(below / 2 / (len(false) * is_hit.sum())) if 0 < len(false) < len(value) else 0.5


def as_no_animal(sample: Sample) -> Iterator[Doubt | None]:
    for side in SIDES:
        witness = sample.witness(side)
        for heading in _headings(witness):
            code, values = _coded(witness, heading, witness.boxes)
            if len(values) > MOST_READERS:
                continue
            remedy = "If those rows are no animals, delete them"
            for value in (value for value in values if fold(value) in REJECTIONS):
                rows = counted(int((code == values.index(value)).sum()), "row")
                yield Doubt(
                    f"{witness.title} has {rows} whose {heading} is {quoted(value)}.", remedy
                )
            if side == "truth":
                yield _never_found(sample, heading, code[sample.truth.row], values, remedy)


def _never_found(
    sample: Sample, heading: str, code: Ints, values: list[str], remedy: str
) -> Doubt | None:
    """Recall, without the true rows of the values that the model all but never finds."""
    rows, hits = (np.bincount(c, minlength=len(values)) for c in (code, code[sample.pairs.truth]))
    is_unseen = (rows >= LEAST_GAIN) & (20 * hits <= rows)
    rest, found = int(rows[~is_unseen].sum()), int(hits[~is_unseen].sum())
    follows_class = _determines(distinct(sample.truth.name)[0], code)
    if follows_class or found < max(LEAST_GAIN, rest / 2):
        return None
    unseen = " or ".join(quoted(values[n]) for n in np.flatnonzero(is_unseen))
    return Trial("", rest, len(code), rest, remedy).doubt(
        f"The model finds {hits.sum() / len(code):.0%} of the true boxes as read, and "
        f"{found / rest:.0%} without those whose {heading} is {unseen}."
    )


def as_reader(sample: Sample) -> Iterator[Doubt]:
    """Two readers, or two models, box the same animals. So most boxes have a twin."""
    for side, boxes in zip(SIDES, (sample.truth, sample.computed), strict=True):
        witness = sample.witness(side)
        if not (_headings(witness) and len(boxes)) or sample.settings.match == "frame":
            continue
        first, second = _twins(sample, boxes)
        if len(first) < max(4, len(boxes) / 2):
            continue
        for heading in _headings(witness):
            code, values = _coded(witness, heading, boxes)
            is_few = len(values) <= min(MOST_READERS, len(boxes) / 2)
            if is_few and (code[first] != code[second]).mean() >= 0.9:
                yield Doubt(
                    f"In {witness.title}, {len(first):,} of {len(boxes):,} boxes have a twin under "
                    f"another value of {quoted(heading)}, so their animals would count twice.",
                    "If those are readers or models, give each its own file",
                )


def _twins(sample: Sample, boxes: Boxes) -> tuple[Ints, Ints]:
    """Each box that lies on another of its own side, and that other."""
    if not area(boxes.corners).any():  # a point stands for an animal of the usual size
        both = np.concatenate([sample.truth.corners, sample.computed.corners])
        size = sample.settings.max_distance or np.sqrt(area(both).max(initial=0)) / 2 or 20
        boxes = replace(
            boxes, corners=np.tile(centres(boxes.corners), 2) + size * np.array([-1, -1, 1, 1])
        )
    by_iou = replace(sample.settings, match="iou", iou_thresh=0.4, max_distance=None)
    pairs = sample.overlaps(boxes, boxes, by_iou)
    pairs = pairs[pairs.truth != pairs.computed]
    best = best_rows(pairs.truth, pairs.similarity, len(boxes))
    return np.flatnonzero(best >= 0), pairs.computed[best[best >= 0]]


def as_video(sample: Sample) -> Iterator[Doubt]:
    """Tables of several videos, one below another, go over the same frames again.

    Here `card` shows that, as both images come again under B:

        image  a a b b a a b b
        card   A A A A B B B B

    A person's table may just be sorted so. A model's is in doubt if a truth with boxes has those
    values too; but where images have names, only if boxes of two values match.
    """
    witness, truth = sample.whole_computed, sample.whole_truth
    boxes, pairs = witness.boxes, sample.pairs
    for heading in _headings(witness):
        code, values = _coded(witness, heading, boxes)
        visits = np.unique(
            scatter(group_codes(boxes.place, code), boxes.place), return_counts=True
        )[1]
        changes = np.count_nonzero(np.diff(code[np.argsort(boxes.line, kind="stable")]))
        is_stacked = changes == len(values) - 1 <= len(boxes) / 2 and (visits > 1).mean() >= 0.5
        if not is_stacked or _determines(distinct(boxes.name)[0], code):
            continue
        is_in_doubt = not len(truth.boxes)
        for other in _headings(truth):
            if set(_coded(truth, other, truth.boxes)[1]) == set(values):
                true = truth.column(other, sample.truth[pairs.truth])
                is_crossed = not true.equals(
                    witness.column(heading, sample.computed[pairs.computed])
                )
                is_in_doubt |= is_crossed or "image" not in witness.headings
        if is_in_doubt:
            yield Doubt(
                f"In {witness.title}, {(visits > 1).sum():,} of {len(visits):,} frames come again "
                f"under another value of {quoted(heading)}.",
                f"If those are videos, add {columns_option(video=heading)}; if not, "
                "--columns video=",
            )


def as_image_size(sample: Sample) -> Iterator[Doubt]:
    """Points may come with their image's size, which is large, repeats, and holds every point."""
    for witness in map(sample.witness, SIDES):
        if not ({"x", "width"} <= witness.headings.keys() and len(witness.boxes)):
            continue
        point = witness.boxes.corners[:, :2]
        size = (witness.boxes.corners[:, 2:] - point).round(6)
        holds_all = size.min() >= SMALLEST_IMAGE and (point <= size).all()
        if holds_all and 2 * len(np.unique(size, axis=0)) <= len(size):
            width, height = witness.headings["width"], witness.headings["height"]
            yield Doubt(
                f"In {witness.title}, {quoted(width)} and {quoted(height)} look like the image's "
                "size, beside points.",
                f"If so, add {columns_option(image_width=width, image_height=height)}",
            )


def _determines(code: Ints, other: Ints) -> bool:
    """Whether the rows of each code all have one value of the other.

    >>> _determines(np.array([0, 0, 1]), np.array([5, 5, 5]))
    True
    """
    return count_of(group_codes(code, other)) == count_of(group_codes(code))
