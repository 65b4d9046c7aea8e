"""`sample` and `estimate`: count every unit, find the sample among them, and correct the total."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core import limits, threads
from viame_score.core.arrays import (
    Floats,
    Texts,
    distinct,
    first_true,
    group_codes,
    marked,
    scatter,
    texts,
)
from viame_score.core.errors import InputError, counted, listing, quoted
from viame_score.core.names import image_path, natural_order
from viame_score.core.results import Cut, Method, Results
from viame_score.core.settings import Settings
from viame_score.formats.survey.metadata import Metadata
from viame_score.formats.text.strings import to_floats, to_strings
from viame_score.inputs.pairing import with_truth_format
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import Input, as_input, method_inputs
from viame_score.run.census import OUTSIDE, Census, Units, take_census
from viame_score.run.job import Progress, Scored, no_progress, score_methods
from viame_score.run.workers import Workers
from viame_score.scorers.estimate import (
    LEAST_SEEN,
    SampledSurvey,
    chance_of_mean,
    chance_of_neighbours,
    chances,
    draw,
    neighbours,
    summarize,
)

FALSE_STOPS = 1e-4  # the most often that an even draw is refused


def sample(
    computed: Any,
    size: int,
    settings: Settings | None = None,
    *,
    population: Any = None,
    seed: int = 0,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Draw images or videos for a person to read: a table of `unit` and `probability`.

    Its `attrs` has any `notes` about the input, and the `inputs` that were read.

    Args:
        computed: One model's output on the whole survey, in any form that `score` takes.
        size: How many units to draw.
        settings: The command line's options.
        population: Every image or video of the survey, as a path or a list of names.
        seed: The same seed draws the same sample.
        jobs: As for `score`.
        scheduler: As for `score`.
        progress: As for `score`.
    """
    if size < 1 or seed < 0:
        raise InputError("--size must be 1 or more, and --seed 0 or more.")
    rules = Rules.load(_with_lists(settings, population=population))
    workers = Workers(jobs, scheduler)
    with threads.allowed(jobs):
        census = take_census(
            "computed", as_input(computed, "computed"), None, rules, workers, progress
        )
    names = census.units.names
    if size > len(names):
        amount = counted(len(names), census.units.word)
        raise InputError(f"--size is {size:,}, but the survey has only {amount}.")

    probability = chances(np.bincount(census.model.unit, census.model.count, len(names)), size)
    drawn = draw(probability, np.random.default_rng(seed))
    drawn = np.array(sorted(drawn, key=lambda unit: natural_order(str(names[unit]))))
    table = pd.DataFrame({"unit": names[drawn], "probability": probability[drawn]})
    if len({image_path(name)[-1] for name in table["unit"]}) < size:
        census.notes.append("Some have the same name in different folders, so keep the folders.")
    table.attrs = {
        "notes": census.notes,
        "inputs": [*rules.settings.files, *census.files],
        "population": counted(len(names), census.units.word),
    }
    return table


def estimate(
    computed: Any,
    truth: Any,
    sample: Any = None,
    settings: Settings | None = None,
    *,
    population: Any = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Results:
    """The survey's total of each class, corrected by the units that a person read.

    Args:
        computed: A model's output on the whole survey, or a list of them, as `score` takes them.
        truth: The person's boxes or counts in the units that were drawn.
        sample: What `sample` drew, as its table or its file. A plain list of names declares a
            simple random sample.
        settings: The command line's options.
        population: Every image or video of the survey, as a path or a list of names.
        jobs: As for `score`.
        scheduler: As for `score`.
        progress: As for `score`.
    """
    inputs, truth_input = method_inputs(computed), as_input(truth, "truth")
    settings = with_truth_format(settings or Settings(), truth_input, inputs.values())
    rules = Rules.load(_with_lists(settings, sample=sample, population=population), truth_input)
    settings, workers = rules.settings, Workers(jobs, scheduler)
    if not rules.sample:
        raise InputError("--sample is needed, to say which images or videos were read.")

    def score_one(name: str, given: Input) -> Scored:
        with threads.allowed(jobs):
            census = take_census(name, given, truth_input, rules, workers, progress)
        survey, notes = _sampled(census, rules, FALSE_STOPS / len(inputs))
        scores = summarize(survey)
        if rules.metadata:
            group, names = distinct(_of_each_unit(rules.metadata, census.units))
            limits.enforce(len(names), limits.GROUPS, "groups", "--by")
            order = sorted(range(len(names)), key=lambda code: natural_order(names[code]))
            groups = {names[code]: summarize(survey.part(group == code)) for code in order}
            scores = replace(scores, groups=groups)
            if unread := [name for name, part in groups.items() if not part.overall["units_read"]]:
                notes.append(
                    f"Nothing was read in these groups, so they have no total: {listing(unread)}."
                )
        method = Method(
            name,
            {"estimate": scores},
            survey=census.units.survey,
            cut=Cut.of(settings),
            inputs=census.accounts,
        )
        return Scored(method, census.notes + notes + scores.notes, census.files)

    results = score_methods(inputs, score_one, rules.signature, settings, truth_input)
    sizes = {method.name: method["estimate"].overall["units"] for method in results.methods}
    if len(set(sizes.values())) > 1:
        each = listing(f"{name} {size:,}" for name, size in sizes.items())
        raise InputError(
            f"The models ran on different numbers of videos or images: {each}. List the survey's "
            "with --population."
        )
    return results


def _with_lists(settings: Settings | None, **lists: Any) -> Settings:
    given = {name: value for name, value in lists.items() if value is not None}
    settings = replace(settings or Settings(), **given)
    if settings.truth_frames_only or settings.line:
        raise InputError("Corrected totals take neither --truth-frames-only nor --line.")
    return settings


def _sampled(census: Census, rules: Rules, false_stops: float) -> tuple[SampledSurvey, list[str]]:
    assert rules.sample
    units, probability = census.units, rules.sample.probability
    _check_read(census, rules)
    _check_finished(census, rules)
    if probability is None:
        _check_random(census, rules.sample.source, false_stops)
        probability = np.full(len(units.of_sample), len(units.of_sample) / len(units.names))
    order = np.argsort(units.of_sample)
    survey = SampledSurvey(
        classes=census.classes,
        size=len(units.names),
        model=census.model,
        true=census.true[np.isin(census.true.unit, units.of_sample)],
        drawn=units.of_sample[order],
        probability=probability[order],
        area=_areas(rules.areas, units) if rules.areas else None,
    )
    notes = list(_notes(survey, census))
    if rules.sample.probability is None and len(order) < survey.size:
        notes.append(f"The sample gives no probabilities, so every {units.word} had the same.")
    return survey, notes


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


def _check_finished(census: Census, rules: Rules) -> None:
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
    unread = seen[~np.isin(seen, units.of_truth)]
    if 2 * len(unread) > len(seen):
        raise InputError(
            f"The model counts animals in {counted(len(seen), f'drawn {units.word}')}, and the "
            f"truth lacks {len(unread):,} of them: {listing(map(quoted, units.names[unread]))}. "
            "Finish reading them or, if they were read and have no animals, add --unpaired empty."
        )


def _check_random(census: Census, source: str, false_stops: float) -> None:
    """Stop if a plain list is implausible as an even draw, at a given rate of false stops."""
    units, word = census.units, census.units.word
    drawn, size = units.of_sample, len(units.names)
    rare = false_stops / 4  # for each of two orders of the units, and each side of the mean
    advice = (
        f"So it does not seem an even, random draw, and the interval would be wrong. Give each "
        f"{word}'s chance of being drawn in a probability column, or draw with viame-score sample."
    )
    for places in (drawn, group_codes(units.listed_at)[drawn]):  # by name, and as listed
        count = neighbours(places)
        if chance_of_neighbours(count, len(drawn), size) < rare:
            raise InputError(
                f"{source}: {count:,} of its {len(drawn):,} {word}s directly follow another of "
                f"them, as in whole transects; by chance, about "
                f"{len(drawn) * (len(drawn) - 1) / size:,.0f} would. {advice}"
            )
    counts = np.bincount(census.model.unit, census.model.count, size)
    if chance_of_mean(counts, drawn) < rare:
        raise InputError(
            f"{source}: the model's mean count is {counts[drawn].mean():.3g} in its {word}s, and "
            f"{counts.mean():.3g} in the whole survey. {advice}"
        )


def _notes(survey: SampledSurvey, census: Census) -> Iterator[str]:
    units, word = census.units, census.units.word
    if spare := int((~np.isin(units.of_truth, [OUTSIDE, *survey.drawn])).sum()):
        yield f"Left out, as not in the sample: the truth of {counted(spare, word)}."
    if len(census.strangers):
        yield (
            f"Left out, as neither in the sample nor among the survey's {survey.size:,} {word}s: "
            f"the truth of {listing(map(quoted, census.strangers[:1000]))}. If these belong to "
            "the survey, the total is too low."
        )
    unlisted = np.setdiff1d(survey.drawn, units.of_truth)
    if doubtful := int(np.isin(unlisted, survey.model.unit).sum()):
        yield (
            f"Taken as read and empty: {counted(len(unlisted), f'drawn {word}')} without truth, in "
            f"{doubtful:,} of which the model counts animals. Any that nobody read make the total "
            "too low."
        )
    stand_for = 1 / survey.probability
    by_chance = np.sqrt((stand_for * (stand_for - 1)).sum())
    if abs(stand_for.sum() - survey.size) > 4 * by_chance + 1e-6 and len(stand_for) >= 30:
        yield (
            f"By its probabilities the sample stands for about {stand_for.sum():,.0f} {word}s, but "
            f"the survey has {survey.size:,}. Check that it was drawn from these, and is whole."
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


def _areas(table: Metadata, units: Units) -> Floats:
    cells = _of_each_unit(table, units)
    area = to_floats(to_strings(cells))
    if (is_bad := ~(np.isfinite(area) & (area > 0))).any():
        unit = first_true(is_bad)
        raise InputError(
            f"{table.source}: the area of {quoted(units.names[unit], 200)} is "
            f"{quoted(cells[unit])}, which is not a number above 0."
        )
    return area
