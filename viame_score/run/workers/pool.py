"""Worker processes on this machine, which never outlive their parent or its interest."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing.connection import wait
from typing import Any

from viame_score.core import threads
from viame_score.core.errors import InputError, listing
from viame_score.inputs.pairing import SequenceInput

MOST_JOBS = 61  # Windows allows no more

# In a worker: its function, sent once, and whether it is running it.
_work: Callable[[SequenceInput], Any]
_is_working = threading.Event()


def run(
    work: Callable[[SequenceInput], Any], sequences: Sequence[SequenceInput], jobs: int
) -> Generator[Any, None, None]:
    stop, stopper = multiprocessing.Pipe(duplex=False)
    pool = ProcessPoolExecutor(min(jobs, MOST_JOBS), initializer=_start, initargs=(work, stop))
    waiting: deque[Any] = deque()
    try:
        waiting.extend((sequence, pool.submit(_call, sequence)) for sequence in sequences)
        while waiting:
            yield waiting[0][1].result()
            waiting.popleft()
    except BrokenExecutor:
        suspects = [sequence for sequence, future in waiting if future.exception()][:jobs]
        raise InputError(
            f"A worker process died while scoring one of: {listing(suspects or sequences)}. "
            "If memory ran out, use fewer --jobs."
        ) from None
    finally:
        stopper.send(None)
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[SequenceInput], Any], stop: Any) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # and not as the parent does, if forked
    threading.Thread(target=_exit_when_unwanted, args=(stop,), daemon=True).start()


def _call(sequence: SequenceInput) -> Any:
    _is_working.set()
    try:
        with threads.allowed(1):  # the other cores have workers of their own
            return _work(sequence)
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
