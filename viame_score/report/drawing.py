"""Draw the pictures in worker processes, while this one writes the tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from viame_score.core import processes, threads
from viame_score.core.results import Method, Results
from viame_score.report import groups, progress
from viame_score.report.presenter import Drawing, Picture, presenter_of
from viame_score.report.roc_style import RocStyle

LEAST_TO_SPAWN = 40  # drawings; a spawned worker must first import everything
GENERAL = "results"  # the part of a run that belongs to no one mode


@contextmanager
def pictures(
    results: Results, keys: Sequence[str], roc_style: RocStyle
) -> Iterator[Iterable[tuple[str, list[tuple[Path, bytes]]]]]:
    """Start on the pictures of the modes with these `keys` in the `results`, in any `roc_style`.

    It gives each mode's key with some of its files, as they are ready.
    """
    results = replace(results, methods=list(map(_without_boxes, results.methods)))
    parts: list[tuple[str, Drawing]] = []
    for key in keys:
        parts.append((key, partial(presenter_of(key).pictures, results, roc_style)))
        parts += [(key, drawing) for drawing in presenter_of(key).class_drawings(results)]
    parts.append((GENERAL, partial(groups.pictures, results.at_operating_point())))

    drawings = {f"{key} pictures {n}": drawing for n, (key, drawing) in enumerate(parts)}
    work, names, jobs = partial(_draw, drawings), list(drawings), _workers(len(parts))
    with processes.started(work, names, jobs) if jobs else nullcontext(map(work, names)) as done:
        finished = zip(parts, progress.bar(done, "Drawing", len(parts)), strict=True)
        yield ((key, [(Path(name), png) for name, png in drawn]) for (key, _), drawn in finished)


def _workers(drawings: int) -> int:
    """For a few `drawings`, one core is left to write the tables."""
    if threads.count() > 1 and drawings >= LEAST_TO_SPAWN:
        return threads.count()
    return threads.count() - 1 if processes.start_at_once() else 0


def _draw(drawings: Mapping[str, Drawing], name: str) -> list[Picture]:
    return drawings[name]()


def _without_boxes(method: Method) -> Method:
    """No picture needs the listings, which a spawned worker would be sent."""
    point = method.operating_point and _without_boxes(method.operating_point)
    return replace(method, listings={}, operating_point=point)
