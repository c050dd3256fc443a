"""An exercise as a graph of named quantities, each defined once by a rule over its parents."""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from backprop_kit.grader.core.formula import FUNCTIONS, Formula, Functions, Symbol, Values, equation
from backprop_kit.grader.core.site import Site
from backprop_kit.grader.core.voice import Inline

# A mistake is looked for in this many of the unwritten steps behind an answer, the nearest first.
MAX_UNWRITTEN = 48


@dataclass(frozen=True, eq=False)
class Mistake:
    id: str
    hint: Inline
    idle: bool = False  # it leaves a value as it was, which must not pass for coarse rounding


class Slip(NamedTuple):
    """A rule as someone who makes a mistake has it."""

    mistake: Mistake
    rule: Formula
    way: Hashable = 0  # slips of one mistake and one way are the same habit at different steps


@dataclass(frozen=True, eq=False)
class Step:
    symbol: Symbol
    rule: Formula
    find_slips: Callable[[], Iterable[Slip]] = tuple
    role: str = ""
    site: Site | None = None
    detour: Formula | None = None  # the rule for a student who wrote this formula's first step
    discrete: bool = False  # a threshold's output, a class or a count
    minor: bool = False  # seldom written down by itself

    @cached_property
    def name(self) -> str:
        return self.symbol.name

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return names_in(self.rule)

    @property
    def turn(self) -> int:
        return self.site.turn if self.site else 0


Program = tuple[tuple[str, Formula, tuple[str, ...]], ...]  # names, with rules and their parents


class Suspect(NamedTuple):
    """One way to reach a wrong answer: the steps to work afresh, ending with the answer's own."""

    mistake: Mistake
    way: Hashable
    program: Program

    @property
    def copies(self) -> bool:
        return len(self.program) == 1 and isinstance(self.program[0][1], Symbol)


def names_in(formula: Formula) -> tuple[str, ...]:
    return tuple(dict.fromkeys(symbol.name for symbol in formula.symbols()))


@dataclass(frozen=True, eq=False)
class Graph:
    """Steps in an order in which they can be worked. Any other name is a given."""

    steps: Mapping[str, Step]
    _slips: dict[str, list[Slip]] = field(default_factory=dict)
    _suspects: dict[tuple[str, ...], list[Suspect]] = field(default_factory=dict)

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
            try:
                values[name] = step.rule.value(values, functions)
            except (ArithmeticError, ValueError):
                values[name] = math.nan
        return values

    def slips(self, name: str) -> list[Slip]:
        """The slips at a step that differ from its rule and use only what comes before it."""
        if name not in self._slips:
            step, order = self.steps[name], self.order
            self._slips[name] = [
                slip
                for slip in step.find_slips()
                if slip.rule != step.rule
                and all(order.get(used, -1) < order[name] for used in names_in(slip.rule))
            ]
        return self._slips[name]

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

    def suspects(self, name: str, written: Collection[str]) -> list[Suspect]:
        """Each slip that could lie behind an answer, made once or made wherever it can be."""
        cone = tuple(self.behind([name], written, MAX_UNWRITTEN))
        if cone not in self._suspects:
            if len(self._suspects) > 8 * len(self.steps):  # each sheet leaves other gaps
                self._suspects.clear()
            habits: dict[tuple[Mistake, Hashable], dict[str, Formula]] = {}
            for step in cone:
                for slip in self.slips(step):
                    habits.setdefault((slip.mistake, slip.way), {})[step] = slip.rule
            self._suspects[cone] = [
                Suspect(mistake, way, self._program(cone, slipped))
                for (mistake, way), habit in habits.items()
                for slipped in [habit, *({s: habit[s]} for s in habit if len(habit) > 1)]
            ]
        return self._suspects[cone]

    def _program(self, cone: tuple[str, ...], slipped: Mapping[str, Formula]) -> Program:
        program = {}
        for name in cone:
            step = self.steps[name]
            if name in slipped:
                program[name] = (name, slipped[name], names_in(slipped[name]))
            elif any(parent in program for parent in step.parents):
                program[name] = (name, step.rule, step.parents)
        return tuple(program.values())
