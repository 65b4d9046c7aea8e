"""Choose where the work runs."""

import multiprocessing
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path
from typing import TypeVar

from viame_score.core import memory, threads
from viame_score.core.errors import InputError
from viame_score.inputs.pairing import SequenceInput

_Tally = TypeVar("_Tally")
MOST_AUTOMATIC_JOBS = 8
# A pool pays once the work is this big. A forked worker starts at once; a spawned one must import.
BYTES_TO_FORK, BYTES_TO_SPAWN = 4_000_000, 40_000_000
BYTES_PER_SEQUENCE = 200_000  # what its fixed cost is worth
WORKER_BYTES, MEMORY_PER_BYTE = 150_000_000, 15  # for the libraries; and for each byte of its files


@dataclass(frozen=True)
class Workers:
    jobs: int | None = 1  # None: as many processes as pay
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
        sizes = sizes_of(sequences)
        work = sum(sizes) + BYTES_PER_SEQUENCE * len(sequences)
        if work < (BYTES_TO_FORK if forks() else BYTES_TO_SPAWN):
            return 1
        # The largest sequences may all be in hand at once.
        needs = (WORKER_BYTES + MEMORY_PER_BYTE * size for size in sorted(sizes, reverse=True))
        free = memory.available()
        fitting = sum(total <= free for total in accumulate(needs))
        return max(min(threads.cores(), MOST_AUTOMATIC_JOBS, fitting), 1)


def forks() -> bool:
    """Whether a worker starts as a copy of this process, and so at once."""
    return multiprocessing.get_context().get_start_method() == "fork"


def sizes_of(sequences: Sequence[SequenceInput]) -> list[int]:
    """The bytes in the files of each of the `sequences`. Those that share a file share its size."""
    files = [set(filter(Path.is_file, sequence.files)) for sequence in sequences]
    sharers = Counter(chain.from_iterable(files))
    share = {file: file.stat().st_size // count for file, count in sharers.items()}
    return [sum(map(share.__getitem__, own)) for own in files]
