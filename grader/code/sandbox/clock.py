"""Watch a child's time, memory, threads and files."""

import contextlib
import sys
import time
from typing import Any, Literal

from msgspec import Struct

from backprop_kit.grader.code.sandbox.processes import TICK, Sandbox
from backprop_kit.grader.code.sandbox.scratch import is_overfull

MOST_THREADS = 128


class Stop(Struct, frozen=True):
    """Why a child gave no answer."""

    cause: Literal["time", "memory", "disk", "threads", "garbled", "exit"]
    code: int = 0


class Stopped(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Clock:
    """The time that a child has spent computing or asleep. Waiting for a busy core is free."""

    def __init__(self, pid: int, sandbox: Sandbox) -> None:
        self.pid, self.sandbox = pid, sandbox
        self.due = time.monotonic() + TICK
        self.spent = 0.0
        self._computed: float | None = None

    def tick(self) -> None:
        """Look at the child, if that is due. Code that answers at once is never looked at."""
        if time.monotonic() < self.due:
            return
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            # On Windows a virtual environment's python.exe only launches the real one.
            process = (process.children() or [process])[0] if sys.platform == "win32" else process
            computed = sum(process.cpu_times()[:2])
            step = 0 if self._computed is None else computed - self._computed
            # In WebAssembly the code has no threads, and the host has some for each core.
            if not self.sandbox.is_foreign and process.num_threads() > MOST_THREADS:
                raise Stopped(Stop("threads"))
            if _wants_a_core(process, step):
                self.spent += step / self.sandbox.slowdown
            else:
                self.spent += max(step / self.sandbox.slowdown, TICK)
            self._computed = computed
            if not self.sandbox.limits_memory and process.memory_info().rss > self.sandbox.memory:
                raise Stopped(Stop("memory"))
        if is_overfull(str(self.sandbox.scratch)):
            raise Stopped(Stop("disk"))
        self.due = time.monotonic() + TICK


def _wants_a_core(process: Any, computed: float) -> bool:
    """Whether any thread is computing or waiting its turn.

    Only Linux tells that from sleeping. Elsewhere the sign is some computing since the last look.
    """
    import psutil

    if sys.platform != "linux":
        return computed > TICK / 10
    try:
        states = {psutil.Process(thread.id).status() for thread in process.threads()}
    except psutil.NoSuchProcess:  # a thread has just finished its work
        return True
    return bool(states & {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP})
