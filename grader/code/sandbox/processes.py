"""What every sandbox is: a scratch folder, and the means to start one child in it at a time."""

import contextlib
import os
import site
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from backprop_kit.grader.code.sandbox import scratch, trial

TICK = 0.05  # seconds between two looks at a child

_PASSED_ON = ("PYTHONHOME", "LD_LIBRARY_PATH", "SYSTEMROOT", "PATH", "PYTHONPYCACHEPREFIX")


class Channel(Protocol):
    """As much of a socket as is needed. Either call raises TimeoutError after a tick."""

    def send(self, data: memoryview, /) -> int: ...

    def recv(self, size: int, /) -> bytes: ...


class Process(NamedTuple):
    """A started child. `end` kills it, and gives its exit code if told to wait for that."""

    pid: int
    channel: Channel
    end: Callable[[bool], int]


class Sandbox(ABC):
    """A fault of its own is a GraderError, and never reaches a mark."""

    protection: str  # one line that says which guards are in force
    limits_memory = True  # or else the grader has to watch it
    is_foreign = False  # it has a Python and libraries of its own, which are not the grader's
    slowdown = 1.0  # how many of its seconds count as one

    def __init__(self, memory: int) -> None:
        self.memory = memory
        self.preload = 0  # a bit for each slow library that an earlier child imported
        self._temporary = tempfile.TemporaryDirectory(
            prefix="backprop-kit-", ignore_cleanup_errors=True
        )
        self.folder = Path(self._temporary.name).resolve()
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        (self.scratch / trial.BAIT).touch()

    @abstractmethod
    def prove(self) -> None:
        """Wait until it has passed its trial. GraderError if it fails."""

    @abstractmethod
    def _next_child(self) -> Process: ...

    @abstractmethod
    def _stop(self) -> str:
        """End what starts the children, and give the last line of any complaint that it made."""

    def start(self) -> Process:
        """A fresh child in an empty folder. The one before must have been ended."""
        process = self._next_child()
        scratch.empty(str(self.scratch))  # only now is the one before certainly dead
        return process

    def close(self) -> None:
        self._stop()
        with contextlib.suppress(OSError):
            scratch.empty(str(self.scratch))
        self._temporary.cleanup()

    def _python(
        self, module: str, args: Iterable[object], **options: Any
    ) -> "subprocess.Popen[bytes]":
        """Start a module with none of the grader's environment, which may hold secrets."""
        paths = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        environment |= dict.fromkeys(("HOME", "TMPDIR", "TEMP"), str(self.scratch))
        environment |= {f"{name}_NUM_THREADS": "1" for name in ("OPENBLAS", "OMP", "MKL")}
        environment |= {
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, paths)),
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "MALLOC_ARENA_MAX": "1",  # or each thread would reserve 64 MiB of the memory limit
        }
        command = [sys.executable, "-P", "-m", f"{__package__}.{module}", *map(str, args)]
        options = {"cwd": self.scratch, "env": environment, **options}
        return subprocess.Popen(command, **options)


def last_line(complaint: bytes) -> str:
    return complaint.decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")
