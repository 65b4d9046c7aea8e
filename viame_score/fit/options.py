"""What only an option can decide, and options that miss what they were meant to act on."""

from collections.abc import Iterator
from difflib import get_close_matches

from viame_score.core.errors import listing, quoted
from viame_score.core.names import SIDES, fold
from viame_score.fit.findings import LEAST_GAIN, Doubt, turns_on
from viame_score.inputs.rules import Rules
from viame_score.scene.diagnostics import DIVES_FILTER, InputDiagnostics


def doubts(found: InputDiagnostics, rules: Rules) -> Iterator[Doubt]:
    settings, signs = rules.settings, found.signs
    if rules.counts_animals and found.is_of_both_surveys and not (settings.survey or settings.line):
        yield Doubt(
            f"{signs['alone']:,} boxes are alone in their tracks, as in still images, and "
            f"{signs['linked']:,} are not, as in video.",
            "Add --survey stills to count each image, or --survey video for MaxN",
        )
    for side in SIDES:
        count, is_untracked = signs[f"{side} boxes"], side not in found.with_tracks
        if settings.statistic == "individuals" and is_untracked and count >= LEAST_GAIN:
            yield Doubt(
                f"No id has two of the {count:,} {side} boxes, so each counts as an individual.",
                "Give a tracker's output, and not a detector's",
                count >= 10 * LEAST_GAIN,
            )
    if count := signs["faint truth"]:
        yield Doubt(
            f"{count:,} of {found.truth.total():,} true boxes have a score under {DIVES_FILTER}, "
            "which DIVE hides from a reviewer by default.",
            f"Add --truth-threshold {DIVES_FILTER} if nobody checked them, or 0 if they are real",
            turns_on(count, found.truth.total()),
        )
    if signs["computed unread"] and not found.computed:
        yield Doubt(
            "No computed box is on a frame that is scored.",
            "Check that frames are named as in the files, and that times count from the start",
            signs["computed unread"] >= LEAST_GAIN,
        )

    seen = set(map(fold, found.spellings))
    if rules.labels:
        seen |= {fold(rules.labels.classes.get(name, name)) for name in seen}
    options = {"--drop-class": settings.drop_class, "--dont-care": settings.dont_care}
    for option, names in options.items():
        for name in (name for name in names if fold(name) not in seen):
            # A class may just be absent from these files. One that is nearly so named is a slip.
            near = get_close_matches(fold(name), sorted(seen), n=1, cutoff=0.75)
            remedy = f"The nearest is {quoted(near[0])}" if near else ""
            yield Doubt(
                f"No box has the class {quoted(name)}, which {option} names.", remedy, bool(near)
            )
    if rules.filter:
        yield from _of_filter(set(map(fold, rules.filter.values)) - {"default"}, seen, found)


def _of_filter(entries: set[str], seen: set[str], found: InputDiagnostics) -> Iterator[Doubt]:
    """A tuned filter's default is its lowest threshold, which may keep a new class's faintest."""
    unlisted = sorted(name for name in found.computed if entries and fold(name) not in entries)
    if faint := [name for name in unlisted if found.faint_kept[name]]:
        yield Doubt(
            f"The filter has no threshold for {listing(faint)}, so scores under {DIVES_FILTER} "
            "are counted.",
            "Give each a threshold in the filter",
        )
    for entry in sorted(entries - seen):
        near = get_close_matches(entry, list(map(fold, unlisted)), n=1, cutoff=0.85)
        if near or (unlisted and entries.isdisjoint(seen)):
            yield Doubt(
                f"The filter's {quoted(entry)} is no class of the model, which has "
                f"{listing(near or unlisted)} without a threshold.",
                "Spell it in the filter as the model does",
                bool(near) or len(entries) > 2,
            )
