"""Choose where the work runs."""

import multiprocessing
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from viame_score.core import threads
from viame_score.core.errors import InputError
from viame_score.inputs.pairing import SequenceInput

_Tally = TypeVar("_Tally")
MOST_AUTOMATIC_JOBS = 8
# A pool pays once the work is this big. A forked worker starts at once; a spawned one must import.
BYTES_TO_FORK, BYTES_TO_SPAWN = 4_000_000, 40_000_000
BYTES_PER_SEQUENCE = 200_000  # what its fixed cost is worth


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
        jobs = min(self.jobs or _worthwhile_jobs(sequences), len(sequences))
        if jobs > 1:
            from viame_score.run.workers import pool

            self.before_fork()
            return pool.run(work, sequences, jobs)
        return (work(sequence) for sequence in sequences)


def _worthwhile_jobs(sequences: Sequence[SequenceInput]) -> int:
    files = {file for sequence in sequences for file in sequence.files if file.is_file()}
    size = sum(file.stat().st_size for file in files) + BYTES_PER_SEQUENCE * len(sequences)
    forks = multiprocessing.get_context().get_start_method() == "fork"
    if size < (BYTES_TO_FORK if forks else BYTES_TO_SPAWN):
        return 1
    return min(threads.cores(), MOST_AUTOMATIC_JOBS)
