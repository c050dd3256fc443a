"""What a student's later steps say about an earlier box: they were worked from what it holds."""

import math
from collections.abc import Mapping

from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.trace.graph import Graph

# In units of the last digit: rounding leaves a step this near to its rule, and never so far.
NEAR, FAR = 1.5, 3


class LaterSteps:
    """The steps of one problem, on the best readings of its boxes."""

    def __init__(self, problem: Exercise, written: Mapping[str, str]) -> None:
        self.graph, self.unit, truth = Graph({}), 0.0, {}
        if isinstance(problem, Traced):
            self.graph, self.unit, truth = problem.graph, 10.0**-problem.decimals, problem.truth
        numbers = {name: read_number(written[name]) for name in written.keys() & self.graph.steps}
        own = {name: float(number.value) for name, number in numbers.items() if number}
        self.values = truth | own
        self.workings = {name: self.graph.behind([name], own) for name in own}
        self.users: dict[str, set[str]] = {}
        for name, working in self.workings.items():
            for step in working:
                for parent in self.graph.steps[step].parents:
                    self.users.setdefault(parent, set()).add(name)

    def favouring(self, name: str, one: str, other: str) -> set[str]:
        """The later answers that follow if the box holds `one`, and not if it holds `other`."""
        if not other:
            return set()
        return {
            later
            for later in self.users.get(name, ())
            if self._gap(later, name, one) <= NEAR and self._gap(later, name, other) > FAR
        }

    def worked(self, name: str, instead: Mapping[str, float] = {}) -> float:
        """What a step comes to from the student's earlier values."""
        values = {**self.values, **instead}
        try:
            for step in self.workings[name]:
                values[step] = self.graph.steps[step].rule.value(values)
            return float(values[name])
        except (ArithmeticError, ValueError):  # a reading may be outside a rule's domain
            return math.inf

    def _gap(self, later: str, name: str, text: str) -> float:
        number = read_number(text)
        worked = self.worked(later, {name: float(number.value)}) if number else math.inf
        return float(abs(worked - self.values[later]) / self.unit)
