"""Talk to the child that runs one submission, and replace it when it hangs or dies."""

import contextlib
import io
import pickle
import re
import sys
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from msgspec import DecodeError, Struct, msgpack

from backprop_kit.grader.code.comparing import Result
from backprop_kit.grader.code.loading.loader import SLOW_LIBRARIES
from backprop_kit.grader.code.loading.sources import Sources
from backprop_kit.grader.code.messages import (
    HEADER,
    MOST_BYTES,
    CallResult,
    Loaded,
    Reply,
    Running,
    framed,
)
from backprop_kit.grader.code.sandbox.processes import Process, Sandbox
from backprop_kit.grader.code.sandbox.scratch import is_overfull

TICK = 0.05
IMPORT_SECONDS = 20.0  # a first import may have a large library to compile
MOST_SKIPS = 4
MOST_THREADS = 128
SLOWEST = 100  # how many times the solution's time any right code may be expected to take

_LATE_IMPORT = re.compile(r"(?m)^[ \t]+(?:from|import) (?!(?:math|os|sys|time|numpy)\b)")
_decode = msgpack.Decoder(Running | Loaded | Reply).decode


class Stop(Struct, frozen=True):
    """Why a child gave no answer."""

    cause: Literal["time", "memory", "disk", "threads", "garbled", "exit"]
    code: int = 0


class Stopped(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Batch(NamedTuple):
    """The calls of one function, each a packed list of arguments."""

    function: str
    in_place: int | None
    calls: list[bytes]
    usual: float = 0  # the seconds that the solution takes over them


class _Packer(pickle.Pickler):
    """Pickles arrays in a form that loads in a third of the time of NumPy's own."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.dtype.kind in "fiub":
            return np.ndarray, (value.shape, value.dtype.char, bytearray(value.tobytes()))
        return NotImplemented


def pack(args: Sequence[object]) -> bytes:
    file = io.BytesIO()
    _Packer(file, 5).dump(list(args))
    return file.getvalue()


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
            if process.num_threads() > MOST_THREADS:
                raise Stopped(Stop("threads"))
            self.spent += step if _wants_a_core(process) else max(step, TICK)
            self._computed = computed
            if not self.sandbox.confined and process.memory_info().rss > self.sandbox.memory:
                raise Stopped(Stop("memory"))
        if is_overfull(str(self.sandbox.scratch)):
            raise Stopped(Stop("disk"))
        self.due = time.monotonic() + TICK


def _wants_a_core(process: Any) -> bool:
    """Whether any thread is computing or waiting its turn. Only Linux tells that from sleeping."""
    import psutil

    if sys.platform != "linux":
        return False
    try:
        states = {psutil.Process(thread.id).status() for thread in process.threads()}
    except psutil.NoSuchProcess:  # a thread has just finished its work
        return True
    return bool(states & {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP})


class Run:
    """One submission at work. Raises Stopped if even its loading can't be finished."""

    def __init__(
        self, sandbox: Sandbox, sources: Sources, graded: Sequence[str], seconds: float
    ) -> None:
        self.sandbox, self.sources, self.graded, self.seconds = sandbox, sources, graded, seconds
        self.cells = [cell.source for cell in sources.cells]
        self.loaded = Loaded({})
        self._skip: set[int] = set()
        self._process: Process | None = None
        self._buffer = bytearray()
        self._used = False
        self._hung: dict[str, Stop] = {}  # the functions in which time or memory may have run out
        self._sound: set[str] = set()  # those that another got through

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.end()

    def ask(self, batches: Sequence[Batch]) -> list[list[CallResult] | Stop]:
        """The outcomes of each batch. What stops one batch does not touch the others."""
        answers: list[list[CallResult] | Stop] = []
        while waiting := batches[len(answers) :]:
            request = [batch[:3] for batch in waiting]
            if fresh := not self._process:
                self._load(request)
            try:
                if not fresh:
                    self._send(request)
                for batch in waiting:
                    answers.append(outcomes := self._answer(batch))
                    self._used = True
                    if not any(outcome.failure for outcome in outcomes):
                        self._sound.update(self._reach(batch))
            except Stopped as stopped:
                code = self.end(wait=stopped.stop.cause == "exit")
                stop = Stop(stopped.stop.cause, code)
                # An earlier function may have left the memory or the disk full: try once afresh.
                if stop.cause == "time" or not self._used:
                    answers.append(self._blame(batches[len(answers)], stop))
        return answers

    def results(self, batch: Batch) -> list[Result] | None:
        """Further calls, once the submission has been through its probes; None if it stops."""
        try:
            [answer] = self.ask([batch])
        except Stopped:
            return None
        return None if isinstance(answer, Stop) else [Result(outcome) for outcome in answer]

    def _reach(self, batch: Batch) -> tuple[str, ...]:
        return self.loaded.functions[batch.function].reach

    def _doom(self, batch: Batch) -> Stop | None:
        """How another function was stopped, perhaps in a helper that this one calls too."""
        suspects = (name for name in self._reach(batch) if name not in self._sound)
        return next(filter(None, map(self._hung.get, suspects)), None)

    def _blame(self, batch: Batch, stop: Stop) -> Stop:
        if stop.cause in ("time", "memory"):
            stop = self._doom(batch) or stop
            self._hung |= dict.fromkeys(self._reach(batch), stop)
        return stop

    def _patience(self, batch: Batch) -> float:
        """A shared helper must not cost the whole limit once for each of its callers."""
        if not self._doom(batch):
            return self.seconds
        share = 3 if any(map(_LATE_IMPORT.search, self.cells)) else 30
        return min(self.seconds, max(self.seconds / share, SLOWEST * batch.usual))

    def _answer(self, batch: Batch) -> list[CallResult]:
        reply = self._receive(self._patience(batch), self._clock())
        if not isinstance(reply, Reply) or len(reply.outcomes) != len(batch.calls):
            raise Stopped(Stop("garbled"))
        if any(len(outcome.numbers) % 8 for outcome in reply.outcomes):
            raise Stopped(Stop("garbled"))
        if any(o.failure and o.failure.kind == "MemoryError" for o in reply.outcomes):
            raise Stopped(Stop("memory"))
        if reply.overfull:
            raise Stopped(Stop("disk"))
        return reply.outcomes

    def _load(self, request: object) -> None:
        while True:
            self._process, self._used, running = self.sandbox.start(), False, None
            try:
                programs, files = self.sources.programs, self.sources.files
                self._send((self.cells, programs, files, self.graded, self._skip, request))
                clock, allowed = self._clock(), self.seconds
                while isinstance(reply := self._receive(allowed, clock), Running):
                    running = reply.statement
                    allowed = clock.spent + (IMPORT_SECONDS if reply.importing else self.seconds)
                    allowed = min(allowed, IMPORT_SECONDS + 2 * self.seconds)
                if not isinstance(reply, Loaded) or list(reply.functions) != list(self.graded):
                    raise Stopped(Stop("garbled"))
                break
            except Stopped:
                self.end()
                if running is None or running in self._skip or len(self._skip) >= MOST_SKIPS:
                    raise
                self._skip.add(running)
        self.loaded = reply
        for bit, name in enumerate(SLOW_LIBRARIES):
            self.sandbox.preload |= (name in reply.imported) << bit

    def _clock(self) -> Clock:
        assert self._process
        return Clock(self._process.pid, self.sandbox)

    def _transfer(self, seconds: float, clock: Clock, outgoing: memoryview | None) -> int:
        """Send or receive some bytes within the child's time, and say how many."""
        assert self._process
        channel = self._process.channel
        if channel.gettimeout() is None:
            channel.settimeout(TICK)
        while True:
            clock.tick()
            if clock.spent > seconds:
                raise Stopped(Stop("time"))
            try:
                if outgoing:
                    return channel.send(outgoing)
                if data := channel.recv(1 << 16):
                    self._buffer += data
                    return len(data)
            except TimeoutError:
                continue
            except OSError:
                pass
            raise Stopped(Stop("exit"))

    def _send(self, message: object) -> None:
        rest, clock = memoryview(framed(pickle.dumps(message, 5))), self._clock()
        while rest:
            rest = rest[self._transfer(self.seconds, clock, rest) :]

    def _receive(self, seconds: float, clock: Clock) -> object:
        while len(self._buffer) < HEADER:
            self._transfer(seconds, clock, None)
        end = HEADER + int.from_bytes(self._buffer[:HEADER], "big")
        if end > MOST_BYTES:
            raise Stopped(Stop("garbled"))
        while len(self._buffer) < end:
            self._transfer(seconds, clock, None)
        message = bytes(self._buffer[HEADER:end])
        del self._buffer[:end]
        try:
            return _decode(message)
        except (DecodeError, UnicodeError, RecursionError):
            raise Stopped(Stop("garbled")) from None

    def end(self, wait: bool = False) -> int:
        """Kill the child, and give its exit code if told to wait. The next call starts another."""
        process, self._process, self._buffer = self._process, None, bytearray()
        return process.end(wait) if process else 0
