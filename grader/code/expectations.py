"""All that the grader knows of an assignment: its probes, and the right results."""

import hashlib
import inspect
import pickle
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count, islice
from types import CodeType
from typing import Any

import numpy as np

from backprop_kit.grader.code.assignment import CodeAssignment, Function
from backprop_kit.grader.code.comparing import Expected, Result, can_be_compared
from backprop_kit.grader.code.diagnosis.models import Models
from backprop_kit.grader.code.loading.statements import mentions
from backprop_kit.grader.code.messages import flatten, is_key
from backprop_kit.grader.code.namespaces import copy_calling, find_function, replace_function
from backprop_kit.grader.code.probes import Judge, Probe
from backprop_kit.grader.code.random_starts import (
    DRAWS,
    RandomStart,
    is_setting,
    shaken,
    unseeded,
)
from backprop_kit.grader.code.sandbox.bench import Batch
from backprop_kit.grader.code.sandbox.runner import pack
from backprop_kit.grader.code.scenarios.scenario import Scenario, borrowing_chance
from backprop_kit.grader.code.scenarios.script import prepare
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.text.translation import Inline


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
        return Expected(self.returned(n, solution), self.probes[n])

    def returned(self, n: int, solution: Mapping[str, Any] | None = None) -> Any:
        """What the solution returns, or else leaves in the argument that it works on."""
        args = self.unpack(self.packed[n])
        result = (solution or self.expectations.solution)[self.name](*args)
        if result is None and self.in_place is not None:
            result = args[self.in_place]
        return result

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


class Expectations:
    def __init__(self, assignment: CodeAssignment, seed: str) -> None:
        self.assignment = assignment
        self.solution = assignment.run("solution.py", assignment.solution)
        self.probing = assignment.run("probes.py")
        self.tasks = self._draw(f"graded {seed}")
        own = {edit.id: edit.hint for edit in assignment.settings.mistakes if edit.hint}
        self.hints: dict[str, Inline] = {**HINTS, **own}
        with np.errstate(all="ignore"):  # a faulty assignment is told of before any mark is made
            for task in self.tasks.values():
                _ = task.expected
            if "scenario" in self.probing and self.may_be_random:
                self._check_constructors()
        self.models = Models(assignment, self.tasks, self.probing.get("model"))

    def _draw(self, seed: str) -> dict[str, Task]:
        where = self.assignment.folder / "probes.py"
        number = int.from_bytes(hashlib.sha256(seed.encode()).digest())
        if ("probes" in self.probing) == ("scenario" in self.probing):
            raise KitError(
                f"{where}: it needs a function probes(rng) or a scenario(code, rng), but not both"
            )
        if "scenario" in self.probing:
            return self._play(number)
        if methods := [name for name in self.assignment.functions if "." in name]:
            raise KitError(f"{where}: {methods[0]} is a method, so write a scenario(code, rng)")
        rng = np.random.default_rng(number)
        try:
            drawn = {name: list(calls) for name, calls in self.probing["probes"](rng).items()}
        except Exception as error:
            raise self.assignment.fault(error, "probes.py") from error
        tasks = {}
        for function in self.assignment.settings.functions:
            calls = drawn.get(function.name)
            if not calls or not all(isinstance(call, Probe | tuple) for call in calls):
                raise KitError(f"{where}: give {function.name} a list of tuples of arguments")
            probes = [call if isinstance(call, Probe) else Probe(call) for call in calls]
            tasks[function.name] = Task(self, function, probes)
        return tasks

    def _play(self, seed: int) -> dict[str, Task]:
        assignment, where = self.assignment, self.assignment.folder / "probes.py"
        if not inspect.isgeneratorfunction(self.probing["scenario"]):
            raise KitError(
                f'{where}: the scenario must yield its results, as in yield "name", value'
            )
        source = read_text(where)
        script = prepare(source, str(where), assignment.functions)
        script = script._replace(seed=seed, is_chancy="random" in source + assignment.solution)
        if recording := self.probing.get("RECORDING"):
            scenario = recording.scenario(script)
        else:
            with np.errstate(all="ignore"):
                scenario = Scenario.of(assignment, script, self.solution_with({}))
        return {f.name: ScenarioTask(self, f, scenario) for f in assignment.settings.functions}

    def function(self, name: str) -> Callable[..., Any]:
        """A function or a method of the solution."""
        return find_function(self.solution, name)

    @cached_property
    def may_be_random(self) -> bool:
        drawing = r"random|\b(?:normal|standard_normal|uniform|integers|rand|randn)\("
        return "RECORDING" not in self.probing and bool(
            re.search(drawing, self.assignment.solution)
        )

    def _check_constructors(self) -> None:
        """Students draw random weights in their own ways, so no result may rest on them unseen."""
        for name in self.assignment.to_write:
            if not name.endswith(".__init__") or name in self.tasks:
                continue
            spaces = islice(self.shaken_solutions(name), 2)
            plays = [[task.results_of(space) for task in self.tasks.values()] for space in spaces]
            for task, first, second in zip(self.tasks.values(), *plays, strict=True):
                if not all(map(Expected.same_as, first, second)) and not task.judge:
                    raise KitError(
                        f"{self.assignment.folder / 'probes.py'}: the results of {task.name} rest "
                        f"on the random numbers of {name}. Have the scenario set the weights, or "
                        f"grade {name} too"
                    )

    def shaken_solutions(self, name: str) -> Iterator[dict[str, Any]]:
        """Copies of the solution, which differ in the random numbers of this one function."""
        source, seeds = unseeded(self.assignment.solution), count()
        while True:
            with borrowing_chance():
                np.random.seed(0)
                space = self.assignment.run("solution.py", source)
            replace_function(space, name, shaken(find_function(space, name), seeds))
            yield space

    @cached_property
    def examples(self) -> dict[str, Task]:
        """Probes of the same shapes with other numbers, which feedback may show."""
        return self._draw("shown")

    def solution_with(self, helpers: Mapping[str, Callable[..., Any]]) -> dict[str, Any]:
        """The solution's functions, calling these in place of their own."""
        if "scenario" in self.probing:  # a play may change the solution's classes and variables
            fresh = self.assignment.run("solution.py", self.assignment.solution)
            for name, helper in helpers.items():
                replace_function(fresh, name, helper)
            return fresh
        return copy_calling(self.solution, helpers)
