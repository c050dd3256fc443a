"""A Dask cluster as a pool of workers. Jobs carry all that they need, so no disk is shared."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from backprop_kit.grader.code.sandbox.choosing import protection
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.workers import Workers

SECONDS_TO_CONNECT, SECONDS_WITHOUT_WORKERS = 10, 60


def protections(address: str, sandbox: str = "", trusted: bool = False) -> str:
    """What the workers themselves say of their guards."""
    with _client(address) as client:
        said = Counter(client.run(protection, sandbox, trusted).values())
    lines = [f"On {count} of the cluster's workers: {line}" for line, count in said.items()]
    return (
        "\n".join(lines)
        or "Protection: the cluster has no workers yet; each will confine code or refuse it."
    )


@contextmanager
def connected(address: str) -> Iterator[Workers]:
    client = _client(address)
    from distributed import KilledWorker
    from distributed.comm.core import CommClosedError

    threads, asked, last_worker = 0, 0.0, time.monotonic()

    def room() -> int:
        nonlocal threads, asked, last_worker
        if time.monotonic() - asked > 1:
            if client.status != "running":
                raise CancelledError
            threads, asked = sum(client.nthreads().values()), time.monotonic()
            last_worker = asked if threads else last_worker
            if asked - last_worker > SECONDS_WITHOUT_WORKERS:
                raise KitError(
                    f"--scheduler {address}: it has no workers. Start some and run again."
                )
        return 3 * max(threads, 1)

    try:
        with client:
            yield Workers(client.get_executor(pure=False), room, (KilledWorker,))
    except (CancelledError, CommClosedError):
        raise KitError(
            f"--scheduler {address}: the connection was lost. Run again to go on."
        ) from None


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise KitError(
            '--scheduler needs Dask; in the kit\'s clone: pip install ".[cluster]"'
        ) from None
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise KitError(
            f"--scheduler {address}: no Dask scheduler answers there ({error})."
        ) from None
