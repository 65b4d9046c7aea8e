"""Where the errors are: a sequence's worst stretches of frames, and its plainest examples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Floats, Ints, best_rows, count_of, group_codes, rank_in_run
from viame_score.matching.errors import KINDS, MISSED, NO_ERROR
from viame_score.matching.matches import NO_BOX, Matches
from viame_score.scene.geometry.areas import area
from viame_score.scene.scene import Scene

STRETCH_SECONDS, USUAL_FPS = 4, 5
MOST_STRETCHES, MOST_IMAGES, MOST_EXAMPLES = 3, 100, 6


class Stretch(NamedTuple):
    first: int  # frame numbers
    last: int
    image: str  # the first frame's name, if it has one
    misses: int  # whatever the class, as in `overall`
    false_alarms: int
    wrong_names: int
    cause: str  # the commonest kind of error
    name: str  # the folded class with most errors of that kind


class Example(NamedTuple):
    kind: str
    rank: float  # the higher, the plainer: a box's score, or a missed animal's area
    frame: int
    image: str
    name: str | None  # of the computed box, folded
    corners: Floats | None
    true_name: str | None
    true_corners: Floats | None


@dataclass(frozen=True)
class Places:
    """Each list has the worst first."""

    stretches: list[Stretch]
    images: list[Stretch]  # of one frame each, if the survey may be of stills
    examples: list[Example]
    fps: float | None
    in_fractions: bool


def find(scene: Scene, matches: Matches) -> Places:
    """The places of the errors in a `scene`, given its `matches`."""
    fps = scene.truth.file.fps or scene.computed.file.fps
    stretch = scene.frames.number // max(int(STRETCH_SECONDS * min(fps or USUAL_FPS, 1000)), 1)
    each_frame = np.arange(len(scene.frames))
    return Places(
        stretches=_worst(scene, matches, group_codes(stretch), MOST_STRETCHES),
        images=_worst(scene, matches, each_frame, MOST_IMAGES) if scene.may_be_stills else [],
        examples=_examples(scene, matches),
        fps=fps,
        in_fractions=bool(scene.truth.file.missing_image or scene.computed.file.missing_image),
    )


def _worst(scene: Scene, matches: Matches, part_of_frame: Ints, most: int) -> list[Stretch]:
    """The parts with most misses and false alarms, and among equals with most wrong names."""
    table, problem = matches.table, scene.overall
    frame = np.concatenate([problem.truth.frame, problem.computed.frame])
    is_alone = table.partner == NO_BOX
    is_misnamed = table.is_computed & ~is_alone & (table.label != table.label[table.partner])
    rows = np.flatnonzero(is_alone | is_misnamed)
    part, size = part_of_frame[frame[rows]], count_of(part_of_frame)
    lone = np.bincount(part, is_alone[rows], size)
    misnamed = np.bincount(part, is_misnamed[rows], size)

    found = []
    for worst in np.lexsort((-misnamed, -lone))[:most].tolist():
        here = rows[part == worst]
        if not len(here):
            break
        judged = here[table.error[here] != NO_ERROR]
        cause = np.bincount(table.error[judged]).argmax() if len(judged) else MISSED
        culprits = judged[table.error[judged] == cause] if len(judged) else here
        false_alarms = int((is_alone[here] & table.is_computed[here]).sum())
        first, last = frame[here].min(), frame[here].max()
        found.append(
            Stretch(
                first=int(scene.frames.number[first]),
                last=int(scene.frames.number[last]),
                image=scene.frames.image[first],
                misses=int(lone[worst]) - false_alarms,
                false_alarms=false_alarms,
                wrong_names=int(misnamed[worst]),
                cause=KINDS[cause],
                name=scene.classes[np.bincount(table.label[culprits]).argmax()],
            )
        )
    return found


def _examples(scene: Scene, matches: Matches) -> list[Example]:
    """Of each kind, the surest boxes or the largest animals, and no track twice."""
    errors, computed = matches.errors, scene.by_top_class.computed
    truth, boxes = scene.truth.boxes, scene.computed.boxes
    wrong, missed = np.flatnonzero(errors.kind != NO_ERROR), np.flatnonzero(errors.is_missed)
    kind = np.concatenate([errors.kind[wrong], np.full(len(missed), MISSED)])
    box = np.concatenate([computed.scene_box[wrong], np.full(len(missed), -1)])
    animal = np.concatenate([errors.animal[wrong], missed])
    rank = np.concatenate([computed.score[wrong], area(truth.corners[missed])])
    track = np.concatenate([boxes.track[computed.scene_box[wrong]], truth.track[missed]])
    frame = np.concatenate([computed.frame[wrong], truth.frame[missed]])

    same_error = group_codes(kind, track)
    rows = best_rows(same_error, rank, count_of(same_error))
    rows = rows[np.lexsort((-rank[rows], kind[rows]))]
    examples = []
    for row in rows[rank_in_run(kind[rows]) < MOST_EXAMPLES].tolist():
        has_box, has_animal = box[row] >= 0, animal[row] >= 0
        examples.append(
            Example(
                kind=KINDS[kind[row]],
                rank=float(rank[row]),
                frame=int(scene.frames.number[frame[row]]),
                image=scene.frames.image[frame[row]],
                name=scene.classes[scene.top_label[box[row]]] if has_box else None,
                corners=boxes.corners[box[row]].copy() if has_box else None,
                true_name=scene.classes[scene.truth_label[animal[row]]] if has_animal else None,
                true_corners=truth.corners[animal[row]].copy() if has_animal else None,
            )
        )
    return examples
