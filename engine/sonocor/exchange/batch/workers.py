"""Running tasks through joblib, on this machine's cores or on a Dask cluster.

Both are given to joblib as executors. Its own process back end cannot start workers in a frozen
program, and its Dask back end waits for ever on a task that keeps killing workers.
"""

import multiprocessing
import os
import queue
import signal
import socket
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from joblib import Parallel, ParallelBackendBase, delayed

from sonocor.core.errors import SonocorError
from sonocor.exchange.batch.task import Outcome, Task

Workers = Callable[[], AbstractContextManager[tuple[Executor, int]]]
"""Starts or reaches some workers, and gives how many tasks they can run at once."""

_CONNECT_S = 10
_WORKERS_S = 20
_POLL_S = 0.1


@contextmanager
def local_workers(count: int) -> Iterator[tuple[Executor, int]]:
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    with lifeline, ProcessPoolExecutor(count, context, _become_worker, (lifeline,)) as pool, held:
        yield pool, count


def _become_worker(lifeline: Any) -> None:
    """Keep to one core, and end at once when the batch ends, is cancelled or is killed."""

    def watch() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(0)

    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    for name in ("SONOCOR_THREADS", "RAYON_NUM_THREADS", *ParallelBackendBase.MAX_NUM_THREADS_VARS):
        os.environ[name] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def dask_workers(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError as error:
        raise SonocorError("A cluster needs Dask: install sonocor[cluster].") from error
    try:
        # A client that fails to connect waits long, and then again as it is destroyed.
        socket.create_connection(get_address_host_port(address), _CONNECT_S).close()
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, OverflowError) as error:
        raise SonocorError(f"No Dask scheduler answers at {address} (tcp://HOST:PORT).") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKERS_S)
        except TimeoutError as error:
            raise SonocorError(f"The Dask scheduler at {address} has no workers.") from error
        yield client.get_executor(pure=False), sum(client.nthreads().values())


class _Backend(ParallelBackendBase):
    supports_retrieve_callback = True

    def __init__(self, executor: Executor) -> None:
        super().__init__(nesting_level=0)
        self._executor = executor

    def effective_n_jobs(self, n_jobs: int) -> int:
        """With one job, joblib would do the work in this process, and a crash would end it."""
        return max(n_jobs, 2)

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        try:
            future = self._executor.submit(func)
        except RuntimeError as error:
            future = Future()
            future.set_exception(error)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()


def run_tasks(
    tasks: Sequence[Task], workers: Workers, waiting: Callable[[], None]
) -> Generator[Outcome, None, None]:
    """Each task's outcome, as it ends. `waiting` is called often, and may raise to stop the work.

    When a worker dies, the tasks that were under way are tried one by one, to find the cause.
    """
    left = {task.input.name: task for task in tasks}
    suspects = 0
    while left:
        group = list(left.values())[: 1 if suspects else None]
        with workers() as (executor, width):
            for outcome in _outcomes(group, executor, width, waiting):
                del left[outcome.file]
                yield outcome
        if not suspects:
            suspects = 2 * width
            continue
        suspects -= 1
        if crashed := left.pop(group[0].input.name, None):
            yield crashed.failure("its worker crashed, or ran out of memory")


def _outcomes(
    tasks: Sequence[Task], executor: Executor, width: int, waiting: Callable[[], None]
) -> Iterator[Outcome]:
    """The outcomes, which stop short if a worker dies."""
    ended: queue.SimpleQueue[Outcome | None] = queue.SimpleQueue()

    def collect() -> None:
        parallel = Parallel(
            width, _Backend(executor), "generator_unordered", pre_dispatch=2 * width, batch_size=1
        )
        try:
            for outcome in parallel(delayed(Task.run)(task) for task in tasks):
                ended.put(outcome)
        except Exception:  # a task never raises, so this is the loss of its worker
            pass
        finally:
            ended.put(None)

    threading.Thread(target=collect, name="sonocor-batch", daemon=True).start()
    while True:
        waiting()
        try:
            outcome = ended.get(timeout=_POLL_S)
        except queue.Empty:
            continue
        if outcome is None:
            return
        yield outcome
