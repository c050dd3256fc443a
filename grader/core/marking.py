"""Marking a trace: with follow-through, allowance for rounding, and the mistake named."""

from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula, Real, Values
from backprop_kit.grader.core.graph import MAX_UNWRITTEN, Graph, Mistake, Step, Suspect, names_in
from backprop_kit.grader.core.numbers import Reading, read_number
from backprop_kit.grader.core.report import Mark, Verdict
from backprop_kit.grader.core.spans import (
    FEWEST_DIGITS,
    MOST_DIGITS,
    Answer,
    Span,
    maybe_rounded,
    reach,
)
from backprop_kit.grader.core.voice import Inline, Voice, listed, say

ROUNDED_SCORE = 0.5
_FILLER = 2  # a value that has been wrong this often is filling boxes, not following through

UNREADABLE = say(
    "This cannot be read as a number. Write one number, such as -0.0406, -0,0406, -4.06e-2 or 3/4."
)
CARRIED = say("Rightly worked from your own earlier value, so it costs no further marks.")
_HOLLOW = say(
    "This rests on a wrong zero earlier in your trace, which leaves nothing to work out. "
    "Mend that step first."
)
_REPEATED = say(
    "You wrote this same wrong value at earlier steps too, so it shows no working. "
    "Mend those steps first."
)


class Doubt(IntEnum):
    """The worst that a value rests on."""

    NONE = 0
    EXPLAINED = 1  # a named mistake, or coarse rounding
    UNEXPLAINED = 2
    HOLLOW = 3  # a wrong zero, after which the work is trivial


class Finding(NamedTuple):
    verdict: Verdict
    score: float
    message: Inline
    doubt: Doubt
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
    graph: Graph, givens: Values, written: Mapping[str, str], digits: int | None, voice: Voice
) -> list[Mark]:
    """A mark for each written answer, in working order. Fractions as givens keep steps exact."""
    return list(_Marker(graph, givens, written, digits, voice).marks())


class _Marker:
    def __init__(
        self,
        graph: Graph,
        givens: Values,
        written: Mapping[str, str],
        digits: int | None,
        voice: Voice,
    ) -> None:
        self.graph, self.written, self.digits, self.voice = graph, written, digits, voice
        self.truth = graph.work(givens)
        self.readings = {n: r for n, text in written.items() if (r := read_number(text))}
        self.doubts: dict[str, Doubt] = {}
        self.misses: Counter[Real] = Counter()
        # An unwritten step may have been rounded like the answer that rests on it, so there is a
        # set of spans for each precision in use.
        fixed = {name: Span(value, value) for name, value in givens.items()}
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
            self.doubts[name] = self._inherited(step, parents)
            if reading := self.readings.get(name):
                yield self._mark(step, rule, parents, reading)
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

    def _inherited(self, step: Step, parents: tuple[str, ...]) -> Doubt:
        worst = Doubt.NONE
        for parent in parents:
            if doubt := self.doubts.get(parent):
                # A new presentation is real work again, unless it starts from the zeros themselves.
                fresh = self.graph.steps[parent].turn != step.turn and step.turn
                if fresh and (parent not in self.readings or self.readings[parent].value):
                    doubt = min(doubt, Doubt.UNEXPLAINED)
                worst = max(worst, doubt)
        return worst

    def _mark(self, step: Step, rule: Formula, parents: tuple[str, ...], reading: Reading) -> Mark:
        digits = self._digits(reading)
        exact = not isinstance(self.truth[step.name], float)
        answer = Answer(reading.value if exact else float(reading.value), digits, exact)
        right = reach(rule, parents, self.spans[digits])
        found = self._judge(step, answer, reading.decimals, right)
        self.doubts[step.name] = found.doubt
        self.misses[answer.value] += found.verdict == "wrong"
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

    def _judge(self, step: Step, answer: Answer, decimals: int, right: Span) -> Finding:
        doubt, truth = self.doubts[step.name], self.truth[step.name]
        true = Span(truth, truth)
        follows = answer.fits(right) and (not step.discrete or answer.value in right)
        if answer.fits(true):
            both = Span(min(right.low, truth), max(right.high, truth)) if follows else true
            return Finding("correct", 1, "", Doubt.NONE, both)
        if follows and doubt is Doubt.HOLLOW:
            return Finding("wrong", 0, _HOLLOW, doubt, right)
        if follows and doubt and self.misses[answer.value] >= _FILLER and not answer.exact:
            return Finding("wrong", 0, _REPEATED, doubt, right)
        if follows and doubt:
            if doubt is Doubt.UNEXPLAINED and answer.is_zero and not answer.exact:
                doubt = Doubt.HOLLOW
            return Finding("carried", 1, CARRIED, doubt, right)
        if follows:
            return Finding("correct", 1, "", doubt, right)
        rights = [true] if doubt is Doubt.HOLLOW else [right, true]
        found = self._diagnose(step, answer, decimals, rights)
        if self.digits is None and not found.mistakes and doubt is not Doubt.HOLLOW:
            for span in filter(answer.fits, self._from_short_values(step, answer.digits)):
                return Finding(
                    "carried" if doubt else "correct", 1, CARRIED if doubt else "", doubt, span
                )
        return found

    def _from_short_values(self, step: Step, digits: int) -> Iterator[Span]:
        """Authors print 0.3 − 0.0406·0.68 in full, and may not print the 0.68 that they rounded."""
        *unwritten, _ = self.graph.behind([step.name], self.readings, MAX_UNWRITTEN)
        for decimals in range(FEWEST_DIGITS, digits - 1 if unwritten else 0):
            spans = ChainMap({}, self.spans[digits])
            for before in map(self.graph.steps.__getitem__, unwritten):
                span = reach(before.rule, before.parents, spans)
                short = Span(round(span.low, decimals), round(span.high, decimals))
                spans[before.name] = span if before.minor else short
            yield reach(step.rule, step.parents, spans)

    def _diagnose(self, step: Step, answer: Answer, decimals: int, rights: list[Span]) -> Finding:
        doubt = max(self.doubts[step.name], Doubt.EXPLAINED)
        suspects = list(self._suspects(step, answer.digits))
        fitting = {
            suspect.mistake: span
            for suspect, span in suspects
            # A copied value gets no allowance: a last digit that differs shows it was worked.
            if (answer.is_rounding_of(span, answer.digits) if suspect.copies else answer.fits(span))
        }
        short = answer.value and not answer.exact and 0 < decimals < answer.digits
        if short and self.digits is not None and not any(mistake.idle for mistake in fitting):
            for span in rights:
                if answer.is_rounding_of(span, decimals):
                    message = say(
                        "Right as far as it goes, but the sheet asks for {digits} decimals.",
                        digits=self.digits,
                    )
                    score = ROUNDED_SCORE * (decimals >= FEWEST_DIGITS)
                    return Finding("rounded", score, message, doubt, span)
            if not fitting and decimals >= FEWEST_DIGITS:
                fitting = {
                    suspect.mistake: span
                    for suspect, span in suspects
                    if not suspect.mistake.idle and answer.is_rounding_of(span, decimals)
                }
        # In a table of small exact numbers, an honest mistake often gives 0.
        if answer.is_zero and not step.discrete and not (fitting and answer.exact):
            doubt = Doubt.HOLLOW
        if fitting:
            mistakes = tuple(fitting)
            return Finding("wrong", 0, explain(mistakes), doubt, fitting[mistakes[0]], mistakes)
        doubt = max(doubt, Doubt.UNEXPLAINED)
        message = say(
            "This does not follow from your earlier values, and no common mistake explains it. "
            "Check the arithmetic in {formula}.",
            formula=self.graph.working(step.name, self.readings),
        )
        return Finding("wrong", 0, message, doubt, answer.anything())

    def _suspects(self, step: Step, digits: int) -> Iterator[tuple[Suspect, Span]]:
        for suspect in self.graph.suspects(step.name, self.readings):
            spans = ChainMap({}, self.spans[digits])
            for name, rule, parents in suspect.program:
                result = reach(rule, parents, spans)
                spans[name] = maybe_rounded(result, digits)
            yield suspect, result
