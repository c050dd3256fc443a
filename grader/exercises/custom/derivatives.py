"""The derivative of one formula, as a student works it: a product of factors along each path.

Each factor stands beside what mistakes make of it. `verify` proves the results against SymPy,
which marking therefore never needs.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from backprop_kit.grader.core import formula as f
from backprop_kit.grader.core.formula import ONE, Formula, Number, call
from backprop_kit.grader.core.rules import slope_of
from backprop_kit.grader.exercises.custom.arrays import Average
from backprop_kit.grader.mistakes.rewrites import SMOOTH

TWO, HALF = Number(2.0), Number(0.5)
STEPWISE = ("above", "step", "sign", "floor")  # flat wherever they have a slope


class Factor(NamedTuple):
    formula: Formula
    wrong: Mapping[str, Formula] = {}  # by a mistake's id


Path = tuple[Factor, ...]
_MINUS = Factor(-ONE)


def paths_to(name: str, formula: Formula) -> Iterator[Path]:
    """A path for each place at which the name stands in the formula."""
    if isinstance(formula, f.Symbol) and formula.name == name:
        yield ()
    elif isinstance(formula, f.Compound) and not _is_flat(formula):
        logits = _logits(formula)
        for n, part in enumerate(logits or formula.parts):
            for inner in paths_to(name, part):
                yield *(_share(formula, logits, n) if logits else _factors(formula, n)), *inner


def added_up(paths: Iterable[Path]) -> Formula:
    return f.total(_product(factor.formula for factor in path) for path in paths)


def left_out(factor: Formula) -> str:
    """The mistake of leaving this factor out."""
    return "factor-two" if factor in (TWO, HALF) else "factor-omitted"


def _is_flat(node: f.Compound) -> bool:
    return isinstance(node, f.Call) and node.function in STEPWISE


def _plain(formula: Formula) -> Factor:
    return Factor(formula, {left_out(formula): ONE})


def _split(formula: Formula) -> Path:
    """The 2 of λ/2 stands apart, so that it can cancel."""
    match formula:
        case f.Quotient((top, Number())):
            return _plain(top), *_factors(formula, 0)
    return (_plain(formula),)


def _slope(formula: Formula, value: Formula, others: Mapping[str, Formula] = {}) -> Factor:
    return Factor(formula, {"slope-omitted": ONE, "value-for-slope": value, **others})


def _factors(node: f.Compound, n: int) -> Path:
    """The derivative of a node by its nth part."""
    others = node.parts[:n] + node.parts[n + 1 :]
    match node:
        case f.Sum():
            return ()
        case f.Negative():
            return (_MINUS,)
        case f.Product():
            return tuple(factor for other in others for factor in _split(other))
        case f.Quotient((_, bottom)) if n == 0:
            mistake = "sum-not-mean" if isinstance(node, Average) else left_out(bottom)
            return (Factor(ONE / bottom, {mistake: ONE}),)
        case f.Quotient((top, bottom)):
            wrong = {"slope-omitted": ONE, "square-omitted": -(ONE / bottom)}
            return _plain(top), Factor(-(ONE / f.RealPower((bottom, TWO))), wrong)
        case f.Power((base, exponent)) if n == 0:
            lowered = _lowered(base, exponent)
            wrong = {
                "slope-omitted": ONE,
                "factor-two" if exponent == TWO else "power-rule": lowered,
            }
            return (Factor(exponent * lowered, wrong),)
        case f.Power((base, _)):
            return _slope(node, node), _plain(call("ln", base))
        case f.Call(parts, "max" | "min" as name):
            rival = call(name, *others) if others[1:] else others[0]
            high, low = (parts[n], rival) if name == "max" else (rival, parts[n])
            return (_slope(call("above", high if low == f.ZERO else high - low), node),)
        case f.Call((u,), name):
            return (_slope_of_call(name, u),)
    raise TypeError(node)


def _lowered(base: Formula, exponent: Formula) -> Formula:
    match exponent:
        case Number(2):
            return base
        case Number(1):
            return ONE
        case Number(amount):
            return f.RealPower((base, f.lift(amount - 1)))
        case f.Negative((Number(amount),)):
            return f.RealPower((base, f.lift(-amount - 1)))
    return f.RealPower((base, exponent - 1))


def _slope_of_call(name: str, u: Formula) -> Factor:
    a = call(name, u)
    for own, other in (SMOOTH, SMOOTH[::-1]):
        if name == own:
            wrong = {
                "slope-of-net-input": slope_of(own, u, u),
                "activation-twice": slope_of(own, a, call(own, a)),
                "wrong-slope": slope_of(other, u, a),
            }
            return _slope(slope_of(own, u, a), a, wrong)
    slopes = {
        "relu": call("above", u),
        "abs": call("sign", u),
        "exp": a,
        "ln": ONE / u,
        "log10": ONE / (u * call("ln", 10)),
        "sqrt": ONE / (TWO * a),
        "sin": call("cos", u),
        "cos": -call("sin", u),
    }
    return _slope(slopes[name], a)


def _logits(node: f.Compound) -> list[Formula]:
    """The arguments of a softmax, if the node is one of its outputs."""
    match node:
        case f.Quotient((top, f.Sum(terms))) if top in terms:
            found = [t.parts[0] for t in terms if isinstance(t, f.Call) and t.function == "exp"]
            return found if len(set(found)) == len(terms) else []
    return []


def _share(output: f.Compound, logits: Sequence[Formula], n: int) -> Path:
    """A softmax's slope is written with its outputs, so it follows from the student's own."""
    other = call("exp", logits[n]) / output.parts[1]
    if other == output:
        return (Factor(output * (1 - output), {"slope-omitted": ONE}),)
    return _MINUS, Factor(output * other, {"slope-omitted": ONE})


def _product(factors: Iterable[Formula]) -> Formula:
    """One product or fraction, with its sign and its numbers in front."""
    tops, bottoms, negative = list[Formula](), list[Formula](), False
    for factor in factors:
        if isinstance(factor, f.Negative):
            negative, factor = not negative, factor.parts[0]
        if isinstance(factor, f.Quotient) and factor.parts[0] is ONE:
            bottoms.append(factor.parts[1])
        elif isinstance(factor, f.Product) and isinstance(factor.parts[0], Number):
            tops += factor.parts
        else:
            tops.append(factor)
    top, bottom = (
        math.prod(part.amount for part in parts if isinstance(part, Number))
        for parts in (tops, bottoms)
    )
    if bottom and top % bottom == 0:
        top, bottom = top / bottom, 1
    result = _with_number(top, tops) / _with_number(bottom, bottoms)
    return -result if negative else result


def _with_number(number: float, factors: Iterable[Formula]) -> Formula:
    """A slope such as a·(1 − a) stays in one piece, as which a student may have rounded it."""
    parts = [factor for factor in factors if not isinstance(factor, Number)]
    if number != 1 or not parts:
        parts.insert(0, Number(float(number)))
    return f.Product(tuple(parts)) if parts[1:] else parts[0]
