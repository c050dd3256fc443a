"""The range of values that honest rounding can give a quantity."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core.formula import Compound, Formula, Number, Product, Real, Values
from backprop_kit.grader.core.numbers import spell

FEWEST_DIGITS, MOST_DIGITS = 2, 12  # the bounds on a number's own precision
_BOUNDARY = 1.001  # one unit, and enough over it to absorb float error


class Span(NamedTuple):
    low: Real
    high: Real

    def gap(self, value: Real) -> float:
        """How far outside the span a value lies; infinite for a span that could not be worked."""
        gap: float = max(self.low - value, value - self.high, 0)
        return gap if self.low <= self.high else math.inf


NOWHERE = Span(math.nan, math.nan)


def point(value: Real) -> Span:
    return Span(value, value)


def hull(spans: Iterable[Span]) -> Span:
    """The least span that holds all those that could be worked."""
    ends = [end for span in spans if span.low <= span.high for end in span]
    return Span(min(ends), max(ends)) if ends else NOWHERE


def reach(rule: Formula, parents: tuple[str, ...], spans: Mapping[str, Span]) -> Span:
    """What a rule gives over its parents' spans.

    Each parent is moved alone to find which of its ends raises the result, and then the two extreme
    corners are tried. Plain interval arithmetic would be hundreds of times too wide for a(1 − a).
    """
    lowest = {name: spans[name].low for name in parents}
    loose = [name for name in parents if spans[name].low != spans[name].high]
    try:
        results = [rule.value(lowest)]
        top, bottom = dict(lowest), dict(lowest)
        for name in loose:
            results.append(rule.value(lowest | {name: spans[name].high}))
            (top if results[-1] >= results[0] else bottom)[name] = spans[name].high
        if len(loose) > 1:
            results += rule.value(top), rule.value(bottom)
        return Span(min(results), max(results)) if math.isfinite(sum(results)) else NOWHERE
    except (ArithmeticError, ValueError):  # a student's value may be outside the rule's domain
        return NOWHERE


def reach_by_terms(
    rule: Formula, parents: tuple[str, ...], spans: Mapping[str, Span], digits: int
) -> Span:
    """The same, widened by as much as rounding the terms inside the rule can move its value."""
    span = reach(rule, parents, spans)
    try:
        _, down, up = _drift(rule, {name: spans[name].low for name in parents}, digits)
    except (ArithmeticError, ValueError):
        return span
    return Span(span.low + down, span.high + up) if math.isfinite(up - down) else span


def _drift(formula: Formula, values: Values, digits: int) -> tuple[float, float, float]:
    """A formula's value, and how far down and up its rounded terms can take it."""
    if not isinstance(formula, Compound):
        return formula.value(values), 0, 0
    parts = formula.parts
    if isinstance(formula, Product) and len(parts) > 2:  # it is multiplied out from the left
        parts = Product(parts[:-1]), parts[-1]
    elif not any(isinstance(part, Compound) for part in parts):
        return formula.value(values), 0, 0
    terms = [_drift(part, values, digits) for part in parts]
    numbers = tuple([Number(term[0]) for term in terms])
    value, down, up = replace(formula, parts=numbers).value(values), 0.0, 0.0
    for n, (term, below, above) in enumerate(terms):
        if not isinstance(parts[n], Compound):
            continue
        ends = {term + below, term + above}
        if abs(term) >= 10.0 ** (1 - digits):  # nobody goes on from a term rounded to one digit
            ends |= {round(end + nudge, digits) for end in ends for nudge in (-1e-12, 1e-12)}
        moves = [value]
        for end in {min(ends), max(ends)} - {term}:
            moved = replace(formula, parts=(*numbers[:n], Number(end), *numbers[n + 1 :]))
            moves.append(moved.value(values))
        down, up = down + min(moves) - value, up + max(moves) - value
    return value, down, up


def maybe_rounded(span: Span, digits: int) -> Span:
    """The span, widened to hold its values rounded or cut to `digits` decimals."""
    if not isinstance(span.low, float) or not abs(span.low) + abs(span.high) < 1e100:
        return span
    scale = 10**digits
    low, high = span.low * scale, span.high * scale
    # The nudges let a value that is a tie but for float error go either way.
    down = math.floor(low + 1e-6) if low >= 0 else math.ceil(low - 0.500001)
    up = math.ceil(high - 1e-6) if high <= 0 else math.floor(high + 0.500001)
    return Span(min(span.low, down / scale), max(span.high, up / scale))


class Figure(NamedTuple):
    """A number that was written, and the decimals to which it is judged."""

    value: Real
    digits: int
    exact: bool  # the step is worked in fractions,
    strict: bool  # and no rounding of it was asked for

    @property
    def unit(self) -> float:
        return 1e-9 if self.strict else 10.0**-self.digits

    def fits(self, span: Span) -> bool:
        """Within one unit of the last digit; a whole unit off an exact value is simply wrong."""
        if self.exact:
            return span.gap(self.value) * _BOUNDARY < self.unit
        other_sign = span.low < 0 >= span.high if self.value > 0 else span.low >= 0 < span.high
        if other_sign and abs(self.value) * _BOUNDARY >= self.unit:
            return False  # no rounding changes a sign
        return span.gap(self.value) <= self.unit * _BOUNDARY

    def is_just(self, value: float) -> bool:
        """To the last digit, with no allowance."""
        return bool(abs(value - self.value) < self.unit * 0.51)

    def is_rounding_of(self, span: Span, decimals: int) -> bool:
        if decimals < min(FEWEST_DIGITS, self.digits):  # cutting so coarsely lets guesses through
            return span.gap(self.value) <= 10.0**-decimals / 2
        return maybe_rounded(span, decimals).gap(self.value) < self.unit / 1000

    def anything(self) -> Span:
        unit = 0 if self.exact else self.unit
        return Span(self.value - unit, self.value + unit)

    def stands_for(self, behind: Span, decimals: int) -> Span:
        """From what was written to the unrounded value behind it: the student may use either."""
        if self.exact and behind.low == behind.high and spell(behind.low) == spell(self.value):
            return behind  # float noise, as in 0.30000000000000004, must not break a tie
        unit = self.unit if self.fits(behind) else 10.0**-decimals
        low, high = max(behind.low, self.value - unit), min(behind.high, self.value + unit)
        return Span(min(self.value, low), max(self.value, high))
