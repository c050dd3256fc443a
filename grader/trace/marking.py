"""Marking a trace: with follow-through, allowance for rounding, and the mistake named."""

from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula, Values
from backprop_kit.grader.core.numbers import Reading, read_number
from backprop_kit.grader.core.report import Mark, Verdict
from backprop_kit.grader.mistakes.mistake import Mistake, explain
from backprop_kit.grader.text.translation import Inline, Locale, say
from backprop_kit.grader.trace.follow_through import Doubt, Shortcuts
from backprop_kit.grader.trace.graph import MAX_UNWRITTEN, Graph, Step, WrongWorking, names_in
from backprop_kit.grader.trace.rounding import other_results
from backprop_kit.grader.trace.spans import (
    FEWEST_DIGITS,
    MOST_DIGITS,
    Figure,
    Span,
    maybe_rounded,
    point,
    reach,
)

ROUNDED_SCORE = 0.5

UNREADABLE = say(
    "This cannot be read as a number. Write one number, such as -0.0406, -0,0406, -4.06e-2 or 3/4."
)
CARRIED = say("Rightly worked from your own earlier value, so it costs no further marks.")


class StepVerdict(NamedTuple):
    verdict: Verdict
    score: float
    message: Inline
    behind: Span  # the unrounded values that the answer may stand for
    mistakes: tuple[Mistake, ...] = ()


def mark_trace(
    graph: Graph, truth: Values, written: Mapping[str, str], digits: int | None, locale: Locale
) -> list[Mark]:
    """A mark for each written answer, in working order. `truth` is what `Graph.work` gives."""
    return list(_TraceMarker(graph, truth, written, digits, locale).marks())


class _TraceMarker:
    def __init__(
        self,
        graph: Graph,
        truth: Values,
        written: Mapping[str, str],
        digits: int | None,
        locale: Locale,
    ) -> None:
        self.graph, self.written, self.digits, self.locale = graph, written, digits, locale
        self.truth = truth
        self.readings = {n: r for n, text in written.items() if (r := read_number(text))}
        self.shortcuts = Shortcuts(graph, self.readings)
        # An unwritten step may have been rounded like the answer that rests on it, so there is a
        # set of spans for each precision in use.
        fixed = {name: point(value) for name, value in truth.items() if name not in graph.steps}
        self.spans = {self._digits(r): dict(fixed) for r in self.readings.values()}

    def _digits(self, reading: Reading) -> int:
        if self.digits is None:
            return min(max(reading.decimals, FEWEST_DIGITS), MOST_DIGITS)
        return self.digits

    def marks(self) -> Iterator[Mark]:
        left = len(self.written)
        for name, step in self.graph.steps.items():
            if not left:
                return
            left -= name in self.written
            rule, parents = self._route(step)
            doubt = self.shortcuts.inherit(step, parents)
            if reading := self.readings.get(name):
                yield self._mark(
                    step, reading, reach(rule, parents, self.spans[self._digits(reading)]), doubt
                )
                continue
            for digits, spans in self.spans.items():
                spans[name] = maybe_rounded(reach(rule, parents, spans), digits)
            if name in self.written:
                message = self.locale.text(UNREADABLE)
                yield Mark(name, "unreadable", message=message, written=self.written[name])

    def _route(self, step: Step) -> tuple[Formula, tuple[str, ...]]:
        if step.detour:
            parents = names_in(step.detour)
            if any(p in self.readings and p not in step.parents for p in parents):
                return step.detour, parents
        return step.rule, step.parents

    def _mark(self, step: Step, reading: Reading, right: Span, doubt: Doubt) -> Mark:
        exact = not isinstance(self.truth[step.name], float)
        value = reading.value if exact else float(reading.value)
        answer = Figure(value, self._digits(reading), exact, exact and self.digits is None)
        found = self._judge(step, answer, right, doubt)
        if found is None:
            rights = [point(self.truth[step.name])]
            if doubt is not Doubt.HOLLOW:
                rights.insert(0, right)
            found = self._diagnose(step, answer, reading.decimals, rights)
            self.shortcuts.missed(step, answer, bool(found.mistakes) or found.verdict == "rounded")
        stands_for = answer.stands_for(found.behind, reading.decimals)
        for spans in self.spans.values():
            spans[step.name] = stands_for
        return Mark(
            step.name,
            found.verdict,
            tuple(mistake.id for mistake in found.mistakes),
            found.score,
            message=self.locale.text(found.message),
            written=self.written[step.name],
            read=self.locale.text(reading.value),
        )

    def _judge(self, step: Step, answer: Figure, right: Span, doubt: Doubt) -> StepVerdict | None:
        """The finding on an answer that is true, or follows from the student's earlier ones."""
        truth = self.truth[step.name]
        follows = answer.fits(right) and (not step.discrete or answer.value in right)
        if answer.fits(point(truth)):
            self.shortcuts.true(step)
            both = Span(min(right.low, truth), max(right.high, truth))
            return StepVerdict("correct", 1, "", both if follows else point(truth))
        if not follows:
            if answer.exact or not self._by_another_habit(step, answer):
                return None
            right = answer.anything()
        if not doubt:
            return StepVerdict("correct", 1, "", right)
        if objection := self.shortcuts.objection(step, answer, self.spans[answer.digits]):
            return StepVerdict("wrong", 0, objection, right)
        self.shortcuts.carried(step, answer)
        return StepVerdict("carried", 1, CARRIED, right)

    def _by_another_habit(self, step: Step, answer: Figure) -> bool:
        graph, spans = self.graph, self.spans[answer.digits]
        cone = [graph.steps[n] for n in graph.behind([step.name], self.readings, MAX_UNWRITTEN)]
        aside = {name for s in cone if s.detour for name in names_in(s.detour)} - set(self.readings)
        cone += (graph.steps[name] for name in aside if name in graph.steps)
        cone = sorted(set(cone), key=lambda s: graph.order[s.name])
        values = {
            name: float(self.readings[name].value if name in self.readings else spans[name].low)
            for s in cone
            for name in (*s.parents, *names_in(s.detour or s.rule))
        }
        results = other_results(cone, values, answer.digits, published=self.digits is None)
        return any(abs(result - answer.value) < answer.unit * 0.51 for result in results)

    def _diagnose(
        self, step: Step, answer: Figure, decimals: int, rights: list[Span]
    ) -> StepVerdict:
        wrong_workings = list(self._wrong_workings(step, answer.digits))
        fitting = {
            working.mistake: span
            for working, span in wrong_workings
            # A copied value gets no allowance: a last digit that differs shows it was worked.
            if (answer.is_rounding_of(span, answer.digits) if working.copies else answer.fits(span))
        }
        short = answer.value and not answer.exact and 0 < decimals < answer.digits
        if short and self.digits is not None and not self._is_exactly(fitting):
            for span in rights:
                if answer.is_rounding_of(span, decimals):
                    message = say(
                        "Right as far as it goes, but the sheet asks for {digits} decimals.",
                        digits=self.digits,
                    )
                    score = ROUNDED_SCORE if decimals >= FEWEST_DIGITS else 0
                    return StepVerdict("rounded", score, message, span)
            if not fitting and decimals >= FEWEST_DIGITS:
                fitting = {
                    working.mistake: span
                    for working, span in wrong_workings
                    if not working.mistake.unchanged and answer.is_rounding_of(span, decimals)
                }
        if fitting:
            mistakes = tuple(fitting)
            return StepVerdict("wrong", 0, explain(mistakes), fitting[mistakes[0]], mistakes)
        message = say(
            "This does not follow from your earlier values, and no common mistake explains it. "
            "Check the arithmetic in {formula}.",
            formula=self.graph.working(step.name, self.readings),
        )
        return StepVerdict("wrong", 0, message, answer.anything())

    def _is_exactly(self, fitting: Collection[Mistake]) -> bool:
        """Whether a short number that is also a mistake's value is to be taken for the mistake."""
        short = sum(r.decimals < self._digits(r) for r in self.readings.values())
        rounds_short = 2 * short > len(self.readings)
        return any(mistake.unchanged or not rounds_short for mistake in fitting)

    def _wrong_workings(self, step: Step, digits: int) -> Iterator[tuple[WrongWorking, Span]]:
        for working in self.graph.wrong_workings(step.name, self.readings):
            spans = ChainMap({}, self.spans[digits])
            for name, rule, parents in working.steps:
                result = reach(rule, parents, spans)
                spans[name] = maybe_rounded(result, digits)
            yield working, result
