"""Tell what a caller has handed over: which models, and whether as paths or as values."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from viame_score.core.arrays import Array, Floats, first_true
from viame_score.core.errors import InputError, listing
from viame_score.core.formats import Place, Value, is_path
from viame_score.core.names import Parts, depth_to_tell, fold, folded, tidy
from viame_score.core.settings import FilePath, Settings
from viame_score.formats import by_image
from viame_score.formats.coco.catalogue import as_array
from viame_score.formats.survey.dive_config import KEY
from viame_score.formats.text.cells import as_typed, frame_text

# One model's output, or the truth: by itself, or by sequence.
Input = Place | dict[str, Place]
_KINDS = "a path, a DataFrame, COCO's data, a list with each image's arrays"


def is_one_input(given: Any) -> bool:
    """Whether what was given is one model's output, and not a list of models."""
    if isinstance(given, list | tuple):
        return _is_results(given) or by_image.is_image(given[0])
    is_whole = isinstance(given, Mapping | pd.DataFrame | np.ndarray) or not isinstance(
        given, Iterable
    )
    if isinstance(given, np.ndarray) and given.ndim == 1 and len(given):  # as of paths
        return False
    return is_whole or is_path(given) or by_image.is_image(given)


def as_input(given: Any, name: str) -> Input:
    """Check one side, and wrap any Python value so that the readers can take it."""
    if isinstance(given, Mapping) and not (_is_document(given) or by_image.is_image(given)):
        if not given:
            raise InputError(f"{name} has no sequence.")
        return {str(key): _as_place(part, f"{name}[{key!r}]") for key, part in given.items()}
    return _as_place(given, name, or_else=", or a mapping of sequence names to those")


def with_places(settings: Settings) -> Settings:
    """Turn each option that names a file, or gives its content, into a `Place`."""
    places: dict[str, Any] = {}
    for name, convert in _CONVERTERS.items():
        given = getattr(settings, name)
        if is_path(given):
            places[name] = Path(given)
        elif isinstance(given, pd.DataFrame):
            has_header = name not in ("labels", "frame_list")
            places[name] = _table(name, given if has_header else given.to_numpy().tolist())
        elif given is not None and not isinstance(given, Value):
            try:
                places[name] = convert(given, settings)
            except TypeError, AttributeError, ValueError:
                kind = type(given).__name__
                raise InputError(f"{name} is not a path, and this {kind} cannot serve.") from None
    return replace(settings, **places)


def with_named_ids(settings: Settings, inputs: Iterable[Input | None]) -> Settings:
    """Beside arrays of whole-number labels, a list of names says what each number is."""
    names = settings.labels
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        return settings
    places: list[Any] = []
    for one in inputs:
        places.extend(one.values() if isinstance(one, dict) else [one])
    files = [p.data for p in places if isinstance(p, Value)]
    arrays = [file for file in files if isinstance(file, by_image.ArraysByImage)]
    ids = set().union(*(file.pairs.name for file in arrays if file.has_only_ids))
    if not ids or ids & set(names):
        return settings
    if unnamed := sorted(ids - set(map(str, range(len(names))))):
        raise InputError(
            f"labels names the ids 0 to {len(names) - 1}, but the boxes also have "
            f"{listing(unnamed)}. Give a dictionary of id and name."
        )
    return replace(settings, labels=dict(enumerate(names)))


def _is_results(given: Any) -> bool:
    is_list = isinstance(given, list | tuple)
    return is_list and all(isinstance(e, Mapping) and "image_id" in e for e in given[:1])


def _is_document(given: Mapping[str, Any]) -> bool:
    return isinstance(given.get("images"), list) or isinstance(given.get("tracks"), dict)


def _as_place(given: Any, name: str, or_else: str = "") -> Place:
    if is_path(given):
        return Path(given)
    if isinstance(given, pd.DataFrame):
        return _table(name, given)
    if isinstance(given, np.ndarray):
        return Value(name, ".json", _array_of_results(name, given))
    images = given if isinstance(given, list | tuple) else [given]
    if images and by_image.is_image(images[0]):
        return Value(name, "", by_image.as_annotations(images, name))
    if images and isinstance(images[0], list | tuple) and any(map(by_image.is_image, images[0])):
        raise InputError(
            f"{name} is a list of batches. Join them with extend, or use an Evaluator."
        )
    content = getattr(given, "dataset", given)  # a `COCO` object keeps the file's content there
    if _is_results(content):
        array = as_array(content)
        return Value(name, ".json", _plain(name, list(content)) if array is None else array)
    if isinstance(content, Mapping) and _is_document(content):
        return Value(name, ".json", _plain(name, content))
    raise InputError(f"{name} is of type {type(given).__name__}; give {_KINDS}{or_else}.")


def _table(name: str, rows: pd.DataFrame | Iterable[Iterable[Any]]) -> Value:
    if isinstance(rows, pd.DataFrame):
        return Value(name, ".csv", rows)
    text = frame_text(pd.DataFrame(list(map(list, rows)), dtype=object))
    return Value(name, ".csv", text.partition("\n")[2])


def _array_of_results(name: str, given: Array) -> Floats:
    if given.size and (given.shape[1:] != (7,) or given.dtype.kind not in "iuf"):
        raise InputError(
            f"{name} is an array of shape {given.shape}. It should have 7 columns of numbers: "
            "image id, x, y, width, height, score and category id."
        )
    given = given.reshape(-1, 7)
    results = given.astype(float)
    results[:, 5] = as_typed(given[:, 5])
    if (is_bad := ~np.isfinite(results).all(axis=1)).any():
        raise InputError(f"{name}, row {first_true(is_bad) + 1}: it holds NaN or infinity.")
    return results


def _plain(name: str, content: Any) -> Any:
    """JSON's values, with NumPy's and PyTorch's numbers and arrays as Python's."""

    def as_list(value: Any) -> Any:
        if not hasattr(value, "tolist"):
            raise TypeError(f"it holds a value of type {type(value).__name__}")
        is_one_float = isinstance(value, np.float32)  # whose 0.7 would fail that threshold
        return float(str(value)) if is_one_float else value.tolist()

    with suppress(TypeError, ValueError, RecursionError):
        msgspec.json.encode(content)  # far quicker than a copy, and fails on what needs one
        return content
    try:
        return msgspec.to_builtins(content, enc_hook=as_list, builtin_types=[bytes], str_keys=True)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name} cannot be read: {error}.") from None


def _json(name: str, content: Any) -> Value:
    return Value(name, ".json", json.dumps(_plain(name, content)))


def _labels(given: Any, settings: Settings) -> Value:
    """A list of classes, each class's synonyms, or each id's name."""
    if not isinstance(given, Mapping):
        return _json("labels", list(given))
    if all(isinstance(key, Integral) and isinstance(name, str) for key, name in given.items()):
        return _json("labels", [{"name": name, "synonyms": [str(n)]} for n, name in given.items()])
    rows = ([name, *([more] if isinstance(more, str) else more)] for name, more in given.items())
    return _table("labels", rows)


def _filter(given: Any, settings: Settings) -> Value:
    """Thresholds by class, or DIVE's whole configuration."""
    return _json("filter", given if KEY in given else {KEY: dict(given.items())})


def _list(given: Any, settings: Settings) -> Value:
    return Value("frame_list", ".txt", "\n".join(map(str, given)))


def _sample(given: Any, settings: Settings) -> Value:
    """Names, or each name's probability."""
    if hasattr(given, "keys") and not isinstance(given, pd.Series):
        return _table("sample", [["unit", "probability"], *given.items()])
    return _table("sample", pd.DataFrame({"unit": list(given)}))


def _population(given: Any, settings: Settings) -> Value:
    return _table("population", pd.DataFrame({"unit": list(given)}))


def _windows(given: Any, settings: Settings) -> Value:
    """Each sequence's (first, last), or a list of those; or else rows."""
    if not isinstance(given, Mapping):
        return _table("windows", given)
    rows = []
    for name, spans in given.items():
        if not isinstance(spans[0], list | tuple):
            spans = [spans]
        rows += [[name, *span] for span in spans]
    return _table("windows", [["sequence", "first", "last"], *rows])


def _metadata(given: Any, settings: Settings) -> Value:
    """Each sequence's or image's group, or its values by column."""
    named = settings.area, settings.cluster, settings.stratum_area, settings.transect
    columns = [column for column in (*settings.group_columns, *named) if column]
    rows = (
        [name, *(map(values.get, columns) if isinstance(values, Mapping) else [values])]
        for name, values in given.items()
    )
    return _table("metadata", [["name of row", *columns], *rows])


def _sequences(given: Any, settings: Settings) -> Value:
    return _table("sequences", [["file", "sequence"], *given.items()])


_CONVERTERS: dict[str, Callable[[Any, Settings], Value]] = {
    "labels": _labels,
    "filter": _filter,
    "frame_list": _list,
    "sample": _sample,
    "population": _population,
    "windows": _windows,
    "metadata": _metadata,
    "sequences": _sequences,
}


# Name the methods: the models whose output is being scored.


def method_inputs(computed: Any) -> dict[str, Input]:
    """Each model's output by name, from one input or a list of them."""
    given = [computed] if is_one_input(computed) else list(computed)
    paths = list(filter(is_path, given))
    named = iter(name_methods(paths).items() if paths or not given else ())
    inputs: dict[str, Input] = {}
    for number, one in enumerate(given, 1):
        name = f"computed {number}" if len(given) > 1 else "computed"
        inputs.update([next(named) if is_path(one) else (name, as_input(one, name))])
    return inputs


def name_methods(computed: FilePath | Sequence[FilePath]) -> dict[str, Path]:
    """Name each model after its file or folder, with as many parents as tell it apart.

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
