"""All that the grader knows of an assignment: its probes, and the right results."""

import hashlib
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import count, islice
from typing import Any

import numpy as np

from backprop_kit.grader.code.assignment import CodeAssignment
from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.diagnosis.models import Models
from backprop_kit.grader.code.probes import Probe
from backprop_kit.grader.code.random_starts import (
    shaken,
    unseeded,
)
from backprop_kit.grader.code.scenarios.scenario import Scenario, borrowing_chance
from backprop_kit.grader.code.scenarios.script import prepare
from backprop_kit.grader.code.tasks import ScenarioTask, Task
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.text.translation import Inline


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
        return _find(self.solution, name)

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
            _replace(space, name, shaken(_find(space, name), seeds))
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
                _replace(fresh, name, helper)
            return fresh
        space = dict(self.solution)
        for name, function in self.solution.items():
            if inspect.isfunction(function) and function.__globals__ is self.solution:
                space[name] = type(function)(
                    function.__code__, space, name, function.__defaults__, function.__closure__
                )
                space[name].__kwdefaults__ = function.__kwdefaults__
        space.update(helpers)
        return space


def _find(space: Mapping[str, Any], name: str) -> Callable[..., Any]:
    holder, _, short = name.rpartition(".")
    found: Callable[..., Any] = getattr(space[holder], short) if holder else space[name]
    return found


def _replace(space: dict[str, Any], name: str, function: Callable[..., Any]) -> None:
    holder, _, short = name.rpartition(".")
    if not holder:
        space[name] = function
    elif isinstance(inspect.getattr_static(space[holder], short), staticmethod | classmethod):
        setattr(space[holder], short, staticmethod(function))
    else:
        setattr(space[holder], short, function)
