"""Stop where the files show that pairing their frames in the usual way would be wrong."""

import math

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Ints, first_true, run_starts
from viame_score.core.errors import InputError, counted, quoted
from viame_score.core.facts import FrameNumbers
from viame_score.scene.clocks import Clock
from viame_score.scene.images import ImageColumn, image_codes

_BY_TIME = (
    "so their frame numbers are different moments. Use --align time to score the instants that "
    "they share, or --align frame if a header or a clock is wrong."
)


def check_frame_zero(truth: Annotations, computed: Annotations) -> None:
    """Stop if only one of `truth` and `computed` has a frame 0, in a format that counts from 1."""

    def has_zero(file: Annotations) -> bool:
        return file.frame_numbers == FrameNumbers.STATED_FROM_ONE and (file.rows.frame == -1).any()

    for file, other, offset in ((computed, truth, 1), (truth, computed, -1)):
        if has_zero(file) and len(other) and not has_zero(other):
            raise InputError(
                f"{file.where(first_true(file.rows.frame == -1))}: this row is on frame 0, but "
                f"MOTChallenge counts from 1. If only this file counts from 0, add --frame-offset "
                f"{offset}; if {other.source} is numbered in the same way, --frame-offset 0."
            )


def check_numbers_pair(truth: ImageColumn, computed: ImageColumn, by_hand: bool) -> None:
    """Stop unless a frame number means one moment in `truth` and `computed`.

    If an offset was given `by_hand`, the user has already said how the numbers pair.
    """
    _check_same_rate(truth, computed, by_hand)
    for column, other in ((truth, computed), (computed, truth)):
        _check_one_image_a_number(column)
        if len(column.file) and len(other.file) and not by_hand:
            _check_not_made_up(column, other)


def check_all_named(column: ImageColumn) -> None:
    """Stop at a row of the `column` that names no image."""
    if not column.is_name.all():
        raise InputError(
            f"{column.where(first_true(~column.is_name))}: this row names no image, so frames "
            "cannot be paired by name. Name it, or pair them by number with --align frame."
        )


def check_one_frame_a_name(column: ImageColumn, image: Ints, by_hand: bool) -> None:
    """Stop if a `column` has two images that names cannot tell apart.

    `image` is the one that each of its values names. With `--align name` given `by_hand`, one
    spelling is one image, whatever its numbers.
    """
    order = np.lexsort((column.number, image))
    is_namesake = ~run_starts(image[order]) & run_starts(column.number[order])
    if is_namesake.any():
        index = first_true(is_namesake)
        first, second = order[index - 1], order[index]
        raise InputError(
            f"{column.where(second)}: {quoted(column.values[first])} and "
            f"{quoted(column.values[second])} are on different frames, but names compare without "
            "case or extension. Rename one, or pair frames by number with --align frame."
        )
    is_elsewhere = column.frame != column.number[column.code]
    if is_elsewhere.any() and not by_hand:
        mention = first_true(is_elsewhere)
        value = column.code[mention]
        raise InputError(
            f"{column.place_of(mention)}: {quoted(column.values[value], 200)} is both frame "
            f"{column.number[value]} and frame {column.frame[mention]}. If those are two images, "
            "give them their folders or use --align frame; if they are one, use --align name."
        )


def check_not_renamed(truth: ImageColumn, computed: ImageColumn) -> None:
    """Stop if `truth` and `computed`, which share no name, have a frame number in common."""
    numbers, in_truth, in_computed = np.intersect1d(
        truth.frame, computed.frame, return_indices=True
    )
    if len(numbers):
        name = quoted(computed.values[computed.code[in_computed[0]]], 200)
        true_name = quoted(truth.values[truth.code[in_truth[0]]], 200)
        raise InputError(
            f"{computed.file.source} and {truth.file.source} share no image name: frame "
            f"{numbers[0]} is {name} in one and {true_name} in the other. If the images were "
            "renamed, use --align frame; if they really are different images, --align name."
        )


def _check_same_rate(truth: ImageColumn, computed: ImageColumn, by_hand: bool) -> None:
    truth_rate, rate = truth.file.fps, computed.file.fps
    truth_source, source = truth.file.source, computed.file.source
    if truth_rate and rate and not math.isclose(truth_rate, rate, rel_tol=1e-4):
        raise InputError(
            f"{source} is at {rate:g} fps and {truth_source} at {truth_rate:g} fps, {_BY_TIME}"
        )
    truth_clock, clock = Clock.of(truth), Clock.of(computed)
    if truth_clock and clock and not by_hand and (conflict := clock.first_conflict(truth_clock)):
        frame, time, true_time = conflict
        raise InputError(
            f"Frame {frame} is at {time:.0f} s in {source} and at {true_time:.0f} s in "
            f"{truth_source}, {_BY_TIME}"
        )
    true_rates, rates = _possible_rates(truth_rate, truth_clock), _possible_rates(rate, clock)
    if true_rates[0] > rates[1] or rates[0] > true_rates[1]:
        raise InputError(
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
    raise InputError(
        f"{other.file.source} has frame numbers and no image names. {column.file.source} has no "
        f"frame numbers, and {cause}, so the two cannot be paired. Give it every image, or number "
        "it with convert --read-file. If its images, in order, are frames 0, 1, 2 and so on, use "
        "--align frame."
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
        first, second = (
            quoted(column.values[v], 200) for v in column.code[named[index - 1 : index + 1]]
        )
        raise InputError(
            f"{column.place_of(named[index])}: frame {column.frame[named[index]]} is both {first} "
            f"and {second}, and the other file names no images. Renumber them, or use --align "
            "frame to score them as one frame."
        )
