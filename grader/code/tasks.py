"""One graded function of an assignment, with its probes and the solution's results."""

import inspect
import pickle
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from types import CodeType
from typing import TYPE_CHECKING, Any

import numpy as np

from backprop_kit.grader.code.assignment import Function
from backprop_kit.grader.code.comparing import Expected, Result, can_be_compared
from backprop_kit.grader.code.loading.statements import mentions
from backprop_kit.grader.code.messages import flatten, is_key
from backprop_kit.grader.code.probes import Judge, Probe
from backprop_kit.grader.code.random_starts import (
    DRAWS,
    RandomStart,
    is_setting,
)
from backprop_kit.grader.code.sandbox.bench import Batch
from backprop_kit.grader.code.sandbox.runner import pack
from backprop_kit.grader.code.scenarios.scenario import Scenario, borrowing_chance
from backprop_kit.grader.core.errors import KitError

if TYPE_CHECKING:
    from backprop_kit.grader.code.expectations import Expectations


class Task:
    """One graded function: its probes, and what the solution gives on them."""

    scenario: Scenario | None = None

    def __init__(
        self, expectations: "Expectations", function: Function, probes: Sequence[Probe]
    ) -> None:
        self.expectations, self.function = expectations, function
        self.name, self.probes = function.name, probes
        parameters = inspect.signature(expectations.function(self.name)).parameters
        self.arguments = [name for name in parameters if name != "self"]
        self.takes_self = "self" in parameters
        self.in_place = self.arguments.index(function.in_place) if function.in_place else None
        self._seconds = 0.0  # that the solution took over the probes

    unpack = staticmethod(pickle.loads)

    @cached_property
    def judge(self) -> Judge | None:
        """The instructor's, or the kit's own if this function only draws random numbers."""
        expectations = self.expectations
        judge: Judge | None = expectations.probing.get("JUDGES", {}).get(self.name)
        if judge or not expectations.may_be_random or not self._starts_from_nothing:
            return judge
        if not all(expectations.tasks[name]._starts_from_nothing for name in self.helpers):
            return None
        draws = map(self.results_of, expectations.shaken_solutions(self.name))
        first, second = next(draws), next(draws)
        if all(map(Expected.same_as, first, second)):
            return None
        start = RandomStart(self.function, [first, second, *islice(draws, DRAWS - 2)])
        return start if start.is_plain else None

    @property
    def _starts_from_nothing(self) -> bool:
        return all(is_setting(v) for n in range(len(self.probes)) for v in self.given(n).values())

    def results_of(self, solution: Mapping[str, Any]) -> list[Expected]:
        """What a variant of the solution gives, which must not raise."""
        try:
            with borrowing_chance(), np.errstate(all="ignore"):
                return [self.solve(n, solution) for n in range(len(self.probes))]
        except Exception as error:
            raise self.expectations.assignment.fault(error, "probes.py") from error

    @cached_property
    def packed(self) -> list[bytes]:
        try:
            return [pack(probe.args) for probe in self.probes]
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            where = self.expectations.assignment.folder / "probes.py"
            raise KitError(f"{where}: {self.name}'s arguments can't be sent: {error}") from None

    @cached_property
    def batch(self) -> Batch:
        """The probes as calls. An argument that may be changed can stand for a result like it."""
        n = self.in_place
        outline = self.expected[0].outline
        given = None if n is None else flatten(self.probes[0].args[n])[0]
        alike = given == outline or (any(map(is_key, outline)) and {*(given or ())} == {*outline})
        return Batch(self.name, n if alike else None, self.packed, self._seconds)

    def calls(self, arguments: Sequence[Sequence[object]]) -> Batch:
        return self.batch._replace(calls=[pack(args) for args in arguments])

    def solve(self, n: int, solution: Mapping[str, Any] | None = None) -> Expected:
        args = self.unpack(self.packed[n])
        result = (solution or self.expectations.solution)[self.name](*args)
        if result is None and self.in_place is not None:
            result = args[self.in_place]
        return Expected(result, self.probes[n])

    def as_solved(self, n: int) -> Any:
        """The solution's result, in its own types."""
        return self.expectations.solution[self.name](*self.unpack(self.packed[n]))

    def given(self, n: int) -> dict[str, Any]:
        """What the function has to work on, by name."""
        return dict(zip(self.arguments, self.probes[n].args, strict=False))

    @cached_property
    def bulk(self) -> list[int]:
        """How many numbers each probe holds."""
        return [len(flatten(probe.args)[1]) // 8 for probe in self.probes]

    @cached_property
    def expected(self) -> list[Expected]:
        assignment, start = self.expectations.assignment, time.thread_time()
        try:
            results = [self.solve(n) for n in range(len(self.probes))]
        except KitError:
            raise
        except Exception as error:
            raise assignment.fault(error, "probes.py") from error
        self._seconds = time.thread_time() - start
        for result in results:
            if not can_be_compared(result):
                raise KitError(
                    f"{assignment.folder / 'solution.py'}: {self.name} returns what can't be "
                    "compared; return finite numbers, arrays and texts, alone or in lists, "
                    "tuples and dicts"
                )
        return results

    def wrong(self, results: Sequence[Result]) -> list[int]:
        """The probes that these results fail."""
        pairs = enumerate(zip(self.expected, results, strict=True))
        return [n for n, (right, result) in pairs if right.differences(result)]

    @cached_property
    def helpers(self) -> set[str]:
        """The graded functions that the solution of this one calls, directly or not."""
        reached, waiting = set(), [self.name]
        while waiting:
            name = waiting.pop()
            code = getattr(self.expectations.solution.get(name), "__code__", None)
            if name not in reached and isinstance(code, CodeType):
                reached.add(name)
                waiting += mentions(code)
        return reached.intersection(self.expectations.tasks) - {self.name}


class ScenarioTask(Task):
    """A name that a scenario yields. Each of those yields is a probe."""

    scenario: Scenario

    def __init__(
        self, expectations: "Expectations", function: Function, scenario: Scenario
    ) -> None:
        self.scenario, self.positions = scenario, scenario.positions(function.name)
        super().__init__(expectations, function, [scenario.probes[n] for n in self.positions])

    @cached_property
    def batch(self) -> Batch:
        return Batch(self.name, None, self.positions, self.scenario.seconds, self.scenario.script)

    def solve(self, n: int, solution: Mapping[str, Any] | None = None) -> Expected:
        if solution:
            return self.scenario.solve(self.positions[n], solution)
        return Expected(self.as_solved(n), self.probes[n])

    def as_solved(self, n: int) -> Any:
        return self.scenario.values[self.positions[n]]

    def given(self, n: int) -> dict[str, Any]:
        return self.scenario.attributes[self.positions[n]] | super().given(n)

    @cached_property
    def helpers(self) -> set[str]:
        return set(self.scenario.helpers.get(self.name, ())) - {self.name}
