"""Pair each computed sequence with its truth."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from viame_score.core.account import NO_PARTNER, OTHER_KIND, UNKNOWN_FORMAT, Account
from viame_score.core.annotations import Annotations
from viame_score.core.errors import InputError, columns_option, counted, listing
from viame_score.core.formats import COUNT_TABLE, FORMATS
from viame_score.core.names import SIDES, depth_to_tell, fold, folded, natural_order, tidy
from viame_score.core.settings import Settings
from viame_score.core.tally import NO_GROUP
from viame_score.formats.document import Document
from viame_score.inputs.folders import (
    PassedOver,
    is_folder_of_files,
    is_known,
    settled_format,
    sources_in_folder,
    within_run,
)
from viame_score.inputs.reviewed import ReviewedFrames, deal, groups_of, groups_of_images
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
        return [file for source in self.sources for file in source.files]


class Pairing(NamedTuple):
    sequences: list[SequenceInput]
    skipped: list[str]  # the names of those without a partner
    notes: list[str]
    accounts: Mapping[str, Account] = {}  # by side: so far, only of its files


def pair_inputs(
    computed: Input, truth: Input | None, rules: Rules, look_inside: bool = False
) -> tuple[Pairing, Rules]:
    """Pair the inputs into sequences, each with its share of `--list` and `--windows`.

    A file in a folder is taken for one sequence, unless it has no partner or we are to
    `look_inside` them all. Also returns the `rules` with only the listed images that belong to no
    one sequence.
    """
    passed_over: dict[str, PassedOver] = {side: {} for side in SIDES}
    sequences, skipped, notes, _ = _pair_paths(computed, truth, rules, look_inside, passed_over)
    if rules.only is not None:
        spare = [sequence for sequence in sequences if sequence.name not in rules.only]
        skipped = [*skipped, *(sequence.name for sequence in spare)]
        passed_over["computed"] |= {str(s.computed): NO_PARTNER for s in spare if s.computed}
        sequences = [sequence for sequence in sequences if sequence.name in rules.only]
    accounts = {
        side: account_of_files([getattr(s, side) for s in sequences], passed_over[side])
        for side in SIDES
    }
    chapters = {
        s.name: [part.name for part in s.computed.chapters] if s.computed else [] for s in sequences
    }
    shares, rest = deal(chapters, skipped, rules)
    groups, metadata = groups_of(list(chapters), rules.metadata)
    codes = {name: metadata.code_of[group] for name, group in groups.items()} if metadata else {}
    if metadata and metadata.is_by_image and not (rules.frame_list or rules.windows):
        for name, listed in groups_of_images(list(chapters), metadata).items():
            shares[name] = replace(shares[name], groups=sorted(listed))
    sequences = [
        SequenceInput(s.name, s.computed, s.truth, shares[s.name], n, codes.get(s.name, NO_GROUP))
        for n, s in enumerate(sequences)
    ]
    return Pairing(sequences, skipped, notes, accounts), replace(rest, metadata=metadata)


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


def _pair_paths(
    computed: Input,
    truth: Input | None,
    rules: Rules,
    look_inside: bool,
    passed_over: dict[str, PassedOver],
) -> Pairing:
    settings = rules.settings
    computed = computed if isinstance(computed, dict) else within_run(computed)
    sides = {
        "computed": find_sources(computed, truth, settings, passed_over["computed"], False),
        "truth": [],
    }
    if truth is not None:
        sides["truth"] = find_sources(truth, computed, settings, passed_over["truth"], True)
        first = sides["truth"][0]
        is_by_image = settings.truth_is_counts and first.video is None
        if is_by_image:
            sides["computed"] = without_strays(sides["computed"], [], passed_over["computed"])
        if is_by_image or all(map(_is_single, sides.values())):  # these pair whatever their names
            whole = joined(first.name, sides["computed"]) if is_by_image else sides["computed"][0]
            return Pairing([SequenceInput(tidy(first.name[-1]), whole, first)], [], [])

    for side, other in permutations(SIDES):
        sides[side] = without_strays(sides[side], sides[other], passed_over[side])
    sides, notes = _renamed_to_pair(sides["computed"], sides["truth"], rules, look_inside)
    if truth is None:
        alone = pair_sources(sides["computed"], [], replace(settings, unpaired="empty"))
        return alone._replace(notes=notes)
    if settings.unpaired != "skip":
        for side, other in permutations(SIDES):
            _check_no_partner_passed_over(sides[other], sides[side], passed_over[side], settings)
    pairing = pair_sources(sides["computed"], sides["truth"], settings)
    if pairing.skipped:
        for side in SIDES:
            scored = {id(getattr(sequence, side)) for sequence in pairing.sequences}
            passed_over[side] |= {str(s): NO_PARTNER for s in sides[side] if id(s) not in scored}
    return pairing._replace(notes=notes + pairing.notes)


def _check_no_partner_passed_over(
    sources: list[Source], partners: list[Source], passed_over: PassedOver, settings: Settings
) -> None:
    """Stop if a source has no partner only because that file is of another kind than the rest."""
    alone = set(map(_loose, _last_names(sources) - _last_names(partners)))
    if not alone or settings.input_ext:
        return
    for path in (Path(name) for name, why in passed_over.items() if why.endswith(OTHER_KIND)):
        if _loose(path.stem) in alone and is_known(path, settings):
            raise InputError(
                f"{path} has a partner, but a folder's files must be of one kind, and its others "
                "are not of this one. Convert it with viame-score convert, or use --unpaired skip."
            )


def without_strays(
    sources: list[Source], others: list[Source], passed_over: PassedOver
) -> list[Source]:
    """Pass over the files of no known format that have no partner, unless that leaves none."""
    partners, kept = {_loose(other.name[-1]) for other in others}, []
    for source in sources:
        file = source.tracks
        is_stray = (
            isinstance(file, FromFile)
            and isinstance(file.path, Path)
            and not file.format_name
            and _loose(source.name[-1]) not in partners
            and not is_known(file.path, file.settings)
        )
        if is_stray:
            passed_over[str(source)] = UNKNOWN_FORMAT
        else:
            kept.append(source)
    if sources and not kept:
        sources[0].tracks.load(None)  # which says what formats there are
    return kept


def _renamed_to_pair(
    computed: list[Source], truth: list[Source], rules: Rules, look_inside: bool
) -> tuple[dict[str, list[Source]], list[str]]:
    """Give each source without a partner the other name that it could go by, if that finds one."""
    notes: list[str] = []
    computed, truth = _by_other_names(computed, truth)
    # If spare files are scored anyway, only a truth without a partner is a reason to open them.
    lacks_partner = bool(_last_names(truth) - _last_names(computed))
    may_hold_partner = lacks_partner or (rules.has_truth and rules.settings.unpaired != "empty")
    if look_inside or (rules.sequences is None and may_hold_partner):
        computed = _opened_where_needed(computed, truth, look_inside)
    if rules.sequences is not None:
        computed, notes = renamed(computed, rules.sequences, rules.settings)
    truth = _opened_where_needed(truth, computed, look_inside)
    computed = _by_video(computed, truth)
    computed, truth = _by_other_names(computed, _by_video(truth, computed))
    return {"computed": computed, "truth": truth}, notes


def account_of_files(sources: list[Source | None], passed_over: PassedOver) -> Account:
    files: set[Path] = set()
    for source in filter(None, sources):
        content = getattr(source.tracks, "content", None)
        is_by_image = (
            isinstance(content, Annotations)
            and content.format in FORMATS
            and FORMATS[content.format].is_by_image
        )
        files.update(content.sidecars if content is not None and is_by_image else source.files)
    return Account(files=len(files), passed_over=passed_over)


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


@lru_cache(maxsize=65_536)
def _loose(name: str) -> tuple[str, ...]:
    """A name without its punctuation, a spreadsheet's `.0`, or a suffix such as `_validated`.

    >>> _loose("Dive-12_validated"), _loose("101.0")
    (('dive', '12'), ('101',))
    """
    bare = re.sub(r"(?<=\d)\.0+$", "", fold(split_name(_SUFFIX.sub("", name))[0]))
    return tuple(re.findall(r"\d+|\D+", re.sub(r"(?<!\d)[\W_]+|[\W_]+(?!\d)", "", bare)))


def _by_other_names(
    computed: list[Source], truth: list[Source]
) -> tuple[list[Source], list[Source]]:
    """Pair what is left by loose names, and then by folders, as in CVAT's `CLIP/annotations.xml`.

    Only names that fit exactly one source on each side, in the same folders or any, are taken.
    """
    for computed_depth, truth_depth in ((1, 1), (1, 2), (2, 1)):
        paired = _last_names(computed) & _last_names(truth)
        sides = _Unpaired(computed, computed_depth, paired), _Unpaired(truth, truth_depth, paired)
        for key in sides[0].by_key.keys() & sides[1].by_key.keys():
            if all(side.has_one_in_a_folder(key) for side in sides):
                name = min(sides[1].plain_name(key), sides[0].plain_name(key), key=len)
                for side in sides:
                    side.rename(key, name)
        computed, truth = sides[0].sources, sides[1].sources
    return computed, truth


class _Unpaired:
    """One side's sources, with those that lack a partner listed by a loose name.

    At `depth` 1 that is a file's own name, and at 2 its folder's. So `Dive-1/annotations.xml` at
    depth 2 has the key of `dive_1.csv` at depth 1, and both are renamed to the shorter spelling.
    """

    def __init__(self, sources: list[Source], depth: int, paired: set[str]) -> None:
        self.sources, self.depth = list(sources), depth
        self.by_key: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, source in enumerate(sources):
            if fold(source.name[-1]) not in paired and len(source.name) >= depth:
                self.by_key[_loose(source.name[-depth])].append(index)

    def has_one_in_a_folder(self, key: tuple[str, ...]) -> bool:
        homes = [folded(self.sources[index].name[: -self.depth]) for index in self.by_key[key]]
        return len(set(homes)) == len(homes)

    def plain_name(self, key: tuple[str, ...]) -> str:
        first = self.sources[self.by_key[key][0]]
        return split_name(_SUFFIX.sub("", first.name[-self.depth]))[0]

    def rename(self, key: tuple[str, ...], name: str) -> None:
        for index in self.by_key[key]:
            source = self.sources[index]
            self.sources[index] = replace(source, name=(*source.name[: -self.depth], name))


def find_sources(
    given: Input,
    other: Input | None,
    settings: Settings,
    passed_over: PassedOver,
    is_truth: bool | None,
) -> list[Source]:
    """The sequences of one side. `is_truth` is None if it is not being scored."""
    format_name = settings.format_of("truth" if is_truth else "computed")
    is_several = isinstance(given, dict) or is_folder_of_files(given, None)
    if is_several and format_name == COUNT_TABLE:
        side = "truth" if is_truth else "computed"
        raise InputError(f"--{side}-format counts takes one table, and not a folder of them.")
    if isinstance(given, dict):
        files = {
            name: FromFile(place, format_name, is_truth, settings) for name, place in given.items()
        }
        return [Source(video_name(name), str(f.path), f, f) for name, f in files.items()]
    format_name = settled_format(given, format_name, settings.input_ext)
    if isinstance(given, Path) and is_folder_of_files(given, format_name):
        return sources_in_folder(given, format_name, settings, passed_over, is_truth)
    partner = None if isinstance(other, dict) else other
    return sources_in_file(
        Document(given, is_truth, partner, settings, is_truth is None), format_name
    )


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
    names, hint = listing(computed + truth), _near_names(computed, truth)
    if not whole:
        hint = _column_of_videos(computed, truth) or _column_of_videos(truth, computed) or hint
    if not (whole or hint) and any(source.video for one in alone for source in one.sources):
        hint = " If no column of a table names the videos, add --columns video= with no heading."
    if settings.unpaired == "error":
        raise InputError(
            f"{amount} no partner: {names}.{hint} Use "
            "--unpaired empty to score them against nothing, or --unpaired skip to leave them out."
        )
    if settings.unpaired == "empty":
        note = f"{amount} no partner, scored against nothing: {names}.{hint}"
        return Pairing(sequences, [], [note])
    if not whole:
        raise InputError(f"Nothing is left to score: no file has a partner: {names}.{hint}")
    note = f"{amount} no partner, left out: {names}.{hint}"
    return Pairing(whole, [sequence.name for sequence in alone], [note])


def _column_of_videos(own: list[SequenceInput], others: list[SequenceInput]) -> str:
    """Advice, if an unused column of one side's table has the other side's sequences."""
    names, paired = {fold(one.name) for one in others}, defaultdict[str, set[str]](set)
    for source in (source for one in own for source in one.sources):
        spare = source.tracks.content.spare if isinstance(source.tracks, InMemory) else None
        if not spare:
            continue
        for heading, column in zip(spare.column_names, spare.columns, strict=True):
            values = column.unique()[:10_000].to_pylist()
            paired[heading] |= names & {fold(video_name(value or " ")[-1]) for value in values}
    best = max(paired, key=lambda heading: len(paired[heading]), default="")
    return (
        f" With {columns_option(video=best)}, {len(paired[best]):,} would pair."
        if paired[best]
        else ""
    )


def _near_names(computed: list[SequenceInput], truth: list[SequenceInput]) -> str:
    """Suggest partners for the first few unpaired computed names."""
    true_names = {fold(sequence.name): sequence.name for sequence in truth}
    guesses = []
    for sequence in computed[:MOST_GUESSES]:
        name = fold(sequence.name)
        words = [name.lstrip("0") or "0", *re.split(r"[\W_]+", name)]  # Excel makes 001 into 1
        near = [word for word in words if word in true_names] or get_close_matches(name, true_names)
        if near:
            guesses.append(f"{sequence.name} may be {true_names[near[0]]}")
    return f" By their names, {listing(guesses)}; --sequences can pair them." if guesses else ""
