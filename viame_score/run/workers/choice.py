"""Choose where the work runs."""

import multiprocessing
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest
from itertools import accumulate
from typing import TypeVar

from viame_score.core import memory, threads
from viame_score.core.errors import InputError
from viame_score.inputs.pairing import SequenceInput

_Tally = TypeVar("_Tally")
MOST_AUTOMATIC_JOBS = 8
# A pool beats threads once the bytes of work, times the cores, reach this. A forked worker starts
# at once; a spawned one must import.
BYTES_TO_FORK, BYTES_TO_SPAWN = 80_000_000, 400_000_000
BYTES_PER_SEQUENCE = 2_000_000  # what its fixed cost is worth, which threads cannot share
WORKER_BYTES = 150_000_000  # for the libraries


@dataclass(frozen=True)
class Workers:
    jobs: int | None = 1  # None: chosen by the size of the work, the cores and the memory
    scheduler: str | None = None  # the address of a Dask cluster
    before_fork: Callable[[], None] = lambda: None  # what each worker would otherwise do again

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError("--jobs must be 1 or more.")
        if self.scheduler and (self.jobs or 1) > 1:
            raise InputError("--jobs and --scheduler contradict: a cluster has its own workers.")

    def run(
        self, work: Callable[[SequenceInput], _Tally], sequences: Sequence[SequenceInput]
    ) -> Generator[_Tally, None, None]:
        """Do the `work` on each of the `sequences`. Close the generator to stop it."""
        if self.scheduler:
            from viame_score.run.workers import cluster

            return cluster.run(work, sequences, self.scheduler)
        if (jobs := self.processes_for(sequences)) > 1:
            from viame_score.run.workers import pool

            self.before_fork()
            return pool.run(work, sequences, jobs)
        return (work(sequence) for sequence in sequences)

    def processes_for(self, sequences: Sequence[SequenceInput]) -> int:
        """How many of this machine's processes are to share the `sequences`."""
        if self.jobs or len(sequences) < 2:
            return min(self.jobs or 1, len(sequences))
        files = {file: file.stat().st_size for s in sequences for file in s.files if file.is_file()}
        work = sum(files.values()) + BYTES_PER_SEQUENCE * len(sequences)
        if work * min(threads.cores(), threads.MOST) < (
            BYTES_TO_FORK if forks() else BYTES_TO_SPAWN
        ):
            return 1
        # The largest sequences may all be in hand at once.
        largest = nlargest(
            MOST_AUTOMATIC_JOBS, sequences, key=lambda s: sum(files.get(f, 0) for f in s.files)
        )
        needs = (WORKER_BYTES + _memory_for(sequence) for sequence in largest)
        free = memory.available()
        fitting = sum(total <= free for total in accumulate(needs))
        return max(min(threads.cores(), fitting), 1)


def forks() -> bool:
    """Whether a worker starts as a copy of this process, and so at once."""
    return multiprocessing.get_context().get_start_method() == "fork"


def _memory_for(sequence: SequenceInput) -> int:
    """A file that cannot be read needs none; the worker will say why."""
    with suppress(OSError):
        return sum(memory.needed_for(file) for file in set(sequence.files) if file.is_file())
    return 0
