"""Share work between cores. NumPy, Arrow and shapely let threads run at once.

No thread starts unless a caller has `allowed` it, and work in a thread starts no more of them.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from viame_score.core.machine import cores

NAME = "viame-score"
MOST = 4  # beyond this they only wait for Python's lock, and use memory
USUAL_CORES = 8

_allowed = ContextVar("allowed", default=1)


@contextmanager
def allowed(jobs: int | None) -> Iterator[None]:
    """Allow the block so many cores; None is as many as are useful."""
    token = _allowed.set(jobs or min(cores(), USUAL_CORES))
    try:
        yield
    finally:
        _allowed.reset(token)


def count() -> int:
    """How many cores the work in hand is allowed."""
    return _allowed.get()


def each[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], is_worth_it: bool = True
) -> list[Result]:
    """Map, in threads if that `is_worth_it`. The order is kept, and the first error is raised.

    >>> with allowed(2):
    ...     each(abs, [-1, -2])
    [1, 2]
    """
    return list(in_turn(function, items, MOST if is_worth_it else 1))


def together(*functions: Callable[[], Any], is_worth_it: bool = True) -> list[Any]:
    """Call independent functions at once, and give their results in order."""
    return each(lambda function: function(), functions, is_worth_it)


def in_turn[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], most: int = MOST
) -> Generator[Result]:
    """Like `each`, but yield each result as soon as its turn comes."""
    items, size = list(items), min(count(), most, MOST)
    if size < 2 or len(items) < 2:
        yield from map(function, items)
        return
    with _pool(size) as pool:
        yield from pool.map(function, items)


@contextmanager
def meanwhile[Result](function: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Call a function while the block runs or, with one core, after it. Then its result is had.

    >>> with meanwhile(lambda: 7) as result:
    ...     pass
    >>> result()
    7
    """
    results: list[Result] = []
    if count() < 2:
        yield results.pop
        results.append(function())
        return
    with _pool(1) as pool:
        done = pool.submit(function)
        yield results.pop
        results.append(done.result())


@contextmanager
def _pool(size: int) -> Iterator[ThreadPoolExecutor]:
    pool, waits = ThreadPoolExecutor(size, NAME), True
    try:
        yield pool
    except KeyboardInterrupt, GeneratorExit:
        waits = False
        raise
    finally:
        pool.shutdown(waits, cancel_futures=True)
