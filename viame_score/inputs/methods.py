"""Name the methods: the models whose output is being scored."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from viame_score.core.errors import InputError
from viame_score.core.names import fold, tidy
from viame_score.core.paths import Parts, depth_to_tell, folded
from viame_score.core.places import is_path
from viame_score.core.settings import FilePath
from viame_score.inputs.values import Input, as_input, is_one_input


def method_inputs(computed: Any) -> dict[str, Input]:
    """Each model's output by name, from what was given as `computed`: one, or a list of them."""
    given = [computed] if is_one_input(computed) else list(computed)
    paths = list(filter(is_path, given))
    named = iter(name_methods(paths).items() if paths or not given else ())
    inputs: dict[str, Input] = {}
    for number, one in enumerate(given, 1):
        name = f"computed {number}" if len(given) > 1 else "computed"
        inputs.update([next(named) if is_path(one) else (name, as_input(one, name))])
    return inputs


def name_methods(computed: FilePath | Sequence[FilePath]) -> dict[str, Path]:
    """Name each `computed` file or folder after itself, with as many parents as tell it apart.

    >>> list(name_methods(["old/out.csv", "new/out.csv", "x.csv"]))
    ['old/out', 'new/out', 'x']
    """
    given = [computed] if isinstance(computed, str | os.PathLike) else computed
    paths = [Path(path) for path in given]
    if not paths:
        raise InputError("There is no computed file to score.")
    full_names = [_full_name(path) for path in paths]
    named, times_seen = {}, Counter[str]()
    for path, parts in zip(paths, full_names, strict=True):
        namesakes = {folded(other) for other in full_names if fold(other[-1]) == fold(parts[-1])}
        name = tidy("/".join(parts[-depth_to_tell(namesakes) :]))
        times_seen[name] += 1
        if times_seen[name] > 1:
            name = f"{name} ({times_seen[name]})"
        named[name] = path
    return named


def _full_name(path: Path) -> Parts:
    path = Path(os.path.abspath(path))
    return *path.parent.parts[1:], path.name if os.path.isdir(path) else path.stem
