"""Honest ways of rounding that can land further off than a unit of the last digit.

Each gives one value, which an answer has to match exactly, so they widen no allowance.
"""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from backprop_kit.grader.core.formula import Compound, Formula, Number, Values
from backprop_kit.grader.trace.graph import Step
from backprop_kit.grader.trace.spans import FEWEST_DIGITS

Shorten = Callable[[float], float]


def _shortened(decimals: int, lift: float, value: float) -> float:
    """Rounded with a lift of a half, cut with none."""
    scale = 10**decimals
    return math.copysign(math.floor(abs(value) * scale + lift + 1e-6) / scale, value)


def _term_by_term(formula: Formula, values: Values, shorten: Shorten) -> float:
    if not isinstance(formula, Compound):
        return float(formula.value(values))
    inner = formula.parts
    if any(isinstance(part, Compound) for part in inner):
        worked = tuple([Number(_term_by_term(part, values, shorten)) for part in inner])
        formula = replace(formula, parts=worked)
    return shorten(formula.value(values))


def shortened_throughout(steps: Sequence[Step], values: Values, digits: int) -> Iterator[Values]:
    """The steps' values for a student who rounds every term, and for one who cuts every term."""
    for shorten in (partial(_shortened, digits, lift) for lift in (0.5, 0)):
        worked = dict(values)
        for step in steps:
            try:
                worked[step.name] = _term_by_term(step.rule, worked, shorten)
            except (ArithmeticError, ValueError):  # as with the logarithm of an output cut to 0
                worked[step.name] = math.nan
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
                worked[step.name] = value if step.minor else _shortened(decimals, 0.5, value)
            yield last.rule.value(worked)
    except (ArithmeticError, ValueError):
        return  # the student's values are outside a rule's domain
