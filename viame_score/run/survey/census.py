"""Count every unit of a survey."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from viame_score.core.arrays import Ints, Texts, texts
from viame_score.core.errors import InputError, counted
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import Input
from viame_score.run.job import Job, Progress, first_pass
from viame_score.run.notes import fading_notes, input_notes
from viame_score.run.summary import shown_names
from viame_score.run.survey.counting import count_load
from viame_score.run.survey.units import OUTSIDE, Side, Units, find_units, side_of, survey_of
from viame_score.run.workers import Workers
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.labelling import scored_classes
from viame_score.scorers.estimate.scorer import UnitCounts


@dataclass(frozen=True)
class Census:
    units: Units
    classes: Texts  # as they are shown
    model: UnitCounts
    true: UnitCounts
    truth_lists_what_was_read: bool
    strangers: Texts  # the truth's names that are not of any unit
    notes: list[str]
    files: list[Path]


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
        rules, settings=settings, metadata=None, areas=None, sample=None, population=None
    )
    plan = partial(Job.of, name, computed_input, truth_input, to_count, workers, progress)
    job, done = first_pass(plan, lambda job: count_load)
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

    found = InputDiagnostics.total(part.diagnostics for _, part in done)
    classes = sorted({name for _, part in computed_parts + true_parts for name in part.classes})
    classes = sorted({*classes, *scored_classes(found.columns, job.rules)})
    is_split = len(computed_parts) > 1
    is_split_alike = is_split and all(s.computed for s in sequences)
    computed = side_of(computed_parts, classes, survey, needs_folder=is_split)
    truth = side_of(true_parts, classes, survey, needs_folder=is_split_alike)
    units = find_units(survey, computed, truth, rules)

    shown = shown_names(found, job.rules)
    notes = input_notes(found, job.rules, shown, has_truth=truth_input is not None)
    notes += fading_notes(found, rules.settings.threshold)
    if outside := int((units.of_computed == OUTSIDE).sum()):
        notes.append(f"Left out, as not in the population: {counted(outside, units.word)}.")
    return Census(
        units=units,
        classes=texts(shown.get(name, name) for name in classes),
        model=_in_units(computed, units.of_computed),
        true=_in_units(truth, units.of_truth),
        truth_lists_what_was_read=any(part.lists_every_image for _, part in true_parts),
        strangers=truth.names[units.of_truth == OUTSIDE],
        notes=notes,
        files=job.files,
    )


def _in_units(side: Side, unit_of_name: Ints) -> UnitCounts:
    unit = unit_of_name[side.counts.unit]
    return replace(side.counts, unit=unit)[unit != OUTSIDE]
