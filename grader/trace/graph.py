"""An exercise as a graph of named quantities, each defined once by a rule over its parents."""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from backprop_kit.grader.core.formula import FUNCTIONS, Formula, Functions, Symbol, Values, equation
from backprop_kit.grader.core.site import Site
from backprop_kit.grader.mistakes.mistake import Mistake, WrongRule
from backprop_kit.grader.trace.spans import Span, reach, reach_by_terms

# A mistake is looked for in this many of the unwritten steps behind an answer, the nearest first.
MAX_UNWRITTEN = 48


@dataclass(frozen=True, eq=False)
class Step:
    symbol: Symbol
    rule: Formula
    find_wrong_rules: Callable[[], Iterable[WrongRule]] = tuple
    role: str = ""
    site: Site | None = None
    skill: str = ""
    detour: Formula | None = None  # the rule for a student who wrote this formula's first step
    discrete: bool = False  # a threshold's output, a class or a count
    minor: bool = False  # seldom written down by itself
    derivative: bool = False  # a later step may work it again, whatever was written for it
    other_rules: tuple[Formula, ...] = ()  # as right as the rule, but from other parents

    @cached_property
    def name(self) -> str:
        return self.symbol.name

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return names_in(self.rule)

    @cached_property
    def detour_parents(self) -> tuple[str, ...]:
        return names_in(self.detour) if self.detour else ()

    @cached_property
    def rules(self) -> list[tuple[Formula, tuple[str, ...]]]:
        """Each right rule, with its parents."""
        return [(rule, names_in(rule)) for rule in (self.rule, *self.other_rules)]

    @property
    def turn(self) -> int:
        return self.site.turn if self.site else 0


Reworking = tuple[tuple[str, Formula, tuple[str, ...]], ...]  # names, with rules and their parents


class WrongWorking(NamedTuple):
    """One way to reach a wrong answer: the steps to work afresh, ending with the answer's own."""

    mistake: Mistake
    way: Hashable
    steps: Reworking

    def result(self, values: Values) -> Any:
        """What it gives from these earlier values, with no rounding; NaN if it can't be worked."""
        worked = dict(values)
        for name, rule, _ in self.steps:
            worked[name] = value_or_nan(rule, worked)
        return worked[name]

    @property
    def copies(self) -> bool:
        """Whether the answer is simply another value, written again."""
        return len(self.steps) == 1 and isinstance(self.steps[0][1], Symbol)


def value_or_nan(rule: Formula, values: Values, functions: Functions = FUNCTIONS) -> Any:
    """NaN where the values are outside the rule's domain, or it overflows."""
    try:
        return rule.value(values, functions)
    except (ArithmeticError, ValueError):
        return math.nan


def names_in(formula: Formula) -> tuple[str, ...]:
    return tuple(dict.fromkeys(symbol.name for symbol in formula.symbols()))


@dataclass(frozen=True, eq=False)
class Graph:
    """Steps in an order in which they can be worked. Any other name is a given."""

    steps: Mapping[str, Step]
    # The rules are an instructor's own: a student may round any term inside one, and a step may
    # rightly give an earlier value again.
    free_form: bool = False
    _wrong_rules: dict[str, list[WrongRule]] = field(default_factory=dict)
    _wrong_workings: dict[tuple[str, ...], list[WrongWorking]] = field(default_factory=dict)

    @classmethod
    def of(cls, steps: Iterable[Step]) -> "Graph":
        return cls({step.name: step for step in steps})

    @cached_property
    def order(self) -> dict[str, int]:
        return {name: n for n, name in enumerate(self.steps)}

    def work(self, givens: Values, functions: Functions = FUNCTIONS) -> dict[str, Any]:
        """The givens, and the true value of every step: NaN where it overflows."""
        values = dict(givens)
        for name, step in self.steps.items():
            values[name] = value_or_nan(step.rule, values, functions)
        return values

    def reach(
        self, rule: Formula, parents: tuple[str, ...], spans: Mapping[str, Span], digits: int
    ) -> Span:
        """What a rule can honestly give over its parents' spans."""
        if self.free_form:
            return reach_by_terms(rule, parents, spans, digits)
        return reach(rule, parents, spans)

    def wrong_rules(self, name: str) -> list[WrongRule]:
        """A step's wrong rules that differ from the right one and use only earlier steps."""
        if name not in self._wrong_rules:
            step, order = self.steps[name], self.order
            self._wrong_rules[name] = [
                wrong
                for wrong in step.find_wrong_rules()
                if wrong.rule != step.rule
                and all(order.get(used, -1) < order[name] for used in names_in(wrong.rule))
            ]
        return self._wrong_rules[name]

    def behind(
        self, names: Iterable[str], written: Collection[str] = (), most: int | None = None
    ) -> list[str]:
        """The named steps and the unwritten steps that they rest on, in working order."""
        found = list(names)
        seen = set(found)
        for name in found:
            for parent in self.steps[name].parents:
                if parent in self.steps and parent not in written and parent not in seen:
                    seen.add(parent)
                    found.append(parent)
            if most and len(found) >= most:
                break
        return sorted(found[:most], key=self.order.__getitem__)

    def working(self, name: str, written: Collection[str]) -> Formula:
        """A step's formula as people write it, with its unwritten minor steps spelled out."""
        return equation(self.steps[name].symbol, self.spelled_out(name, written))

    def spelled_out(self, name: str, written: Collection[str]) -> Formula:
        step = self.steps[name]
        minor = [
            parent
            for parent in step.parents
            if parent not in written and parent in self.steps and self.steps[parent].minor
            if self.steps[parent].turn == step.turn
        ]
        return step.rule.put({parent: self.spelled_out(parent, written) for parent in minor})

    def wrong_workings(self, name: str, written: Collection[str]) -> list[WrongWorking]:
        """Each mistake that could lie behind an answer, made once or made wherever it can be."""
        cone = tuple(self.behind([name], written, MAX_UNWRITTEN))
        if cone not in self._wrong_workings:
            if len(self._wrong_workings) > 8 * len(self.steps):  # or it would grow without end
                self._wrong_workings.clear()
            habits: dict[tuple[Mistake, Hashable], dict[str, Formula]] = {}
            for step in cone:
                for wrong in self.wrong_rules(step):
                    habits.setdefault((wrong.mistake, wrong.way), {})[step] = wrong.rule
            self._wrong_workings[cone] = [
                WrongWorking(mistake, way, self._reworked(cone, rewritten))
                for (mistake, way), habit in habits.items()
                for rewritten in [habit, *({s: habit[s]} for s in habit if len(habit) > 1)]
            ]
        return self._wrong_workings[cone]

    def _reworked(self, cone: tuple[str, ...], rewritten: Mapping[str, Formula]) -> Reworking:
        steps = {}
        for name in cone:
            step = self.steps[name]
            if name in rewritten:
                steps[name] = (name, rewritten[name], names_in(rewritten[name]))
            elif any(parent in steps for parent in step.parents):
                steps[name] = (name, step.rule, step.parents)
        return tuple(steps.values())
