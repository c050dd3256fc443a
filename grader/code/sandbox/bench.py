"""Make the grader's calls on a student's loaded code, in the child."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.loading.failures import SCRATCH, failure
from backprop_kit.grader.code.loading.loader import Loader
from backprop_kit.grader.code.messages import (
    MOST_BYTES,
    Bulletin,
    CallResult,
    Doing,
    Numbers,
    Reply,
    TracedCall,
    flatten,
)
from backprop_kit.grader.code.sandbox import scratch
from backprop_kit.grader.code.scenarios.playing import Play, Yielded
from backprop_kit.grader.code.scenarios.script import ScenarioScript
from backprop_kit.grader.code.scenarios.tracing import arrays_in

MOST_TRACED = 3000  # calls in one play


class Batch(NamedTuple):
    """The calls of one function: packed lists of arguments, or positions of a script's yields."""

    function: str
    in_place: int | None
    calls: Sequence[Any]
    usual: float = 0  # the seconds that the solution takes over them
    script: ScenarioScript | None = None

    def only(self, numbers: Iterable[int]) -> "Batch":
        return self._replace(calls=[self.calls[n] for n in numbers])


@dataclass
class Bench:
    space: dict[str, Any]
    loader: Loader
    send: Callable[[object], None]

    def outcomes(self, batch: Batch) -> Iterator[CallResult]:
        """Make each call only when its outcome is asked for."""
        if not batch.script:
            function = self.space.get(batch.function)
            for args in batch.calls:
                yield call(function, pickle.loads(args), batch.in_place, self.loader)
            return
        results, found = enumerate(Play(batch.script, self.space).results()), {}
        for position in batch.calls:
            while position not in found:
                n, yielded = next(results)
                if n in batch.calls:
                    found[n] = self.outcome(yielded)
            yield found[position]

    def outcome(self, yielded: Yielded) -> CallResult:
        try:
            if not yielded.setback:
                return CallResult(*flatten(yielded.value))
            error, blamed, _ = yielded.setback
        except BaseException as raised:
            error, blamed = raised, ""
        return CallResult(failure=failure(error, self.loader.failed), blamed=blamed)


# What a request has the child do. A confined child knows only the modules that its server imported.
Handler = Callable[[Bench, Sequence[Batch], Any], None]


def make_calls(bench: Bench, batches: Sequence[Batch], _: object) -> None:
    for batch in batches:
        bench.send(Reply(list(bench.outcomes(batch)), scratch.is_overfull(SCRATCH)))


def converse(bench: Bench, batches: Sequence[Batch], request: tuple[Handler, object]) -> None:
    handler, argument = request
    handler(bench, batches, argument)
    bench.send(Bulletin())


class Directions(NamedTuple):
    """How to play a scenario."""

    stopped: frozenset[int | str]  # the statements and functions that ended an earlier attempt
    # To trace the scenario's own calls, and these functions wherever they are called.
    traced: frozenset[str]


def play_scenario(bench: Bench, batches: Sequence[Batch], directions: Directions) -> None:
    assert batches[0].script
    play = _Announced(batches[0].script, bench, directions)
    outcomes = list(map(bench.outcome, play.results()))
    bench.send(Reply(outcomes, scratch.is_overfull(SCRATCH), play.trace))


class _Announced(Play):
    """Tells the grader what it is about to do, so that a hang costs only the function at fault."""

    def __init__(self, script: ScenarioScript, bench: Bench, directions: Directions) -> None:
        super().__init__(script, bench.space)
        self.bench, self.directions = bench, directions
        self.trace: list[TracedCall] = []
        self._doing: int | str = ""
        self._room = MOST_BYTES // 2

    def begin(self, step: int) -> None:
        self._announce(step)

    def _announce(self, doing: int | str) -> None:
        if doing in self.directions.stopped:
            raise StoppedEarlier(doing)
        if doing != self._doing and len(self.callers) <= 1:
            self._doing = doing
            self.bench.send(Doing(doing))

    def call(self, name: str, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        self._announce(name)
        traced = self.directions.traced
        wanted = name in traced if self.callers[1:] else bool(traced)
        if not wanted or len(self.trace) >= MOST_TRACED or self._room < 0:
            return function(*args)
        before, result, raised = self._numbers([args]), None, True
        try:
            result, raised = function(*args), False
            return result
        finally:
            after = self._numbers([args, result])
            if self._room >= 0:
                caller = self.callers[0] if self.callers[1:] else ""
                self.trace.append(TracedCall(name, self.place, caller, before, after, raised))

    def _numbers(self, value: object) -> list[Numbers]:
        found = [Numbers(path, a.shape, a.tobytes()) for path, a in arrays_in(value).items()]
        self._room -= sum(len(numbers.data) + 100 for numbers in found)
        return found


class StoppedEarlier(RuntimeError):
    """Stands for the hang or the crash that a statement or a function caused in an earlier play."""

    def __init__(self, doing: int | str) -> None:
        what = doing if isinstance(doing, str) else "an earlier call"
        super().__init__(f"{what} ran too long, or ended the program")


def call(
    function: Callable[..., object] | None, args: list[Any], in_place: int | None, loader: Loader
) -> CallResult:
    """Call a function. One that works in place may leave its result in that argument."""
    try:
        before = list(map(_snapshot, args))
        result = function(*args)  # type: ignore[misc]
        if result is None and in_place is not None:
            result = args[in_place]
        outline, numbers = flatten(result)
        if (after := list(map(_snapshot, args))) == before:
            return CallResult(outline, numbers)
        changed = {
            n: flatten(arg)[1] if type(arg) is np.ndarray else b""
            for n, arg in enumerate(args)
            if _differs(before[n], after[n])
        }
        return CallResult(outline, numbers, changed)
    except BaseException as error:
        return CallResult(failure=failure(error, loader.failed))


def _snapshot(value: object) -> object:
    if type(value) is np.ndarray:
        return value.shape, value.dtype, value.tobytes()
    if isinstance(value, (list, tuple)):
        return list(map(_snapshot, value))
    if isinstance(value, dict):
        return [[key, _snapshot(item)] for key, item in value.items()]
    return value if isinstance(value, (str, int, float)) else None


def _differs(before: Any, after: Any) -> bool:
    """Adding to an entry and taking it away again leaves a rounding error, which is no change."""
    if before == after:
        return False
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return any(map(_differs, before, after))
    if isinstance(before, tuple) and isinstance(after, tuple) and before[:2] == after[:2]:
        old, new = (np.frombuffer(data, kind) for _, kind, data in (before, after))
        return not np.allclose(old, new, rtol=1e-9, atol=1e-12)
    return True
