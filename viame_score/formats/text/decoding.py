"""Turn a user's file into text."""

from pathlib import Path

from charset_normalizer import from_bytes

from viame_score.core import limits, machine
from viame_score.core.errors import InputError
from viame_score.core.formats import Place, Value
from viame_score.formats.text.cells import frame_text
from viame_score.formats.text.workbook import WORKBOOK_SUFFIXES, workbook_text

# In order of preference: any bytes at all look like Windows-1252.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def suffix_of(path: Place) -> str:
    """The extension in lower case, with a workbook's as `.csv`."""
    suffix = path.suffix.lower()
    return ".csv" if suffix in WORKBOOK_SUFFIXES else suffix


def read_text(path: Place, missing_number: str = "") -> str:
    """Decode a file, with `\\n` line endings and no byte-order marks; or write out a DataFrame."""
    if isinstance(path, Value):
        return path.data if isinstance(path.data, str) else frame_text(path.data, missing_number)
    try:
        check_size(path)
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            return workbook_text(path)
        text = _decoded(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(
            f"{path}: not text in UTF-8, UTF-16 or Windows-1252. "
            "If it is a workbook, give it its extension; if it is compressed, unpack it."
        )
    return normalised(text)


def normalised(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").rstrip("\x1a")


def _decoded(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(-1 if (is_file := path.is_file()) else limits.SMALL_FILE_BYTES + 1)
    if not is_file:
        limits.enforce(len(data), limits.SMALL_FILE_BYTES, "bytes from a pipe", path)
    # The threshold is off because tables of numbers do not look like prose.
    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    return str(min(readings, key=lambda r: ENCODINGS.index(r.encoding), default="\0"))


def check_size(path: Path) -> None:
    """Refuse a large file at once, if scoring it would take more memory than there is."""
    size = path.stat().st_size
    limits.enforce(size, limits.FILE_BYTES, "bytes in a file", path, "Split it.")
    if size <= limits.SMALL_FILE_BYTES:
        return
    needed, free = machine.memory_for(path), machine.free_memory()
    if needed > free:
        raise InputError(
            f"{path}: over this machine's limit. It needs about {needed / 1e9:.0f} GB of memory, "
            f"and {free / 1e9:.1f} GB are free. Split it."
        )
