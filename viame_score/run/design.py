"""A survey's design: its strata and clusters, what was drawn, and whether that is sound."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from viame_score.core import limits
from viame_score.core.arrays import (
    Floats,
    Ints,
    Texts,
    count_of,
    distinct,
    first_of,
    first_true,
    group_codes,
    largest,
    marked,
    scatter,
    split_by,
    texts,
    total_of,
)
from viame_score.core.errors import InputError, counted, listing, quoted
from viame_score.core.names import natural_order
from viame_score.formats.survey.lists import UnitList
from viame_score.formats.survey.metadata import NO_VALUE, Metadata
from viame_score.formats.text.strings import to_floats, to_strings
from viame_score.inputs.rules import Rules
from viame_score.run.census import OUTSIDE, Census, Units
from viame_score.survey.estimates import LEAST_SEEN, SampledSurvey, UnitCounts
from viame_score.survey.ground import Transects
from viame_score.survey.sampling import chance_of_mean, chance_of_neighbours, is_regular, neighbours


@dataclass(frozen=True)
class Design:
    """What is drawn: images or videos one by one, or clusters of them such as transects."""

    word: str  # for one of those
    size: int  # how many the survey has
    names: Texts  # of each. If only a sample's file names them, the last stands for all not drawn
    of_unit: Ints  # for each image or video, the one that it is in
    stratum: Ints  # of each, as an index into `strata`
    strata: list[str]  # none without `--by`

    @classmethod
    def of(cls, units: Units, rules: Rules) -> Design:
        word, names = units.word, units.names
        of_unit: Ints = np.arange(len(names))
        size, stated = len(names), rules.sample and rules.sample.clusters
        if rules.clusters:
            word = str(rules.settings.cluster)
            of_unit, names = _numbered(rules.clusters, word, units, rules)
            size = len(names)
            if stated and stated.in_survey != size:
                raise InputError(
                    f"The sample was drawn from {stated.in_survey:,} of {word}, and the survey "
                    f"now has {size:,}. Give the --metadata and --by that it was drawn with."
                )
        elif stated:
            code, listed = distinct(stated.names)
            of_unit = scatter(units.of_sample, code, len(names), fill=len(listed))
            word, names, size = stated.column, texts([*listed, ""]), stated.in_survey
        if not rules.metadata:
            return cls(word, size, names, of_unit, np.zeros(len(names), int), [])

        values = _of_each_unit(rules.metadata, units)
        strata = sorted(set(values), key=natural_order)
        limits.enforce(len(strata), limits.GROUPS, "groups", "--by")
        code = pd.Index(strata).get_indexer(values)
        stratum = scatter(of_unit, code, len(names))
        if (is_split := stratum[of_unit] != code).any():
            raise InputError(
                f"{rules.metadata.source}: the {word} "
                f"{quoted(names[of_unit[first_true(is_split)]])} is in several values of "
                f"{rules.settings.grouping}. Give each part its own name."
            )
        return cls(word, size, names, of_unit, stratum, strata)

    def added(self, counts: UnitCounts) -> UnitCounts:
        return replace(counts, unit=self.of_unit[counts.unit])

    def model_counts(self, census: Census) -> Floats:
        return total_of(self.of_unit[census.model.unit], census.model.count, len(self.names))


def _numbered(table: Metadata, word: str, units: Units, rules: Rules) -> tuple[Ints, Texts]:
    """Each unit's cluster or transect, and their names. Those may start again in each stratum."""
    values = _of_each_unit(table, units)
    if (values == NO_VALUE).any():
        name = quoted(units.names[first_true(values == NO_VALUE)], 200)
        raise InputError(f"{table.source}: {name} has no {word}.")
    code, names = distinct(values, sort=True)
    if rules.metadata:
        in_stratum, longer = distinct(
            _of_each_unit(rules.metadata, units) + " / " + values, sort=True
        )
        if len(longer) > len(names):
            code, names = in_stratum, longer
    return code, texts(names)


def _transects(design: Design, units: Units, area: Floats, rules: Rules) -> tuple[Ints, Transects]:
    """The transect of each unit of the design, given the area of each image or video."""
    assert rules.stratum_areas
    word, names, of_unit = design.word, design.names, design.of_unit
    if rules.transects:
        word = str(rules.settings.transect)
        of_unit, names = _numbered(rules.transects, word, units, rules)
    elif units.survey == "stills" and not rules.clusters:
        raise InputError(
            "Neighbouring images are alike, so the total on the ground depends on what was placed "
            "independently. Name that column of the metadata with --transect; if each image was, "
            "name the column of images."
        )
    transect = scatter(design.of_unit, of_unit)
    if (is_split := transect[design.of_unit] != of_unit).any():
        name = quoted(design.names[design.of_unit[first_true(is_split)]])
        raise InputError(f"The {design.word} {name} is in more than one {word}.")
    stratum = design.stratum[design.of_unit]
    whole = _stratum_areas(design, units, total_of(stratum, area), rules)
    own = first_of(of_unit, stratum)
    strata = texts(design.strata or [""])
    return transect, Transects(word, names, strata[own], total_of(of_unit, area), whole[own])


def _stratum_areas(design: Design, units: Units, imaged: Floats, rules: Rules) -> Floats:
    assert rules.stratum_areas
    source, column = rules.stratum_areas.source, rules.settings.stratum_area
    if rules.metadata and (absent := set(rules.metadata.groups.values()) - set(design.strata)):
        raise InputError(
            f"{source}: the survey has no {units.word} in {listing(map(quoted, sorted(absent)))}, "
            "so the total would leave that ground out. If it should, remove those rows."
        )
    cells, wholes = _of_each_unit(rules.stratum_areas, units), []
    for number, rows in enumerate(split_by(design.stratum[design.of_unit], len(imaged))):
        where = f"{source}: the {column} of "
        where += f"the stratum {quoted(design.strata[number])}" if design.strata else "the survey"
        given = sorted(set(cells[rows]))
        values = to_floats(to_strings(given))
        if not (np.isfinite(values).all() and np.ptp(values) == 0):
            raise InputError(
                f"{where} is {listing(map(quoted, given))}. It must be one number, on every row."
            )
        if values[0] < imaged[number] * (1 - 1e-9):
            raise InputError(
                f"{where} is {values[0]:g}, which is less than the {imaged[number]:g} of its "
                f"{units.word}s. Give both in the same units."
            )
        wholes.append(values[0])
    return np.array(wholes)


def sampled(census: Census, design: Design, rules: Rules, false_stops: float) -> SampledSurvey:
    """The survey, with the units that were read. Stop if those are no sound sample."""
    assert rules.sample
    units, stated = census.units, rules.sample.probability
    drawn, place = np.unique(design.of_unit[units.of_sample], return_inverse=True)
    _check_whole_clusters(units, design, rules.sample)
    _check_read(census, rules)
    _check_finished(census, design, rules)
    if stated is None:  # an even draw within each stratum
        _check_random(census, design, drawn, rules.sample.source, false_stops)
        stratum = design.stratum[drawn]
        probability = np.bincount(stratum)[stratum] / np.bincount(design.stratum)[stratum]
    else:
        probability = scatter(place, stated)
        if (differs := probability[place] != stated).any():
            raise rules.sample.error(
                first_true(differs), f"differs in probability from its {design.word}"
            )
    area = _areas(rules.areas, units, design) if rules.areas else None
    transect, transects = None, None
    if area is not None and rules.stratum_areas:
        transect, transects = _transects(design, units, area, rules)
    return SampledSurvey(
        classes=census.classes,
        size=design.size,
        model=design.added(census.model),
        true=design.added(census.true[np.isin(census.true.unit, units.of_sample)]),
        drawn=drawn,
        probability=probability,
        area=None if area is None else total_of(design.of_unit, area),
        transect=transect,
        transects=transects,
        word=design.word,
    )


def _check_whole_clusters(units: Units, design: Design, sample: UnitList) -> None:
    cluster = design.of_unit[units.of_sample]
    listed, whole = np.bincount(cluster)[cluster], np.bincount(design.of_unit)[cluster]
    whole = np.maximum(whole, sample.clusters.sizes) if sample.clusters else whole
    if (listed < whole).any():
        row = first_true(listed < whole)
        raise InputError(
            f"{sample.source} has {listed[row]:,} of the {whole[row]:,} {units.word}s of the "
            f"{design.word} {quoted(design.names[cluster[row]])}. A cluster must be read whole."
        )


def _check_read(census: Census, rules: Rules) -> None:
    """A unit that was drawn and not read is not an empty one.

    A file of boxes has no row for an empty image, so there we can only look for other signs.
    """
    assert rules.sample
    units = census.units
    is_unread = ~np.isin(units.of_sample, units.of_truth)
    if not is_unread.any() or rules.settings.unpaired == "empty":
        return
    amount = counted(int(is_unread.sum()), f"drawn {units.word}")
    names = listing(map(quoted, rules.sample.names[is_unread]))
    problem = f"{rules.sample.source}: the truth lacks {amount}: {names}."
    advice = "If they were read and have no animals, add --unpaired empty."
    if len(census.strangers) and units.survey == "stills":
        raise InputError(
            f"{problem} It has {quoted(census.strangers[0], 200)}, which the survey lacks. If "
            f"images were renamed, give them their names back. {advice}"
        )
    is_of_other_images = is_unread.all() and len(units.of_truth) > 0
    if units.survey == "video" or census.truth_lists_what_was_read or is_of_other_images:
        raise InputError(f"{problem} Every one must be read. {advice}")


def _check_finished(census: Census, design: Design, rules: Rules) -> None:
    """Stop if the truth is silent where the model sees animals: it is unfinished, or misread."""
    if rules.settings.unpaired == "empty":
        return
    units = census.units
    seen = units.of_sample[np.isin(units.of_sample, census.model.unit)]
    if not len(census.true) and len(seen) >= LEAST_SEEN and not rules.settings.truth_is_counts:
        raise InputError(
            "The truth has no animal at all. If it is a table of counts, add --truth-format "
            "counts; if the reader really saw none, --unpaired empty."
        )
    advice = "Finish reading them or, if they were read and have no animals, add --unpaired empty."
    unread = seen[~np.isin(seen, units.of_truth)]
    if 2 * len(unread) > len(seen):
        raise InputError(
            f"The model counts animals in {counted(len(seen), f'drawn {units.word}')}, and the "
            f"truth lacks {len(unread):,} of them: {listing(map(quoted, units.names[unread]))}. "
            f"{advice}"
        )
    lacking, of = (
        np.bincount(design.of_unit[u], minlength=len(design.names)) for u in (unread, seen)
    )
    if (is_partial := (2 * lacking > of) & (of >= LEAST_SEEN)).any():
        cluster = first_true(is_partial)
        raise InputError(
            f"The {design.word} {quoted(design.names[cluster])} seems to be read only in part: the "
            f"truth lacks {lacking[cluster]:,} of its {of[cluster]:,} {units.word}s in which the "
            f"model counts animals. {advice}"
        )


def _check_random(
    census: Census, design: Design, drawn: Ints, source: str, false_stops: float
) -> None:
    """Stop if a plain list is implausible as an even draw, at a given rate of false stops."""
    word, model_counts = design.word, design.model_counts(census)
    listed_at = largest(design.of_unit, census.units.listed_at, len(design.names))
    # In each stratum there are two orders of the units to test, and two sides of the mean.
    rare = false_stops / 4 / max(len(design.strata), 1)
    advice = (
        f"So it does not seem an even, random draw, and the interval would be wrong. For whole "
        f"transects use --cluster, and for strata --by. Otherwise give each {word}'s chance of "
        "being drawn in a probability column, or draw with viame-score sample."
    )
    for members in split_by(design.stratum, count_of(design.stratum)):
        own, counts = np.flatnonzero(np.isin(members, drawn)), model_counts[members]
        if not len(own):
            continue
        for places in (own, group_codes(listed_at[members])[own]):  # by name, and as listed
            count = neighbours(places)
            if chance_of_neighbours(count, len(own), len(members)) < rare and not is_regular(
                places
            ):
                raise InputError(
                    f"{source}: {count:,} of {len(own):,} {word}s directly follow another of them; "
                    f"by chance, about {len(own) * (len(own) - 1) / len(members):,.0f} would. "
                    f"{advice}"
                )
        if chance_of_mean(counts, own) < rare:
            raise InputError(
                f"{source}: the model's mean count is {counts[own].mean():.3g} in its {word}s, and "
                f"{counts.mean():.3g} in all that they are drawn from. {advice}"
            )


def draw_words(survey: SampledSurvey, design: Design, units: Units, rules: Rules) -> str:
    """For a methods section: what was read, and how that was drawn."""
    assert rules.sample
    if len(survey.drawn) == survey.size:
        return "them all"
    words, stated = f"{len(survey.drawn):,}", rules.sample.strata
    count, by = f"{len(design.strata):,}", rules.settings.grouping
    if rules.sample.probability is None:  # the list does not say how it was drawn
        words += ", taken to be an equal-probability sample"
        return words + (f" within each of {count} groups by {by}" if design.strata else "")
    how = "unequal" if np.ptp(survey.probability) else "equal"
    words += f", drawn at random with {how} probabilities"
    if stated is not None:
        words += f" within {counted(len(set(stated)), 'stratum', 'strata')}"
    if not design.strata:
        return words
    own = texts(design.strata)[design.stratum[design.of_unit[units.of_sample]]]
    if stated is not None and (own == stated).all():
        return f"{words} by {by}"
    return f"{words}, and then divided into {count} post-strata by {by}"


def sample_notes(survey: SampledSurvey, census: Census, rules: Rules) -> Iterator[str]:
    units, word = census.units, census.units.word
    if rules.sample and rules.sample.probability is None and len(survey.drawn) < survey.size:
        within = f" within its {rules.settings.grouping}" if rules.metadata else ""
        yield f"The sample gives no probabilities, so every {survey.word} had the same{within}."
    if spare := int((~np.isin(units.of_truth, [OUTSIDE, *units.of_sample])).sum()):
        yield f"Left out, as not in the sample: the truth of {counted(spare, word)}."
    if len(census.strangers):
        yield (
            f"Left out, as neither in the sample nor among the survey's {len(units.names):,} "
            f"{word}s: the truth of {listing(map(quoted, census.strangers[:1000]))}. If these "
            "belong to the survey, the total is too low."
        )
    unlisted = np.setdiff1d(units.of_sample, units.of_truth)
    if doubtful := int(np.isin(unlisted, census.model.unit).sum()):
        yield (
            f"Taken as read and empty: {counted(len(unlisted), f'drawn {word}')} without truth, in "
            f"{doubtful:,} of which the model counts animals. Any that nobody read make the total "
            "too low."
        )
    weights = 1 / survey.probability
    by_chance = np.sqrt((weights * (weights - 1)).sum())
    if abs(weights.sum() - survey.size) > 4 * by_chance + 1e-6 and len(weights) >= 30:
        yield (
            f"By its probabilities the sample stands for about {weights.sum():,.0f} "
            f"{survey.word}s, but the survey has {survey.size:,}. Check that it was drawn from "
            "these, and is whole."
        )


def _of_each_unit(table: Metadata, units: Units) -> Texts:
    unit, values = units.of_metadata, texts(table.groups.values())
    unit, values = unit[unit != OUTSIDE], values[unit != OUTSIDE]
    if len(absent := units.names[~marked(unit, len(units.names))]):
        raise InputError(
            f"{table.source} has no row for {listing(map(quoted, absent[:1000]))}. It needs one "
            f"for every {units.word}, whether or not it was read."
        )
    of_unit = scatter(unit, values)
    if (differs := of_unit[unit] != values).any():
        name = quoted(units.names[unit[first_true(differs)]], 200)
        raise InputError(f"{table.source}: {name} has two rows that differ.")
    return of_unit


def _areas(table: Metadata, units: Units, design: Design) -> Floats:
    cells = _of_each_unit(table, units)
    area = to_floats(to_strings(cells))
    if (is_bad := ~(np.isfinite(area) & (area > 0))).any():
        unit, stratum = first_true(is_bad), ""
        if design.strata:
            stratum = f", in {quoted(design.strata[design.stratum[design.of_unit[unit]]])},"
        raise InputError(
            f"{table.source}: the area of {quoted(units.names[unit], 200)}{stratum} is "
            f"{quoted(cells[unit])}, which is not a number above 0."
        )
    return area
