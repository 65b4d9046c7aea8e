"""Deal the entries of `--windows` and `--list` out to the sequences that they belong to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from viame_score.core.arrays import Ints
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.paths import Parts, PathIndex, folded, image_path
from viame_score.formats.tables.windows import Span
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import video_name


@dataclass(frozen=True)
class ReviewedFrames:
    """What a person read of one sequence."""

    windows: Ints | None = None  # first and last frame numbers, sorted and apart
    own_images: Sequence[str] = ()  # listed in a folder named after the sequence
    image_count: int | None = None  # of all its listed images, if the list tells


class SequenceFinder:
    """Finds a sequence by a path, which may have more folders than the sequence's name.

    >>> finder = SequenceFinder(["North", "south"])
    >>> finder.named_by(("2026", "north")), finder.holding(("south", "images", "1"))
    ('North', 'south')
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {folded(name.split("/")): name for name in names}
        self._index = PathIndex(self._names)

    def named_by(self, path: Parts) -> str | None:
        """The sequence with the longest name that the `path` ends in."""
        tails = self._index.tails_of(folded(path))
        return self._names[tails[0]] if tails else None

    def holding(self, image: Parts) -> str | None:
        """The sequence that the nearest folder of an `image` is named after."""
        for length in range(len(image) - 1, 0, -1):
            if name := self.named_by(image[:length]):
                return name
        return None


def deal(
    scored: Sequence[str], skipped: Sequence[str], rules: Rules
) -> tuple[dict[str, ReviewedFrames], Rules]:
    """What was read of each `scored` sequence. Entries for the `skipped` ones go to nobody.

    Also returns the `rules` with only the listed images that may be any sequence's.
    """
    finder, listed = SequenceFinder([*scored, *skipped]), rules.frame_list
    windows = _windows(finder, scored, rules) if rules.windows else {}
    entries_by_owner: dict[str | None, dict[Parts, str]] = defaultdict(dict)
    for entry in listed.entries if listed else ():
        path = image_path(entry)
        entries_by_owner[finder.holding(path)][path] = entry
    shared = list(entries_by_owner[None].values())

    reviewed = {}
    for name in scored:
        own_images = list(entries_by_owner[name].values())
        if not shared:
            image_count = len(own_images)
        elif len(scored) + len(skipped) == 1 and not own_images:
            image_count = len(shared)
        else:
            image_count = None
        reviewed[name] = ReviewedFrames(windows.get(name), own_images, image_count)
    if listed:
        rules = replace(rules, frame_list=replace(listed, entries=shared))
    return reviewed, rules


def _windows(finder: SequenceFinder, scored: Sequence[str], rules: Rules) -> dict[str, Ints]:
    place, unknown = rules.settings.windows, []
    spans: dict[str, list[Span]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for video, video_spans in (rules.windows or {}).items():
        name = finder.named_by(video_name(video))
        if name is None:
            unknown.append(video)
            continue
        other = spellings.setdefault(name, video)
        if folded(video_name(other)) != folded(video_name(video)):
            raise InputError(
                f"{place}: {quoted(name)} could be {quoted(other)} or {quoted(video)}."
            )
        spans[name] += video_spans
    if missing := [name for name in scored if name not in spans]:
        others = f" It names {listing(map(quoted, unknown))}." if unknown else ""
        raise InputError(f"{place} has no window for {listing(map(quoted, missing))}.{others}")
    if unknown and rules.settings.unpaired != "skip":
        raise InputError(
            f"{place} names videos that are not among the files: {listing(map(quoted, unknown))}. "
            "Use --unpaired skip to leave them out."
        )
    return {name: merged_windows(spans[name]) for name in spans}


def merged_windows(spans: list[Span]) -> Ints:
    """The `spans` in order, with those that overlap made one.

    >>> merged_windows([(10, 15), (0, 2), (2, 3)]).tolist()
    [[0, 3], [10, 15]]
    """
    first, last = np.array(sorted(spans), np.int64).T
    reach = np.maximum.accumulate(last)
    starts = np.append(True, first[1:] > reach[:-1])
    ends = np.roll(starts, -1)
    return np.column_stack([first[starts], reach[ends]])
