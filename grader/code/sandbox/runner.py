"""Talk to the child that runs one submission, and replace it when it hangs or dies."""

import contextlib
import io
import pickle
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Self

import numpy as np

from backprop_kit.grader.code.comparing import Result
from backprop_kit.grader.code.loading.loader import SLOW_LIBRARIES
from backprop_kit.grader.code.loading.sources import Sources
from backprop_kit.grader.code.messages import (
    Bulletin,
    CallResult,
    Doing,
    Loaded,
    Reply,
    Running,
    TracedCall,
)
from backprop_kit.grader.code.sandbox import bench
from backprop_kit.grader.code.sandbox.bench import Batch
from backprop_kit.grader.code.sandbox.clock import Stop, Stopped
from backprop_kit.grader.code.sandbox.connection import Connection
from backprop_kit.grader.code.sandbox.processes import Sandbox

IMPORT_SECONDS = 20.0  # a first import may have a large library to compile
MOST_SKIPS = 4
SLOWEST = 100  # how many times the solution's time any right code may be expected to take

_LATE_IMPORT = re.compile(r"(?m)^[ \t]+(?:from|import) (?!(?:math|os|sys|time|numpy)\b)")


class _Packer(pickle.Pickler):
    """Pickles arrays in a form that loads in a third of the time of NumPy's own."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is not np.ndarray or value.dtype.kind not in "fiub":
            return NotImplemented
        if (
            value.dtype == int and value.size
        ):  # in the child's own usual width, which it can index by
            return np.array, (value.tolist(),)
        return np.ndarray, (value.shape, value.dtype.str, bytearray(value.tobytes()))


def pack(args: Sequence[object]) -> bytes:
    file = io.BytesIO()
    _Packer(file, 5).dump(list(args))
    return file.getvalue()


def _is_out_of_memory(outcome: CallResult) -> bool:
    return outcome.failure is not None and outcome.failure.kind == "MemoryError"


def _checked(reply: object, count: int) -> Reply:
    if not isinstance(reply, Reply) or len(reply.outcomes) != count:
        raise Stopped(Stop("garbled"))
    if any(len(outcome.numbers) % 8 for outcome in reply.outcomes):
        raise Stopped(Stop("garbled"))
    if any(map(_is_out_of_memory, reply.outcomes)):
        raise Stopped(Stop("memory"))
    if reply.overfull:
        raise Stopped(Stop("disk"))
    return reply


class Run:
    """One submission at work. Raises Stopped if even its loading can't be finished."""

    def __init__(
        self, sandbox: Sandbox, sources: Sources, graded: Sequence[str], seconds: float
    ) -> None:
        self.sandbox, self.sources, self.graded, self.seconds = sandbox, sources, graded, seconds
        self.cells = [cell.source for cell in sources.cells]
        self.loaded = Loaded({})
        self._skip: set[int] = set()
        self._connection: Connection | None = None
        self._used = False
        self._hung: dict[str, Stop] = {}  # the functions in which time or memory may have run out
        self._sound: set[str] = set()  # those that another got through
        self._stopped: dict[int | str, Stop] = {}  # a scenario's statements and functions
        self._doing: int | str | None = None  # which of them is running

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.end()

    def followed_by(self, source: str) -> "Run":
        """End the child, and give a run of the same work with this code added to it."""
        self.end()
        run = Run(self.sandbox, self.sources.followed_by(source), self.graded, self.seconds)
        run._hung, run._sound = dict(self._hung), set(self._sound)  # no hang is sat out again
        return run

    def ask(self, batches: Sequence[Batch]) -> list[list[CallResult] | Stop]:
        """The outcomes of each batch. What stops one batch does not touch the others."""
        if batches[0].script:
            played = self._play(batches, ())
            return [self._share(played, batch) for batch in batches]
        answers: list[list[CallResult] | Stop] = []
        while waiting := batches[len(answers) :]:
            request = bench.make_calls, waiting, None
            if fresh := not self._connection:
                self._load(request)
            try:
                if not fresh:
                    self._child.send(request, self.seconds)
                for batch in waiting:
                    answers.append(outcomes := self._answer(batch))
                    self._used = True
                    if not any(outcome.failure for outcome in outcomes):
                        self._sound.update(self._reach(batch.function))
            except Stopped as stopped:
                stop = self._ended_by(stopped)
                # An earlier function may have left the memory or the disk full: try once afresh.
                if stop.cause == "time" or not self._used:
                    answers.append(self._blame(batches[len(answers)].function, stop))
        return answers

    def results(self, batch: Batch) -> list[Result] | None:
        """Further calls, once the submission has been through its probes; None if it stops."""
        try:
            [answer] = self.ask([batch])
        except Stopped:
            return None
        return None if isinstance(answer, Stop) else [Result(outcome) for outcome in answer]

    def trace(self, batch: Batch, names: Collection[str]) -> list[TracedCall]:
        """The calls that this batch's scenario makes, and all those of these functions."""
        with contextlib.suppress(Stopped):
            if isinstance(played := self._play([batch], names), Reply):
                return played.trace
        return []

    def converse(
        self, handler: bench.Handler, batches: Sequence[Batch], request: object, seconds: float
    ) -> Iterator[bytes]:
        """What a handler tells from a child of its own, until it ends or is stopped."""
        self.end()
        try:
            with contextlib.suppress(Stopped):
                self._load((bench.converse, batches, (handler, request)))
                clock = self._child.clock()
                while isinstance(note := self._child.receive(seconds, clock), Bulletin):
                    if note.data is None:
                        return
                    yield note.data
        finally:
            self.end()

    def _play(self, batches: Sequence[Batch], traced: Collection[str]) -> Reply | Stop:
        """Play a scenario, and again without each statement or function that stops it."""
        while True:
            directions = bench.Directions(frozenset(self._stopped), frozenset(traced))
            request = bench.play_scenario, batches[:1], directions
            if fresh := not self._connection:
                self._load(request)
            self._doing = None
            try:
                if not fresh:
                    self._child.send(request, self.seconds)
                return self._follow_play(batches[0])
            except Stopped as stopped:
                stop = self._ended_by(stopped)
                if stop.cause != "time" and not fresh:
                    continue
                doing, most = self._doing, len(self.graded) + MOST_SKIPS
                if doing is None or doing in self._stopped or len(self._stopped) >= most:
                    return stop
                if isinstance(doing, str):
                    stop = self._blame(doing, stop)
                self._stopped[doing] = stop

    def _follow_play(self, batch: Batch) -> Reply:
        """Each function has its own time, and the scenario's other work has as much."""
        assert batch.script
        spent: dict[str, float] = defaultdict(float)
        clock, payer, since, allowed = self._child.clock(), "", 0.0, self.seconds
        receive = self._child.receive
        while isinstance(reply := receive(since + allowed - spent[payer], clock), Doing):
            spent[payer] += clock.spent - since
            if isinstance(reply.what, str) and reply.what not in self.graded:
                raise Stopped(Stop("garbled"))
            self._doing, since = reply.what, clock.spent
            payer = reply.what if isinstance(reply.what, str) else ""
            allowed = self._patience(payer, batch.usual) if payer else self.seconds
        self._doing = None
        for outcome in reply.outcomes if isinstance(reply, Reply) else ():
            if _is_out_of_memory(outcome) and outcome.blamed in self.graded:
                self._doing = outcome.blamed
        return _checked(reply, len(batch.script.yields))

    def _share(self, played: Reply | Stop, batch: Batch) -> list[CallResult] | Stop:
        """One function's part of a play."""
        if isinstance(played, Stop) or batch.function in self._stopped:
            return played if isinstance(played, Stop) else self._stopped[batch.function]
        outcomes = [played.outcomes[position] for position in batch.calls]
        kinds = {outcome.failure and outcome.failure.kind for outcome in outcomes}
        if self._stopped and kinds == {bench.StoppedEarlier.__name__}:
            return self._stopped.get(outcomes[0].blamed) or next(iter(self._stopped.values()))
        return outcomes

    def _reach(self, function: str) -> tuple[str, ...]:
        return self.loaded.functions[function].reach

    def _doom(self, function: str) -> Stop | None:
        """How another function was stopped, perhaps in a helper that this one calls too."""
        suspects = (name for name in self._reach(function) if name not in self._sound)
        return next(filter(None, map(self._hung.get, suspects)), None)

    def _blame(self, function: str, stop: Stop) -> Stop:
        if stop.cause in ("time", "memory"):
            stop = self._doom(function) or stop
            self._hung |= dict.fromkeys(self._reach(function), stop)
        return stop

    def _patience(self, function: str, usual: float) -> float:
        """A shared helper must not cost the whole limit once for each of its callers."""
        if not self._doom(function):
            return self.seconds
        share = 3 if any(map(_LATE_IMPORT.search, self.cells)) else 30
        return min(self.seconds, max(self.seconds / share, SLOWEST * usual))

    def _answer(self, batch: Batch) -> list[CallResult]:
        reply = self._child.receive(
            self._patience(batch.function, batch.usual), self._child.clock()
        )
        return _checked(reply, len(batch.calls)).outcomes

    def _load(self, request: tuple[bench.Handler, Sequence[Batch], object]) -> None:
        wanted = {word for batch in request[1] if batch.script for word in batch.script.words}
        while True:
            self._connection, self._used, running = Connection(self.sandbox), False, None
            try:
                programs, files = self.sources.programs, self.sources.files
                work = self.cells, programs, files, self.graded, self._skip, wanted, request
                self._child.send(work, self.seconds)
                clock, allowed = self._child.clock(), self.seconds
                while isinstance(reply := self._child.receive(allowed, clock), Running):
                    running = reply.statement
                    allowed = clock.spent + (IMPORT_SECONDS if reply.importing else self.seconds)
                    allowed = min(allowed, IMPORT_SECONDS + 2 * self.seconds)
                if not isinstance(reply, Loaded) or list(reply.functions) != list(self.graded):
                    raise Stopped(Stop("garbled"))
                break
            except Stopped as stopped:
                stop = self._ended_by(stopped)
                if running is None or running in self._skip or len(self._skip) >= MOST_SKIPS:
                    raise Stopped(stop) from None
                self._skip.add(running)
        self.loaded = reply
        for bit, name in enumerate(SLOW_LIBRARIES):
            self.sandbox.preload |= (name in reply.imported) << bit

    @property
    def _child(self) -> Connection:
        assert self._connection
        return self._connection

    def _ended_by(self, stopped: Stopped) -> Stop:
        """End the child that was stopped, and add its exit code to the cause."""
        return Stop(stopped.stop.cause, self.end(wait=stopped.stop.cause == "exit"))

    def end(self, wait: bool = False) -> int:
        """Kill the child, and give its exit code if told to wait. The next call starts another."""
        child, self._connection = self._connection, None
        return child.end(wait) if child else 0
