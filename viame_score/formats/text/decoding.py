"""Turn a user's file into text."""

from pathlib import Path

from charset_normalizer import from_bytes

from viame_score.core import limits
from viame_score.core.errors import InputError

# In order of preference: any bytes at all look like Windows-1252.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    """The text of the file at `path`, with `\\n` line endings and no byte-order marks."""
    try:
        limits.enforce(path.stat().st_size, limits.FILE_BYTES, "bytes in a file", path)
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
            "If it is a workbook, save it as CSV; if it is compressed, unpack it."
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").rstrip("\x1a")
