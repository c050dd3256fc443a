"""What each mistake makes of a recognised quantity.

The rows add to the catalogue's wrong rules what only code can get wrong. Each is a mistake, and a
function of the quantity `q`, which has its right `value` and its parts.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.layers import FUNCTIONS
from backprop_kit.grader.code.diagnosis.recognition.activations import SMOOTH
from backprop_kit.grader.code.diagnosis.recognition.paper_rules import (
    Row,
    layer_of,
    rows_from_paper,
    slope_of,
    with_slope,
)


def _product(q: Any, placed: Any, other: Any) -> Any:
    """With `placed` on the quantity's `side`."""
    left, right = (other, placed) if q.side else (placed, other)
    if np.ndim(q.value) == 2 and np.ndim(left) == np.ndim(right) == 1:
        return np.outer(left, right)
    return np.dot(left, right)


def _reshaped(array: Any) -> Any:
    return array.T.reshape(array.shape)


def _rows(array: Any, columns: bool) -> Any:
    return np.atleast_2d(array.T if columns else array)


def _through_gradient(q: Any, scale: Callable[[Any, int], float]) -> Any:
    """The deltas, sent back through a multiple of the weights' gradient."""
    deltas = _rows(q.delta, not q.side)
    gradient = deltas.T @ _rows(q.x, q.columns)
    back = deltas @ gradient[:, q.sources] * scale(gradient, len(deltas))
    return (back if q.side else back.T).reshape(np.shape(q.value))


def _through_new_weights(q: Any) -> Any:
    # The change is that multiple of the gradient which it was in the right run.
    deltas, x = _rows(q.right["delta"].array, not q.side), _rows(q.right["x"].array, q.columns)
    return q.value + _through_gradient(q, lambda *_: q.change / (deltas.T @ x).sum())


def _unweighted(q: Any) -> Any:
    """The deltas of a softmax add up to 0, which code that sends nothing back gives as well."""
    summed = _product(q, np.ones_like(q.W), q.delta)
    return q.value if np.allclose(summed, 0) else summed


def _other_input(q: Any, other: Any) -> Any:
    return _product(q, other.T if q.turned else other, q.delta)


def _bias_input(q: Any, factor: float) -> Any:
    """The product with another constant input, where that stands for the bias."""
    (axis, end), x = q.edge, np.array(q.x, float)
    np.moveaxis(x, axis, 0)[end] *= factor
    return _product(q, q.W, x)


def _unmoved_edge(axis: int, end: int, q: Any) -> Any:
    if not q.folded:
        return q.value
    new = q.value.copy()
    np.moveaxis(new, axis, 0)[end] = np.moveaxis(q.w, axis, 0)[end]
    return new


def _moved(q: Any, times: Any) -> Any:
    return q.w + (q.value - q.w) * times


def _moved_by(q: Any, other: Any) -> Any:
    step = q.sign * other
    for factor in q.others:
        step = step * factor
    return q.w + step


def _mean_over(axes: slice, q: Any) -> Any:
    return q.value if q.P else q.value / np.prod(q.lengths[axes])


def _outputs(shape: tuple[int, ...], patterns: int) -> int:
    """How many numbers each pattern has, in the array of which a mean is taken."""
    return int(np.prod(shape)) // (patterns if int(patterns) in shape else 1)


def _recounted(q: Any, count: int) -> Any:
    """A mean over the patterns, with another divisor. One over a whole table has no such slip."""
    whole_table = q.count == np.prod(q.shape) and q.count not in q.shape
    return q.value if whole_table else q.value * q.count / count


def _of_bias(change: Callable[[Any], Any], q: Any) -> Any:
    return change(q.value) if q.bias else q.value


def _all_equal(join: Callable[[Any], Any], array: Any) -> Any:
    return np.full_like(array, join(array))


def _column_minus_row(q: Any) -> Any:
    one_output = np.squeeze(q.value).ndim == 1
    return np.reshape(q.left, (-1, 1)) - np.ravel(q.right) if one_output else q.value


def _rule_for_signs(q: Any) -> Any:
    """The rule for −1/+1 does nothing for a target of 0."""
    return np.maximum(q.value, 0) if set(np.ravel(q.value)) <= {-1, 0, 1} else q.value


def _times(id: str, *factors: float) -> list[Row]:
    return [(id, partial(lambda factor, q: factor * q.value, factor)) for factor in factors]


def _each(id: str, change: Callable[[Any, Any], Any], *ways: Any) -> list[Row]:
    return [(id, partial(change, way)) for way in ways]


def _activated(f: str, q: Any) -> Any:
    return q.value if q.activated else FUNCTIONS[f](q.value)


_SCALED = [*_times("sign-flipped", -1), *_times("factor-two", 2, 0.5)]
_FUNCTIONS = ("sigmoid", "tanh", "relu")
_ROWS: dict[str, list[Row]] = {
    "forward": [
        ("transposed", lambda q: _product(q, q.W.T, q.x)),
        ("reshape-for-transpose", lambda q: _product(q, _reshaped(q.W), q.x)),
        ("elementwise-for-matrix", lambda q: q.W * q.x),
        ("elementwise-for-matrix", lambda q: q.W.T * q.x),
        ("bias-omitted", lambda q: _bias_input(q, 0)),
        ("bias-sign", lambda q: _bias_input(q, -1)),
    ],
    "u": [
        *_each("wrong-activation", _activated, *_FUNCTIONS),
        ("broadcast", lambda q: q.total + (q.b[:, None] if q.b.ndim == 1 else q.b.ravel())),
        ("bias-per-feature", lambda q: q.total + (q.value - q.total) * q.inputs),
    ],
    "a": _each("wrong-activation", lambda f, q: FUNCTIONS[f](q.u), *_FUNCTIONS),
    "test": [("tie-rule", lambda q: np.logical_xor(q.value, q.left == q.right))],
    "output": [
        *_each("tie-rule", lambda y, q: np.where(q.u == q.at, y, q.value)[()], 1, 0, -1),
        ("label-coding", lambda q: np.where(q.value > 0, 1, -1 - q.value)[()]),
        ("activation-skipped", lambda q: q.u - q.at),
    ],
    "linear output": [
        *_each("thresholded-error", lambda f, q: FUNCTIONS[f](q.value)[()], "step1", "sign1"),
        ("thresholded-error", lambda q: FUNCTIONS["step1"](q.value - 0.5)[()]),
    ],
    "parameter": [
        ("batch-update", lambda q: q.first if q.first.shape == np.shape(q.value) else q.first.T)
    ],
    "e": [("broadcast", _column_minus_row), ("label-coding", _rule_for_signs)],
    "mask": [
        ("slope-omitted", lambda q: np.full_like(q.value, q.passes)),
        *_each("wrong-slope", lambda f, q: slope_of({"f": f, "u": q.tested}), *SMOOTH),
        *_each(
            "wrong-slope", lambda f, q: slope_of({"f": f, "a": np.maximum(q.tested, 0)}), *SMOOTH
        ),
    ],
    "slope": [
        ("wrong-slope", lambda q: with_slope(q, layer_of(vars(q))[0] > 0)),
        ("wrong-slope", lambda q: with_slope(q, 1 + layer_of(vars(q))[1] ** 2)),
        ("output-slope-for-hidden", lambda q: with_slope(q, slope_of(q.output))),
        ("dot-for-elementwise", lambda q: with_slope(q, slope_of(vars(q)).sum())),
    ],
    "elementwise": [
        ("dot-for-elementwise", lambda q: np.dot(q.left, q.right)),
        ("dot-for-elementwise", lambda q: np.dot(q.right, q.left)),
        ("dot-for-elementwise", lambda q: np.vdot(q.left, q.right)),
    ],
    "back": [
        ("updated-weights", _through_new_weights),
        *_each("gradient-sent-back", lambda sign, q: _through_gradient(q, lambda *_: sign), 1, -1),
        *_each("gradient-sent-back", lambda s, q: _through_gradient(q, lambda _, P: s / P), 1, -1),
        ("raw-error-sent-back", lambda q: _product(q, q.W, q.delta / slope_of(q.slope))),
        ("output-delta-for-hidden", lambda q: _product(q, q.W, q.output_delta)),
        ("weights-omitted", _unweighted),
        ("weights-omitted", lambda q: q.delta),
        ("divided", lambda q: _product(q, 1 / q.W, q.delta)),
        ("transposed", lambda q: _product(q, q.W.T, q.delta)),
        ("reshape-for-transpose", lambda q: _product(q, _reshaped(q.W), q.delta)),
        ("elementwise-for-matrix", lambda q: q.W * q.delta),
        ("elementwise-for-matrix", lambda q: q.W.T * q.delta),
        ("mean-twice", lambda q: q.value / len(_rows(q.delta, not q.side))),
    ],
    "path": [("weights-omitted", lambda q: q.delta), ("divided", lambda q: q.delta / q.w)],
    "paths": _each("one-path-only", lambda k, q: q.terms[k], 0, -1),
    "gradient": [
        *_SCALED,
        ("mean-twice", lambda q: q.value / q.P),
        ("sum-not-mean", lambda q: q.value * q.P),
        ("wrong-input", lambda q: _other_input(q, q.a)),
        (
            "activation-skipped",
            lambda q: q.value if q.u_before is None else _other_input(q, q.u_before),
        ),
        ("output-delta-for-hidden", lambda q: _product(q, q.x, q.output_delta)),
        ("transposed", lambda q: q.value.T),
        ("transposed", lambda q: _product(q, q.x.T, q.delta)),
        ("transposed", lambda q: _product(q, q.x, q.delta.T)),
        ("reshape-for-transpose", lambda q: _product(q, _reshaped(q.x), q.delta)),
        ("reshape-for-transpose", lambda q: _product(q, q.x, _reshaped(q.delta))),
        ("elementwise-for-matrix", lambda q: q.x * q.delta),
        *_each("bias-collapsed", _of_bias, np.sum, np.mean, partial(np.sum, keepdims=True)),
        *_each("bias-collapsed", _of_bias, *(partial(_all_equal, f) for f in (np.sum, np.mean))),
        ("bias-collapsed", lambda q: q.terms.mean()),
        ("bias-unsummed", lambda q: q.terms),
        ("bias-unsummed", lambda q: q.terms / q.P),
        ("bias-not-updated", partial(_of_bias, np.zeros_like)),
        ("stale-value", lambda q: q.value + q.earlier),
    ],
    "total": [
        *_SCALED,
        ("mean-twice", lambda q: q.value / q.P),
        ("mean-over-outputs", lambda q: q.value / _outputs(q.lengths, q.P)),
        *_each("mean-not-sum", _mean_over, slice(1), slice(-1, None), slice(None)),
    ],
    "half": _times("factor-two", 2, 0.5),
    "mean": [
        *_SCALED,
        ("sum-not-mean", lambda q: q.value * q.count),
        ("mean-twice", lambda q: q.value / q.count),
        ("mean-over-outputs", lambda q: _recounted(q, q.count * _outputs(q.shape, q.count))),
        ("wrong-count", lambda q: _recounted(q, _outputs(q.shape, q.count))),
        *_each("wrong-count", lambda n, q: _recounted(q, q.sizes[n]), *range(-4, 2)),
        *_each("wrong-count", lambda axis, q: _recounted(q, q.shape[axis]), 0, -1),
    ],
    "new_w": [
        *_each("factor-two", lambda factor, q: _moved(q, factor), 2, 0.5),
        ("sum-not-mean", lambda q: _moved(q, q.P)),
        ("mean-twice", lambda q: _moved(q, 1 / q.P)),
        ("bias-per-feature", lambda q: _moved(q, q.inputs if q.bias and np.size(q.w) == 1 else 1)),
        ("wrong-input", lambda q: q.value if q.bias else _moved_by(q, q.w)),
        ("wrong-input", lambda q: q.value if q.bias else _moved_by(q, q.a)),
        ("weight-replaced", lambda q: q.w - q.value),
        ("bias-collapsed", lambda q: q.w + np.sum(q.value - q.w) if q.bias else q.value),
        *(
            ("bias-not-updated", partial(_unmoved_edge, axis, end))
            for axis in (0, -1)
            for end in (0, -1)
        ),
    ],
    "momentum": [*_times("momentum-omitted", 0), *_times("sign-flipped", -1)],
    "decay": [
        *_times("decay-omitted", 0),
        *_SCALED,
        ("rate-omitted", lambda q: q.value / q.rate),
    ],
}


def rows_of(role: str) -> list[Row]:
    """Each way of getting a quantity wrong. One that needs a part which it lacks will raise."""
    return [*rows_from_paper(role), *_ROWS.get(role, ())]
