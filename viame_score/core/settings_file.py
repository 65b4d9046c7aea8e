"""A survey's options in one TOML file: the long options as keys, and paths from its own folder."""

import os
from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any
lazy import tomllib

lazy import tomli_w

from viame_score.core.errors import InputError, quoted
from viame_score.core.formats import is_path
from viame_score.core.settings import Settings, key_of

NAME = "settings.toml"  # in an output folder

# The fields that a run sets for itself.
_FOUND = ("table_classes", "lenient", "spot_check", "direction", "keypoint_threshold")
FIELDS = {key_of(field.name): field for field in fields(Settings) if field.name not in _FOUND}
# The options that are no field of `Settings`.
OTHERS = {
    "output", "all-files", "force", "json", "jobs", "scheduler", "size", "seed",
    "fail-under", "fail-over", "max-drop", "fail-if-worse",
    "logx", "autoscale", "rangex", "rangey", "title", "associations", "measure", "switches",
}  # fmt: skip
_PATHS = {key for key, field in FIELDS.items() if field.metadata.get("role") == "file"}
_PATHS |= {"images", "kwant-dir", "output", "associations"}
_LISTS = {key for key, field in FIELDS.items() if field.default == ()}
_LISTS |= {"fail-under", "fail-over", "max-drop"}
_KINDS = {"true or false": (bool,), "a number": (int, float), "text in quotes": (str, int)}


def read(path: Path) -> dict[str, Any]:
    """The file's values, by long option."""
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: not TOML: {error}. Use UTF-8, put text in quotes, and write / in paths."
        ) from None
    options = {}
    for written, value in content.items():
        key = key_of(written.lower().lstrip("-"))
        if key not in {*FIELDS, *OTHERS}:
            near = get_close_matches(key, [*FIELDS, *sorted(OTHERS)], n=1)
            advice = f"The nearest is {near[0]}." if near else "--help-all lists them."
            raise InputError(f"{path}: {quoted(written)} is not an option. {advice}")
        if key in options:
            raise InputError(f"{path}: {key} is given twice.")
        if key == "columns" and isinstance(value, dict):
            value = ",".join(f"{role}={heading}" for role, heading in value.items())
        if key in _LISTS:
            values = value if isinstance(value, list) else [value]
            options[key] = [_checked(path, key, one) for one in values]
        else:
            options[key] = _checked(path, key, value)
    return options


def _checked(path: Path, key: str, value: Any) -> Any:
    kind = _kind_of(key)
    if type(value) not in _KINDS.get(kind, (bool, int, float, str)):
        raise InputError(f"{path}: {key} must be {kind}, and is {quoted(value)}.")
    if key in _PATHS:
        return path.parent / Path(str(value)).expanduser()
    return str(value) if kind == "text in quotes" else value


def _kind_of(key: str) -> str:
    if key not in FIELDS:
        return "one value"
    hint = FIELDS[key].type
    if hint is bool:
        return "true or false"
    is_number = hint in (float, int, float | None, int | None) or key == "missing-count"
    return "a number" if is_number else "text in quotes"


def options_of(settings: Settings) -> dict[str, Any]:
    """The settings that are not at their defaults, by long option."""
    values = {key: getattr(settings, field.name) for key, field in FIELDS.items()}
    return {
        key: value
        for key, value in values.items()
        if (value is not None if key in _PATHS else value != FIELDS[key].default)
    }


def to_toml(options: Mapping[str, Any], folder: Path) -> str:
    """The file that gives these options again, if it is in the folder."""
    lines, values = (
        ["# To repeat this run, give its inputs again with --settings and this file."],
        {},
    )
    for key, value in sorted(options.items()):
        if key not in _PATHS:
            values[key] = value
        elif is_path(value):
            values[key] = _from(folder, Path(value))
        else:
            lines.append(f"# {key} was a value in Python, so give that again too.")
    return "\n".join([*lines, tomli_w.dumps(values)])


def _from(folder: Path, path: Path) -> str:
    whole = path.parent.resolve() / path.name
    if whole.anchor != folder.resolve().anchor:  # on another drive
        return whole.as_posix()
    return Path(os.path.relpath(whole, folder.resolve())).as_posix()
