"""Honest ways of rounding that can land further off than a unit of the last digit.

Each gives one value, which an answer has to match exactly, so they widen no allowance.
"""

import dataclasses
import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from backprop_kit.grader.core.formula import Compound, Formula, Number, Values
from backprop_kit.grader.trace.graph import Step
from backprop_kit.grader.trace.spans import FEWEST_DIGITS

ROUNDED, CUT = 0.5, 0.0  # what is added before the further digits are dropped


def _shortened(value: float, decimals: int, lift: float) -> float:
    scale = 10**decimals
    return math.copysign(math.floor(abs(value) * scale + lift + 1e-6) / scale, value)


def _shortened_terms(formula: Formula, values: Values, digits: int, lift: float) -> float:
    if not isinstance(formula, Compound):
        return float(formula.value(values))
    if any(isinstance(part, Compound) for part in formula.parts):
        terms = [Number(_shortened_terms(part, values, digits, lift)) for part in formula.parts]
        formula = replace(formula, parts=tuple(terms))
    return _shortened(formula.value(values), digits, lift)


def term_by_term(rule: Formula, values: Values, digits: int, lift: float) -> float:
    """A rule's value for a student who rounds or cuts every term."""
    try:
        return _shortened_terms(rule, values, digits, lift)
    except (ArithmeticError, ValueError):  # as with the logarithm of an output cut to 0
        return math.nan


def shortened_throughout(steps: Sequence[Step], values: Values, digits: int) -> Iterator[Values]:
    """The steps' values for a student who rounds every term, and for one who cuts every term."""
    for lift in (ROUNDED, CUT):
        worked = dict(values)
        for step in steps:
            worked[step.name] = term_by_term(step.rule, worked, digits, lift)
        yield worked


def other_results(
    steps: Sequence[Step], values: Values, digits: int, published: bool
) -> Iterator[float]:
    """What the last of these steps comes to, when the others were worked but not written."""
    *unwritten, last = steps
    try:
        by_gradient = [dataclasses.replace(step, rule=step.detour or step.rule) for step in steps]
        for route in [steps, by_gradient] if any(step.detour for step in steps) else [steps]:
            yield from (found[last.name] for found in shortened_throughout(route, values, digits))
        # Authors print 0.3 − 0.0406·0.68 in full, and may not print the 0.68 that they rounded.
        for decimals in range(FEWEST_DIGITS, digits - 1 if published and unwritten else 0):
            worked = dict(values)
            for step in unwritten:
                value = step.rule.value(worked)
                worked[step.name] = value if step.minor else _shortened(value, decimals, ROUNDED)
            yield last.rule.value(worked)
    except (ArithmeticError, ValueError):
        return  # the student's values are outside a rule's domain
