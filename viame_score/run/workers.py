"""Where batches are scored: on this machine, or on a Dask cluster.

Either gives the same results in the same order, and stops at the same first error.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from heapq import nlargest
from itertools import accumulate
from typing import Any

from viame_score.core import machine, processes, threads
from viame_score.core.errors import InputError, quoted
from viame_score.core.version import __version__
from viame_score.run.batches import BATCH_BYTES, BatchInput

# On two cores, processes score a large job 1.8 times as fast as one core, and threads 1.3 times.
# But a process may take a second to start, and cannot keep its scenes for a second pass.
LARGE_JOB_BYTES = 50_000_000
CONNECT_SECONDS, WORKER_SECONDS = 10, 60


@dataclass(frozen=True)
class Workers:
    jobs: int | None = 1  # None: as many as there are cores, if their batches fit in memory
    scheduler: str | None = None  # the address of a Dask cluster

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError("--jobs must be 1 or more.")
        if self.scheduler and (self.jobs or 1) > 1:
            raise InputError("--jobs and --scheduler contradict: a cluster has its own workers.")

    def run(
        self, work: Callable[[BatchInput], Any], batches: Sequence[BatchInput]
    ) -> Generator[Any]:
        """Do the work on each batch. Close the generator to stop it."""
        if self.scheduler:
            return _on_cluster(work, batches, self.scheduler)
        jobs = min(self.jobs or _fitting_in_memory(batches), len(batches))
        if jobs > 1 and not self.shares_memory(batches):
            return _in_processes(work, batches, jobs)
        return threads.in_turn(work, batches, most=jobs)

    def shares_memory(self, batches: Sequence[BatchInput]) -> bool:
        """Whether the job is small enough for this process, which can then keep its scenes."""
        is_small = len(batches) == 1 or sum(batch.size for batch in batches) <= LARGE_JOB_BYTES
        return is_small and not self.scheduler


def _in_processes(
    work: Callable[[BatchInput], Any], batches: Sequence[BatchInput], jobs: int
) -> Generator[Any]:
    with processes.started(work, batches, jobs) as results:
        yield from results


def _fitting_in_memory(batches: Sequence[BatchInput]) -> int:
    """How many of the largest batches can be in hand at once."""
    largest = nlargest(threads.count(), batches, key=lambda batch: batch.size)
    if len(largest) < 2 or largest[0].size <= 2 * BATCH_BYTES:
        return len(largest)
    with suppress(OSError):  # the worker will say what is wrong with the file
        needs = [sum(map(machine.memory_for, set(batch.files))) for batch in largest]
        free = machine.free_memory()
        return max(sum(total <= free for total in accumulate(needs)), 1)
    return 1


def _on_cluster(
    work: Callable[[BatchInput], Any], batches: Sequence[BatchInput], address: str
) -> Generator[Any]:
    """Dask itself runs a dead worker's batches again."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "distributed".') from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"--scheduler {quoted(address)} cannot be reached: {error}.") from None
    with client:  # closing it cancels what is left
        # As closures, the tasks are opaque to Dask, which would otherwise walk their fields.
        tasks = [partial(_in_same_version, work, batch, __version__) for batch in batches]
        for batch, future in zip(batches, client.map(_call, tasks, pure=False), strict=True):
            yield _result(client, future, batch)
            future.release()


def _result(client: Any, future: Any, batch: BatchInput) -> Any:
    from distributed import TimeoutError as StillRunning

    while True:
        try:
            return future.result(timeout=WORKER_SECONDS)
        except StillRunning:
            if not client.nthreads():
                raise InputError(f"The cluster has no worker to score {batch}.") from None
        except InputError:
            raise
        except Exception as error:  # a lost scheduler, a task that kills workers, a missing package
            raise InputError(f"The cluster failed on {batch}: {quoted(error, 300)}.") from None


def _call(task: Callable[[], Any]) -> Any:
    return task()


def _in_same_version(work: Callable[[BatchInput], Any], batch: BatchInput, version: str) -> Any:
    if version != __version__:
        raise InputError(f"A worker has viame-score {__version__}, and this is {version}.")
    return work(batch)
