"""The formulas that the built-in handouts print, in the letters of the starters."""

from backprop_kit.grader.core.formula import (
    Formula,
    Number,
    Quotient,
    Series,
    call,
    equation,
    lift,
)
from backprop_kit.grader.text.blocks import Formulas
from backprop_kit.grader.text.notation import Glyph

b, d, E, h, J, P, u, w, x, y = map(Glyph, "bdEhJPuwxy")
rate = Glyph("rate")


def at(letter: str, below: str, layer: str = "") -> Glyph:
    return Glyph(letter, below, after=layer and f"({layer})")


def over(index: str, term: Formula) -> Formula:
    """A sum. The space keeps a course's notation from renaming the index here alone."""
    return Series((term,), f"{index} ")


def mean(term: Formula, count: Formula = P) -> Formula:
    return Quotient((Number(1), count)) * over("p", term)


def step(weight: Formula, change: Formula) -> Formula:
    return equation(weight, weight + change, relation="←")


def derivative(by: Glyph) -> Formula:
    return Glyph("∂J") / Glyph(f"∂{by.base}", by.below, after=by.after)


_weight, _bias, _net = at("w", "ij", "l"), at("b", "i", "l"), at("u", "i", "l")
_delta, _source = at("δ", "i", "l"), at("a", "j", "l−1")
_error = at("d", "i") - at("y", "i")
_f, _w, _x = call("f", u), at("w", "j"), at("x", "j")

RECALL = [
    equation(at("a", "j", "0"), _x),
    equation(_net, over("j", _weight * _source) + _bias),
    equation(at("a", "i", "l"), call("f", _net)),
]
VALUE, SLOPE = _f, call("f′", u)
ACTIVATIONS = [
    ('"sigmoid"', lift(1) / (1 + call("exp", -u)), _f * (1 - _f)),
    ('"tanh"', call("tanh", u), 1 - _f**2),
    ('"linear"', u, lift(1)),
]
LOSS = equation(J, mean(over("i", _error**2), 2 * P))
MEAN_SQUARE_ERROR = equation(E, mean(over("i", _error**2)))
DELTAS = [
    equation(at("δ", "i", "L"), call("f′", at("u", "i", "L")) * _error),
    equation(_delta, call("f′", _net) * over("m", at("w", "mi", "l+1") * at("δ", "m", "l+1"))),
]
BATCH_STEP = Formulas(
    [
        equation(derivative(_weight), -mean(_delta * _source)),
        equation(derivative(_bias), -mean(_delta)),
        *(step(weight, -rate * derivative(weight)) for weight in (w, b)),
    ]
)
ONLINE_STEP = [step(_weight, rate * _delta * _source), step(_bias, rate * _delta)]
ROSENBLATT = Formulas(
    [
        equation(u, over("j", _w * _x) + b),
        equation(y, call("step1", u)),
        step(_w, rate * (d - y) * _x),
        step(b, rate * (d - y)),
    ]
)
ADALINE = Formulas(
    [step(_w, rate * (d - u) * _x), step(b, rate * (d - u)), equation(E, mean((d - u) ** 2))]
)
CENTRAL_DIFFERENCE = Formulas(
    [
        equation(J, E / 2),
        equation(derivative(w), (call("J", w + h) - call("J", w - h)) / (2 * h), relation="≈"),
    ]
)
