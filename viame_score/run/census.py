"""Count every unit of a survey, which is an image or a video, for `sample` and `estimate`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viame_score.core.account import Account, amount
from viame_score.core.annotations import Annotations, CountTable, FrameNumbers
from viame_score.core.arrays import (
    Floats,
    Ints,
    Texts,
    count_of,
    first_true,
    largest,
    marked,
    scatter,
    split_by,
    starts_of,
    texts,
)
from viame_score.core.choices import Survey
from viame_score.core.errors import InputError, Note, counted, listing, quoted
from viame_score.core.names import is_image_file, path_parts
from viame_score.core.tally import take
from viame_score.fit.check import Fit
from viame_score.formats.survey.lists import UnitList
from viame_score.inputs.pairing import SequenceInput
from viame_score.inputs.reviewed import SequenceFinder
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import Content, video_name
from viame_score.inputs.values import Input
from viame_score.run.batches import BatchInput, read
from viame_score.run.job import Job, Progress, first_pass
from viame_score.run.summary import shown_names
from viame_score.run.workers import Workers
from viame_score.scene import accounting
from viame_score.scene.coverage import frame_rate
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.images import image_codes
from viame_score.scene.notes import account_notes, fading_notes, input_notes
from viame_score.scene.scene import Scene
from viame_score.scene.side import scored_classes
from viame_score.survey import statistics
from viame_score.survey.estimates import UnitCounts
from viame_score.survey.readers import scenes_of
from viame_score.survey.tally import SceneCounts

# Count the two sides of a batch. This is all that `sample` and `estimate` run in a worker.
#
# Each side is counted alone. The model's count must mean the same in a unit that was read as in one
# that was not, so nothing about the truth may change it.


@dataclass(frozen=True)
class SideCounts:
    classes: list[str]  # folded
    by_video: Floats  # for each of those: its count in the whole video
    scored: float  # its boxes, or a table's animals
    images: Texts  # those that it mentions; none unless it names every one
    by_image: UnitCounts  # whose units index those
    looks_like_stills: bool
    is_blank: bool
    lists_every_image: bool  # of the survey, or in the truth every image that was read


class Counted(NamedTuple):
    truth: list[SideCounts]  # for each sequence
    computed: list[SideCounts]
    diagnostics: InputDiagnostics
    accounts: dict[str, Account]  # by side


def count_batch(batch: BatchInput, rules: Rules) -> Counted:
    sequences, found = batch.sequences, InputDiagnostics()
    truths, computed = read(sequences, "tracks", rules)
    accounts: dict[str, Account] = {}
    rates = [_rate_for_windows(*sides, rules) for sides in zip(truths, computed, strict=True)]

    def nothing_beside(sides: Sequence[Content]) -> list[Annotations]:
        """Empty partners, which lend a side the frame rate that it lacks."""
        return [
            Annotations(
                s.name,
                fps=None if isinstance(side, Annotations) and rate and frame_rate([side]) else rate,
            )
            for s, side, rate in zip(sequences, sides, rates, strict=True)
        ]

    def counts_of(
        true_sides: Sequence[Content], computed_sides: Sequence[Annotations], is_truth: bool
    ) -> list[SideCounts]:
        scenes, more, laid_out = scenes_of(sequences, true_sides, computed_sides, ["tracks"], rules)
        found.add(more)
        side = "truth" if is_truth else "computed"
        accounts[side] = accounting.closed(scenes["tracks"])[side]
        return _counts(
            scenes["tracks"], [pair[0 if is_truth else 1] for pair in laid_out.files], is_truth
        )

    true_counts = [
        replace(counts, lists_every_image=truth.is_by_image)
        if isinstance(truth, CountTable)
        else counts
        for counts, truth in zip(
            counts_of(truths, nothing_beside(truths), True), truths, strict=True
        )
    ]
    return Counted(
        true_counts, counts_of(nothing_beside(computed), computed, False), found, accounts
    )


def _rate_for_windows(truth: Content, computed: Annotations, rules: Rules) -> float | None:
    """The frame rate that a side borrows if it states none. Any will do for a side without rows."""
    if not rules.windows:
        return None
    files = [side for side in (truth, computed) if isinstance(side, Annotations) and len(side)]
    rates = {round(rate, 2) for file in files if (rate := frame_rate([file]))}
    if len(rates) > 1 and not rules.windows.in_seconds:
        raise InputError(
            f"{computed.source} and {truth.source} have different frame rates, so give --windows "
            "as times, and not as frames."
        )
    return frame_rate(files) if files else 1


def _counts(scene: Scene, files: list[Annotations], is_truth: bool) -> list[SideCounts]:
    found, frames, size = SceneCounts(scene), scene.frames, len(files)
    rows, cells = found.places, take(found.keys, found.places.cell)
    count = rows.truth if is_truth else rows.computed
    boxes = (scene.truth if is_truth else scene.computed).boxes
    longest_track = largest(
        frames.sequence[boxes.frame], np.bincount(boxes.track)[boxes.track], size
    )
    statistic = statistics.chosen(scene.settings, "video")
    side = "truth" if is_truth else "computed"
    by_video = np.zeros((size, len(scene.classes) + 1))
    by_video[found.keys["sequence"], found.keys["label"]] = found.of(statistic, side)
    uncounted = take(cells, np.isnan(count))
    by_video[uncounted["sequence"], uncounted["label"]] = np.nan
    sides: list[SideCounts] = []
    for file, own, images, length in zip(
        files,
        split_by(cells["sequence"], size),
        split_by(frames.sequence, size),
        longest_track,
        strict=True,
    ):
        scored = amount(np.nansum(count[own]))
        names = frames.image[images]
        if not (len(names) and all(names)):
            names, own = names[:0], own[:0]
        sides.append(
            SideCounts(
                classes=scene.classes,
                by_video=by_video[len(sides), :-1],
                scored=scored,
                images=names,
                by_image=UnitCounts(
                    scene.frame_in_sequence[rows.frame[own]], cells["label"][own], count[own]
                ),
                looks_like_stills=len(names) > 0 and length < 2,
                is_blank=not (len(names) or len(file)),
                lists_every_image=file.only_listed_were_read
                if is_truth
                else _lists_every_image(file),
            )
        )
    return sides


def _lists_every_image(file: Annotations) -> bool:
    """Some writers list only the images with boxes, so one without is the proof."""
    if file.frame_numbers.are_made_up:
        return file.frame_numbers == FrameNumbers.OF_ALL_IMAGES
    return not np.isin(file.images.frame, file.rows.frame).all()


# Find each name in a survey's files and lists among its units, which are images or videos.

OUTSIDE = -1  # in place of a unit, for a name that the population lacks


class SideUnits(NamedTuple):
    """The images or videos that the truth or the model has, and its counts in them."""

    names: Texts
    counts: UnitCounts  # whose units index the names


@dataclass(frozen=True)
class Units:
    survey: Survey
    names: Texts  # of every unit, in an order that does not depend on any list's
    listed_at: Ints  # where each unit first stands in the population, or in the computed files
    # For each name in a list, its unit.
    of_computed: Ints
    of_truth: Ints
    of_sample: Ints
    of_metadata: Ints

    @property
    def word(self) -> str:
        return "image" if self.survey == "stills" else "video"


def survey_of(
    sequences: Sequence[SequenceInput], computed: Sequence[SideCounts], rules: Rules
) -> Survey:
    """Whether the units are images or videos: by the options, the lists, or the model's files."""
    if rules.settings.survey or rules.settings.line:
        return rules.settings.survey or "video"
    if listed := rules.sample or rules.population:
        finder = SequenceFinder(sequence.name for sequence in sequences)
        if is_image_file(listed.names[0]):
            return "stills"
        if finder.of_video(listed.names[0]):
            return "video"
    sides = [side for side in computed if not side.is_blank]
    return "stills" if sides and all(side.looks_like_stills for side in sides) else "video"


def side_of(
    parts: Sequence[tuple[str, SideCounts]], classes: list[str], survey: Survey, needs_folder: bool
) -> SideUnits:
    """Join one side's counts over all its sequences.

    In a `survey` of stills, images of different sequences may have one name. If the side
    `needs_folder`, a bare name therefore gains its sequence's.
    """
    label_of = {name: label for label, name in enumerate(classes)}
    names, tables = [texts(())], [UnitCounts(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
    for sequence, part in parts:
        if survey == "video":
            label = np.flatnonzero(part.by_video)
            table = UnitCounts(np.zeros_like(label), label, part.by_video[label])
            names.append(texts([sequence]))
        elif part.by_video.any() and not len(part.images):
            raise InputError(f"{sequence}: not every row names its image, so it is not of stills.")
        else:
            table = part.by_image
            is_bare = needs_folder and all(len(path_parts(n)) == 1 for n in part.images[:1])
            names.append(f"{sequence}/" + part.images if is_bare else part.images)
        label = np.array([label_of[name] for name in part.classes], int)[table.label]
        tables.append(UnitCounts(table.unit, label, table.count))
    starts = starts_of(np.array(list(map(len, names))))
    counts = UnitCounts.join(tables)
    unit = counts.unit + np.repeat(starts, list(map(len, tables)))
    return SideUnits(np.concatenate(names), UnitCounts(unit, counts.label, counts.count))


def find_units(survey: Survey, computed: SideUnits, truth: SideUnits, rules: Rules) -> Units:
    """List a survey's units: the population's, or else those of the computed files.

    The names in the `truth`, and in any sample or metadata, are looked up among them.
    """
    population, sample, metadata = (
        rules.population,
        rules.sample,
        rules.metadata or rules.areas or rules.clusters,
    )
    lists = [
        (population.source, population.names) if population else ("", texts(())),
        ("the computed files", computed.names),
        ("the truth", truth.names),
        (sample.source, sample.names) if sample else ("", texts(())),
        (metadata.source, texts(metadata.groups)) if metadata else ("", texts(())),
    ]
    if survey == "stills":
        codes = image_codes(*((source, names.tolist()) for source, names in lists), advice="")
    else:
        codes = _video_codes([names for _, names in lists])
    listed = 0 if population else 1
    in_population, first_mention = np.unique(codes[listed], return_index=True)
    size = max(map(count_of, codes))
    unit_of = scatter(in_population, np.arange(len(in_population)), size, fill=OUTSIDE)
    units = Units(
        survey, lists[listed][1][first_mention], first_mention, *(unit_of[c] for c in codes[1:])
    )

    for (source, names), unit in zip(lists[1:3], (units.of_computed, units.of_truth), strict=True):
        if (row := _first_repeat(unit)) is not None:
            raise InputError(f"The {units.word} {quoted(names[row], 200)} is in {source} twice.")
    if population:
        _check_population(population, computed, units, rules)
    if sample:
        _check_sample(sample, units, population)
    return units


def _video_codes(lists: list[Texts]) -> list[Ints]:
    """The same code for every name of one video. The computed files' names lead."""
    finder = SequenceFinder(lists[1])
    keys = [
        [(finder.of_video(name) or "/".join(video_name(name))).casefold() for name in names]
        for names in lists
    ]
    code = {key: number for number, key in enumerate(sorted(set().union(*keys)))}
    return [np.array([code[key] for key in listed], int) for listed in keys]


def _first_repeat(unit: Ints) -> int | None:
    last_row = scatter(unit + 1, np.arange(len(unit)))[unit + 1]
    is_repeated = (last_row != np.arange(len(unit))) & (unit != OUTSIDE)
    return int(last_row[first_true(is_repeated)]) if is_repeated.any() else None


def _check_population(
    population: UnitList, computed: SideUnits, units: Units, rules: Rules
) -> None:
    if len(computed.names) and (units.of_computed == OUTSIDE).all():
        raise InputError(
            f"{population.source} lists none of the computed {units.word}s: it has "
            f"{quoted(population.names[0], 200)}, and they have {quoted(computed.names[0], 200)}."
        )
    found = units.of_computed[units.of_computed != OUTSIDE]
    absent = np.flatnonzero(~marked(found, len(units.names)))
    if units.survey == "video" and len(absent) and rules.settings.unpaired != "empty":
        raise InputError(
            f"{population.source} lists {counted(len(absent), 'video')} without computed output: "
            f"{listing(map(quoted, units.names[absent]))}. If the model ran there and found "
            "nothing, add --unpaired empty."
        )


def _check_sample(sample: UnitList, units: Units, population: UnitList | None) -> None:
    is_unknown = units.of_sample == OUTSIDE
    if is_unknown.any():
        where = f"in {population.source}" if population else f"among the computed {units.word}s"
        example = "".join(f", whose names are like {quoted(n, 200)}" for n in units.names[:1])
        raise sample.error(first_true(is_unknown), f"is not {where}{example}")
    if (row := _first_repeat(units.of_sample)) is not None:
        raise sample.error(row, "is in the sample twice")
    is_certain = sample.probability is not None and (sample.probability >= 1).all()
    if is_certain and len(sample.names) < len(units.names):
        raise InputError(
            f"{sample.source}: every probability is 1, so the other {units.word}s had no chance of "
            "being drawn. If it is a simple random sample, give only the names."
        )


# Put the counts and the units together.


@dataclass(frozen=True)
class Census:
    units: Units
    classes: Texts  # as they are shown
    model: UnitCounts
    true: UnitCounts
    true_scored: Floats  # in a survey of videos: the boxes or animals of each of `units.of_truth`
    truth_lists_what_was_read: bool
    strangers: Texts  # the truth's names that are not of any unit
    notes: list[Note | str]
    files: list[Path]
    accounts: dict[str, Account]


def take_census(
    name: str,
    computed_input: Input,
    truth_input: Input | None,
    rules: Rules,
    workers: Workers,
    progress: Progress,
) -> Census:
    """Read a method's files and any truth, and count each class in each unit."""
    # Most sequences have no truth, and the workers need none of the long lists.
    settings = replace(rules.settings, unpaired="empty", sample=None, population=None)
    to_count = replace(
        rules,
        settings=settings,
        metadata=None,
        areas=None,
        clusters=None,
        stratum_areas=None,
        transects=None,
        sample=None,
        population=None,
    )
    job = Job.of(name, computed_input, truth_input, to_count, workers, progress)
    job, done = first_pass(job, count_batch)
    sequences = job.sequences
    models = [counts for _, part in done for counts in part.computed]
    truths = [counts for _, part in done for counts in part.truth]
    computed_parts = [
        (s.name, part) for s, part in zip(sequences, models, strict=True) if s.computed
    ]
    true_parts = [(s.name, part) for s, part in zip(sequences, truths, strict=True) if s.truth]

    survey = survey_of(sequences, models, rules)
    lists_every_image = all(part.lists_every_image for _, part in computed_parts)
    if survey == "stills" and not (rules.population or lists_every_image):
        raise InputError(
            "An image without boxes has no row, so the files cannot tell how many images the "
            "survey has. List them all with --population. If they are frames of videos that are "
            "counted by MaxN, use --survey video."
        )

    found, with_truth = job.diagnostics, replace(job.rules, has_truth=truth_input is not None)
    assert found
    notes: list[Note | str] = [*Fit(found, with_truth).check()]
    classes = sorted({name for _, part in computed_parts + true_parts for name in part.classes})
    classes = sorted({*classes, *scored_classes(found.columns, job.rules)})
    is_split = len(computed_parts) > 1
    is_split_alike = is_split and all(s.computed for s in sequences)
    computed = side_of(computed_parts, classes, survey, needs_folder=is_split)
    truth = side_of(true_parts, classes, survey, needs_folder=is_split_alike)
    units = find_units(survey, computed, truth, rules)

    shown = shown_names(found, job.rules)
    notes += input_notes(found, with_truth, shown)
    accounts = job.accounts(part.accounts for _, part in done)
    notes += account_notes(accounts)
    notes += fading_notes(found, rules.settings.threshold)
    if outside := int((units.of_computed == OUTSIDE).sum()):
        notes.append(f"Left out, as not in the population: {counted(outside, units.word)}.")
    return Census(
        units=units,
        classes=texts(shown.get(name, name) for name in classes),
        model=_in_units(computed, units.of_computed),
        true=_in_units(truth, units.of_truth),
        true_scored=np.array([part.scored for _, part in true_parts], float),
        truth_lists_what_was_read=any(part.lists_every_image for _, part in true_parts),
        strangers=truth.names[units.of_truth == OUTSIDE],
        notes=notes,
        files=job.files,
        accounts=accounts,
    )


def _in_units(side: SideUnits, unit_of_name: Ints) -> UnitCounts:
    unit = unit_of_name[side.counts.unit]
    return replace(side.counts, unit=unit)[unit != OUTSIDE]
