"""Keep to the frames that a person read: `--list`, `--windows` and `--truth-frames-only`."""

from dataclasses import dataclass, replace

import numpy as np

from ..annotations import Annotations
from ..columns import Ints, Mask, marked
from ..errors import InputError
from ..formats.frame_list import FrameList
from ..formats.windows import Span
from ..names import fold, image_path
from .frames import Alignment
from .images import image_codes
from .rules import Rules


@dataclass(frozen=True)
class Extent:
    """One sequence's name, and the stretches of it that were read."""

    name: str = ""
    windows: Ints | None = None  # first and last frame numbers, sorted and apart
    is_only_sequence: bool = True


def restrict(
    aligned: Alignment, files: tuple[Annotations, Annotations], extent: Extent, rules: Rules
) -> tuple[Alignment, int | None]:
    """Set aside the rows of other frames. Also says how many frames were read, if that is known."""
    listed, windows, frames = rules.frame_list, extent.windows, aligned.frames
    kept, read = np.ones(len(frames), bool), None
    by_name = listed is not None and listed.is_of_images(bool((frames.image != "").any()))
    if listed and not by_name:
        numbers = np.array(listed.numbers, np.int64)
        numbers = numbers if windows is None else numbers[_within(numbers, windows)]
        windows = np.column_stack([numbers, numbers])
    if windows is not None:
        _check_numbered_alike(aligned, files)
        kept &= _within(frames.number, windows)
        read = _instants(windows, aligned.stride)
    if listed and by_name:
        is_listed, count = _listed_images(aligned, files, listed, extent)
        kept &= is_listed
        read = count if windows is None else None
    if rules.settings.truth_frames_only:
        kept &= marked(aligned.truth[aligned.truth >= 0], len(frames))
        read = int(kept.sum()) if listed or windows is not None else None
    if kept.all():
        return aligned, read
    truth, computed = (np.where(kept[own], own, -1) for own in (aligned.truth, aligned.computed))
    return replace(aligned, truth=truth, computed=computed), read


def merged(spans: list[Span]) -> Ints:
    """Windows in order, with those that overlap made one."""
    first, last = np.array(sorted(spans), np.int64).T
    reach = np.maximum.accumulate(last)
    starts = np.append(True, first[1:] > reach[:-1])
    return np.column_stack([first[starts], reach[np.roll(starts, -1)]])


def _within(numbers: Ints, windows: Ints) -> Mask:
    """Inside a window, one more has begun than has ended."""
    begun = np.searchsorted(windows[:, 0], numbers, "right")
    return begun > np.searchsorted(windows[:, 1], numbers, "left")


def _instants(windows: Ints, stride: float) -> int:
    """How many of the windows' frames are scored, when only one in every `stride` is."""
    if stride == 1:
        return sum(last - first + 1 for first, last in windows.tolist())
    first, stop = np.ceil((windows + np.array([-0.5, 0.5])) / stride).T
    return int((stop - first).sum())


def _listed_images(
    aligned: Alignment, files: tuple[Annotations, Annotations], listed: FrameList, extent: Extent
) -> tuple[Mask, int | None]:
    images = aligned.frames.image.tolist()
    for file, frame in zip(files, (aligned.truth, aligned.computed), strict=True):
        for row in np.flatnonzero((aligned.frames.image == "")[frame] & (frame >= 0))[:1]:
            raise InputError(
                f"{file.where(row)}: this row names no image, and {listed.source} lists images. "
                "List frame numbers instead, or use --windows."
            )
    # Where sequences reuse image names, each goes by the entries in the folder named after it.
    own = listed.by_folder.get(fold(extent.name).rpartition("/")[2])
    if extent.is_only_sequence or not (own and listed.repeats_names):
        stems = {image_path(image)[-1] for image in images}
        own = [name for stem in stems for name in listed.by_stem.get(stem, ())]
        count = listed.image_count if extent.is_only_sequence else None
    else:
        count = len(set(map(image_path, own)))
    codes, wanted = image_codes((files[0].source, images), (listed.source, own), advice="")
    return np.isin(codes, wanted), count


def _check_numbered_alike(aligned: Alignment, files: tuple[Annotations, Annotations]) -> None:
    """Frame numbers are the truth's, and it has none for an image where it has no row."""
    truth, computed = files
    if not aligned.by_name:
        return
    only_computed = ~marked(aligned.truth, len(aligned.frames))[aligned.computed]
    if (
        only_computed.any()
        and (aligned.frames.number[aligned.computed] != computed.rows.frame).any()
    ):
        raise InputError(
            f"{computed.source} and {truth.source} number their images differently, so frame "
            "numbers cannot say which were read. List the images by name with --list."
        )
