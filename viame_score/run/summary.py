"""Turn the tallies of any set of sequences into one method's scores."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

from viame_score.core.modes import MODES
from viame_score.core.names import ALL, NONE, fold, tidy
from viame_score.core.results import Method
from viame_score.inputs.rules import Rules
from viame_score.run.notes import input_notes, listing_notes
from viame_score.run.sequence import SequenceTally, level_of, read_scenes
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.labelling import ONE_CLASS, class_of
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, scorer_of
from viame_score.scorers.review import LISTERS, with_shown_names


def summarize(
    name: str, tallies: Mapping[str, SequenceTally], rules: Rules
) -> tuple[Method, list[str]]:
    """The method of this `name`, from its `tallies` by sequence; and the notes about it."""
    diagnostics = InputDiagnostics()
    for tally in tallies.values():
        diagnostics.add(tally.diagnostics)
    shown, spellings = _shown_names(diagnostics, rules), _computed_spellings(diagnostics, rules)
    notes = input_notes(diagnostics, rules, shown)

    scores, listings = {}, {}
    for task in next(iter(tallies.values())).by_task:
        parts = {sequence: tally.by_task[task] for sequence, tally in tallies.items()}
        if task in LISTERS:
            listings[task] = {key: with_shown_names(part, shown) for key, part in parts.items()}
            notes += listing_notes(parts)
        else:
            mode = MODES[task]
            context = Context(rules, spellings, shown, partial(_scenes_again, tallies, task, rules))
            scores[mode.key] = scorer_of(mode).summarize(parts, context)
            notes += scores[mode.key].notes
    paired_by = " or ".join(sorted(diagnostics.paired_by))
    return Method(name, scores, paired_by, listings, dict(tallies)), notes


def _shown_names(diagnostics: InputDiagnostics, rules: Rules) -> dict[str, str]:
    """How to show each folded class name: as the truth most often spells it, if it does."""
    listed = Counter(rules.labels.classes.values() if rules.labels else ())
    shown = {ALL: "(all)", NONE: "(none)"}
    for counts in (diagnostics.truth, listed, diagnostics.mentioned):
        for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
            name = tidy(spelling)
            # Tables have rows of these names, so a real class that has one is shown in quotes.
            is_reserved = name in ("(all)", "(none)", "(mean)")
            shown.setdefault(fold(name), f'"{name}"' if is_reserved else name)
    if rules.settings.ignore_classes:
        shown[ONE_CLASS] = ONE_CLASS
    return shown


def _computed_spellings(diagnostics: InputDiagnostics, rules: Rules) -> dict[str, list[str]]:
    """Every way that the computed files spell each class, with and without padding."""
    spellings: dict[str, list[str]] = {}
    for spelling in sorted({*diagnostics.mentioned, *map(str.strip, diagnostics.mentioned)}):
        spellings.setdefault(str(class_of(spelling, rules)), []).append(spelling)
    return spellings


def _scenes_again(tallies: Mapping[str, SequenceTally], task: str, rules: Rules) -> Iterator[Scene]:
    level = level_of(task, rules.settings)
    for tally in tallies.values():
        scenes, _ = read_scenes(tally.sequence, [level], rules)
        yield scenes[level]
