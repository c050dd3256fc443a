"""Recognise activations and their slopes in a record of operations, by their values."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.diagnosis.recognition.operations import (
    Operation,
    Quantity,
    Value,
    close,
)
from backprop_kit.grader.core.formula import Functions

FUNCTIONS: Functions = {
    "sigmoid": lambda u: (1 + np.tanh(u / 2)) / 2,
    "tanh": np.tanh,
    "abs": np.abs,
    "relu": lambda u: np.maximum(u, 0),
    "positive": lambda u: np.where(u > 0, 1.0, 0.0),
    "step1": lambda u: np.where(u >= 0, 1.0, 0.0),
    "sign1": lambda u: np.where(u >= 0, 1.0, -1.0),
}


class ActivationCurve(NamedTuple):
    """An activation function, with its slope and its inverse in terms of the activation."""

    of: Callable[[Any], Any]
    slope: Callable[[Any], Any]
    inverse: Callable[[Any], Any]


SMOOTH = {
    "sigmoid": ActivationCurve(
        FUNCTIONS["sigmoid"], lambda a: a * (1 - a), lambda a: np.log(a / (1 - a))
    ),
    "tanh": ActivationCurve(np.tanh, lambda a: 1 - a**2, np.arctanh),
}
CURVES = SMOOTH | {"linear": ActivationCurve(np.positive, np.ones_like, np.positive)}


def _softmax(u: Any, axis: int) -> Any:
    powers = np.exp(u - u.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def _alike(operation: Operation, depth: int) -> list[Value]:
    shape = operation.result.array.shape
    return [v for v in operation.behind(depth) if v.array.shape == shape and v.sort != "literal"]


def _has_fractions(array: Any) -> bool:
    """Whole numbers are what many formulas give by chance."""
    return not close(array, np.rint(array))


def _has_function(operation: Operation) -> bool:
    return operation.kind == "function" or any(
        value.comes_from("function") for value in operation.behind(2)
    )


def _activation_at(operation: Operation) -> tuple[str, Value] | None:
    """The function f and the net input u, if the result is f(u)."""
    a = operation.result.array
    if _has_function(operation) and _has_fractions(a):
        may_be_softmax = a.size > 1 and abs(a.sum() - round(a.sum())) < 1e-9
        # The farthest comes first, since a softmax is the same of its input and of that shifted.
        for u in reversed(_alike(operation, 4)):
            for f, curve in SMOOTH.items():
                if close(a, curve.of(u.array)):
                    return f, u
            if may_be_softmax and any(close(a, _softmax(u.array, axis)) for axis in (0, -1)):
                return "softmax", u
    if operation.kind in ("function", "choose", "mul"):
        at_zero = any(v.sort == "literal" and not v.array.any() for v in operation.operands)
        for u in _alike(operation, 1):
            cuts = (u.array.min() < 0 and a.any()) or (operation.kind == "function" and at_zero)
            if cuts and close(a, np.maximum(u.array, 0)):
                return "relu", u
    return None


def find_activations(operations: Sequence[Operation]) -> dict[Operation, Quantity]:
    found: dict[Operation, Quantity] = {}
    for operation in operations:
        if activation := _activation_at(operation):
            f, u = activation
            # A sigmoid may be written with tanh, which is then no activation of its own.
            for inner in (value.source for value in operation.behind(2)):
                if inner and inner.index > u.operation.index:
                    found.pop(inner, None)
            found[operation] = Quantity("a", operation.result, {"u": u}, f)
    # A product with a slope of 0 or 1 looks like a ReLU, but not in most turns of its line.
    turns = Counter(operation.place for operation in operations)
    fits = Counter(operation.place for operation in found)
    return {
        op: q for op, q in found.items() if op.kind != "mul" or 2 * fits[op.place] > turns[op.place]
    }


def slope_at(operation: Operation) -> Quantity | None:
    """An activation function's slope, or the first product that has one as a factor."""
    if operation.kind == "ones":
        return Quantity("slope", operation.result, {"u": operation.operands[0]}, "linear")
    for value, a in _possible_slopes(operation):
        for f, curve in SMOOTH.items():
            if close(value, curve.slope(a.array)) and _has_fractions(value):
                return Quantity("slope", operation.result, {"a": a}, f)
    if operation.kind in ("div", "pow") and _has_function(operation):
        for u, (f, curve) in product(_alike(operation, 4), SMOOTH.items()):
            if close(operation.result.array, curve.slope(curve.of(u.array))):
                return Quantity("slope", operation.result, {"u": u}, f)
    return None


def _possible_slopes(operation: Operation) -> Iterator[tuple[Any, Value]]:
    """Each with what would be its activation."""
    if operation.kind == "sub":
        yield from ((operation.result.array, a) for a in _alike(operation, 2))
    elif operation.kind == "mul":
        for pair in product(*map(_factors_at_any_depth, operation.operands)):
            for rest, other in (pair, pair[::-1]):
                if rest.source and rest.comes_from("sub") and rest.array.shape == other.array.shape:
                    one, a = rest.source.operands
                    if one.sort == "literal":  # and no target that happens to be 1
                        yield rest.array * other.array, a


def _factors_at_any_depth(value: Value) -> list[Value]:
    return [*dict.fromkeys(factor for depth in range(4) for factor in value.factors(depth))]


def find_thresholds(
    operations: Sequence[Operation], activations: Mapping[Operation, Quantity]
) -> Iterator[Quantity]:
    """Tests of a net input, which are a threshold neuron's or else give the slope of a ReLU."""
    rectifies = any(quantity.f == "relu" for quantity in activations.values())
    for before, operation in pairwise([None, *operations]):
        assert operation
        result, first = operation.result, operation.operands[0]
        if operation in activations or any(use.operation in activations for use in operation.users):
            continue
        labels = set(result.array.flat) <= {-1, 0, 1}
        if _is_test(operation):
            sides = {"left": first, "right": first.partner}
            if not rectifies:
                yield Quantity("test", result, sides)
            if rectifies or (first.array.ndim and not first.source):
                passes = close(result.array, first.array > 0) or close(
                    result.array, first.array >= 0
                )
                yield Quantity("mask", result, {"passes": passes, "tested": first})
        elif not labels or operation.kind not in ("choose", "branch") or rectifies:
            continue
        elif before and _is_test(before):
            yield Quantity("output", result, {"u": before.operands[0], "at": before.operands[1]})
        elif operation.kind == "choose" and first.source and _has_fractions(first.array):
            yield Quantity("output", result, {"u": first, "at": 0})
    yield from _kept_masks(operations, activations)


def _kept_masks(
    operations: Sequence[Operation], activations: Mapping[Operation, Quantity]
) -> Iterator[Quantity]:
    """The factors that say where a ReLU of an earlier call let its input through."""
    passed = (q.value.array > 0 for q in activations.values() if q.f == "relu")
    masks = {mask.astype(float).tobytes() for mask in passed if mask.ndim}
    for operation in operations:
        if operation.kind == "mul" and operation not in activations:
            for value in operation.operands:
                if not value.source and value.array.tobytes() in masks:
                    yield Quantity("mask", value, {"passes": True})


def _is_test(operation: Operation) -> bool:
    """A whole number may be a loop's counter, unless it is a sum that is held against 0."""
    if operation.kind != "compare":
        return False
    left, right = operation.operands
    against_zero = left.comes_from("add", "sum", "mul") and not right.array.any()
    return against_zero or "count" not in (left.sort, right.sort)
