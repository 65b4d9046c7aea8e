"""Turn a user's file into text."""

from charset_normalizer import from_bytes

from viame_score.core import limits
from viame_score.core.errors import InputError
from viame_score.core.places import Place, Value
from viame_score.formats.text import workbook

# In order of preference: any bytes at all look like Windows-1252.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def suffix_of(path: Place) -> str:
    """The extension of a `path`, in lower case. A workbook is read as CSV."""
    suffix = path.suffix.lower()
    return ".csv" if suffix in workbook.SUFFIXES else suffix


def read_text(path: Place) -> str:
    """The text at `path`, with `\\n` line endings and no byte-order marks."""
    if isinstance(path, Value):
        return path.text
    try:
        limits.enforce(path.stat().st_size, limits.FILE_BYTES, "bytes in a file", path)
        if path.suffix.lower() in workbook.SUFFIXES:
            return workbook.workbook_text(path)
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1 if not path.is_file() else -1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    limits.enforce(len(data), limits.FILE_BYTES, "bytes in a file", path)
    # The threshold is off because tables of numbers do not look like prose.
    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    text = str(min(readings, key=lambda r: ENCODINGS.index(r.encoding), default="\0"))
    if "\0" in text:
        raise InputError(
            f"{path}: not text in UTF-8, UTF-16 or Windows-1252. "
            "If it is a workbook, give it its extension; if it is compressed, unpack it."
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").rstrip("\x1a")
