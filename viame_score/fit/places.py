"""Rival readings of where the boxes are, and of which frames pair."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Floats, Mask, positions, rows_with
from viame_score.core.errors import columns_option
from viame_score.core.settings import Settings
from viame_score.fit.findings import BETTER, Doubt, Trial
from viame_score.fit.sample import SEED, Boxes, Sample
from viame_score.scene.geometry.boxes import centres

MEND = "Mend the file"
RATIOS = (1.2, 1.25, 1.5, 2.5, *range(2, 31), 50, 60)  # of two frame rates


class Rival(NamedTuple):
    reading: str  # it follows "if"
    side: str
    change: Callable[[Boxes], Boxes]
    remedy: str = MEND
    settings: Settings | None = None  # if it matches by another rule
    may_stop: bool = True


def tried(rival: Rival, sample: Sample) -> Trial:
    truth, computed = sample.truth, sample.computed
    if rival.side == "computed":
        computed = rival.change(computed)
    elif (truth := rival.change(truth)).place is not sample.truth.place:
        computed = sample.surest_on(truth)
    # A rival may leave some true boxes out, and then they are not counted as read either.
    as_read = int(np.isin(truth.row, sample.truth.row[sample.pairs.truth]).sum())
    most = min(len(truth), len(computed))
    is_telling = most >= (1 if len(truth) == len(sample.truth) else _LEAST_ANIMALS)
    found = len(sample.matched(truth, computed, rival.settings)) if is_telling else 0
    return Trial(rival.reading, as_read, found, most, rival.remedy, rival.may_stop)


def has_room_to_gain(sample: Sample) -> bool:
    """Whether any rival could be better. With a good model none can, and none need be tried."""
    return BETTER * len(sample.pairs) <= len(sample.truth) > 0


def doubt_in(trials: list[Trial], sample: Sample, where: str = "") -> Doubt | None:
    """The best of some trials; of those that are nearly as good, the first."""
    better = [t for t in trials if t.is_far_better] or [t for t in trials if t.is_better]
    if not better:
        return None
    most = max(trial.gain for trial in better)
    best, *alike = (trial for trial in better if trial.gain >= 0.9 * most)
    size = len(sample.truth)
    boxes = "true boxes" if size == len(sample.whole_truth.boxes) else "sampled true boxes"
    seen = f"Only {len(sample.pairs):,} of {size:,} {boxes}{where} match as read, but "
    if best.as_read == len(sample.pairs) and 2 * best.most > min(size, len(sample.computed)):
        seen += f"{best.rival:,} do if {best.reading}"
    else:
        seen += f"{best.rival:,} of the {best.most:,} that could do so if {best.reading}"
    if alike:  # as a shift of one side is to the opposite shift of the other
        seen += f", or about as many if {alike[0].reading}"
    return best.doubt(f"{seen}.")


# Where the boxes are.


Formula = Callable[[Floats, Floats], tuple[Floats, Floats]]


def _moved(formula: Formula, boxes: Boxes) -> Boxes:
    """New corners, by a formula of each box's near and far corner."""
    first, second = formula(boxes.corners[:, :2], boxes.corners[:, 2:])
    return replace(boxes, corners=np.hstack([np.minimum(first, second), np.maximum(first, second)]))


class Layout(NamedTuple):
    """A way in which a file may give its boxes, other than the one that was read."""

    reading: str
    formula: Formula
    roles: Mapping[str, str] = {}  # for a table: the role of each column that now has another


LAYOUTS = [
    Layout(
        "x and y in {} are each box's centre",
        lambda near, far: (near - (far - near) / 2, (near + far) / 2),
        {"cx": "x", "cy": "y"},
    ),
    Layout(
        "{} gives each box's corner where its centre was due",
        lambda near, far: ((near + far) / 2, far + (far - near) / 2),
        {"x": "cx", "y": "cy"},
    ),
    # Corners are put in order as they are read, and a box is usually smaller than its x and y.
    Layout(
        "{} gives a width and height where the far corner was due",
        lambda near, far: (far, near + far),
        {"width": "right", "height": "bottom"},
    ),
    Layout(
        "{} gives the far corner where a width and height were due",
        lambda near, far: (near, far - near),
        {"right": "width", "bottom": "height"},
    ),
    Layout("x and y are swapped in {}", lambda near, far: (near[:, ::-1], far[:, ::-1])),
]


def of_boxes(sample: Sample) -> Iterator[Rival]:
    settings = sample.settings
    by_cover = replace(settings, match="cover", max_distance=None)
    by_frame = replace(by_cover, match="frame", iou_thresh=Settings.iou_thresh)
    for side, boxes in (("computed", sample.computed), ("truth", sample.truth)):
        witness = sample.witness(side)
        sizes = np.unique(boxes.corners[:, 2:] - boxes.corners[:, :2], axis=0)
        are_alike = len(np.unique(boxes.corners, axis=0)) == 1
        if are_alike and (len(boxes) >= _LEAST_ANIMALS or not sizes.any()):
            reading = f"the boxes in {witness.title}, which are all alike, stand for whole frames"
            yield Rival(reading, side, _unchanged, "Add --match frame", by_frame)
        if not sizes.any() and settings.match in ("iou", "polygon"):
            reading = f"a point in {witness.title} matches a box that it lies in"
            yield Rival(reading, side, _unchanged, "Add --match cover", by_cover)
    rivals = [
        Rival(
            layout.reading.format(sample.witness(side).title),
            side,
            partial(_moved, layout.formula),
            _columns(sample, side, layout.roles),
        )
        for layout in LAYOUTS
        for side in ("computed", "truth")
    ]
    yield from sorted(rivals, key=lambda rival: rival.remedy == MEND)  # an option is likelier
    yield from _scaled(sample)
    if settings.match == "iou" and 3 * len(sample.pairs) <= len(sample.truth):
        # A poor model gains too, so this is never more than a note.
        reading, remedy = "a box need only cover most of the smaller one", "Add --match cover"
        yield Rival(reading, "computed", _unchanged, remedy, by_cover, may_stop=False)


def _unchanged(boxes: Boxes) -> Boxes:
    return boxes


def _columns(sample: Sample, side: str, roles: Mapping[str, str]) -> str:
    """The option that gives a table's columns other roles, if it would change only that side."""
    own = sample.witness(side).headings
    other = sample.witness("truth" if side == "computed" else "computed").headings
    given = {new: own.get(old, "") for new, old in roles.items()}
    if not given or "" in given.values() or set(given.values()) & set(other.values()):
        return MEND
    return f"Add {columns_option(**given)}"


_DRAWS, _MOST_PAIRS, _MOST_LINES, _LEAST_ANIMALS = 20_000, 3_000, 100, 5


def _scaled(sample: Sample) -> Iterator[Rival]:
    """The line on each axis that takes most of the model's boxes to true ones, found by RANSAC.

    Any two pairs of a true and a computed box give such a line. Few pairs are of one animal, so
    many are drawn, and those are tried whose slope also fits the boxes' sizes.
    """
    truth, computed, rng = sample.truth, sample.computed, np.random.default_rng(SEED)
    choices = np.bincount(
        rows_with(computed.place, np.unique(truth.place))[0], minlength=len(truth)
    )
    choices = choices[np.unique(truth.place, return_inverse=True)[1]]
    sparsest = np.argsort(choices, kind="stable")
    sparsest = sparsest[np.cumsum(choices[sparsest]) <= _MOST_PAIRS]
    i, j = rows_with(computed.place, truth.place[sparsest])
    truth, computed = truth[sparsest[i]], computed[j]
    if len(np.unique(truth.animal)) < _LEAST_ANIMALS:
        return
    true_at, at = centres(truth.corners), centres(computed.corners)
    true_size, size = (b.corners[:, 2:] - b.corners[:, :2] for b in (truth, computed))

    p, q = rng.integers(len(truth), size=(2, _DRAWS))
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = (true_at[p] - true_at[q]) / (at[p] - at[q])
        misfit = np.maximum(*(np.abs(np.log(abs(slope) * size[n] / true_size[n])) for n in (p, q)))
    is_sound = np.isfinite(slope) & (np.abs(true_at[p] - true_at[q]) > 2 * true_size[p])
    if true_size.any() and size.any():
        is_sound &= misfit < 0.3
    kept = np.flatnonzero(is_sound.all(axis=1))[:_MOST_LINES]
    slope, shift = slope[kept, None], (true_at[p[kept]] - slope[kept] * at[p[kept]])[:, None]

    def is_near(slope: Floats, shift: Floats) -> Mask:
        reach = sample.settings.max_distance or np.maximum(true_size, abs(slope) * size) / 3
        return (np.abs(slope * at + shift - true_at) - reach).max(axis=-1) <= 0

    near = max(is_near(slope, shift), key=np.sum, default=np.zeros(len(truth), bool))
    for _ in range(2):
        # A few animals that stay put, or swim straight, would fit any line by chance.
        spots = np.unique(true_at[near] // (true_size.mean() + 1), axis=0)
        if min(len(np.unique(truth.animal[near])), len(spots)) < _LEAST_ANIMALS:
            return
        if not np.ptp(at[near], axis=0).all():
            return
        slope, shift = np.array([np.polyfit(at[near, n], true_at[near, n], 1) for n in (0, 1)]).T
        near = is_near(slope, shift)

    is_only_shifted = bool(np.abs(slope - 1).max() < 0.03)  # which may be the model's own fault
    if is_only_shifted and (np.abs(shift) <= true_size.mean() / 10).all():
        return  # that is how they were read
    how = "shifted" if is_only_shifted else "scaled"
    if slope.min() < 0:
        how = "flipped"
    lines = " and ".join(
        f"{a:.3g}{x} {'-' if b < 0 else '+'} {abs(b):,.0f}"
        for x, a, b in zip("xy", slope, shift, strict=True)
    )
    yield Rival(
        f"the boxes in {sample.whole_computed.title} are {how}, to {lines}",
        "computed",
        partial(_moved, lambda a, b: (slope * a + shift, slope * b + shift)),
        "Give both sides in the same pixels",
        may_stop=not is_only_shifted,
    )


# Which frames pair. Each of these moves the true boxes to the frames that they would then meet.


def of_frames(sample: Sample, paired_by: set[str]) -> Iterator[Rival]:
    computed = sample.whole_computed
    if paired_by == {"image name"}:
        reading = "frames pair by their numbers, and not by image name"
        yield Rival(reading, "truth", partial(_by_number, computed.boxes), "Add --align frame")
    if paired_by != {"frame number"}:
        return
    for step in (-1, 1):
        offset = (sample.settings.frame_offset or 0) + step
        reading = (
            f"the frames in {computed.title} are numbered one too {'low' if step > 0 else 'high'}"
        )
        yield Rival(reading, "truth", partial(_stepped, -step), f"Add --frame-offset {offset}")
    if 2 * len(sample.pairs) > min(len(sample.truth), len(sample.computed)):
        return  # at two rates, hardly anything would match
    remedy = 'Give each file its rate, as in "# metadata,fps: 5", and add --align time'
    last, middle = computed.boxes.number.max(initial=0), np.median(sample.truth.number)
    for ratio in RATIOS:
        if ratio * middle <= last:
            reading = f"the model's frame rate is {ratio:g} times the truth's"
            yield Rival(reading, "truth", partial(_at_rate, ratio), remedy)
        if last * ratio <= 4 * sample.whole_truth.boxes.number.max():
            reading = f"the truth's frame rate is {ratio:g} times the model's"
            yield Rival(reading, "truth", partial(_at_rate, 1 / ratio), remedy)


def _stepped(step: int, truth: Boxes) -> Boxes:
    return truth.on_frames(truth.number + step)


def _at_rate(ratio: float, truth: Boxes) -> Boxes:
    """Only the instants that both sides have are kept."""
    exact = (truth.number * ratio).clip(-2, 2**40)
    is_shared = np.abs(exact - exact.round()) < min(ratio, 1) / 4
    return truth.on_frames(exact.round().astype(np.int64))[is_shared]


def _by_number(computed: Boxes, truth: Boxes) -> Boxes:
    numbered, first = np.unique(computed.on_frames(computed.stated).place, return_index=True)
    found = positions(numbered, truth.on_frames(truth.stated).place)
    moved = replace(truth[found >= 0], place=computed.place[first[found[found >= 0]]])
    return moved[np.argsort(moved.place, kind="stable")]
