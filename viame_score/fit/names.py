"""Rival readings of the classes: under other names, in another column, or as no classes at all."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from viame_score.core.errors import columns_option, counted, listing, quoted
from viame_score.core.names import by_folded_name, fold
from viame_score.fit.findings import LEAST_GAIN, Doubt, Trial, turns_on
from viame_score.fit.sample import TITLES, Sample
from viame_score.inputs.rules import Rules
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.side import class_of, scored_classes


def classes_of(side: str, found: InputDiagnostics, rules: Rules) -> set[str]:
    """The classes that a side knows: for a model, with its lesser guesses and their parents."""
    if side == "truth":
        return set(scored_classes([*found.truth, *found.columns], rules))
    named = set(scored_classes(found.mentioned, rules))
    return named.union(*(rules.ancestors.get(name, ()) for name in named))


def names_no_class(side: str, found: InputDiagnostics, rules: Rules) -> bool:
    return rules.settings.default_label == "unknown" and classes_of(side, found, rules) == {
        "unknown"
    }


def in_other_columns(found: InputDiagnostics, rules: Rules) -> Iterator[Doubt]:
    """A side whose classes are none of the other's, while an unused column's are."""
    known = {side: classes_of(side, found, rules) for side in ("truth", "computed")}
    for (side, own), other, title in zip(
        known.items(), reversed(known.values()), TITLES, strict=True
    ):
        is_nameless = names_no_class(side, found, rules)
        if (own & other and not is_nameless) or ("class", "") in rules.settings.column_names:
            continue
        columns = found.spare_values(side)
        shared = {h: set(scored_classes(values, rules)) & other for h, values in columns.items()}
        # Whole numbers are in many a column, and are classes only if they all are.
        fitting = [
            heading
            for heading, names in shared.items()
            if names - {"unknown"}
            and (not all(map(str.isdigit, names)) or len(names) == len(columns[heading]) > 1)
        ]
        if fitting:
            best = max(fitting, key=lambda heading: len(shared[heading]))
            yield Doubt(
                f"As read, {title} has none of the other side's classes. Its unused column "
                f"{quoted(best)} has {len(shared[best]):,} of them"
                + (
                    f", and {listing(quoted(h) for h in fitting if h != best)} some."
                    if fitting[1:]
                    else "."
                ),
                f"Add {columns_option(**{'class': best})}",
            )
        for heading, values in columns.items():
            if is_nameless and all(value.startswith("{") and ":" in value for value in values):
                yield Doubt(
                    f"No column of {title} has classes, but {quoted(heading)} holds dictionaries, "
                    "which may have a class and a score.",
                    "Give each of those a column",
                )


def as_not_species(found: InputDiagnostics, rules: Rules) -> Doubt | None:
    """A wide table's columns that are no class of the model may be depths, or soak times."""
    known = classes_of("computed", found, rules) | set(map(fold, found.declared))
    if rules.labels:
        known |= set(scored_classes(rules.labels.classes, rules))
    animals = by_folded_name(found.truth)
    wide = set(map(fold, found.wide_columns))
    foreign = Counter(
        {
            name: count
            for name, count in animals.items()
            if fold(name) in wide and class_of(name, rules) not in known
        }
    )
    if not (found.mentioned and turns_on(foreign.total(), animals.total())):
        return None
    names = [name for name, _ in foreign.most_common()]
    return Doubt(
        f"Of the truth's {animals.total():,} animals, {foreign.total():,} are in columns that are "
        f"no class of the model: {listing(names)}.",
        "Leave out each that is no species with --drop-class, and join any that the model spells "
        "otherwise with --labels",
    )


def renamed(sample: Sample, found: InputDiagnostics, rules: Rules) -> Iterator[tuple[Trial, str]]:
    """How many of the boxes that were found have the right name; and the new names, in words."""
    truth, pairs = sample.truth[sample.pairs.truth], sample.pairs
    named = list(zip(sample.computed.name[pairs.computed], truth.name, strict=True))
    cells, as_read = Counter(named), sum(given == true for given, true in named)
    true_classes, known = (classes_of(side, found, rules) for side in ("truth", "computed"))
    are_foreign = true_classes.isdisjoint(known)

    renaming: dict[str, str] = {}
    for (given, true), _ in sorted(cells.items(), key=lambda cell: (-cell[1], cell[0])):
        if given not in renaming and true not in renaming.values():
            renaming[given] = true
    changed = [pair for pair in renaming.items() if pair[0] != pair[1]]
    right = sum(cells[pair] for pair in renaming.items())
    # A poor model misnames a whole track, and any one animal fits some renaming. So the evidence
    # for each new name is its animals after the first.
    animals = Counter(pair for pair, _ in set(zip(named, truth.animal.tolist(), strict=True)))
    evidence = sum(animals[pair] - 1 for pair in changed)
    size, share = animals.total(), 1 / max(len(true_classes), 2)
    by_guessing = size * share + 3 * math.sqrt(size * share * (1 - share))
    beats_guessing = sum(animals[pair] - 1 for pair in renaming.items()) >= by_guessing
    is_ample = evidence >= max(LEAST_GAIN, 3 * math.sqrt(size)) and right >= 0.6 * len(named)
    is_shown = are_foreign or (is_ample and beats_guessing)
    are_new = true_classes.isdisjoint(given for given, _ in changed)
    has_one_name = len(known) == 1 < len(true_classes)
    if (are_foreign and 3 * right < 2 * len(named)) or has_one_name:
        yield (
            Trial("classes are ignored", as_read, len(named), len(named), "Add --ignore-classes"),
            "",
        )
    elif is_shown or right == len(named) or (are_new and evidence >= LEAST_GAIN):
        remedy = "Join those names with --labels" if are_new else "Number the classes alike"
        yield (
            Trial("its classes are renamed", as_read, right, len(named), remedy, is_shown),
            _arrows(changed),
        )


def _arrows(pairs: Iterable[tuple[str, str]]) -> str:
    return f": {listing(f'{given} as {true}' for given, true in pairs)}"


def none_in_common(found: InputDiagnostics, rules: Rules) -> Doubt | None:
    """Where no boxes pair, the names alone can show that no animal would be counted rightly."""
    true_classes, known = (classes_of(side, found, rules) for side in ("truth", "computed"))
    if min(found.truth.total(), found.computed.total()) < LEAST_GAIN or true_classes & known:
        return None
    return Doubt(
        f"None of the truth's {counted(len(true_classes), 'class', 'classes')} "
        f"({listing(sorted(true_classes), 3)}) is one of the model's "
        f"({listing(sorted(known), 3)}).",
        "Join their names with --labels, or add --ignore-classes",
    )
