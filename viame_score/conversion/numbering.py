"""Number frames by an index of image names, so that files without names can still be paired."""

from dataclasses import replace

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import first_true
from viame_score.core.errors import InputError, counted
from viame_score.scene.images import ImageColumn, image_codes


class Numbering:
    """Grows its `index` as files pass through it.

    Args:
        index: Each image's number, from 1, if the user gave any.
        cache_only: Whether to skip images that the index lacks, rather than add them.
        is_kept: Whether the index will be saved, and so must be built even if none was given.
    """

    def __init__(self, index: dict[str, int] | None, cache_only: bool, *, is_kept: bool) -> None:
        self.index = dict(index or {})  # counts from 1, where frames count from 0
        self._is_given = index is not None
        self._is_in_use = self._is_given or is_kept
        self._cache_only = cache_only

    def apply(self, file: Annotations) -> Annotations:
        """The `file` with its frames numbered by the index."""
        column = ImageColumn.of(file)
        frames = dict(zip(column.values, column.number.tolist(), strict=True))
        is_named = bool(column.is_name.all())
        is_one_to_one = len(set(frames.values())) == len(frames)
        if not self._is_in_use:
            if is_one_to_one or not is_named:
                return file
            note = f"{file.source}: frames were numbered anew, as one number named two images."
            renumbered = Numbering({}, False, is_kept=False).apply(file)
            return replace(renumbered, notes=(*file.notes, note))
        if not is_named:
            place = column.where(first_true(~column.is_name))
            raise InputError(f"{place}: this row names no image, so it has no place in an index.")

        starts_the_index = not self._is_given and not self.index
        if starts_the_index and is_one_to_one and min(frames.values(), default=0) >= 0:
            self.index = {name: frame + 1 for name, frame in frames.items()}
        return self._renumber(file, column, sorted(frames, key=frames.__getitem__))

    def _renumber(self, file: Annotations, column: ImageColumn, names: list[str]) -> Annotations:
        listed, wanted = image_codes(("the index", list(self.index)), (file.source, names))
        number_of = dict(zip(listed.tolist(), self.index.values(), strict=True))
        last, frames = max(self.index.values(), default=0), {}
        for name, code in zip(names, wanted.tolist(), strict=True):
            if code not in number_of and not self._cache_only:
                last += 1
                number_of[code] = self.index[name] = last
            if code in number_of:
                frames[name] = number_of[code] - 1
        mentioned = np.array([frames.get(name, -1) for name in column.values], np.int64)[
            column.code
        ]
        frame, listed_frame = np.split(mentioned, [len(file)])
        images = replace(file.images, frame=listed_frame)[listed_frame >= 0]
        notes = file.notes
        if skipped := int((frame < 0).sum()):
            boxes = counted(skipped, "box", "boxes")
            notes += (f"{file.source}: left out {boxes} on images that the index lacks.",)
        rows = replace(file.rows, frame=frame)
        return replace(file, rows=rows, images=images, notes=notes).keep(frame >= 0)
