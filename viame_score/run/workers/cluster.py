"""Workers on an existing Dask cluster. Dask itself runs a dead worker's sequences again."""

from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any

from viame_score.core.errors import InputError, quoted
from viame_score.core.version import __version__
from viame_score.inputs.pairing import SequenceInput

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


def run(
    work: Callable[[SequenceInput], Any], sequences: Sequence[SequenceInput], address: str
) -> Generator[Any, None, None]:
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
        tasks = [partial(_call, work, sequence, __version__) for sequence in sequences]
        futures = client.map(_apply, tasks, pure=False)
        for sequence, future in zip(sequences, futures, strict=True):
            yield _result(client, future, sequence)
            future.release()


def _result(client: Any, future: Any, sequence: SequenceInput) -> Any:
    from distributed import TimeoutError as StillRunning

    while True:
        try:
            return future.result(timeout=WORKER_SECONDS)
        except StillRunning:
            if not client.nthreads():
                raise InputError(f"The cluster has no worker to score {sequence}.") from None
        except InputError:
            raise
        except Exception as error:  # a lost scheduler, a task that kills workers, a missing package
            raise InputError(f"The cluster failed on {sequence}: {quoted(error, 300)}.") from None


def _apply(task: Callable[[], Any]) -> Any:
    return task()


def _call(work: Callable[[SequenceInput], Any], sequence: SequenceInput, version: str) -> Any:
    if version != __version__:
        raise InputError(f"A worker has viame-score {__version__}, and this is {version}.")
    return work(sequence)
