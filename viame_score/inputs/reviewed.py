"""Deal the rows of `--windows`, `--list` and `--metadata` out to their sequences."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from viame_score.core import limits
from viame_score.core.arrays import texts
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.names import Parts, PathIndex, folded, image_path
from viame_score.formats.survey.metadata import ListedFile, Metadata
from viame_score.formats.survey.windows import Span
from viame_score.inputs.chapters import ChapterOf, Window, by_lengths, by_named_ends
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import video_name


@dataclass(frozen=True)
class ReviewedFrames:
    """What a person read of one sequence."""

    windows: Sequence[Window] = ()
    own_images: Sequence[str] = ()  # listed in a folder named after the sequence
    image_count: int | None = None  # of all its listed images, if the list tells
    groups: Sequence[int] = ()  # of the images that the metadata has in a folder of its name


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
        """The sequence with the longest name that the path ends in."""
        tails = self._index.tails_of(folded(path))
        return self._names[tails[0]] if tails else None

    def of_video(self, video: str) -> str | None:
        """The sequence that a table's video names, or else the only one whose name ends so."""
        if name := self.named_by(video_name(video)):
            return name
        longer = self._index.longer_than(folded(video_name(video)))
        return self._names[longer[0]] if len(longer) == 1 else None

    def holding(self, image: Parts) -> str | None:
        """The sequence that the nearest folder of an image is named after."""
        for length in range(len(image) - 1, 0, -1):
            if name := self.named_by(image[:length]):
                return name
        return None


def deal(
    scored: Mapping[str, Sequence[Parts]], skipped: Sequence[str], rules: Rules
) -> tuple[dict[str, ReviewedFrames], Rules]:
    """Give each scored sequence its windows and its listed images.

    Entries for the `skipped` ones go to nobody. Also returns the `rules` with only the listed
    images that may be any sequence's.
    """
    finder, listed = SequenceFinder([*scored, *skipped]), rules.frame_list
    windows = _windows(scored, skipped, rules) if rules.windows else {}
    entries_by_owner: dict[str | None, dict[Parts, str]] = defaultdict(dict)
    if listed:
        for entry in listed.entries:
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
        reviewed[name] = ReviewedFrames(windows.get(name, ()), own_images, image_count)
    if listed:
        is_whole = bool(shared) and not (skipped or windows or listed.numbers)
        total = sum(map(len, entries_by_owner.values())) if is_whole else None
        rules = replace(rules, frame_list=replace(listed, entries=shared, total=total))
    return reviewed, rules


def groups_of(
    scored: Sequence[str], metadata: Metadata | None
) -> tuple[dict[str, str], Metadata | None]:
    """Each sequence's group, unless the metadata is by image; and the metadata as settled.

    A table that names none of the sequences is taken to name images.
    """
    if metadata is None or metadata.is_by_image:
        return {}, metadata
    finder, groups = SequenceFinder(scored), dict[str, str]()

    def sequences_named(names: Iterable[str]) -> int:
        return len({finder.named_by(video_name(name)) for name in names} - {None})

    if metadata.other_keys and sequences_named(metadata.groups) < len(scored):
        key = max([texts(metadata.groups), *metadata.other_keys], key=sequences_named)
        metadata = replace(metadata, groups=dict(zip(key, metadata.groups.values(), strict=True)))
    for video, group in metadata.groups.items():
        name = finder.named_by(video_name(video))
        if name and groups.setdefault(name, group) != group:
            raise InputError(f"{metadata.source}: {quoted(name)} has rows in two groups.")
    if not groups:
        return {}, replace(metadata, is_by_image=True)
    limits.enforce(len(set(groups.values())), limits.GROUPS, "groups", "--by")  # before any work
    if missing := [name for name in scored if name not in groups]:
        raise InputError(f"{metadata.source} has no row for {listing(map(quoted, missing))}.")
    return groups, metadata


def groups_of_images(scored: Sequence[str], metadata: Metadata) -> dict[str, set[int]]:
    """For each sequence, the groups of the images that are named as being in it."""
    finder, groups = SequenceFinder(scored), defaultdict(set)
    folders = {
        (image.replace("\\", "/").rpartition("/")[0], g) for image, g in metadata.groups.items()
    }
    for folder, group in folders:
        if name := finder.holding(image_path(f"{folder}/image")):
            groups[name].add(metadata.code_of[group])
    return groups


def _windows(
    scored: Mapping[str, Sequence[Parts]], skipped: Sequence[str], rules: Rules
) -> dict[str, list[Window]]:
    assert rules.windows
    chapter_of = {
        "/".join(chapter): (name, number)
        for name, chapters in scored.items()
        for number, chapter in enumerate(chapters)
        if len(chapters) > 1 or "/".join(chapter) not in scored
    }
    finder = SequenceFinder([*scored, *skipped, *chapter_of])
    place, unknown = rules.settings.windows, []
    windows: dict[str, list[Window]] = defaultdict(list)
    spellings, files = dict[str, str](), _files_with_lengths(scored, rules)
    for video, where in rules.windows.blank.items():
        if finder.of_video(video) not in (None, *skipped):
            raise InputError(f"{where}: the window of {quoted(video)} lacks a start.")
    for video, spans in rules.windows.spans.items():
        name = finder.of_video(video)
        if name is None:
            unknown.append(video)
            continue
        other = spellings.setdefault(name, video)
        if folded(video_name(other)) != folded(video_name(video)):
            raise InputError(
                f"{place}: {quoted(name)} could be {quoted(other)} or {quoted(video)}."
            )
        if name in chapter_of or name not in scored:
            name, chapter = chapter_of.get(name, (name, 0))
            windows[name] += [Window(span.first, span.last, chapter) for span in spans]
        else:
            windows[name] += _across(video, spans, scored[name], files.get(name, []), rules)
    if missing := [name for name in scored if name not in windows]:
        others = f" It names {listing(map(quoted, unknown))}." if unknown else ""
        raise InputError(f"{place} has no window for {listing(map(quoted, missing))}.{others}")
    if unknown and rules.settings.unpaired != "skip":
        raise InputError(
            f"{place} names videos that are not among the files: {listing(map(quoted, unknown))}. "
            "Use --unpaired skip to leave them out."
        )
    return windows


def _files_with_lengths(
    scored: Mapping[str, Sequence[Parts]], rules: Rules
) -> dict[str, list[ListedFile]]:
    """By sequence, all the files that `--sequences` lists for it, if it gives their lengths."""
    by_listed_name = defaultdict(list)
    for file in rules.sequences or ():
        if file.seconds >= 0:
            by_listed_name[file.sequence].append(file)
    owner = {"/".join(chapter): name for name, chapters in scored.items() for chapter in chapters}
    finder = SequenceFinder(owner)
    return {
        owner[chapter]: files
        for files in by_listed_name.values()
        for file in files
        if (chapter := finder.of_video(file.name))
    }


def _across(
    video: str, spans: list[Span], chapters: Sequence[Parts], files: list[ListedFile], rules: Rules
) -> list[Window]:
    """The windows of a whole deployment, as windows of the model's files."""
    assert rules.windows
    names = ["/".join(chapter) for chapter in chapters]
    finder, windows = SequenceFinder(names), list[Window]()

    def chapter_of(file: str) -> int | None:
        name = finder.of_video(file)
        return None if name is None else names.index(name)

    for span in spans:
        if files and rules.windows.in_seconds:
            parts = list(by_lengths(span, files, chapter_of, rules.settings.unpaired == "empty"))
            if not parts:
                raise InputError(
                    f"{rules.settings.windows}: a window of {quoted(video)} starts after its files "
                    "end. Times count from the start of its first file."
                )
            windows += parts
        elif len(chapters) <= 1 and not _runs_into_another_file(span, chapter_of):
            windows.append(Window(span.first, span.last))
        elif named := by_named_ends(span, len(chapters), chapter_of):
            windows += named
        else:
            raise InputError(
                f"{rules.settings.windows}: {quoted(video)} has chapters, whose lengths the files "
                "do not give. Give times, and --sequences with a column such as duration_sec or "
                "EventMeasure's _MovieSeq.txt; or give each file a window from its own start."
            )
    return windows


def _runs_into_another_file(span: Span, chapter_of: ChapterOf) -> bool:
    """Whether the model's one file is at just one of two ends, and so is no joined video."""
    return bool(
        span.start and span.end and chapter_of(span.start.file) != chapter_of(span.end.file)
    )
