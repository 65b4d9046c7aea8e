"""Number frames by an index of image names, so that files without names can still be paired."""

from dataclasses import replace

import numpy as np

from ..annotations import Annotations
from ..errors import InputError, counted
from ..scene.images import ImageColumn, image_codes


class Numbering:
    def __init__(self, index: dict[str, int] | None, cache_only: bool, *, is_kept: bool) -> None:
        self.index = dict(index or {})  # counts from 1, where frames count from 0
        self._is_given = index is not None
        self._is_in_use = self._is_given or is_kept
        self._cache_only = cache_only

    def apply(self, file: Annotations) -> Annotations:
        column = ImageColumn.of(file)
        own = file.images | dict(zip(column.values, column.number.tolist(), strict=True))
        is_named = bool(column.is_name.all())
        is_one_to_one = len(set(own.values())) == len(own)
        if not self._is_in_use:
            if is_one_to_one or not is_named:
                return file
            note = f"{file.source}: frames were numbered anew, as one number named two images."
            renumbered = Numbering({}, False, is_kept=False).apply(file)
            return replace(renumbered, notes=(*file.notes, note))
        if not is_named:
            row = column.first_row(int(column.is_name.argmin()))
            raise InputError(
                f"{file.where(row)}: this row names no image, so it has no place in an index."
            )
        if (
            not (self._is_given or self.index)
            and is_one_to_one
            and min(own.values(), default=0) >= 0
        ):
            self.index = {name: frame + 1 for name, frame in own.items()}
        return self._renumber(file, column, sorted(own, key=own.__getitem__))

    def _renumber(self, file: Annotations, column: ImageColumn, names: list[str]) -> Annotations:
        listed, wanted = image_codes(("the index", list(self.index)), (file.source, names))
        known = dict(zip(listed.tolist(), self.index.values(), strict=True))
        last, frames = max(self.index.values(), default=0), {}
        for name, code in zip(names, wanted.tolist(), strict=True):
            if code not in known and not self._cache_only:
                known[code] = self.index[name] = last = last + 1
            if code in known:
                frames[name] = known[code] - 1
        frame = np.array([frames.get(name, -1) for name in column.values], np.int64)[column.code]
        skipped = counted(int((frame < 0).sum()), "box", "boxes")
        note = f"{file.source}: left out {skipped} on images that the index lacks."
        notes = (*file.notes, note) if (frame < 0).any() else file.notes
        rows = replace(file.rows, frame=frame)
        return replace(file, rows=rows, images=frames, notes=notes).keep(frame >= 0)
