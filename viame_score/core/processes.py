"""Worker processes, for large jobs and for matplotlib. They never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import batched, chain
from multiprocessing.connection import wait
from typing import Any

from viame_score.core import threads
from viame_score.core.errors import InputError, listing

LEAST_ITEMS, SHARE = 25, 5  # of `each`: for each process, and for one to take at a time
MOST_JOBS = 61  # Windows allows no more

# In a worker: its function and items, which a fork inherits, and whether it is at work.
_work: Callable[[Any], Any]
_items: Sequence[Any]
_is_working = threading.Event()


def start_at_once() -> bool:
    """Whether new processes are forks. Any other kind must first import everything."""
    return multiprocessing.get_context().get_start_method() == "fork"


def each(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Map over many small items, which are too much Python for threads, on the allowed cores."""
    jobs = min(threads.count(), len(items) // LEAST_ITEMS) if start_at_once() else 1
    if jobs < 2:
        return list(map(function, items))
    shares = list(batched(items, SHARE, strict=False))
    with started(lambda share: list(map(function, share)), shares, jobs) as done:
        return list(chain.from_iterable(done))


@contextmanager
def started(work: Callable[[Any], Any], items: Sequence[Any], jobs: int) -> Iterator[Iterator[Any]]:
    """Start the work in a pool of processes, and yield an iterator of its results, in order."""
    stop, stopper = multiprocessing.Pipe(duplex=False)
    pool = ProcessPoolExecutor(
        min(jobs, MOST_JOBS), initializer=_start, initargs=(work, items, stop)
    )
    waiting: deque[Any] = deque()

    def finished() -> Iterator[Any]:
        while waiting:
            yield waiting[0][1].result()
            waiting.popleft()

    try:
        waiting.extend((item, pool.submit(_call, n)) for n, item in enumerate(items))
        yield finished()
    except BrokenExecutor:
        suspects = [item for item, future in waiting if future.exception()][:jobs]
        raise InputError(
            f"A worker process died on one of: {listing(suspects or items)}. If memory ran out, "
            "use fewer --jobs."
        ) from None
    finally:
        stopper.send(None)
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any], Any], items: Sequence[Any], stop: Any) -> None:
    global _work, _items
    _work, _items = work, items
    for stop_signal in signal.Signals:
        if stop_signal.name in ("SIGINT", "SIGHUP"):  # the parent answers the terminal
            signal.signal(stop_signal, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # and not as the parent does, if forked
    threading.Thread(target=_exit_when_unwanted, args=(stop,), daemon=True).start()


def _call(index: int) -> Any:
    _is_working.set()
    try:
        with threads.allowed(1):  # the other cores have workers of their own
            return _work(_items[index])
    finally:
        _is_working.clear()


def _exit_when_unwanted(stop: Any) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    wait([stop, parent.sentinel])
    # Exiting halfway through sending a result would leave the parent waiting for the rest.
    while parent.is_alive() and not _is_working.wait(0.05):
        pass
    os._exit(1)
