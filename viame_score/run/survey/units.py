"""Find each name in a survey's files and lists among its units, which are images or videos."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import (
    Ints,
    Texts,
    count_of,
    first_true,
    marked,
    scatter,
    starts_of,
    texts,
)
from viame_score.core.errors import InputError, counted, listing, quoted
from viame_score.core.names import is_image_file
from viame_score.core.paths import path_parts
from viame_score.core.settings import Survey
from viame_score.formats.tables.units import UnitList
from viame_score.inputs.pairing import SequenceInput
from viame_score.inputs.reviewed import SequenceFinder
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import video_name
from viame_score.run.survey.counting import SideCounts
from viame_score.scene.images import image_codes
from viame_score.scorers.estimate.scorer import UnitCounts

OUTSIDE = -1  # in place of a unit, for a name that the population lacks


class Side(NamedTuple):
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
    """Whether the units are images: as the `rules` say or list, or as the computed counts look."""
    if rules.settings.survey:
        return rules.settings.survey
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
) -> Side:
    """Join the `parts` of one side, by sequence, with labels that index the `classes`.

    In a `survey` of stills, images of different sequences may have one name. If the side
    `needs_folder`, a bare name therefore gains its sequence's.
    """
    label_of = {name: label for label, name in enumerate(classes)}
    names, tables = [texts(())], [UnitCounts(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
    for sequence, part in parts:
        if survey == "video":
            label = np.flatnonzero(part.maxn)
            table = UnitCounts(np.zeros_like(label), label, part.maxn[label])
            names.append(texts([sequence]))
        elif part.maxn.any() and not len(part.images):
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
    return Side(np.concatenate(names), UnitCounts(unit, counts.label, counts.count))


def find_units(survey: Survey, computed: Side, truth: Side, rules: Rules) -> Units:
    """The units of a `survey`: those that the `rules` list, or else those that are `computed`.

    The names in the `truth`, and in any sample or metadata, are looked up among them.
    """
    population, sample, metadata = rules.population, rules.sample, rules.metadata or rules.areas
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


def _check_population(population: UnitList, computed: Side, units: Units, rules: Rules) -> None:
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
