"""Where the per-sequence work runs: in this process, in a pool of them, or on a Dask cluster.

Each gives the same tallies in the same order, and stops at the same first error.
"""

import multiprocessing
import os
from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from ..errors import InputError
from ..scene.pairing import Pair

Tally = TypeVar("Tally")
MOST_AUTOMATIC_JOBS = 8
# A pool pays once the work is this big. A forked worker starts at once; a spawned one must import.
BYTES_TO_FORK, BYTES_TO_SPAWN = 4_000_000, 40_000_000
BYTES_PER_SEQUENCE = 200_000  # what its fixed cost is worth


def run(
    work: Callable[[Pair], Tally], pairs: Sequence[Pair], jobs: int | None, scheduler: str | None
) -> Generator[Tally, None, None]:
    """`jobs` of None uses several processes if that pays. Close the generator to stop the work."""
    if scheduler:
        from . import cluster

        return cluster.run(work, pairs, scheduler)
    if (jobs := min(jobs or _worthwhile_jobs(pairs), len(pairs))) > 1:
        from . import pool

        return pool.run(work, pairs, jobs)
    return (work(pair) for pair in pairs)


def check(jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and jobs < 1:
        raise InputError("--jobs must be 1 or more.")
    if scheduler and (jobs or 1) > 1:
        raise InputError("--jobs and --scheduler contradict: a cluster has its own workers.")


def _worthwhile_jobs(pairs: Sequence[Pair]) -> int:
    files = {file for pair in pairs for file in pair.files if file.is_file()}
    size = sum(file.stat().st_size for file in files) + BYTES_PER_SEQUENCE * len(pairs)
    forks = multiprocessing.get_context().get_start_method() == "fork"
    if size < (BYTES_TO_FORK if forks else BYTES_TO_SPAWN):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_AUTOMATIC_JOBS)
