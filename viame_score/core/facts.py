"""What some formats state about a file's boxes and images, beyond where the boxes are."""

from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Any

import numpy as np

from viame_score.core.arrays import Floats, Ints, Texts, texts
from viame_score.core.columns import Columns


class Role(IntEnum):
    """What the truth says that a row is. A computed row is always an animal."""

    ANIMAL = 0
    CROWD = 1  # COCO's: many animals of one class, not drawn one by one
    DISTRACTOR = 2  # MOTChallenge's: a look-alike, which a model may find without blame
    IGNORED = 3  # MOTChallenge's other rows with a flag of 0


class FrameNumbers(Enum):
    """Where a file's frame numbers come from."""

    STATED = "the file gives them"
    STATED_FROM_ONE = "the file gives them, from 1; so its frame 0 is -1 here"
    OF_ALL_IMAGES = "we numbered its images, which are all the images there are"
    OF_SOME_IMAGES = "we numbered its images, and there may be others between them"

    @property
    def are_made_up(self) -> bool:
        return self in (FrameNumbers.OF_ALL_IMAGES, FrameNumbers.OF_SOME_IMAGES)


@dataclass(frozen=True)
class Images(Columns):
    """The images or frames that a file lists, whether or not they have boxes."""

    name: Texts  # "" for a frame of video
    frame: Ints
    size: Floats  # width and height; NaN if not stated

    @classmethod
    def of(cls, name: Any = (), frame: Any = None, size: Any = np.nan) -> "Images":
        """An image for each `name`. By default their `frame` is their place, and no `size` is
        known.
        """
        names = texts(name)
        frames = np.arange(len(names)) if frame is None else np.asarray(frame, np.int64)
        sizes = np.empty((len(names), 2))
        if len(names):
            sizes[:] = size
        return cls(names, frames, np.where(sizes > 0, sizes, np.nan))

    def with_sizes(self) -> "Images":
        """Those whose size is stated."""
        return self[~np.isnan(self.size[:, 0] + self.size[:, 1])]

    def frames_by_name(self) -> dict[str, int]:
        """The frame of each image that has a name."""
        return {name: f for name, f in zip(self.name, self.frame.tolist(), strict=True) if name}
