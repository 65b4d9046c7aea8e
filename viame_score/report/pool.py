"""Processes that draw, as matplotlib cannot share its work between threads.

They never outlive their parent or its interest.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import Any

from viame_score.core import threads
from viame_score.core.errors import InputError, listing

MOST_JOBS = 61  # Windows allows no more

# In a worker: its function, sent once, and whether it is running it.
_work: Callable[[Any], Any]
_is_working = threading.Event()


@contextmanager
def started(work: Callable[[Any], Any], items: Sequence[Any], jobs: int) -> Iterator[Iterator[Any]]:
    """Start the work in so many processes, and give its results in the items' order."""
    stop, stopper = multiprocessing.Pipe(duplex=False)
    pool = ProcessPoolExecutor(min(jobs, MOST_JOBS), initializer=_start, initargs=(work, stop))
    waiting: deque[Any] = deque()

    def finished() -> Iterator[Any]:
        while waiting:
            yield waiting[0][1].result()
            waiting.popleft()

    try:
        waiting.extend((item, pool.submit(_call, item)) for item in items)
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


def _start(work: Callable[[Any], Any], stop: Any) -> None:
    global _work
    _work = work
    for stop_signal in signal.Signals:
        if stop_signal.name in ("SIGINT", "SIGHUP"):  # the parent answers the terminal
            signal.signal(stop_signal, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # and not as the parent does, if forked
    threading.Thread(target=_exit_when_unwanted, args=(stop,), daemon=True).start()


def _call(item: Any) -> Any:
    _is_working.set()
    try:
        with threads.allowed(1):  # the other cores have workers of their own
            return _work(item)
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
