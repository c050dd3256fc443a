"""Doing a job for each student on every core, or on a Dask cluster, with few in memory at once."""

import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain, islice
from multiprocessing.util import Finalize
from typing import Any, TypeVar

from backprop_kit.grader.course.workers import Workers, cores, local

Job = TypeVar("Job")
Done = TypeVar("Done")
Progress = Callable[[int, int], None]  # how many are done, of how many

BATCH_JOBS, BATCH_BYTES = 8, 2 << 20

_here = threading.local()  # a Dask worker has several threads, and each needs a tool of its own


def spread(
    make: Callable[[], Callable[[Job], Done]],
    jobs: Iterable[Job],
    workers: int | None = None,
    scheduler: str = "",
    weight: Callable[[Job], int] = lambda job: 0,
    most: int = BATCH_JOBS,
) -> Iterator[tuple[Job, Done | None]]:
    """Each job with its result, as they finish; None for a job that kills whoever does it.

    `make` is pickled and called once in each worker, and gives the tool that does a job. If the
    tool has a `close`, that is called when the worker ends. A worker is given `most` jobs at once.
    """
    start = partial(_cluster, scheduler) if scheduler else partial(local, workers or cores())
    work = partial(_do, uuid.uuid4().hex, make)
    batches = _batches(jobs, weight, most)
    for first in batches:  # once, unless a worker dies; and no pool is started for nothing
        suspects: list[Job] = []
        with start() as pool:
            yield from _drain(pool, work, chain([first], batches), suspects)
        for job in suspects:
            killed: list[Job] = []
            with start() as pool:
                yield from _drain(pool, work, iter([[job]]), killed)
            if killed:
                yield job, None


def protection(scheduler: str = "", sandbox: str = "", unconfined: bool = False) -> str:
    """A line on the guards that the workers will run students' code under."""
    if scheduler:
        from backprop_kit.grader.course.cluster import protections

        return protections(scheduler, sandbox, unconfined)
    from backprop_kit.grader.code.sandbox import choosing

    return choosing.protection(sandbox, unconfined)


def _drain(
    pool: Workers,
    work: Callable[[list[Job]], list[Done]],
    batches: Iterator[list[Job]],
    lost: list[Job],
) -> Iterator[tuple[Job, Done]]:
    """Run batches until they end or a worker dies. What was under way then goes into `lost`."""
    running: dict[Future[list[Done]], list[Job]] = {}
    while True:
        for batch in islice(batches, 0 if lost else max(pool.room() - len(running), 0)):
            try:
                running[pool.executor.submit(work, batch)] = batch
            except pool.deaths:
                lost += batch
        if not running:
            return
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            batch = running.pop(future)
            if isinstance(future.exception(), pool.deaths):
                lost += batch
            else:
                yield from zip(batch, future.result(), strict=True)


def _batches(jobs: Iterable[Job], weight: Callable[[Job], int], most: int) -> Iterator[list[Job]]:
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        size += weight(job)
        if len(batch) == most or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _do(run: str, make: Callable[[], Callable[[Any], Any]], batch: list[Any]) -> list[Any]:
    if getattr(_here, "run", None) != run:
        if hasattr(_here, "close"):
            _here.close()
        tool = make()
        _here.close = Finalize(None, getattr(tool, "close", lambda: None), exitpriority=0)
        _here.run, _here.tool = run, tool
    return [_here.tool(job) for job in batch]


def _cluster(address: str) -> AbstractContextManager[Workers]:
    from backprop_kit.grader.course.cluster import connected

    return connected(address)
