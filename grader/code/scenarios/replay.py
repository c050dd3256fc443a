"""Play the solution with what some of the student's functions really gave in place of its own."""

import contextlib
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.comparing import fit, like
from backprop_kit.grader.code.messages import Numbers, Path, TracedCall
from backprop_kit.grader.code.probes import Array
from backprop_kit.grader.code.sandbox.bench import Batch
from backprop_kit.grader.code.sandbox.runner import Run, pack
from backprop_kit.grader.code.scenarios.playing import Play
from backprop_kit.grader.code.scenarios.script import Place, ScenarioScript
from backprop_kit.grader.code.scenarios.tracing import Arrays, arrays_in, put, same

MOST_WORK = 60_000  # calls and comparisons in one replay
REMOTE_WORK = 20  # of a call in the student's process

# For an array that a function of the solution leaves, the path of the student's that stands for it.
# With None the solution's own is kept.
Pairing = Mapping[tuple[str, Path], Path | None]


class StudentCall(NamedTuple):
    nested: bool
    before: Arrays
    after: Arrays
    raised: bool

    @property
    def made(self) -> Arrays:
        return _changed(self.before, self.after)


Compared = tuple[str, Arrays, StudentCall]  # a function, what the solution's made, and its twin


class StudentCalls:
    """The calls that a student's code made, by function and place."""

    def __init__(self, trace: Sequence[TracedCall], run: Run) -> None:
        self.run = run
        self.at: dict[tuple[str, Place], list[StudentCall]] = defaultdict(list)
        self.nested = {(call.caller, call.name) for call in trace}
        for call in trace:
            with contextlib.suppress(ValueError):  # numbers that don't fit their shape
                before, after = _arrays(call.before), _arrays(call.after)
                found = StudentCall(bool(call.caller), before, after, call.raised)
                self.at[call.name, call.place].append(found)


class Replay(Play):
    """`nudged` arrays are altered, to see what depends on them."""

    def __init__(
        self,
        script: ScenarioScript,
        solution: Mapping[str, Any],
        theirs: StudentCalls,
        replaced: Collection[str],
        pairing: Pairing | None = None,
        nudged: Collection[tuple[str, Path]] = (),
    ) -> None:
        super().__init__(script, solution)
        self.theirs, self.replaced = theirs, replaced
        self.pairing, self.nudged = pairing or {}, nudged
        self.compared: list[Compared] = []
        self.given: dict[tuple[str, Place], Arrays] = {}  # to the scenario's own calls
        self._waiting: dict[tuple[str, Place], deque[StudentCall]] = {}
        self._allowance = MOST_WORK

    def _spend(self, work: int) -> None:
        self._allowance -= work
        if self._allowance < 0:
            raise RuntimeError("the solution does not finish with these results")

    def call(self, name: str, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        nested = len(self.callers) > 1
        self._spend(1)
        if nested and name not in self.replaced:
            return function(*args)
        before = arrays_in([args])
        if not nested:
            self.given[name, self.place] = before
        if name not in self.replaced:
            return function(*args)
        if not (twin := self._twin(name, before, nested)):
            return self._remote(name, function, args)
        left = [args, None if twin.raised else function(*args)]
        after = arrays_in(left)
        made = _changed(before, after)
        self.compared.append((name, made, twin))
        for path in [*made, *(path for path in twin.made if path in after and path not in made)]:
            source = self.pairing.get((name, path), path)
            array = twin.after.get(source) if source else None
            if (name, path) in self.nudged:
                array = _nudge(after[path])
            if array is not None and not same(array, after[path]):
                fitted = fit(array, after[path])
                in_place = path in before and not _is_attribute(name, path)
                left = put(left, path, array if fitted is None else fitted, in_place)
        if twin.raised:
            raise RuntimeError(f"the student's {name} raised")
        return left[1]

    def _twin(self, name: str, before: Arrays, nested: bool) -> StudentCall | None:
        """The student's call that matches this one. Within a function, only its input can tell."""
        known = [path for path in before if not _is_attribute(name, path) or self._is_public(path)]
        if (key := (name, self.place)) not in self._waiting:
            self._waiting[key] = deque(self.theirs.at.get(key, ()))
        calls = self._waiting[key]
        for _ in range(len(calls)):  # the one after the last match is the likeliest
            call = calls[0]
            calls.rotate(-1)
            self._spend(1)
            alike = (same(before[path], call.before.get(path, before[path])) for path in known)
            if call.nested == nested and (not nested or all(alike)):
                return call
        return None

    def _is_public(self, path: Path) -> bool:
        return [key for key in path if isinstance(key, str)][-1] in self.script.words

    def _remote(self, name: str, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        """A plain function that the student's code calls in another way is asked directly."""
        if "." in name or (self.callers[0], name) not in self.theirs.nested:
            return function(*args)
        self._spend(REMOTE_WORK)
        results = self.theirs.run.results(Batch(name, None, [pack(args)]))
        if not results or results[0].failure:
            raise RuntimeError(f"the student's {name} gave no result")
        return like(results[0].value, function(*args))


class Nudged(Play):
    """The solution, with all that one function makes altered."""

    def __init__(self, script: ScenarioScript, solution: Mapping[str, Any], name: str) -> None:
        super().__init__(script, solution)
        self.name = name

    def call(self, name: str, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        if name != self.name:
            return function(*args)
        before = arrays_in([args])
        left = [args, function(*args)]
        for path, array in _changed(before, arrays_in(left)).items():
            if array.ndim or not _is_attribute(name, path):  # a count must stay whole
                left = put(left, path, _nudge(array), path in before)
        return left[1]


def _nudge(array: Array) -> Array:
    """Signs change, and a probability stays one."""
    return 0.8 - 0.7 * array


def _is_attribute(name: str, path: Path) -> bool:
    return "." in name and path[:2] == (0, 0) and any(isinstance(key, str) for key in path[2:3])


def _changed(before: Arrays, after: Arrays) -> Arrays:
    return {p: array for p, array in after.items() if not (p in before and same(before[p], array))}


def _arrays(found: Sequence[Numbers]) -> Arrays:
    return {numbers.path: np.frombuffer(numbers.data).reshape(numbers.shape) for numbers in found}
