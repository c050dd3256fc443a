"""Judging each answer of a trace by itself: against the truth, and the student's earlier values.

An earlier value stands for anything between what was written and the unrounded value behind it. A
step that was not written is worked in the same way, and may have been rounded or cut. Answers that
were not asked for are ignored, since an unmarked step could excuse any answer.
"""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula, Values
from backprop_kit.grader.core.numbers import Reading
from backprop_kit.grader.core.report import Verdict
from backprop_kit.grader.mistakes.mistake import Mistake
from backprop_kit.grader.trace.graph import MAX_UNWRITTEN, Graph, Step, WrongWorking
from backprop_kit.grader.trace.rounding import other_results
from backprop_kit.grader.trace.routes import Known, Routes
from backprop_kit.grader.trace.spans import (
    FEWEST_DIGITS,
    MOST_DIGITS,
    Figure,
    Span,
    maybe_rounded,
    point,
    reach,
)

# A zero shows no digit of the value, so where no precision is asked for, it is held to this one.
DIGITS_OF_ZERO = 4
# No rounding moves another working's value this many times as far as it moves the usual one's.
FURTHEST_DRIFT = 30


class Judged(NamedTuple):
    step: Step
    figure: Figure
    verdict: Verdict
    behind: Span  # the unrounded values that the figure may stand for
    fits: tuple[Mistake, ...] = ()  # all the mistakes that give a wrong figure
    rights: tuple[Span, ...] = ()  # what would have been right in its place
    after_wrong: bool = False  # it rests on a wrong answer of its own presentation
    unsure: bool = False  # so many routes lead to its step that following one proves little


class Judge:
    """Goes through one sheet. A `published` figure is only as precise as it was printed."""

    def __init__(
        self,
        graph: Graph,
        truth: Values,
        readings: Mapping[str, Reading],
        digits: int | None,
        published: bool = False,
    ) -> None:
        self.graph, self.truth, self.readings = graph, truth, readings
        self.digits, self.published, self.answered = digits, published, frozenset(readings)
        # For each step that rests on a wrong answer, the presentation of the latest such answer.
        self.astray: dict[str, int] = {}
        # An unwritten step may have been rounded like the answer that rests on it, so there is a
        # set of spans for each precision in use.
        fixed = {name: point(value) for name, value in truth.items() if name not in graph.steps}
        self.spans = {self._digits(reading): dict(fixed) for reading in readings.values()}
        self.written: dict[str, Known] = {}
        self.routes = {d: Routes(graph, truth, self.written, d) for d in self.spans}

    def answers(self) -> Iterator[Judged]:
        """Each answer, in working order."""
        left = len(self.readings)
        for name, step in self.graph.steps.items():
            if not left:
                return
            rule, parents = self._rule_taken(step)
            if turns := [self.astray[parent] for parent in parents if parent in self.astray]:
                self.astray[name] = max(turns)
            if reading := self.readings.get(name):
                left -= 1
                yield self._answer(step, reading, rule, parents)
            else:
                for digits, spans in self.spans.items():
                    span = self.graph.reach(rule, parents, spans, digits)
                    spans[name] = maybe_rounded(span, digits)

    def _digits(self, reading: Reading) -> int:
        fewest = FEWEST_DIGITS if reading.value else DIGITS_OF_ZERO
        return self.digits or min(max(reading.decimals, fewest), MOST_DIGITS)

    def _rule_taken(self, step: Step) -> tuple[Formula, tuple[str, ...]]:
        if step.detour and self.readings.keys() & set(step.detour_parents) - set(step.parents):
            return step.detour, step.detour_parents
        return step.rule, step.parents

    def _answer(
        self, step: Step, reading: Reading, rule: Formula, parents: tuple[str, ...]
    ) -> Judged:
        exact = not isinstance(self.truth[step.name], float)
        value = reading.value if exact else float(reading.value)
        figure = Figure(value, self._digits(reading), exact, exact and self.digits is None)
        # What the step gives from the student's earlier values. A true figure needs no allowance.
        known = self.spans[figure.digits]
        if figure.fits(point(self.truth[step.name])):
            own = reach(rule, parents, known)
        else:
            own = self.graph.reach(rule, parents, known, figure.digits)
        judged = self._accepted(step, figure, own) or self._missed(step, figure, reading, own)
        judged = judged._replace(after_wrong=self.astray.get(step.name, -1) >= step.turn)
        if judged.verdict == "correct":
            self.astray.pop(step.name, None)
        elif judged.verdict != "carried":
            self.astray[step.name] = step.turn
        stands_for = figure.stands_for(judged.behind, reading.decimals)
        for spans in self.spans.values():
            spans[step.name] = stands_for
        self.written[step.name] = Known(figure.value, stands_for, judged.verdict == "wrong")
        return judged

    def _accepted(self, step: Step, figure: Figure, own: Span) -> Judged | None:
        """The verdict on a figure that is true, or follows from the student's earlier ones."""
        truth = self.truth[step.name]
        follows = figure.fits(own) and (not step.discrete or figure.value in own)
        if figure.fits(point(truth)):
            both = Span(min(own.low, truth), max(own.high, truth))
            return Judged(step, figure, "correct", both if follows else point(truth))
        if follows:
            return Judged(step, figure, self._following(step), own)
        if not figure.exact and self._by_another_habit(step, figure, own):
            return Judged(step, figure, self._following(step), figure.anything())
        return None

    def _following(self, step: Step) -> Verdict:
        return "carried" if step.name in self.astray else "correct"

    def _by_another_habit(self, step: Step, figure: Figure, own: Span) -> bool:
        furthest = _leeway(figure, own) + abs(figure.value) / 10  # as when 19.9 is cut to 19
        if self.digits and abs(figure.value - own.low) > furthest:
            return False
        graph, spans = self.graph, self.spans[figure.digits]
        names = graph.behind([step.name], self.readings, MAX_UNWRITTEN)
        aside = {name for own in names for name in graph.steps[own].detour_parents}
        aside = {name for name in aside if name in graph.steps and name not in self.readings}
        cone = [graph.steps[name] for name in sorted({*names, *aside}, key=graph.order.__getitem__)]
        values = {
            name: float(self.written[name].value if name in self.written else spans[name].low)
            for s in cone
            for name in (*s.parents, *s.detour_parents)
        }
        results = other_results(cone, values, figure.digits, published=self.digits is None)
        return any(map(figure.is_just, results))

    def _missed(self, step: Step, figure: Figure, reading: Reading, own: Span) -> Judged:
        """A figure that came by another route, is right but short, or is wrong."""
        decimals = reading.decimals
        leeway = _leeway(figure, own) + 10.0 ** -max(decimals, 1)
        routes = self.routes[figure.digits].search(step.name, figure, leeway)
        if routes.follows:
            if self.astray:  # it may pass a wrong answer that the usual route does not
                self.astray[step.name] = step.turn
            verdict = self._following(step)
            return Judged(step, figure, verdict, figure.anything(), unsure=routes.unsure)
        rights = own, point(self.truth[step.name]), *routes.near
        workings = list(self._wrong_workings(step, figure, leeway))
        fits = {
            working.mistake: span
            for working, span in workings
            # A copied value gets no allowance: a last digit that differs shows it was worked.
            if (figure.is_rounding_of(span, figure.digits) if working.copies else figure.fits(span))
        }
        if self.digits is None and not figure.value:  # a bare 0 is near to many small values
            fits = {mistake: span for mistake, span in fits.items() if span == point(0)}
        short = figure.value and not figure.exact and 0 < decimals < figure.digits
        if short and not self._is_a_mistakes_own(figure, fits):
            for span in rights:
                if figure.is_rounding_of(span, decimals):
                    return Judged(step, figure, self._short_verdict(step, span is own), span)
            if not fits and decimals >= FEWEST_DIGITS:
                fits = {
                    working.mistake: span
                    for working, span in workings
                    if not working.mistake.unchanged and figure.is_rounding_of(span, decimals)
                }
        behind = next(iter(fits.values()), figure.anything())
        return Judged(step, figure, "wrong", behind, tuple(fits), rights, unsure=routes.unsure)

    def _short_verdict(self, step: Step, follows: bool) -> Verdict:
        if not self.published:
            return "rounded"
        return self._following(step) if follows else "correct"

    def _is_a_mistakes_own(self, figure: Figure, fits: Mapping[Mistake, Span]) -> bool:
        """Whether a short figure is a mistake's value in full, and not the right one cut short."""
        if any(mistake.unchanged for mistake in fits):
            return True
        if self.digits is None:
            return any(max(abs(end - figure.value) for end in s) < 1e-9 for s in fits.values())
        short = sum(reading.decimals < self.digits for reading in self.readings.values())
        return bool(fits) and 2 * short <= len(self.readings)  # unless they write short throughout

    def _wrong_workings(
        self, step: Step, figure: Figure, leeway: float
    ) -> Iterator[tuple[WrongWorking, Span]]:
        digits, known = figure.digits, self.spans[figure.digits]
        workings = self.graph.wrong_workings(step.name, self.readings)
        if self.graph.free_form:  # it has many, and the spans of its rules are costly
            lows = {name: span.low for name, span in known.items()}
            workings = [each for each in workings if abs(each.result(lows) - figure.value) < leeway]
        for working in workings:
            spans = ChainMap({}, known)
            for name, rule, parents in working.steps:
                result = self.graph.reach(rule, parents, spans, digits)
                spans[name] = maybe_rounded(result, digits)
            yield working, result


def _leeway(figure: Figure, own: Span) -> float:
    """How far rounding may have taken a figure from what it was worked to be, in whatever way."""
    return float(FURTHEST_DRIFT * max(figure.unit, own.high - own.low) + abs(figure.value) / 100)
