"""Find a small table's columns by the words at their head."""

import re

from viame_score.core.names import fold

# For each role, the best word first.
WORDS = {
    "sequence": ("sequence", "video", "file", "clip", "opcode", "sample", "deployment"),
    "class": ("species", "scientific", "taxon", "class", "label", "category", "common"),
    "maxn": ("maxn", "nmax", "count", "abundance", "number", "n"),
    "first": ("first", "start", "from", "begin"),
    "last": ("last", "end", "to", "stop"),
}
_TRIMMINGS = re.compile(r"[\W_]|frames?|(?<=.)(name|id)$")


def named_columns(header: list[str], *roles: str) -> dict[str, int]:
    """Where each role's column is, if the header names it: `Video name`, `start_frame`."""
    words = [_TRIMMINGS.sub("", fold(cell)) for cell in header]
    found = {role: [words.index(word) for word in WORDS[role] if word in words] for role in roles}
    return {role: columns[0] for role, columns in found.items() if columns}
