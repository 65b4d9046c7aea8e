"""Where the models err: the worst videos or images, and when in each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from viame_score.core.arrays import Floats
from viame_score.core.errors import counted
from viame_score.core.results import Listing, Method, Results
from viame_score.report.page import places
from viame_score.report.page.gallery import Illustrator, Picture
from viame_score.report.page.places import Stretch
from viame_score.report.review import review_paths
from viame_score.report.wording import clock, threshold_words

MOST_ROWS, MOST_ILLUSTRATED = 100, 24
STRIP_CELLS, STRIP_HEIGHT = 60, 16


@dataclass(frozen=True)
class Row:
    names: list[str]
    counts: list[int]  # all wrong boxes; and the misses, false alarms and wrong names
    lines: list[str]  # its worst stretches, or for an image its cause
    pictures: list[Picture]
    file: str  # to open in DIVE, if there is one
    strip: str  # an SVG path of the wrong boxes along a video


@dataclass(frozen=True)
class Where:
    title: str
    headings: list[str]
    rows: list[Row]
    unit: str
    places_left_out: int


class _Errors(NamedTuple):
    """One method's wrong boxes, by place: a video's name, and for stills an image's too."""

    method: Method
    listing: Listing
    wrong: pd.DataFrame
    counts: pd.DataFrame
    files: dict[str, str]


def where_of(results: Results, illustrator: Illustrator | None) -> Where | None:
    """The places with most wrong boxes at the operating point, each with every model's row."""
    point = results.at_operating_point()
    if "matches" not in point.methods[0].listings:
        return None
    every = [_errors_of(results, method) for method in point.methods]
    most = pd.concat([errors.counts["all"] for errors in every], axis=1, sort=False).max(axis=1)
    place_count = max(MOST_ROWS // len(every), 1)
    worst = most.sort_values(ascending=False, kind="stable").index[:place_count]
    headings = ["Image" if results.is_of_stills else "Video"]
    if len(every) > 1:
        headings.append("Model")

    if results.is_of_stills:  # so that each row need not search every image's boxes
        images = {image for _, image, _ in worst}
        every = [e._replace(wrong=e.wrong[e.wrong["image"].isin(images)]) for e in every]

    rows: list[Row] = []
    for place in worst:
        own = illustrator if len(rows) < MOST_ILLUSTRATED else None
        rows += _image_rows(every, place, own) if results.is_of_stills else _rows(every, place, own)
    unit = headings[0].lower()
    title = f"The {unit}s with most wrong boxes, {threshold_words(point)}"
    return Where(title, headings, rows, unit, 0 if results.is_of_stills else len(most) - len(worst))


def _errors_of(results: Results, method: Method) -> _Errors:
    listing = method.listings["matches"]
    wrong = places.wrong_boxes(listing)
    wrong["video"] = np.array(listing.sequences, object)[wrong["sequence"]]
    if results.is_of_stills:  # an image goes by its name, if it has one
        wrong["unnamed_frame"] = wrong["frame"].where(wrong["image"] == "", -1)
        counts = places.counts_by(wrong, ["video", "image", "unnamed_frame"]).nlargest(
            MOST_ROWS, "all"
        )
    else:
        counts = places.counts_by(wrong, ["video"]).reindex(listing.sequences, fill_value=0)
    files = {name: path.as_posix() for name, path in review_paths(results, method).items()}
    return _Errors(method, listing, wrong, counts, files)


def _rows(every: list[_Errors], video: str, illustrator: Illustrator | None) -> list[Row]:
    scored = [(e, e.listing.sequences.index(video)) for e in every if video in e.counts.index]
    ends = [
        end for e, n in scored for end in pc.min_max(e.listing.rows_of(n)["frame"]).as_py().values()
    ]
    known = [end for end in ends if end is not None] or [0]
    own = [errors.wrong[errors.wrong["sequence"] == number] for errors, number in scored]
    along = [_along(wrong["frame"].to_numpy(), min(known), max(known)) for wrong in own]

    rows = []
    for (errors, number), wrong, cells in zip(scored, own, along, strict=True):
        fps = np.nan_to_num(errors.listing.fps[number])
        stretches = places.worst_stretches(wrong, errors.listing.fps[number])
        rows.append(
            Row(
                [video, errors.method.name] if len(every) > 1 else [video],
                errors.counts.loc[video].tolist(),
                [_line(stretch, fps) for stretch in stretches],
                _pictures(errors.listing, number, stretches, illustrator),
                errors.files.get(video, ""),
                _strip(cells, tallest=max(map(max, along))),
            )
        )
    return rows


def _image_rows(
    every: list[_Errors], place: tuple[str, str, int], illustrator: Illustrator | None
) -> list[Row]:
    (video, image, frame), rows = place, []
    for errors in every:
        if video not in errors.listing.sequences:
            continue
        wrong, number = errors.wrong, errors.listing.sequences.index(video)
        wrong = wrong[(wrong["image"] == image) if image else (wrong["unnamed_frame"] == frame)]
        wrong = wrong[wrong["sequence"] == number]
        stretches = [places.as_stretch(wrong)] if len(wrong) else []
        name = image or f"frame {frame}"
        if len(errors.listing.sequences) > 1:
            name = f"{video}: {name}"
        rows.append(
            Row(
                [name, errors.method.name] if len(every) > 1 else [name],
                [len(wrong), *(stretches[0].counts if stretches else [0, 0, 0])],
                [_cause(stretch) or "Open for more." for stretch in stretches],
                _pictures(errors.listing, number, stretches, illustrator),
                errors.files.get(video, ""),
                strip="",
            )
        )
    return rows


def _pictures(
    listing: Listing, sequence: int, stretches: list[Stretch], illustrator: Illustrator | None
) -> list[Picture]:
    if not illustrator:
        return []
    found = (illustrator.whole(listing, sequence, s.image, s.worst) for s in stretches)
    return [picture for picture in found if picture]


def _along(frames: Floats, first: int, last: int) -> Floats:
    """The wrong boxes on a frame, in each of some even parts of a video."""
    length = last - first + 1
    size = min(length, STRIP_CELLS)
    cell = ((frames[frames >= first] - first) / length * size + 1e-9).astype(int).clip(0, size - 1)
    return np.bincount(cell, minlength=size) / np.diff(np.ceil(np.linspace(0, length, size + 1)))


def _strip(cells: Floats, tallest: float) -> str:
    """
    >>> _strip(np.array([0, 2, 1]), tallest=2)
    'M20,16v-16h20v16zM40,16v-8h20v8z'
    """
    width, heights = STRIP_CELLS / len(cells), np.ceil(STRIP_HEIGHT * cells / (tallest or 1))
    return "".join(
        f"M{cell * width:.3g},{STRIP_HEIGHT}v-{height:g}h{width:.3g}v{height:g}z"
        for cell, height in enumerate(heights)
        if height
    )


def _line(stretch: Stretch, fps: float) -> str:
    when = f"Frames {stretch.first} to {stretch.last}"
    if fps:
        when += f" ({clock(stretch.first, fps)} to {clock(stretch.last, fps)})"
    nouns = ("miss", "misses"), ("false alarm", "false alarms"), ("wrong name", "wrong names")
    found = [counted(n, *noun) for n, noun in zip(stretch.counts, nouns, strict=True) if n]
    return f"{when}: {', '.join(found)}. {_cause(stretch)}".strip()


def _cause(stretch: Stretch) -> str:
    return stretch.cause and f"Mostly {stretch.cause}."
