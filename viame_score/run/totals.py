"""`sample` and `estimate`: count every unit, find the sample among them, and correct the total."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.account import Account
from viame_score.core.arrays import (
    count_of,
    split_by,
    texts,
    total_of,
)
from viame_score.core.callers import public
from viame_score.core.errors import InputError, counted, listing
from viame_score.core.names import image_path, natural_order
from viame_score.core.results import Cut, Method, Results, Scores
from viame_score.core.settings import Settings
from viame_score.core.settings_file import options_of
from viame_score.fit.check import with_plain_readings
from viame_score.inputs.count_tables import with_truth_format
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import Input, as_input, method_inputs
from viame_score.run.census import Census, take_census
from viame_score.run.design import Design, draw_words, sample_notes, sampled
from viame_score.run.job import Progress, Scored, no_progress, score_methods
from viame_score.run.workers import Workers
from viame_score.survey.estimates import SampledSurvey, summarize
from viame_score.survey.sampling import allocate, draw, inclusion_probabilities

FALSE_STOPS = 1e-4  # the most often that an even draw is refused


@public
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
        size: How many units to draw, or with `cluster` how many clusters.
        settings: The command line's options.
        population: Every image or video of the survey, as a path or a list of names.
        seed: The same seed draws the same sample.
        jobs: As for `score`.
        scheduler: As for `score`.
        progress: As for `score`.

    >>> images, box = list("abcdefgh"), {"left": 0, "top": 0, "right": 9, "bottom": 9}
    >>> found = pd.DataFrame({"image": images, **box, "class": "cod"})
    >>> sample(found, 4, Settings(survey="stills"), population=images)["probability"].tolist()
    [0.5, 0.5, 0.5, 0.5]
    """
    if size < 1 or seed < 0:
        raise InputError("--size must be 1 or more, and --seed 0 or more.")
    rules = Rules.load(_with_lists(settings, population=population))
    workers = Workers(jobs, scheduler)
    with threads.allowed(jobs):
        census = take_census(
            "computed", as_input(computed, "computed"), None, rules, workers, progress
        )
    design = Design.of(census.units, rules)
    table = _drawn(census, design, size, np.random.default_rng(seed), rules)
    if len({image_path(name)[-1] for name in table["unit"]}) < len(table):
        census.notes.append("Some have the same name in different folders, so keep the folders.")
    table.attrs = {
        "notes": list(map(str, census.notes)),
        "inputs": [*rules.settings.files, *census.files],
        "population": counted(design.size, design.word),
    }
    return table


def _drawn(
    census: Census, design: Design, size: int, rng: np.random.Generator, rules: Rules
) -> pd.DataFrame:
    """A row for each image or video to read. With clusters, it has all that `estimate` needs."""
    if size > design.size:
        raise InputError(
            f"--size is {size:,}, but the survey has only {counted(design.size, design.word)}."
        )
    if size < len(design.strata):
        raise InputError(
            f"--size is {size:,}, which is less than one for each of the {len(design.strata):,} "
            "strata."
        )
    counts, strata = design.model_counts(census), split_by(design.stratum, count_of(design.stratum))
    wanted = total_of(design.stratum, inclusion_probabilities(counts, size))
    sizes = allocate(wanted, np.bincount(design.stratum), size) if design.strata else [size]
    probability, is_drawn = np.zeros(design.size), np.zeros(design.size, bool)
    for members, own_size in zip(strata, sizes, strict=True):
        probability[members] = inclusion_probabilities(counts[members], own_size)
        is_drawn[members[draw(probability[members], rng)]] = True

    names = census.units.names
    rows = sorted(
        np.flatnonzero(is_drawn[design.of_unit]), key=lambda unit: natural_order(str(names[unit]))
    )
    drawn = design.of_unit[rows]
    table = pd.DataFrame({"unit": names[rows], "probability": probability[drawn]})
    if design.strata:
        table["stratum"] = texts(design.strata)[design.stratum[drawn]]
    if rules.clusters:
        table["cluster"], table["cluster_size"] = (
            design.names[drawn],
            np.bincount(design.of_unit)[drawn],
        )
        table["cluster_by"], table["clusters"] = design.word, design.size
    return table


@public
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

    The model finds one cod in each of 20 images. Ten were read, and each has two:

    >>> images = [f"{n}.jpg" for n in range(20)]
    >>> found = pd.DataFrame({"image": images, "x": 0, "y": 0, "w": 9, "h": 9, "class": "cod"})
    >>> drawn = pd.DataFrame({"unit": images[:10], "probability": 0.5})
    >>> read = pd.DataFrame({"image": images[:10], "cod": 2})
    >>> estimate(found, read, drawn, population=images).methods[0].estimate.overall["total"]
    40.0
    """
    inputs, truth_input = method_inputs(computed), as_input(truth, "truth")
    settings = _with_lists(settings, sample=sample, population=population)
    with threads.allowed(jobs):
        results, notes = with_plain_readings(
            partial(_estimate, inputs, truth_input, Workers(jobs, scheduler), progress),
            with_truth_format(settings, truth_input, inputs.values()),
        )
    return replace(results, notes=[*notes, *results.notes], options=options_of(settings))


def _estimate(
    inputs: Mapping[str, Input],
    truth_input: Input,
    workers: Workers,
    progress: Progress,
    given: Settings,
) -> Results:
    rules = Rules.load(given, truth_input)
    settings = rules.settings
    if not rules.sample:
        raise InputError("--sample is needed, to say which images or videos were read.")

    def score_one(name: str, given: Input) -> Scored:
        census = take_census(name, given, truth_input, rules, workers, progress)
        design = Design.of(census.units, rules)
        survey = sampled(census, design, rules, FALSE_STOPS / len(inputs))
        strata = {name: survey.part(design.stratum == n) for n, name in enumerate(design.strata)}
        groups: dict[str, Scores] = {name: summarize(part) for name, part in strata.items()}
        scores = replace(
            summarize(survey, list(strata.values())),
            groups=groups,
            draw=draw_words(survey, design, census.units, rules),
        )
        notes = list(sample_notes(survey, census, rules))
        if unread := [name for name, part in strata.items() if not len(part.drawn)]:
            notes.append(
                f"Nothing was read in these groups, so they have no total: {listing(unread)}."
            )
        method = Method(
            name,
            {"estimate": scores},
            survey=census.units.survey,
            cut=Cut.of(settings),
            inputs=_accounts(census, survey),
        )
        return Scored(method, [*census.notes, *notes, *scores.notes], census.files)

    results = score_methods(inputs, score_one, rules.signature, settings, truth_input)
    sizes = {method.name: method.estimate.overall["units"] for method in results.methods}
    if len(set(sizes.values())) > 1:
        each = listing(f"{name} {size:,}" for name, size in sizes.items())
        raise InputError(
            f"The models ran on different numbers of videos or images: {each}. List the survey's "
            "with --population."
        )
    return results


def _accounts(census: Census, survey: SampledSurvey) -> dict[str, Account]:
    """The accounts, with what lies outside the design left out."""
    accounts, units = dict(census.accounts), census.units
    if units.survey == "stills":
        kept = {"truth": np.nansum(survey.true.count), "computed": np.nansum(survey.model.count)}
    else:
        kept = {"truth": census.true_scored[np.isin(units.of_truth, units.of_sample)].sum()}
    for side, count in kept.items():
        reason = "not in the sample" if side == "truth" else "not in the population"
        left_out = {reason: accounts[side].scored - count}
        accounts[side] = accounts[side].leaving_out(left_out).closed(count)
    return accounts


def _with_lists(settings: Settings | None, **lists: Any) -> Settings:
    given = {name: value for name, value in lists.items() if value is not None}
    settings = replace(settings or Settings(), **given)
    if settings.truth_frames_only or "computed" in settings.sides_of_counts:
        raise InputError("Corrected totals need a model's boxes, and take no --truth-frames-only.")
    if settings.line and settings.survey == "stills":
        raise InputError("Passage is counted by video, so --line cannot go with --survey stills.")
    return settings
