"""A source is one side of one sequence: a name, and a way to load it."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from viame_score.core import limits
from viame_score.core.annotations import Annotations, Chapter, CountTable, Images
from viame_score.core.arrays import distinct, group_codes, texts
from viame_score.core.errors import InputError, SeveralVideos, listing, quoted
from viame_score.core.formats import COUNT_TABLE, Place, Value
from viame_score.core.machine import USUAL_LINE_BYTES
from viame_score.core.modes import Level
from viame_score.core.names import (
    VIDEO_EXTENSIONS,
    Parts,
    PathIndex,
    fold,
    folded,
    may_name_image,
    natural_order,
    path_parts,
    without_extension,
)
from viame_score.core.settings import Settings
from viame_score.formats.document import Document
from viame_score.formats.survey import counts as counts
from viame_score.formats.survey.metadata import ListedFile
from viame_score.formats.viame_csv.reader import read_together

Content = Annotations | CountTable

_KIND = re.compile(r"(.+)_(tracks|detections)", re.IGNORECASE)
_FORMAT_SUFFIXES = frozenset({"viame", "dive", "coco", "kwcoco", "mscoco"})
_OWN_EXTENSIONS = frozenset({"csv", "json", "kw18"})


class Loader(Protocol):
    """It is sent to a worker, and so must pickle."""

    @property
    def path(self) -> Place | None:
        """The file that it comes from, if any."""

    def load(self, partner: Place | None) -> Content:
        """Its content. Some formats borrow images or classes from their partner file."""


@dataclass(frozen=True, eq=False)
class FromFile:
    """A file that is read only when its sequence is scored."""

    path: Place
    format_name: str | None = None
    is_truth: bool | None = False
    settings: Settings = field(default_factory=Settings)

    def document(self, partner: Place | None = None) -> Document:
        return Document(self.path, self.is_truth, partner, self.settings, self.is_truth is None)

    def load(self, partner: Place | None) -> Content:
        first, *others = self.document(partner).read(self.format_name)
        if others:
            raise SeveralVideos(
                f"{self.path} holds several videos. Give the file itself, not its folder."
            )
        return first


@dataclass(frozen=True, eq=False)
class InMemory:
    """Content that is at hand, as when a file had to be read to learn which videos it holds."""

    content: Content
    path: Place | None = None

    def load(self, partner: Place | None) -> Content:
        return self.content


def load_all(loaders: Sequence[Loader], partners: Sequence[Place | None]) -> list[Content]:
    """What each loader holds, given the file that it is scored with."""
    paths = [
        loader.path
        for loader in loaders
        if isinstance(loader, FromFile)
        and isinstance(loader.path, Path)
        and loader.path.suffix.lower() == ".csv"
        and loader.format_name in (None, "viame_csv")
    ]
    if 1 < len(paths) == len(loaders) and (files := read_together(paths)):
        return list(files)
    return [loader.load(partner) for loader, partner in zip(loaders, partners, strict=True)]


@dataclass(frozen=True)
class Source:
    name: Parts  # folders, then the file's name without extension and kind
    title: str  # for messages
    # VIAME may write a sequence twice, as detections and as tracks. Otherwise these are the same.
    detections: Loader
    tracks: Loader
    video: str | None = None  # what its content calls it, if that is known yet
    chapters: tuple[Source, ...] = ()  # if it joins several

    def __str__(self) -> str:
        return self.title

    @property
    def size(self) -> int:
        """Roughly the bytes of its file, by which work is shared out."""
        if len(self.chapters) > 1:
            return sum(chapter.size for chapter in self.chapters)
        loader = self.tracks
        if isinstance(loader, InMemory):
            return (
                USUAL_LINE_BYTES * len(loader.content)
                if isinstance(loader.content, Annotations)
                else 0
            )
        with suppress(OSError):  # reading it will say what is wrong
            return os.stat(loader.path).st_size if isinstance(loader.path, Path) else 0
        return 0

    @property
    def files(self) -> list[Path]:
        loaders = (
            own for part in self.chapters or [self] for own in (part.detections, part.tracks)
        )
        return [loader.path for loader in loaders if isinstance(loader.path, Path)]

    @property
    def sidecars(self) -> tuple[Path, ...]:
        """The other files that were read with it, if it has been read yet."""
        return (
            getattr(self.tracks.content, "sidecars", ())
            if isinstance(self.tracks, InMemory)
            else ()
        )

    @property
    def is_written_twice(self) -> bool:
        return self.detections is not self.tracks

    def loader(self, level: Level) -> Loader:
        return self.tracks if level == "tracks" else self.detections


def sources_in_file(document: Document, format_name: str | None) -> list[Source]:
    """The sequences in a file: one, named after it, unless it holds several videos.

    `format_name` may be None, for the content to tell.
    """
    path = document.path
    videos: Sequence[Content]
    if format_name == COUNT_TABLE:
        videos = counts.read(path, document.settings, is_scored=document.is_truth is not None)
    else:
        videos = document.read(format_name)
    goes_by_video = len(videos) > 1 or format_name == COUNT_TABLE
    file_name = sequence_name(path)
    sources: dict[Parts, Source] = {}
    for content in videos:
        name = video_name(content.video) if goes_by_video and content.video else (file_name,)
        if folded(name) in sources:
            raise InputError(
                f"{path}: two videos have the same name, {quoted(fold('/'.join(name)))}."
            )
        title = str(path) if name[-1] == file_name else f"{quoted('/'.join(name))} in {path}"
        loader = InMemory(content, path)
        sources[folded(name)] = Source(name, title, loader, loader, content.video)
    return list(sources.values())


def opened(source: Source) -> list[Source]:
    """Read a source from a folder, and give a source for each video in it.

    A file that cannot be read is left as it is, to be reported only if it is scored.
    """
    videos: dict[Loader, dict[Parts, Source]] = {}
    for loader in (source.tracks, source.detections):
        if loader in videos:
            continue
        if not isinstance(loader, FromFile):
            return [source]
        try:
            inside = sources_in_file(loader.document(), loader.format_name)
        except InputError:
            return [source]
        videos[loader] = {folded(video_name(s.video or source.name[-1])): s for s in inside}

    def loader_of(file: Loader, video: Parts) -> Loader:
        if video in videos[file]:
            return videos[file][video].tracks
        return InMemory(Annotations(str(file.path)), file.path)

    every_video = videos[source.detections] | videos[source.tracks]
    if all(len(inside) == 1 for inside in videos.values()):
        return [replace(source, video=next(iter(every_video.values())).video)]
    return [
        replace(
            inner,
            name=(*source.name, *video_name(inner.video or source.name[-1])),
            detections=loader_of(source.detections, key),
            tracks=loader_of(source.tracks, key),
        )
        for key, inner in every_video.items()
    ]


def sequence_name(path: Place) -> str:
    """The name of the sequence in a file or folder."""
    if isinstance(path, Value):
        return path.name
    path = Path(os.path.abspath(path))
    return path.name if path.is_dir() else split_name(path.stem)[0]


def video_name(name: str) -> Parts:
    """Normalize a video's name, as a table or another file gives it, to a source's.

    >>> video_name("2026/dive1.MP4")
    ('2026', 'dive1')
    """
    *folders, last = path_parts(name.strip()) or (name,)
    return *folders, split_name(without_extension(last, _OWN_EXTENSIONS))[0]


def split_name(stem: str) -> tuple[str, str]:
    """Split a file's stem into its sequence, and "tracks", "detections" or "".

    >>> split_name("dive1.mp4_tracks.viame")
    ('dive1', 'tracks')
    """
    name, kind = without_extension(stem, _FORMAT_SUFFIXES), ""
    if found := _KIND.fullmatch(name):
        name, kind = found[1], found[2].lower()
    return without_extension(name, VIDEO_EXTENSIONS), kind


# Give computed files the truth's names, and join those that are chapters of one sequence.


def renamed(
    sources: Sequence[Source], listed: Sequence[ListedFile], settings: Settings
) -> tuple[list[Source], list[str]]:
    """Rename and join sources as `--sequences` says. Also returns any notes."""
    place, sequence_of = settings.sequences, {file.name: file.sequence for file in listed}
    entries = {folded(video_name(file)): file for file in sequence_of}
    index, claimed = PathIndex(entries), dict[Parts, Source]()
    members: dict[Parts, list[Source]] = defaultdict(list)
    kept = []
    for source in sources:
        name = folded(source.name)
        found = index.tails_of(name)[:1] or index.longer_than(name)
        if not found:
            kept.append(source)
            continue
        if len(found) > 1 or claimed.setdefault(found[0], source) is not source:
            entry = quoted(entries[found[0]])
            raise InputError(f"{place}: {entry} could be more than one file. Give it its folder.")
        if not sequence_of[entries[found[0]]]:
            raise InputError(f"{place}: {quoted(entries[found[0]])} has no sequence.")
        members[video_name(sequence_of[entries[found[0]]])].append(source)

    for source in kept:
        if (source.name[-1],) in members:
            raise InputError(f"{place} does not list {source}, though it is named as a sequence.")
    found_names = {entries[key] for key in claimed}
    cameras = {(file.sequence, file.camera) for file in listed if file.name in found_names}
    if len(dict(cameras)) < len(cameras) and (settings.line or settings.statistic == "individuals"):
        raise InputError(
            f"{place}: the model has files of two cameras of one deployment, so each animal would "
            "count twice. Give one camera's files."
        )
    absent = [
        file.name
        for file in listed
        if file.name not in found_names and (file.sequence, file.camera) in cameras
    ]
    notes = [f"{place} lists chapters that are not among the files: {listing(absent)}."]
    return kept + [joined(n, parts) for n, parts in members.items()], notes if absent else []


def joined(name: Parts, sources: Sequence[Source]) -> Source:
    """Join chapters into one source."""
    if len(sources) == 1:
        return replace(sources[0], name=name, chapters=(sources[0],))
    parts = tuple(sorted(sources, key=lambda source: natural_order("/".join(source.name))))
    names = tuple("/".join(part.name) for part in parts)
    detections = tracks = Chapters(names, tuple(part.tracks for part in parts))
    if any(part.detections is not part.tracks for part in parts):
        detections = Chapters(names, tuple(part.detections for part in parts))
    return Source(name, listing(parts, 3), detections, tracks, chapters=parts)


@dataclass(frozen=True, eq=False)
class Chapters:
    """Loads several files as one, with no frame and no track in common."""

    names: tuple[str, ...]
    loaders: tuple[Loader, ...]

    @property
    def path(self) -> Place | None:
        return self.loaders[0].path

    def load(self, partner: Place | None) -> Annotations:
        files = [loader.load(partner) for loader in self.loaders]
        parts = [file for file in files if isinstance(file, Annotations)]
        rates = {part.fps for part in parts if part.fps}
        source = listing(dict.fromkeys(part.source for part in parts), 3)
        if len(rates) > 1:
            raise InputError(f"{source}: chapters of one sequence have different frame rates.")

        chapters = tuple(
            map(Chapter, self.names, (np.unique(p.rows.track) for p in parts), strict=True)
        )
        first_id = 0
        for number, (name, ids) in enumerate(chapters):
            parts[number] = _moved(parts[number], number, first_id, name)
            first_id += len(ids)
        return replace(
            Annotations.join(parts),
            source=source,
            fps=max(rates, default=None),
            images=Images.join([part.images for part in parts]),
            notes=tuple(note for part in parts for note in part.notes),
            left_out=sum((Counter(part.left_out) for part in parts), Counter()),
            unused=tuple(name for part in parts for name in part.unused),
            chapters=chapters,
        )


def _moved(file: Annotations, number: int, first_id: int, folder: str) -> Annotations:
    """Move a chapter's frames, ids and bare image names apart from the other chapters'."""

    def in_folder(name: str) -> str:
        return f"{folder}/{name}" if may_name_image(name) and len(path_parts(name)) == 1 else name

    rows, images, start = file.rows, file.images, number * limits.CHAPTER_FRAMES
    last = int(rows.frame.max(initial=0))
    limits.enforce(last, limits.CHAPTER_FRAMES - 1, "frames in a chapter", file.source)
    image, spellings = distinct(rows.image)
    rows = replace(
        rows,
        frame=rows.frame + start,
        track=np.where(rows.track < 0, -1, first_id + group_codes(rows.track)),
        image=texts(map(in_folder, spellings))[image],
    )
    images = replace(images, name=texts(map(in_folder, images.name)), frame=images.frame + start)
    return replace(file, rows=rows, images=images)
