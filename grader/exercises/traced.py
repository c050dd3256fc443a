"""An exercise that is a graph of steps: its key, marking, hints and working follow from that."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from backprop_kit.grader.core.formula import Formula, Number, equation
from backprop_kit.grader.core.numbers import spell
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.exercises.exercise import Exercise, Unrounded
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.mistake import Mistake, WrongAnswer
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.diagnosis import worth_naming
from backprop_kit.grader.trace.graph import Graph
from backprop_kit.grader.trace.hints import step_hints
from backprop_kit.grader.trace.marking import mark_trace
from backprop_kit.grader.trace.rounding import shortened_throughout
from backprop_kit.grader.trace.screening import Screening, screen, wrong_values
from backprop_kit.grader.trace.spans import maybe_rounded, point

DIGITS_SHOWN = 6  # where the exercise asks for no precision
_COMMONEST_FIRST = {id: rank for rank, id in enumerate(MISTAKES)}


class Traced(Exercise, frozen=True, kw_only=True):
    @cached_property
    def graph(self) -> Graph:
        raise NotImplementedError

    @cached_property
    def givens(self) -> dict[str, Any]:
        """Floats, or fractions where the steps are to be exact."""
        raise NotImplementedError

    def usual_steps(self) -> list[str]:
        """The steps that a sheet asks for when `ask` does not say."""
        return [name for name, step in self.graph.steps.items() if not step.minor]

    @cached_property
    def truth(self) -> dict[str, Any]:
        return self.graph.work(self.givens)

    @cached_property
    def wanted(self) -> dict[str, None]:
        """The steps that the sheet asks for, in order."""
        return dict.fromkeys(name for name in self.ask or self.usual_steps() if name in self.truth)

    @property
    def decimals(self) -> int:
        return self.digits or DIGITS_SHOWN

    def check(self) -> None:
        for name in self.wanted:
            if not abs(self.truth[name]) < 1e100:
                raise ValueError(f"{name} overflows; use smaller givens, or leave it out of ask")

    def names(self) -> Collection[str]:
        return self.graph.steps

    def skill_of(self, name: str) -> str:
        step = self.graph.steps.get(name)
        return step.skill if step and step.skill else super().skill_of(name)

    def marking_terms(self) -> list[Inline]:
        return [
            say(
                "After a mistake, what you work out rightly from your own values keeps its points. "
                "A zero or a copied value keeps them only if you show the same skill elsewhere."
            )
        ]

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        published = self.digits is None and self.ask is None
        marked = self.graph, self.truth, written, self.digits, self.locale
        return mark_trace(*marked, published, tells_formulas=not self.hides_own_formulas)

    def shown(self, name: str, value: Any) -> Number:
        """A value as the solution prints it: givens and exact steps in full."""
        rounds = name in self.graph.steps and isinstance(self.truth[name], float)
        return Number(value, self.decimals if rounds else None)

    def typed(self, name: str, value: Any) -> str:
        return spell(value, self.shown(name, value).digits)

    def solve(self) -> dict[str, str]:
        return {name: self.typed(name, self.truth[name]) for name in self.wanted}

    def with_numbers(self, formula: Formula, values: Mapping[str, Any]) -> Formula:
        return formula.put({s.name: self.shown(s.name, values[s.name]) for s in formula.symbols()})

    def worked(self, name: str) -> Formula:
        """A step as its formula, the numbers put in, and the result."""
        rule = self.graph.spelled_out(name, self.wanted)
        numbers, result = self.with_numbers(rule, self.truth), self.shown(name, self.truth[name])
        sides = [self.graph.steps[name].symbol, rule, numbers, result]
        return equation(*(side for n, side in enumerate(sides) if side not in sides[n + 1 :]))

    def workings(self) -> Iterable[str]:
        """The steps that a solution shows: those asked for, and the major ones that they need."""
        steps = self.graph.steps
        needed = self.graph.behind(self.wanted)
        return [name for name in needed if name in self.wanted or not steps[name].minor]

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        return step_hints(self.graph, name, self.wanted, self.givens, written, self.with_numbers)

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        margin = self.allowance(name) + 2 * 10.0**-self.decimals
        found = {
            WrongAnswer(working.mistake, self.typed(name, value)): None
            for working, value in wrong_values(self.graph, self.truth, name, self.wanted)
            if abs(value - self.truth[name]) > margin
        }
        alike: dict[str, list[Mistake]] = {}
        for mistake, text in found:
            alike.setdefault(text, []).append(mistake)
        named = (wrong for wrong in found if wrong.mistake in worth_naming(alike[wrong.text]))
        return sorted(named, key=lambda wrong: _COMMONEST_FIRST.get(wrong.mistake.id, -1))

    @cached_property
    def _allowances(self) -> dict[str, float]:
        """How far each step can end up from the truth if every step or term is rounded or cut."""
        steps = [self.graph.steps[n] for n in self.graph.behind(self.wanted)]
        spans = {name: point(value) for name, value in self.givens.items()}
        for step in steps:
            span = self.graph.reach(step.rule, step.parents, spans, self.decimals)
            spans[step.name] = maybe_rounded(span, self.decimals)
        inexact = [step for step in steps if self._may_be_rounded(self.truth[step.name])]
        habits = list(shortened_throughout(inexact, self.truth, self.decimals))
        allowances = {}
        for name in (step.name for step in inexact):
            ends = *spans[name], *(worked[name] for worked in habits)
            gaps = (abs(end - self.truth[name]) for end in ends)
            allowances[name] = float(max(10.0**-self.decimals, *gaps))
        return allowances

    def _may_be_rounded(self, value: Any) -> bool:
        return isinstance(value, float) or bool(self.digits and value * 10**self.digits % 1)

    def allowance(self, name: str) -> float:
        return self._allowances.get(name, 0.0)

    def unrounded(self, name: str) -> Unrounded:
        def wrong() -> list[float]:
            return [float(v) for _, v in wrong_values(self.graph, self.truth, name, self.wanted)]

        return Unrounded(self.truth[name], self.decimals, wrong)

    def rounds(self) -> bool:
        return any(map(self.allowance, self.wanted))

    def is_hard_to_guess(self, ask: Collection[str], units: int) -> bool:
        """Next to no answer can be had by writing 0, a half or the weight as it was."""
        margin, idle = units * 10.0**-self.decimals, 0
        for name in ask:
            step, value = self.graph.steps[name], self.truth[name]
            guesses = [0, 0.5, self.truth[step.parents[0]]] if step.role == "new_w" else [0, 0.5]
            idle += any(abs(value - guess) < margin for guess in guesses)
        return idle <= len(ask) // 25

    def marked_steps(self, report: Report) -> list[str]:
        return [mark.name for mark in report.marks if mark.name in self.graph.steps]

    def screening(self) -> Screening:
        return screen(self.graph, self.truth, self.wanted, self.decimals)

    def precision(self) -> list[Inline]:
        """What the sheet says about rounding."""
        if self.digits is None:
            exact = not any(isinstance(self.truth[name], float) for name in self.wanted)
            return [say("Give exact values.") if exact else say("Give at least two decimals.")]
        promise = say(
            "Give {digits} decimals. You may go on from rounded values, and a mistake costs "
            "only the step at which you make it.",
            digits=self.digits,
        )
        in_a_quiz = say(
            "Give {digits} decimals. You may go on from rounded values, but each answer is "
            "marked by itself, against the true value.",
            digits=self.digits,
        )
        return [replace(promise, in_a_quiz=in_a_quiz)]
