"""What an output file holds, and names for it that are safe on any system."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from viame_score.core.names import fold

FileContent = str | bytes | Iterable[bytes]
Files = Iterable[tuple[Path, FileContent]]

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[. -]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|com\d|lpt\d) *(\..*)?")
_LIKE_OUR_OWN = re.compile(r".*\.(csv|png|txt|json|html)|review")
_LONGEST_BYTES = 120


def file_names(names: Iterable[str]) -> dict[str, str]:
    """A different file name for each of `names`; one that had to change gains a short hash."""
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for name in dict.fromkeys(names):
        safe = _UNSAFE.sub("_", name).encode()[:_LONGEST_BYTES].decode(errors="ignore")
        if _DEVICE.fullmatch(fold(safe)):
            safe = "_" + safe
        if safe != name or fold(safe) in taken or _LIKE_OUR_OWN.fullmatch(fold(safe)):
            safe += "-" + hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
        chosen[name] = safe
        taken.add(fold(safe))
    return chosen
