"""A pool of workers, and the one on this computer's own cores."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple


class Workers(NamedTuple):
    executor: Executor
    room: Callable[[], int]  # how many batches to keep under way
    deaths: tuple[type[BaseException], ...]  # how it tells that a worker died


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else min(os.cpu_count() or 1, 60)


@contextmanager
def local(workers: int) -> Iterator[Workers]:
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    executor = ProcessPoolExecutor(workers, context, initializer=follow_parent)
    try:
        yield Workers(executor, lambda: 2 * workers, (BrokenExecutor,))
    except KeyboardInterrupt:  # a pool that was only half started would never tell them to end
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        executor.shutdown(cancel_futures=True)


def follow_parent() -> None:
    """End with the run, however it ends: a worker left behind would hold the folder's lock."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers already fill the cores
    gc.freeze()  # or a collection would copy every page that it shares with its parent
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
