"""Line up the frames of two files: by image name, by number or by time."""

import math
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from viame_score.core import limits
from viame_score.core.annotations import Annotations, FrameNumbers
from viame_score.core.arrays import (
    Columns,
    Floats,
    Ints,
    Mask,
    Texts,
    count_of,
    distinct,
    first_true,
    group_codes,
    largest,
    marked,
    run_starts,
    scatter,
    texts,
)
from viame_score.core.choices import Align
from viame_score.core.errors import FramesInDoubt, InputError, counted, quoted
from viame_score.core.names import image_path, is_clock
from viame_score.core.settings import Settings
from viame_score.scene.images import Clock, ImageColumn, image_codes

BY_NAME, BY_NUMBER, BY_TIME = "image name", "frame number", "time"


@dataclass(frozen=True)
class Frames(Columns):
    """The frames that either file mentions, in the truth's order and as it calls them."""

    number: Ints
    image: Texts  # "" where neither file names it
    is_made_up: Mask  # its number is ours, though the other frames have real ones

    def with_images(self, names: list[str]) -> Frames:
        """Append named images whose frame numbers are not known."""
        count = len(names)
        return self.join([self, Frames(np.zeros(count, int), texts(names), np.ones(count, bool))])


@dataclass(frozen=True)
class Placed:
    """One file's rows and listed images, as indices into `Frames`; -1 where not scored."""

    rows: Ints
    listed: Ints

    @classmethod
    def of(cls, column: ImageColumn, frame: Ints) -> Placed:
        """Split a column's mentions into its rows and its listed images."""
        return cls(frame[: len(column.file)], frame[len(column.file) :])


@dataclass(frozen=True)
class Alignment:
    frames: Frames
    truth: Placed
    computed: Placed
    paired_by: str
    stride: float = 1  # one of the truth's frames in so many is scored
    has_truths_numbers: bool = True  # even on the images where it has no row
    truth_names_images: bool = False
    notes: tuple[str, ...] = ()


def align(truth_file: Annotations, computed_file: Annotations, settings: Settings) -> Alignment:
    """Put two files on one list of frames."""
    try:
        return _align(truth_file, computed_file, settings, settings.align)
    except InputError as doubt:
        if not (settings.lenient and settings.align == "auto"):
            raise
        rates = truth_file.fps, computed_file.fps
        how: Align = "time" if all(rates) and rates[0] != rates[1] else "frame"
        aligned = _align(truth_file, computed_file, settings, how)
        return replace(aligned, notes=(f"{doubt} Going on as with --align {how}.",))


def _align(
    truth_file: Annotations, computed_file: Annotations, settings: Settings, how: Align
) -> Alignment:
    truth = ImageColumn.of(truth_file, trusted=how == "name")
    computed = ImageColumn.of(computed_file, trusted=how == "name")
    if settings.frame_offset is None:
        check_frame_zero(truth_file, computed_file)
    else:
        offset = int(settings.frame_offset)
        computed = replace(computed, frame=computed.frame + offset, number=computed.number + offset)

    filled = [column for column in (truth, computed) if len(column)]
    both_named = bool(filled) and all(column.names_images for column in filled)
    if how == "name" or (how == "auto" and both_named):
        aligned = _by_name(truth, computed, by_hand=how == "name")
    elif computed_file.chapters and len(truth_file):
        raise InputError(
            f"{computed_file.source} are chapters, whose lengths the files do not give, so their "
            f"frames cannot be paired with {truth_file.source}. Split the truth in the same way."
        )
    elif how == "time":
        aligned = _by_time(truth, computed)
    else:
        if how == "auto":
            check_numbers_pair(truth, computed, settings.frame_offset is not None)
        aligned = _by_number(truth, computed)
    return replace(aligned, truth_names_images=truth.names_images)


def align_if_plain(truth: Annotations, computed: Annotations, fps: Floats) -> Alignment | None:
    """Align many sequences by number, if that is plainly what `align` would do for each alone.

    It is, if column 2 is on each side all names, all clock times or all blank, and agrees with the
    frame numbers. `fps` has each sequence's two stated rates. In the result, sequence k starts at
    frame k * CHAPTER_FRAMES.
    """
    columns = []
    for file in (truth, computed):
        frame = file.rows.sequence.astype(np.int64) * limits.CHAPTER_FRAMES + file.rows.frame
        columns.append(ImageColumn.of(replace(file, rows=replace(file.rows, frame=frame))))
    aligned = _by_number(*columns)
    placed = zip(columns, (aligned.truth.rows, aligned.computed.rows), strict=True)
    filled = [(column, frame) for column, frame in placed if any(column.values)]
    are_named = [bool(column.is_name.all()) for column, _ in filled]

    if filled:
        code, values = distinct(texts(chain.from_iterable(column.values for column, _ in filled)))
        firsts = (0, len(filled[0][0].values))
        value = code[
            np.concatenate([c.code + n for (c, _), n in zip(filled, firsts, strict=False)])
        ]
        frame = np.concatenate([frame for _, frame in filled])
        value_of_frame = scatter(frame, value, len(aligned.frames), fill=-1)
        if (value_of_frame[frame] != value).any():
            return None
        if all(are_named):  # then no image may have two frames of its sequence
            used = np.flatnonzero(value_of_frame >= 0)
            stem, _ = distinct(texts(image_path(name)[-1] for name in values))
            sequence = aligned.frames.number[used] // limits.CHAPTER_FRAMES
            if count_of(group_codes(sequence, stem[value_of_frame[used]])) < len(used):
                return None
        elif not all(map(is_clock, values)) or (fps[:, 0] != fps[:, 1]).any():
            return None  # clocks are checked against the rate, unless both files state one

    by_name = are_named == [True, True]
    if not by_name and (np.abs(fps[:, 0] - fps[:, 1]) > 0).any():
        return None
    paired_by = BY_NAME if by_name else BY_NUMBER
    return replace(aligned, paired_by=paired_by, truth_names_images=columns[0].names_images)


def _by_number(truth: ImageColumn, computed: ImageColumn) -> Alignment:
    numbers = np.concatenate([truth.frame, computed.frame])
    return _numbered(truth, computed, numbers, np.ones(len(numbers), bool))


def _by_time(truth: ImageColumn, computed: ImageColumn) -> Alignment:
    """Each frame of the slower file meets the faster file's frame that is nearest in time."""
    (truth_rate, truth_start), (rate, start) = _timing(truth), _timing(computed)
    truth_rate, rate = truth_rate or rate or 1, rate or truth_rate or 1
    if abs(start - truth_start) > 1:  # NaN, and so not, unless both have a clock
        computed = replace(computed, frame=computed.frame + round((start - truth_start) * rate))
    if math.isclose(truth_rate, rate, rel_tol=1e-4):
        return replace(_by_number(truth, computed), paired_by=BY_TIME)

    # At 10 and 5 fps the strides are 2 and 1: the first file's frame 6 is instant 3, and its
    # frame 7 is no instant at all.
    strides = [truth_rate / min(truth_rate, rate), rate / min(truth_rate, rate)]
    frame = np.concatenate([truth.frame, computed.frame])
    stride = np.repeat(strides, [len(truth), len(computed)])
    instant = np.floor(frame / stride + 0.5)
    is_shared = np.floor(instant * stride + 0.5) == frame
    numbers = np.floor(instant * strides[0] + 0.5).clip(-(2**62), 2**62).astype(np.int64)
    aligned = _numbered(truth, computed, numbers, is_shared)
    return replace(aligned, paired_by=BY_TIME, stride=strides[0])


def _timing(column: ImageColumn) -> tuple[float | None, float]:
    """A file's frame rate, and the time of its frame 0, or NaN if it has no clock."""
    clock = Clock.of(column)
    rate = column.file.fps or (clock.rate() if clock else None)
    if len(column.file) and not rate:
        raise InputError(
            f"{column.file.source} states no frame rate, which --align time needs. In VIAME CSV, "
            'add a first line such as "# metadata,fps: 5".'
        )
    return rate, clock.start(rate) if clock and rate and clock.allows(rate, rate) else math.nan


def _numbered(truth: ImageColumn, computed: ImageColumn, numbers: Ints, kept: Mask) -> Alignment:
    """Align by frame numbers, given for the truth's mentions and then the computed ones."""
    frame = group_codes(numbers)
    truth_frame, computed_frame = np.split(np.where(kept, frame, -1), [len(truth)])
    image = np.full(count_of(frame), "", object)
    for column, mentioned in ((computed, computed_frame), (truth, truth_frame)):  # the truth's wins
        is_named = column.is_name[column.code] & (mentioned >= 0)
        # Of two names for one frame, take the later in the alphabet, whatever the order of rows.
        value = largest(mentioned[is_named], column.code[is_named], len(image), floor=-1)
        image[value >= 0] = texts(column.values)[value[value >= 0]]
    frames = Frames(scatter(frame, numbers), image, np.zeros(len(image), bool))
    return Alignment(
        frames, Placed.of(truth, truth_frame), Placed.of(computed, computed_frame), BY_NUMBER
    )


def _by_name(truth: ImageColumn, computed: ImageColumn, by_hand: bool) -> Alignment:
    if len(truth) and len(computed):
        check_all_named(truth)
        check_all_named(computed)
    if not (truth.is_name.all() and computed.is_name.all()):  # the other file is empty
        return _by_number(truth, computed)
    truth_image, computed_image = image_codes(
        (truth.file.source, truth.values), (computed.file.source, computed.values)
    )
    check_one_frame_a_name(truth, truth_image, by_hand)
    check_one_frame_a_name(computed, computed_image, by_hand)
    if not by_hand and not np.isin(truth_image, computed_image).any():
        check_not_renamed(truth, computed)

    # The truth's order and spelling stand. So do its numbers, unless only the others are real.
    sides = [(truth, truth_image), (computed, computed_image)]
    number, is_guessed = _numbers_of_images(*sides)
    in_time_order = np.argsort(number, kind="stable")
    truth_is_made_up = truth.file.frame_numbers.are_made_up
    differs = truth_is_made_up != computed.file.frame_numbers.are_made_up
    if differs and truth_is_made_up and len(computed):
        number, is_guessed = _numbers_of_images(*sides[::-1])
    image = np.concatenate([computed_image, truth_image])
    spelling = scatter(image, texts(computed.values + truth.values))

    frame_of_image = scatter(in_time_order, np.arange(len(number)))
    return Alignment(
        frames=Frames(number, spelling, is_guessed & differs)[in_time_order],
        truth=Placed.of(truth, frame_of_image[truth_image][truth.code]),
        computed=Placed.of(computed, frame_of_image[computed_image][computed.code]),
        paired_by=BY_NAME,
        has_truths_numbers=not is_guessed.any(),
    )


def _numbers_of_images(
    leader: tuple[ImageColumn, Ints], follower: tuple[ImageColumn, Ints]
) -> tuple[Ints, Mask]:
    """Each image's frame number in the leading file, and whether that had to be guessed.

    Each side is a column, and the image that each of its values names. An image that the leader
    lacks is placed by the follower's number, if the images that both have show how.
    """
    (leading, leading_image), (following, following_image) = leader, follower
    _, in_leader, in_follower = np.intersect1d(leading_image, following_image, return_indices=True)
    shifts = set((leading.number[in_leader] - following.number[in_follower]).tolist())
    shift: int | None = None
    if shifts <= {0}:
        shift = 0
    elif shifts in ({1}, {-1}) and following.number.min() + min(shifts) >= 0:
        shift = min(shifts)  # some of VIAME's writers count from 1, and others from 0
    if len(leading) and following.file.frame_numbers == FrameNumbers.OF_SOME_IMAGES:
        shift = None  # they agree only by chance

    image = np.concatenate([following_image, leading_image])  # the later one wins
    number = scatter(image, np.concatenate([following.number + (shift or 0), leading.number]))
    return number, ~marked(leading_image, len(number)) & (shift is None)


# Stop where the files show that pairing their frames in the usual way would be wrong.

_BY_TIME = "so their frame numbers are different moments."


def check_frame_zero(truth: Annotations, computed: Annotations) -> None:
    """Stop if only one side has a frame 0, in a format that counts from 1."""

    def has_zero(file: Annotations) -> bool:
        return file.frame_numbers == FrameNumbers.STATED_FROM_ONE and -1 in file.rows.frame

    for file, other, offset in ((computed, truth, 1), (truth, computed, -1)):
        if has_zero(file) and len(other) and not has_zero(other):
            raise FramesInDoubt(
                f"{file.where(first_true(file.rows.frame == -1))}: this row is on frame 0, but "
                "MOTChallenge counts from 1.",
                [("frame_offset", offset), ("frame_offset", 0)],
            )


def check_numbers_pair(truth: ImageColumn, computed: ImageColumn, by_hand: bool) -> None:
    """Stop unless a frame number means the same moment on both sides.

    If an offset was given `by_hand`, the user has already said how the numbers pair.
    """
    _check_same_rate(truth, computed, by_hand)
    for column, other in ((truth, computed), (computed, truth)):
        _check_one_image_a_number(column)
        if len(column.file) and len(other.file) and not by_hand:
            _check_not_made_up(column, other)


def check_all_named(column: ImageColumn) -> None:
    """Stop at a row that names no image."""
    if not column.is_name.all():
        raise FramesInDoubt(
            f"{column.where(first_true(~column.is_name))}: this row names no image, so frames "
            "cannot be paired by name."
        )


def check_one_frame_a_name(column: ImageColumn, image: Ints, by_hand: bool) -> None:
    """Stop if a file has two images that names cannot tell apart.

    `image` is the one that each of its values names. With `--align name` given `by_hand`, one
    spelling is one image, whatever its numbers.
    """
    order = np.lexsort((column.number, image))
    is_namesake = ~run_starts(image[order]) & run_starts(column.number[order])
    if is_namesake.any():
        index = first_true(is_namesake)
        first, second = order[index - 1], order[index]
        raise FramesInDoubt(
            f"{column.where(second)}: {quoted(column.values[first])} and "
            f"{quoted(column.values[second])} are on different frames, but names compare without "
            "case or extension."
        )
    is_elsewhere = column.frame != column.number[column.code]
    if is_elsewhere.any() and not by_hand:
        mention = first_true(is_elsewhere)
        value = column.code[mention]
        raise FramesInDoubt(
            f"{column.place_of(mention)}: {quoted(column.values[value], 200)} is both frame "
            f"{column.number[value]} and frame {column.frame[mention]}. If those are two images, "
            "give them their folders."
        )


def check_not_renamed(truth: ImageColumn, computed: ImageColumn) -> None:
    """Stop if two sides that share no image name do share a frame number."""
    numbers, in_truth, in_computed = np.intersect1d(
        truth.frame, computed.frame, return_indices=True
    )
    if len(numbers):
        name = quoted(computed.values[computed.code[in_computed[0]]], 200)
        true_name = quoted(truth.values[truth.code[in_truth[0]]], 200)
        raise FramesInDoubt(
            f"{computed.file.source} and {truth.file.source} share no image name: frame "
            f"{numbers[0]} is {name} in one and {true_name} in the other."
        )


def _check_same_rate(truth: ImageColumn, computed: ImageColumn, by_hand: bool) -> None:
    truth_rate, rate = truth.file.fps, computed.file.fps
    truth_source, source = truth.file.source, computed.file.source
    if truth_rate and rate and not math.isclose(truth_rate, rate, rel_tol=1e-4):
        raise FramesInDoubt(
            f"{source} is at {rate:g} fps and {truth_source} at {truth_rate:g} fps, {_BY_TIME}"
        )
    truth_clock, clock = Clock.of(truth), Clock.of(computed)
    if truth_clock and clock and not by_hand and (conflict := clock.first_conflict(truth_clock)):
        frame, time, true_time = conflict
        raise FramesInDoubt(
            f"Frame {frame} is at {time:.0f} s in {source} and at {true_time:.0f} s in "
            f"{truth_source}, {_BY_TIME}"
        )
    true_rates, rates = _possible_rates(truth_rate, truth_clock), _possible_rates(rate, clock)
    if true_rates[0] > rates[1] or rates[0] > true_rates[1]:
        raise FramesInDoubt(
            f"By their headers and clock times, {source} is at {_in_words(rates)} and "
            f"{truth_source} at {_in_words(true_rates)}, {_BY_TIME}"
        )


def _possible_rates(stated: float | None, clock: Clock | None) -> tuple[float, float]:
    if stated:
        return stated * (1 - 2e-3), stated * (1 + 2e-3)  # 29.97 is often stated as 30
    return (clock.slowest, clock.fastest) if clock else (0, math.inf)


def _in_words(rates: tuple[float, float]) -> str:
    if math.isinf(rates[1]):
        return f"over {rates[0]:.3g} fps"
    return f"about {(rates[0] + rates[1]) / 2:.2g} fps"


def _check_not_made_up(column: ImageColumn, other: ImageColumn) -> None:
    numbers, count = column.file.frame_numbers, len(column.file.images)
    if not numbers.are_made_up:
        return
    last = other.file.rows.frame.max()
    if numbers == FrameNumbers.OF_SOME_IMAGES:
        cause = "may lack images without boxes"
    elif last >= count:
        cause = f"has only {counted(count, 'image')}, where the other reaches frame {last}"
    else:
        return
    raise FramesInDoubt(
        f"{other.file.source} has frame numbers and no image names. {column.file.source} has no "
        f"frame numbers, and {cause}, so the two cannot be paired. Give it every image, or number "
        "it with convert --read-file."
    )


def _check_one_image_a_number(column: ImageColumn) -> None:
    if not column.names_images:
        return
    [image] = image_codes((column.file.source, column.values))
    named = np.flatnonzero(column.is_name[column.code])
    named = named[np.argsort(column.frame[named], kind="stable")]
    is_clash = ~run_starts(column.frame[named]) & run_starts(image[column.code[named]])
    if is_clash.any():
        index = first_true(is_clash)
        mention = int(named[index])
        first, second = (
            quoted(column.values[v], 200) for v in column.code[named[index - 1 : index + 1]]
        )
        raise FramesInDoubt(
            f"{column.place_of(mention)}: frame {column.frame[mention]} is both {first} "
            f"and {second}, and the other file names no images."
        )
