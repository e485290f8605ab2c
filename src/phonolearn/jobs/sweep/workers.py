"""Where a sweep's runs go: `finished` yields them from local processes or a Dask cluster."""

import ctypes
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from phonolearn.errors import InputError
from phonolearn.monitor import Monitor

T = TypeVar("T")

_ATTEMPTS, _WAIT_SECONDS = 3, 0.5
# Linear algebra rounds differently in several threads, and the runs already fill the cores.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_DYING = (
    "the workers keep stopping, perhaps for lack of memory.\nThe finished runs are kept. Run the "
    "sweep again, with fewer --jobs."
)


def finished(
    work: Callable[[Any], T],
    tasks: Mapping[str, Any],
    jobs: int,
    cluster: str | None,
    monitor: Monitor,
    waiting: Callable[[], None] = lambda: None,
) -> Generator[tuple[str, T], None, None]:
    """Yield each task's key and result, as it finishes. One whose worker dies is run again.

    `waiting` is called often while none finishes, and may raise to stop them all.
    """
    if not tasks:
        return
    if cluster is None:
        yield from _local(work, tasks, min(jobs, len(tasks)), monitor, waiting)
    else:
        yield from _dask(work, tasks, min(jobs, len(tasks)), cluster, waiting)


def _as_done(futures: Mapping[Any, str], waiting: Callable[[], None]) -> Iterator[Any]:
    done: SimpleQueue[Any] = SimpleQueue()
    for future in futures:
        future.add_done_callback(done.put)
    left = len(futures)
    while left:
        try:
            future = done.get(timeout=_WAIT_SECONDS)
        except Empty:
            waiting()
        else:
            left -= 1
            yield future


def _local(
    work: Callable[[Any], T],
    tasks: Mapping[str, Any],
    jobs: int,
    monitor: Monitor,
    waiting: Callable[[], None],
) -> Iterator[tuple[str, T]]:
    from loky import ProcessPoolExecutor

    left, fruitless = dict(tasks), 0
    while before := len(left):
        pool = ProcessPoolExecutor(jobs, env=_ONE_THREAD)
        try:
            with _children_ignoring_interrupts():
                pool.submit(int)  # The first task starts all the workers.
            futures = {pool.submit(work, task): key for key, task in left.items()}
            for future in _as_done(futures, waiting):
                if not isinstance(future.exception(), BrokenExecutor):
                    del left[futures[future]]
                    yield futures[future], future.result()
        except BrokenExecutor:
            pass  # A worker died while the tasks were still being handed out.
        finally:
            pool.shutdown(kill_workers=bool(left))
        fruitless = fruitless + 1 if len(left) == before else 0
        if fruitless == _ATTEMPTS:
            raise InputError(_DYING)
        if left:
            monitor.note("A worker stopped, so its unfinished runs start again.")


@contextmanager
def _children_ignoring_interrupts() -> Iterator[None]:
    """Ctrl-C reaches every process, even one that is starting, and only the first should answer."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        # Starting this later, as loky would, lifts the block.
        resource_tracker.ensure_running()
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _dask(
    work: Callable[[Any], T],
    tasks: Mapping[str, Any],
    jobs: int,
    address: str,
    waiting: Callable[[], None],
) -> Iterator[tuple[str, T]]:
    try:
        import distributed
    except ImportError:
        raise InputError("a cluster needs Dask.\nRun: pip install distributed") from None
    with ExitStack() as stack:
        target: Any = address
        if address == "local":
            target = stack.enter_context(
                distributed.LocalCluster(
                    n_workers=jobs,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address="127.0.0.1:0",
                    worker_dashboard_address="127.0.0.1:0",
                    scheduler_kwargs={"dashboard": False},
                    silence_logs=50,
                )
            )
        try:
            client = stack.enter_context(distributed.Client(target, timeout=10))
        except (OSError, ValueError):
            raise InputError(
                f"no Dask scheduler answers at {address}.\nGive its address, as in "
                "tcp://127.0.0.1:8786, or local."
            ) from None
        futures = {client.submit(work, task, pure=False): key for key, task in tasks.items()}
        try:
            for future in _as_done(futures, waiting):
                yield futures[future], future.result()
                # Dask would run it again if its worker died while it was still wanted.
                future.release()
        except distributed.KilledWorker:
            raise InputError(_DYING) from None
