"""Deal the entries of `--windows` and `--list` out to the sequences that they belong to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..columns import Ints
from ..errors import InputError, listing, quoted
from ..formats.windows import Span
from ..names import fold, image_path
from .rules import Rules
from .sources import video_name


@dataclass(frozen=True)
class Extent:
    """What was read of one sequence."""

    windows: Ints | None = None  # first and last frame numbers, sorted and apart
    own_images: Sequence[str] = ()  # listed in a folder named after the sequence
    image_count: int | None = None  # of all its listed images, if the list tells


class _Names:
    """Finds a sequence by a path, which may have more folders than its name."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_stem = defaultdict(list)
        for name in sorted(names, key=len, reverse=True):
            self._by_stem[fold(name).rpartition("/")[2]].append(name)

    def ending(self, path: tuple[str, ...]) -> str | None:
        for name in self._by_stem.get(fold(path[-1]), ()):
            if fold("/".join(("", *path))).endswith(f"/{fold(name)}"):
                return name
        return None

    def holding(self, image: tuple[str, ...]) -> str | None:
        folders = (image[:length] for length in range(len(image) - 1, 0, -1))
        return next(filter(None, map(self.ending, folders)), None)


def deal(
    scored: Sequence[str], skipped: Sequence[str], rules: Rules
) -> tuple[dict[str, Extent], Rules]:
    """Each sequence's extent, and the rules with only the listed images that may be anyone's."""
    names, listed = _Names([*scored, *skipped]), rules.frame_list
    windows = _windows(names, scored, rules) if rules.windows else {}
    owned: dict[str | None, dict[tuple[str, ...], str]] = defaultdict(dict)
    for entry in listed.entries if listed else ():
        owned[names.holding(path := image_path(entry))][path] = entry
    shared = list(owned[None].values())

    def extent(name: str) -> Extent:
        own = list(owned[name].values())
        has_all = len(scored) + len(skipped) == 1 and not own
        return Extent(
            windows.get(name), own, len(shared) if has_all else None if shared else len(own)
        )

    rest = replace(rules, frame_list=listed and replace(listed, entries=shared))
    return {name: extent(name) for name in scored}, rest


def _windows(names: _Names, scored: Sequence[str], rules: Rules) -> dict[str, Ints]:
    place, unknown = rules.settings.windows, []
    spans: dict[str, list[Span]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for video, own in (rules.windows or {}).items():
        if not (name := names.ending(video_name(video))):
            unknown.append(video)
            continue
        other = spellings.setdefault(name, video)
        if list(map(fold, video_name(other))) != list(map(fold, video_name(video))):
            raise InputError(
                f"{place}: {quoted(name)} could be {quoted(other)} or {quoted(video)}."
            )
        spans[name] += own
    if missing := [name for name in scored if name not in spans]:
        others = f" It names {listing(map(quoted, unknown))}." if unknown else ""
        raise InputError(f"{place} has no window for {listing(map(quoted, missing))}.{others}")
    if unknown and rules.settings.unpaired != "skip":
        raise InputError(
            f"{place} names videos that are not among the files: {listing(map(quoted, unknown))}. "
            "Use --unpaired skip to leave them out."
        )
    return {name: _merged(own) for name, own in spans.items()}


def _merged(spans: list[Span]) -> Ints:
    """Windows in order, with those that overlap made one."""
    first, last = np.array(sorted(spans), np.int64).T
    reach = np.maximum.accumulate(last)
    starts = np.append(True, first[1:] > reach[:-1])
    return np.column_stack([first[starts], reach[np.roll(starts, -1)]])
