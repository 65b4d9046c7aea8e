"""How much memory a job may count on."""

from contextlib import suppress
from pathlib import Path

# Where Linux states a container's limit: in the second version of cgroups, and in the first.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available() -> int:
    """In bytes: what the machine has free, within any limit on this container."""
    import psutil  # few jobs need to ask

    limits = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is no such file, or it says "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)
