"""Give computed files the truth's names, and join those that are chapters of one sequence."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from viame_score.core import limits
from viame_score.core.annotations import Annotations
from viame_score.core.arrays import count_of, distinct, group_codes, texts
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.facts import Images
from viame_score.core.names import may_name_image, natural_order
from viame_score.core.paths import Parts, PathIndex, folded, path_parts
from viame_score.core.places import Place
from viame_score.inputs.sources import Loader, Source, video_name


def renamed(
    sources: Sequence[Source], sequence_of: Mapping[str, str], place: object
) -> tuple[list[Source], list[str]]:
    """The `sources` under the names that `sequence_of` gives their files, and any notes.

    `place` names that table in messages.
    """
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
    absent = [
        file
        for key, file in entries.items()
        if key not in claimed and video_name(sequence_of[file]) in members
    ]
    notes = [f"{place} lists chapters that are not among the files: {listing(absent)}."]
    return kept + [joined(n, parts) for n, parts in members.items()], notes if absent else []


def joined(name: Parts, sources: Sequence[Source]) -> Source:
    """One source with this `name`, of which the `sources` are the chapters."""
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
        """Read each file, as scored with `partner`."""
        files = [loader.load(partner) for loader in self.loaders]
        parts = [file for file in files if isinstance(file, Annotations)]
        rates = {part.fps for part in parts if part.fps}
        source = listing(dict.fromkeys(part.source for part in parts), 3)
        if len(rates) > 1:
            raise InputError(f"{source}: chapters of one sequence have different frame rates.")

        first_id = 0
        for number, (name, part) in enumerate(zip(self.names, parts, strict=True)):
            parts[number] = _moved(part, number, first_id, name)
            first_id += count_of(group_codes(part.rows.track))
        return replace(
            Annotations.join(parts),
            source=source,
            fps=max(rates, default=None),
            images=Images.join([part.images for part in parts]),
            notes=tuple(note for part in parts for note in part.notes),
            chapters=self.names,
        )


def _moved(file: Annotations, number: int, first_id: int, folder: str) -> Annotations:
    """Chapter `number`, with ids from `first_id`, and with bare image names put in a `folder`."""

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
