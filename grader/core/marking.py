"""Marking a trace: with follow-through, allowance for rounding, and the mistake named."""

from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula, Values
from backprop_kit.grader.core.graph import MAX_UNWRITTEN, Graph, Mistake, Step, Suspect, names_in
from backprop_kit.grader.core.habits import other_results
from backprop_kit.grader.core.numbers import Reading, read_number
from backprop_kit.grader.core.report import Mark, Verdict
from backprop_kit.grader.core.shortcuts import Doubt, Shortcuts
from backprop_kit.grader.core.spans import (
    FEWEST_DIGITS,
    MOST_DIGITS,
    Answer,
    Span,
    maybe_rounded,
    point,
    reach,
)
from backprop_kit.grader.core.voice import Inline, Voice, listed, say

ROUNDED_SCORE = 0.5

UNREADABLE = say(
    "This cannot be read as a number. Write one number, such as -0.0406, -0,0406, -4.06e-2 or 3/4."
)
CARRIED = say("Rightly worked from your own earlier value, so it costs no further marks.")


class Finding(NamedTuple):
    verdict: Verdict
    score: float
    message: Inline
    behind: Span  # the unrounded values that the answer may stand for
    mistakes: tuple[Mistake, ...] = ()


def explain(mistakes: tuple[Mistake, ...]) -> Inline:
    """The hint, or all the hints when the number cannot tell the mistakes apart."""
    hints: list[Inline] = [mistake.hint for mistake in mistakes]
    if len(hints) == 1:
        return hints[0]
    numbered: list[Inline] = [(f"({n}) ", hint) for n, hint in enumerate(hints, 1)]
    return listed([say("More than one mistake gives this value."), *numbered], " ")


def mark_trace(
    graph: Graph, truth: Values, written: Mapping[str, str], digits: int | None, voice: Voice
) -> list[Mark]:
    """A mark for each written answer, in working order. `truth` is what `Graph.work` gives."""
    return list(_Marker(graph, truth, written, digits, voice).marks())


class _Marker:
    def __init__(
        self,
        graph: Graph,
        truth: Values,
        written: Mapping[str, str],
        digits: int | None,
        voice: Voice,
    ) -> None:
        self.graph, self.written, self.digits, self.voice = graph, written, digits, voice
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
                message = self.voice.text(UNREADABLE)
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
        answer = Answer(value, self._digits(reading), exact, exact and self.digits is None)
        found = self._judge(step, answer, right, doubt)
        if found is None:
            rights = [right] * (doubt is not Doubt.HOLLOW) + [point(self.truth[step.name])]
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
            message=self.voice.text(found.message),
            written=self.written[step.name],
            read=self.voice.text(reading.value),
        )

    def _judge(self, step: Step, answer: Answer, right: Span, doubt: Doubt) -> Finding | None:
        """The finding on an answer that is true, or follows from the student's earlier ones."""
        truth = self.truth[step.name]
        follows = answer.fits(right) and (not step.discrete or answer.value in right)
        if answer.fits(point(truth)):
            self.shortcuts.true(step)
            both = Span(min(right.low, truth), max(right.high, truth))
            return Finding("correct", 1, "", both if follows else point(truth))
        if not follows:
            if answer.exact or not self._by_another_habit(step, answer):
                return None
            right = answer.anything()
        if not doubt:
            return Finding("correct", 1, "", right)
        if objection := self.shortcuts.objection(step, answer, self.spans[answer.digits]):
            return Finding("wrong", 0, objection, right)
        self.shortcuts.carried(step, answer)
        return Finding("carried", 1, CARRIED, right)

    def _by_another_habit(self, step: Step, answer: Answer) -> bool:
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

    def _diagnose(self, step: Step, answer: Answer, decimals: int, rights: list[Span]) -> Finding:
        suspects = list(self._suspects(step, answer.digits))
        fitting = {
            suspect.mistake: span
            for suspect, span in suspects
            # A copied value gets no allowance: a last digit that differs shows it was worked.
            if (answer.is_rounding_of(span, answer.digits) if suspect.copies else answer.fits(span))
        }
        short = answer.value and not answer.exact and 0 < decimals < answer.digits
        if short and self.digits is not None and not self._is_exactly(fitting):
            for span in rights:
                if answer.is_rounding_of(span, decimals):
                    message = say(
                        "Right as far as it goes, but the sheet asks for {digits} decimals.",
                        digits=self.digits,
                    )
                    score = ROUNDED_SCORE * (decimals >= FEWEST_DIGITS)
                    return Finding("rounded", score, message, span)
            if not fitting and decimals >= FEWEST_DIGITS:
                fitting = {
                    suspect.mistake: span
                    for suspect, span in suspects
                    if not suspect.mistake.idle and answer.is_rounding_of(span, decimals)
                }
        if fitting:
            mistakes = tuple(fitting)
            return Finding("wrong", 0, explain(mistakes), fitting[mistakes[0]], mistakes)
        message = say(
            "This does not follow from your earlier values, and no common mistake explains it. "
            "Check the arithmetic in {formula}.",
            formula=self.graph.working(step.name, self.readings),
        )
        return Finding("wrong", 0, message, answer.anything())

    def _is_exactly(self, fitting: Collection[Mistake]) -> bool:
        """Whether a short number that is also a mistake's value is to be taken for the mistake."""
        short = sum(r.decimals < self._digits(r) for r in self.readings.values())
        rounds_short = 2 * short > len(self.readings)
        return any(mistake.idle or not rounds_short for mistake in fitting)

    def _suspects(self, step: Step, digits: int) -> Iterator[tuple[Suspect, Span]]:
        for suspect in self.graph.suspects(step.name, self.readings):
            spans = ChainMap({}, self.spans[digits])
            for name, rule, parents in suspect.program:
                result = reach(rule, parents, spans)
                spans[name] = maybe_rounded(result, digits)
            yield suspect, result
