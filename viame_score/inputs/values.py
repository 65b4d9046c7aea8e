"""What Python hands over in place of a file, as the text that the file would hold."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from viame_score.core.errors import InputError
from viame_score.core.places import Place, Value, is_path
from viame_score.core.settings import Settings
from viame_score.formats.tables.dive_config import KEY
from viame_score.formats.text.workbook import frame_text

# One model's output, or the truth: by itself, or by sequence.
Input: TypeAlias = Place | dict[str, Place]
_KINDS = "a path, a DataFrame, COCO's dictionary or list of results"


def is_results(given: Any) -> bool:
    """Whether what was `given` is COCO's list of results, and not a list of models."""
    is_list = isinstance(given, list | tuple)
    return is_list and all(isinstance(e, Mapping) and "image_id" in e for e in given[:1])


def as_input(given: Any, name: str) -> Input:
    """One side as it was `given`. `name` calls it something in messages."""
    if isinstance(given, Mapping) and not _is_document(given):
        if not given:
            raise InputError(f"{name} has no sequence.")
        return {str(key): _as_place(part, f"{name}[{key!r}]") for key, part in given.items()}
    return _as_place(given, name, or_else=", or a mapping of sequence names to those")


def with_places(settings: Settings) -> Settings:
    """The `settings` with a place in each field that names a file or gives its content."""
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
            except (TypeError, AttributeError, ValueError):
                kind = type(given).__name__
                raise InputError(f"{name} is not a path, and this {kind} cannot serve.") from None
    return replace(settings, **places)


def _is_document(given: Mapping[str, Any]) -> bool:
    return isinstance(given.get("images"), list) or isinstance(given.get("tracks"), dict)


def _as_place(given: Any, name: str, or_else: str = "") -> Place:
    if is_path(given):
        return Path(given)
    if isinstance(given, pd.DataFrame):
        return _table(name, given)
    if is_results(given) or (isinstance(given, Mapping) and _is_document(given)):
        return _json(name, given)
    raise InputError(f"{name} is of type {type(given).__name__}; give {_KINDS}{or_else}.")


def _table(name: str, rows: pd.DataFrame | Iterable[Iterable[Any]]) -> Value:
    if isinstance(rows, pd.DataFrame):
        return Value(name, ".csv", frame_text(rows))
    text = frame_text(pd.DataFrame(list(map(list, rows)), dtype=object))
    return Value(name, ".csv", text.partition("\n")[2])


def _json(name: str, content: Any) -> Value:
    def plain(value: Any) -> Any:
        """NumPy's and PyTorch's numbers, and the bytes of a run-length mask."""
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        if not hasattr(value, "tolist"):
            raise TypeError(f"it holds a value of type {type(value).__name__}")
        return value.tolist()

    try:
        return Value(name, ".json", json.dumps(content, default=plain))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name} cannot be read: {error}.") from None


def _labels(given: Any, settings: Settings) -> Value:
    """A list of classes, or each class's synonyms."""
    if not isinstance(given, Mapping):
        return _json("labels", list(given))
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
        rows += [
            [name, *span] for span in (spans if isinstance(spans[0], list | tuple) else [spans])
        ]
    return _table("windows", [["sequence", "first", "last"], *rows])


def _metadata(given: Any, settings: Settings) -> Value:
    """Each sequence's or image's group, or its values by column."""
    columns = [column for column in (*settings.group_columns, settings.area) if column]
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
