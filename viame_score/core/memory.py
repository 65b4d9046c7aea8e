"""How much memory a job needs, and how much it may count on."""

from contextlib import suppress
from pathlib import Path

PER_BYTE, PER_BOX, USUAL_LINE_BYTES = 4, 1_200, 100
# Where Linux states a container's limit: in the second version of cgroups, and in the first.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def needed_for(file: Path) -> int:
    """Roughly the bytes that it takes to score a `file`, going by the lines at its start."""
    with file.open("rb") as opened:
        start = opened.read(100_000)
    is_table = file.suffix.lower() == ".csv"
    line_bytes = len(start) / max(start.count(b"\n"), 1) if is_table else USUAL_LINE_BYTES
    return int(file.stat().st_size * (PER_BYTE + PER_BOX / max(line_bytes, 1)))


def available() -> int:
    """In bytes: what the machine has free, within any limit on this container."""
    import psutil  # few jobs need to ask

    limits = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is no such file, or it says "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)
