"""Paths as tuples of parts, matched by their tails.

One image or video is often written with more folders in one file than in another, so
`cam1/a.png` may stand for `D:/survey/cam1/a.png`.
"""

from collections.abc import Iterable

from viame_score.core.names import IMAGE_EXTENSIONS, fold, fold_case, without_extension

Parts = tuple[str, ...]


def path_parts(path: str) -> Parts:
    """Split a `path` written with either slash.

    >>> path_parts("./north\\\\cam1/a.png")
    ('north', 'cam1', 'a.png')
    """
    if "/" not in path and "\\" not in path and len(path) > 1:
        return (path,)
    return tuple(part for part in path.replace("\\", "/").split("/") if part not in ("", "."))


def image_path(name: str) -> Parts:
    """An image's `name` as it is compared: folders and stem, without regard to case.

    >>> image_path("Cam1/A.PNG")
    ('cam1', 'a')
    """
    return path_parts(without_extension(fold_case(name), IMAGE_EXTENSIONS)) or (name,)


def folded(path: Iterable[str]) -> Parts:
    """Each part of a `path`, as names are compared."""
    return tuple(map(fold, path))


def depth_to_tell(paths: set[Parts]) -> int:
    """How many trailing parts it takes to tell the `paths` apart.

    >>> depth_to_tell({("x", "left", "1"), ("x", "right", "1")})
    2
    """
    depth = 1
    while len({path[-depth:] for path in paths}) < len(paths):
        depth += 1
    return depth


class PathIndex:
    """Finds known paths by their tails, without a search of them all.

    >>> index = PathIndex([("left", "1"), ("right", "1"), ("2",)])
    >>> index.tails_of(("survey", "left", "1"))
    [('left', '1')]
    >>> index.longer_than(("1",))
    [('left', '1'), ('right', '1')]
    """

    def __init__(self, paths: Iterable[Parts]) -> None:
        self._known = dict.fromkeys(paths)
        self._by_tail: dict[Parts, list[Parts]] = {}
        for path in self._known:
            for start in range(1, len(path)):
                self._by_tail.setdefault(path[start:], []).append(path)

    def tails_of(self, path: Parts) -> list[Parts]:
        """The known paths that `path` is or ends in, longest first."""
        tails = (path[start:] for start in range(len(path)))
        return [tail for tail in tails if tail in self._known]

    def longer_than(self, tail: Parts) -> list[Parts]:
        """The known paths that end in `tail`, and have more folders."""
        return self._by_tail.get(tail, [])
