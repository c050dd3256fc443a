"""A scenario as the grader knows it: its script, and what happens when the solution plays it."""

import inspect
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from itertools import starmap
from typing import Any, Self

import numpy as np

from backprop_kit.grader.code.assignment import CodeAssignment
from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.loading.statements import mentions
from backprop_kit.grader.code.probes import Probe
from backprop_kit.grader.code.scenarios.playing import Play, Yielded
from backprop_kit.grader.code.scenarios.script import ScenarioScript
from backprop_kit.grader.core.errors import KitError

Space = Mapping[str, Any]


_TURNS = threading.RLock()


@contextmanager
def borrowing_chance() -> Iterator[None]:
    """A play seeds the global generators, which belong to the program that uses the kit."""
    with _TURNS:
        numpys, pythons = np.random.get_state(), random.getstate()
        try:
            yield
        finally:
            np.random.set_state(numpys)
            random.setstate(pythons)


class _Recorder(Play):
    def __init__(self, script: ScenarioScript, space: Space) -> None:
        super().__init__(script, space)
        self.helpers: dict[str, set[str]] = defaultdict(set)
        self.latest: dict[str, dict[str, Any]] = {}  # the arguments of the scenario's own calls
        self.context: dict[str, dict[str, Any]] = {}  # what else each of them worked on
        self._previous: dict[int, tuple[str, dict[str, Any]]] = {}  # each object's last call

    def call(self, name: str, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        for caller in self.callers[:-1]:
            self.helpers[caller].add(name)
        if not self.callers[1:]:
            self.latest[name] = deepcopy(inspect.signature(function).bind(*args).arguments)
            if self.latest[name].pop("self", None) is not None:
                self.context[name] = self._context(name, function, args[0])
                self._previous[id(args[0])] = name, self.latest[name]
        return function(*args)

    def _context(self, name: str, method: Callable[..., Any], owner: object) -> dict[str, Any]:
        """The attributes that the scenario knows of, and the input that a cache was made from."""
        held, words = getattr(owner, "__dict__", {}), self.script.words
        context = {f"self.{key}": deepcopy(held[key]) for key in held if key in words}
        read = mentions(method.__code__) if inspect.isfunction(method) else set()
        earlier, arguments = self._previous.get(id(owner), (name, {}))
        if earlier != name and read & held.keys() - words:
            for key, value in arguments.items():
                now = self.latest[name].get(key, ())
                if isinstance(value, np.ndarray) and not np.array_equal(value, now):
                    context[f"{key} ({earlier})"] = value
        return context


@dataclass
class Scenario:
    """One draw of a scenario. Its lists have an entry for each yield, in their order."""

    script: ScenarioScript
    values: list[Any]
    probes: list[Probe]  # with the arguments of the last call of that name
    attributes: list[dict[str, Any]]  # what else that call worked on, if it is a method's
    helpers: Mapping[str, Collection[str]]  # the graded functions that each one calls
    seconds: float
    # The students' copy has no solution to play. It knows which functions each one rests on.
    rests_on: Mapping[str, Collection[str]] | None = None

    def __post_init__(self) -> None:
        self._stand_in: Space | None = None
        self._rest: Generator[Yielded, None, None] | None = None
        self._so_far: list[Expected | BaseException] = []

    @classmethod
    def of(cls, assignment: CodeAssignment, script: ScenarioScript, solution: Space) -> Self:
        values, probes, attributes, yields = [], [], [], []
        play, start = _Recorder(script, solution), time.thread_time()
        with borrowing_chance():
            for place, name, value, _ in play.yields():
                yields.append((place, name))
                attributes.append(play.context.get(name, {}))
                probes.append(Probe(tuple(play.latest.get(name, {}).values())))
                values.append(deepcopy(value))
        for _, setback in play.setbacks:
            raise assignment.fault(setback.error, "probes.py") from setback.error
        _check_names(assignment, [name for _, name in yields])
        script, seconds = script._replace(yields=tuple(yields)), time.thread_time() - start
        return cls(script, values, probes, attributes, play.helpers, seconds)

    @property
    def is_recorded(self) -> bool:
        return self.rests_on is not None

    def positions(self, name: str) -> list[int]:
        return [n for n, (_, yielded) in enumerate(self.script.yields) if yielded == name]

    def outcomes(self, play: Play) -> list[Expected | BaseException]:
        """What a play gives at each yield."""
        with borrowing_chance():
            return list(map(_outcome, play.results(), self.probes))

    def all_hold(self, play: Play, test: Callable[[int, Expected | BaseException], bool]) -> bool:
        """Whether each yield passes a test. The play ends at the first that doesn't."""
        with borrowing_chance(), closing(play.results()) as results:
            return all(starmap(test, enumerate(map(_outcome, results, self.probes))))

    def solve(self, position: int, space: Space) -> Expected:
        """What a stand-in for the solution gives at a yield. Its play waits there for the next."""
        if self._stand_in is not space or not self._rest:
            if self._rest:
                self._rest.close()
            self._stand_in, self._so_far = space, []
            self._rest = Play(self.script, space).results()
        if probes := self.probes[len(self._so_far) : position + 1]:
            with borrowing_chance():
                self._so_far += [_outcome(next(self._rest), probe) for probe in probes]
        if isinstance(outcome := self._so_far[position], BaseException):
            raise outcome
        return outcome


def _outcome(found: Yielded, probe: Probe) -> Expected | BaseException:
    try:
        return found.setback.error if found.setback else Expected(found.value, probe)
    except ValueError as error:
        return error


def _check_names(assignment: CodeAssignment, yielded: list[str]) -> None:
    where, graded = assignment.folder / "probes.py", assignment.functions
    for name in yielded:
        if name not in graded:
            raise KitError(
                f"{where}: the scenario yields {name!r}, which is not a graded function; "
                f"yield a name and a value, with one of the names {', '.join(graded)}"
            )
    for name in graded:
        if name not in yielded:
            raise KitError(f'{where}: nothing marks {name}; add a line yield "{name}", …')
