"""Did both sides look at the same frames? A frame without rows may be empty, or unread."""

import numpy as np

from viame_score.core.arrays import Ints, run_ends, run_starts
from viame_score.core.errors import counted
from viame_score.fit.findings import LEAST_GAIN, Doubt, Trial
from viame_score.fit.sample import Boxes, Sample

LEAST_GAPS = 3


def only_truths_frames(sample: Sample, is_video: bool, has_keyframes: bool) -> Doubt | None:
    """The precision of the model's surest boxes, were frames without truth left out.

    A true track that skips frames is a further sign, and then less of a gain is a stop.
    """
    settings, truth, every = sample.settings, sample.whole_truth.boxes, sample.whole_computed.boxes
    if settings.all_frames or settings.truth_frames_only or not len(sample.pairs):
        return None
    hit_scores = sample.computed.score[sample.pairs.computed]
    least = np.sort(hit_scores)[len(hit_scores) // 2]
    sure = every[(every.score >= least) & np.isin(every.sequence, truth.sequence)]
    read, unread = int(sure.is_read.sum()), int((~sure.is_read).sum())
    precision = (hit_scores >= least).sum() / np.isin(sure.place, sample.truth.place).sum()
    remedy = (
        "If nobody read those, add --list, --windows or --truth-frames-only; or else --all-frames"
    )
    frames = "frames" if is_video else "images"
    seen = (
        f"{counted(unread, 'sure box is', 'sure boxes are')} on {frames} that the truth never "
        f"mentions. The precision of the model's surest boxes is "
        f"{precision * read / (read + unread):.0%} as read, and {precision:.0%} without those."
    )

    gaps, links = _gaps_in_tracks(truth, every[~every.is_read])
    if has_keyframes and gaps:
        cause = "DIVE's COCO export leaves out interpolated boxes; its VIAME CSV has them."
        return Doubt(f"{seen} {cause}", remedy)
    if is_video and gaps >= LEAST_GAPS and not links:
        return Doubt(f"{seen} No true track is on two frames in a row.", remedy)
    # A model's own false alarms would be as common on the truth's frames as on the others.
    true_frames = len(np.unique(truth.place))
    other_frames = _frames_spanned(Boxes.join([truth, every])) - true_frames
    is_as_common = unread * true_frames <= 3 * (1 - precision) * read * other_frames
    if is_as_common or settings.frame_list is not None or settings.windows is not None:
        return None
    return Trial("", read, read + unread, read, remedy, may_stop=read >= LEAST_GAIN).doubt(seen)


def _gaps_in_tracks(truth: Boxes, unread: Boxes) -> tuple[int, int]:
    """How often a true track skips frames on which the model has boxes; and how often none."""
    boxes = truth[np.argsort(truth.animal, kind="stable")]
    later = np.flatnonzero(~run_starts(boxes.animal))
    before, after = (np.searchsorted(unread.place, boxes.place[n]) for n in (later - 1, later))
    is_next = boxes.number[later] - boxes.number[later - 1] <= 1
    return int((after > before).sum()), int(is_next.sum())


def _frames_spanned(boxes: Boxes) -> int:
    places = np.unique(boxes.place)
    sequence = boxes.sequence[np.unique(boxes.place, return_index=True)[1]]
    return int((places[run_ends(sequence)] - places[run_starts(sequence)] + 1).sum())


def only_models_frames(sample: Sample) -> Doubt | None:
    """The model's recall on its own frames, if those come in a regular step."""
    computed, truth = sample.whole_computed.boxes, sample.truth
    frames = computed[run_starts(computed.place)]
    step = _common_step(frames.number, frames.sequence)
    if (
        step < 2
        or len(frames) - len(np.unique(frames.sequence)) < LEAST_GAIN
        or not len(sample.pairs)
    ):
        return None
    starts = frames[run_starts(frames.sequence)]
    start = np.searchsorted(starts.sequence, truth.sequence).clip(max=len(starts) - 1)
    is_in_step = (truth.number - starts.number[start]) % step == 0
    if (~is_in_step).sum() < LEAST_GAIN or not 0 < is_in_step.mean() <= 0.75:
        return None
    found = len(sample.pairs)
    return Doubt(
        f"The model has boxes on only one frame in every {step}. It finds {found / len(truth):.0%} "
        f"of true boxes as read, and {found / is_in_step.sum():.0%} on only the model's frames.",
        "If it ran on only those, give their numbers with --list",
    )


def _common_step(number: Ints, sequence: Ints) -> int:
    """The greatest step that all the frames of each sequence keep to.

    >>> _common_step(np.array([5, 15, 45, 2, 22]), np.array([0, 0, 0, 1, 1]))
    10
    """
    steps = np.diff(number)[~run_starts(sequence)[1:]]
    return int(np.gcd.reduce(steps))
