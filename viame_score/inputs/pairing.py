"""Pair each computed sequence with its truth."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from viame_score.core.errors import InputError, counted, listing
from viame_score.core.formats import COUNT_TABLE
from viame_score.core.names import depth_to_tell, fold, folded, natural_order, tidy
from viame_score.core.settings import Settings
from viame_score.core.tally import NO_GROUP
from viame_score.formats.document import Document
from viame_score.inputs.folders import is_folder_of_files, settled_format, sources_in_folder
from viame_score.inputs.reviewed import ReviewedFrames, deal, groups_of
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import (
    FromFile,
    InMemory,
    Source,
    joined,
    opened,
    renamed,
    sources_in_file,
    split_name,
    video_name,
)
from viame_score.inputs.values import Input

MOST_GUESSES = 5
_SUFFIX = re.compile(
    r"(?<=.)([_. -](validated|verified|reviewed|corrected|checked|edited|processed|final"
    r"|annotations|annotated|gt|truth|groundtruth|computed|pred|predictions))+$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SequenceInput:
    """One sequence's two sides, of which one may be missing."""

    name: str
    computed: Source | None
    truth: Source | None
    reviewed: ReviewedFrames = field(default_factory=ReviewedFrames)
    number: int = 0  # its place in the job
    group: int = NO_GROUP  # under `--by`, unless that goes by image

    def __str__(self) -> str:
        return " and ".join(map(str, self.sources))

    @property
    def sources(self) -> list[Source]:
        return [source for source in (self.computed, self.truth) if source]

    @property
    def files(self) -> list[Path]:
        parts = (part for source in self.sources for part in source.chapters or [source])
        loaders = (loader for part in parts for loader in (part.detections, part.tracks))
        return [loader.path for loader in loaders if isinstance(loader.path, Path)]


class Pairing(NamedTuple):
    sequences: list[SequenceInput]
    skipped: list[str]  # the names of those without a partner
    notes: list[str]


def pair_inputs(
    computed: Input, truth: Input | None, rules: Rules, look_inside: bool = False
) -> tuple[Pairing, Rules]:
    """Pair the inputs into sequences, each with its share of `--list` and `--windows`.

    A file in a folder is taken for one sequence, unless it has no partner or we are to
    `look_inside` them all. Also returns the `rules` with only the listed images that belong to no
    one sequence.
    """
    sequences, skipped, notes = _pair_paths(computed, truth, rules, look_inside)
    chapters = {
        s.name: [part.name for part in s.computed.chapters] if s.computed else [] for s in sequences
    }
    shares, rest = deal(chapters, skipped, rules)
    groups, metadata = groups_of(list(chapters), rules.metadata)
    codes = {name: metadata.code_of[group] for name, group in groups.items()} if metadata else {}
    sequences = [
        SequenceInput(s.name, s.computed, s.truth, shares[s.name], n, codes.get(s.name, NO_GROUP))
        for n, s in enumerate(sequences)
    ]
    return Pairing(sequences, skipped, notes), replace(rest, metadata=metadata)


def pair_sources(
    computed: Sequence[Source], truth: Sequence[Source], settings: Settings
) -> Pairing:
    """Pair sources by name, using folders only where names repeat.

    The `settings` say what becomes of a source without a partner.
    """
    namesakes: dict[str, tuple[list[Source], list[Source]]] = defaultdict(lambda: ([], []))
    for side, sources in enumerate((computed, truth)):
        for source in sources:
            namesakes[fold(source.name[-1])][side].append(source)

    sequences = []
    for sides in namesakes.values():
        depth = max(depth_to_tell({folded(source.name) for source in side}) for side in sides)
        computed_by_key = {folded(source.name[-depth:]): source for source in sides[0]}
        truth_by_key = {folded(source.name[-depth:]): source for source in sides[1]}
        for key, source in (computed_by_key | truth_by_key).items():  # the truth's spelling wins
            name = tidy("/".join(source.name[-depth:]))
            sequences.append(SequenceInput(name, computed_by_key.get(key), truth_by_key.get(key)))
    sequences.sort(key=lambda sequence: (natural_order(sequence.name), sequence.name))
    return _settle_unpaired(sequences, settings)


def _pair_paths(computed: Input, truth: Input | None, rules: Rules, look_inside: bool) -> Pairing:
    settings = rules.settings
    computed_sources = _find_sources(computed, truth, settings, is_truth=False)
    if truth is None:
        return _pair_by_name(computed_sources, [], rules, look_inside)
    truth_sources = _find_sources(truth, computed, settings, is_truth=True)
    if settings.truth_is_counts and truth_sources[0].video is None:  # a table by image
        computed_sources = [joined(truth_sources[0].name, computed_sources)]
    elif not (_is_single(computed_sources) and _is_single(truth_sources)):
        return _pair_by_name(computed_sources, truth_sources, rules, look_inside)
    name = tidy(truth_sources[0].name[-1])  # two single files pair whatever their names
    return Pairing([SequenceInput(name, computed_sources[0], truth_sources[0])], [], [])


def _pair_by_name(
    computed: list[Source], truth: list[Source], rules: Rules, look_inside: bool
) -> Pairing:
    notes: list[str] = []
    computed, truth = _without_suffixes(computed, truth), _without_suffixes(truth, computed)
    # If spare files are scored anyway, only a truth without a partner is a reason to open them.
    lacks_partner = bool(_last_names(truth) - _last_names(computed))
    may_hold_partner = lacks_partner or rules.settings.unpaired != "empty"
    if look_inside or (rules.sequences is None and may_hold_partner):
        computed = _opened_where_needed(computed, truth, look_inside)
    if rules.sequences is not None:
        computed, notes = renamed(computed, rules.sequences, rules.settings.sequences)
    truth = _opened_where_needed(truth, computed, look_inside)
    computed = _by_video(computed, truth)
    pairing = pair_sources(computed, _by_video(truth, computed), rules.settings)
    return pairing._replace(notes=notes + pairing.notes)


def _last_names(sources: list[Source]) -> set[str]:
    return {fold(source.name[-1]) for source in sources}


def _opened_where_needed(
    sources: list[Source], others: list[Source], all_of_them: bool
) -> list[Source]:
    other_names = _last_names(others)
    found = []
    for source in sources:
        has_partner = fold(source.name[-1]) in other_names
        found += [source] if has_partner and not all_of_them else opened(source)
    return found


def _without_suffixes(sources: list[Source], others: list[Source]) -> list[Source]:
    """A file such as `a_validated` goes by `a`, if only that finds it a partner."""

    def bare(source: Source) -> str:
        return split_name(_SUFFIX.sub("", source.name[-1]))[0]

    own_names, other_names = _last_names(sources), _last_names(others)
    if own_names <= other_names:
        return sources
    wanted = {fold(bare(other)) for other in others if fold(other.name[-1]) not in own_names}
    rivals = Counter(folded((*source.name[:-1], bare(source))) for source in sources)
    renamed = []
    for source in sources:
        name = (*source.name[:-1], bare(source))
        is_alone = fold(source.name[-1]) not in other_names and rivals[folded(name)] == 1
        renamed.append(
            replace(source, name=name) if is_alone and fold(name[-1]) in wanted else source
        )
    return renamed


def _find_sources(
    given: Input, other: Input | None, settings: Settings, is_truth: bool
) -> list[Source]:
    format_name = settings.format_of("truth" if is_truth else "computed")
    is_several = isinstance(given, dict) or is_folder_of_files(given, None)
    if is_several and format_name == COUNT_TABLE:
        raise InputError("--truth-format counts takes one table, and not a folder of them.")
    if isinstance(given, dict):
        files = {
            name: FromFile(place, format_name, is_truth, settings) for name, place in given.items()
        }
        return [Source(video_name(name), str(f.path), f, f) for name, f in files.items()]
    format_name = settled_format(given, format_name, settings.input_ext)
    if isinstance(given, Path) and is_folder_of_files(given, format_name):
        return sources_in_folder(given, format_name, settings, is_truth=is_truth)
    partner = None if isinstance(other, dict) else other
    return sources_in_file(Document(given, is_truth, partner, settings), format_name)


def _is_single(sources: list[Source]) -> bool:
    """Whether a side is one sequence that was given by itself, and not found in a folder."""
    return len(sources) == 1 and isinstance(sources[0].tracks, InMemory)


def _by_video(sources: list[Source], others: list[Source]) -> list[Source]:
    """A file of one video goes by that video's name, if only that finds it a partner."""
    other_names = _last_names(others)
    wanted = other_names - _last_names(sources)
    renamed = []
    for source in sources:
        name = video_name(source.video) if source.video else source.name
        if fold(source.name[-1]) not in other_names and fold(name[-1]) in wanted:
            source = replace(source, name=(*source.name, *name))
        renamed.append(source)
    return renamed


def _settle_unpaired(sequences: list[SequenceInput], settings: Settings) -> Pairing:
    whole = [sequence for sequence in sequences if len(sequence.sources) == 2]
    alone = [sequence for sequence in sequences if len(sequence.sources) == 1]
    if not alone:
        return Pairing(sequences, [], [])
    amount = counted(len(alone), "sequence has", "sequences have")
    computed = [sequence for sequence in alone if sequence.computed]
    truth = [sequence for sequence in alone if sequence.truth]
    hint = _near_names(computed, truth)
    if settings.unpaired == "error":
        raise InputError(
            f"{amount} no partner: {listing(computed + truth, most=len(alone))}.{hint} Use "
            "--unpaired empty to score them against nothing, or --unpaired skip to leave them out."
        )
    # Every computed file is named, however many spare rows a table has.
    names = listing(computed + truth, most=len(computed) + 10)
    if settings.unpaired == "empty":
        note = f"{amount} no partner, scored against nothing: {names}.{hint}"
        return Pairing(sequences, [], [note])
    if not whole:
        raise InputError(f"Nothing is left to score: no file has a partner: {names}.{hint}")
    note = f"{amount} no partner, left out: {names}.{hint}"
    return Pairing(whole, [sequence.name for sequence in alone], [note])


def _near_names(computed: list[SequenceInput], truth: list[SequenceInput]) -> str:
    """Suggest partners for the first few unpaired computed names."""
    true_names = {fold(sequence.name): sequence.name for sequence in truth}
    guesses = []
    for sequence in computed[:MOST_GUESSES]:
        name = fold(sequence.name)
        words = re.split(r"[\W_]+", name)
        near = [word for word in words if word in true_names] or get_close_matches(name, true_names)
        if near:
            guesses.append(f"{sequence.name} may be {true_names[near[0]]}")
    return f" By their names, {listing(guesses)}; --sequences can pair them." if guesses else ""
