"""How much memory a job needs, and the memory and cores that it may count on."""

import ctypes
import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

lazy import psutil

PER_BYTE, PER_BOX, USUAL_LINE_BYTES = 4, 1_200, 100
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def memory_for(file: Path) -> int:
    """Estimate the bytes that it takes to score a file, from the lines at its start."""
    with file.open("rb") as opened:
        start = opened.read(100_000)
    is_table = file.suffix.lower() == ".csv"
    line_bytes = len(start) / max(start.count(b"\n"), 1) if is_table else USUAL_LINE_BYTES
    return int(file.stat().st_size * (PER_BYTE + PER_BOX / max(line_bytes, 1)))


def free_memory() -> int:
    """In bytes: what the machine has free, and what is left of any limit on this container."""
    free = [psutil.virtual_memory().available]
    for folder in _control_groups("memory"):
        for limit, used, cache in (
            ("memory.max", "memory.current", "inactive_file"),
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ):
            with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                left = int((folder / limit).read_text()) - int((folder / used).read_text())
                # What is used includes files that were read, which Linux gives up on need.
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                free.append(left + int(statistics.get(cache, 0)))
    return min(free)


def release_memory() -> None:
    """Return freed memory to the system. GNU's C library keeps what threads have freed for them."""
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)


def cores() -> int:
    """How many this process may use, within any quota on this container."""
    counts: list[int | None] = [os.process_cpu_count()]
    for folder in _control_groups("cpu"):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / f).read_text() for f in files).split())
                counts.append(math.ceil(quota / period) if quota > 0 else None)
    return min(filter(None, counts), default=1)


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's cgroups, of either version, and their parents, whose limits hold too."""
    with suppress(OSError, ValueError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                yield from (_CGROUPS / controllers / own for own in (group, *group.parents))
