"""The lasting pool of processes that does heavy work, and never opens the store."""

import gc
import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from threading import Thread

from threadpoolctl import threadpool_limits


def use_one_thread() -> None:
    """Sums must run in one order to repeat exactly, so parallelism is only across jobs."""
    os.environ.update(
        dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    )
    threadpool_limits(1)


def collect_garbage_seldom() -> None:
    """winnow makes few cycles, and each search for them walks through all that is held."""
    gc.set_threshold(100_000)


def cores() -> int:
    """How many processors this process may use, up to the eight that a pool takes."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, 8)


def process_pool() -> ProcessPoolExecutor:
    """Spawned, because a fork would copy the locks of Faust's threads and the store's sockets."""
    return ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn"), _prepare_for_jobs)


def end_pool(pool: ProcessPoolExecutor) -> None:
    """End the pool, and every other process that this one has spawned, at once."""
    for process in multiprocessing.active_children():
        process.kill()
    pool.shutdown(cancel_futures=True)
    gc.collect()  # Its semaphores are freed with it, and a worker's exit skips the usual sweep.


def _prepare_for_jobs() -> None:
    os.nice(10)
    prepare_process()


def prepare_process() -> None:
    """Make this process, which another has spawned, repeat its sums and end with its parent."""
    use_one_thread()
    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    """A parent that is killed with -9 cannot end its pool."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
