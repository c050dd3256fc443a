"""What each mistake makes of a slope, a delta, a gradient or an update."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.mistakes.from_paper import layer_of, slope_of, with_slope
from backprop_kit.grader.code.diagnosis.mistakes.rows import (
    SCALED,
    Row,
    each,
    product,
    reshaped,
    times,
)
from backprop_kit.grader.code.diagnosis.recognition.activations import SMOOTH


def _slope_as_in(f: str, q: Any) -> Any:
    """The slope of another function, at this layer's net input."""
    return with_slope(q, slope_of({"f": f, "u": layer_of(q.own)[0]}))


def _slope_from(formula: Callable[[Any, Any], Any], q: Any) -> Any:
    return with_slope(q, formula(*layer_of(q.own)))


def _summed_slope(axis: int | None, q: Any) -> Any:
    slope = slope_of(q.own)
    return with_slope(q, slope.sum(axis, keepdims=True) + 0 * slope)


def _dotted(left: Any, right: Any, q: Any, dimensions: int) -> Any:
    return np.dot(left, right) if q.value.ndim == dimensions else q.value


def _without_slope(q: Any) -> Any:
    slope = slope_of(q.slope)
    return q.value / (slope.T if q.turned else slope)


def _rows(array: Any, columns: bool) -> Any:
    return np.atleast_2d(array.T if columns else array)


def _through_gradient(q: Any, factor: float, mean: bool = False) -> Any:
    """The deltas, sent back through a multiple of the weights' gradient."""
    deltas = _rows(q.delta, not q.side)
    gradient = deltas.T @ _rows(q.x, q.columns)
    back = deltas @ gradient[:, q.sources] * factor / (len(deltas) if mean else 1)
    return (back if q.side else back.T).reshape(np.shape(q.value))


def _through_new_weights(summed: bool, q: Any) -> Any:
    """The change is that multiple of the gradient which it was in the right run."""
    deltas, x = (
        _rows(q.recorded["delta"].array, not q.side),
        _rows(q.recorded["x"].array, q.columns),
    )
    change = q.change * (len(deltas) if summed else 1)  # as it is where the mean is lost too
    return q.value + _through_gradient(q, change / (deltas.T @ x).sum())


def _unweighted(q: Any) -> Any:
    """The deltas of a softmax add up to 0, which code that sends nothing back gives as well."""
    summed = product(q, np.ones_like(q.W), q.delta)
    return q.value if np.allclose(summed, 0) else summed


def _one_term(k: int, q: Any, placed: Any, other: Any) -> Any:
    """One term of the sum that a matrix product takes."""
    left, right = (other, placed) if q.side else (placed, other)
    return np.multiply.outer(left[..., k], right[k]).reshape(q.value.shape)


def _one_pattern(k: int, q: Any) -> Any:
    if q.P == 1:
        return q.value
    if not q.bias:
        return _one_term(k, q, q.x, q.delta)
    return q.terms.take(k, q.axis).reshape(q.value.shape) * q.share


def _other_input(q: Any, other: Any) -> Any:
    other = other.T if q.turned else other
    return product(q, other.ravel() if q.x.ndim == 1 else other, q.delta)


def _own_activation(q: Any) -> Any:
    """Each weight gets its neuron's delta times that neuron's activation, whatever its source."""
    a = q.a.T if q.side != q.columns else q.a
    return product(q, np.ones_like(q.x), q.delta * a.reshape(q.delta.shape))


def _own_weight(q: Any) -> Any:
    W = q.W.T if q.W_turned else q.W
    return product(q, np.ones_like(q.x), q.delta) * W


def _of_bias(change: Callable[[Any], Any], q: Any) -> Any:
    return change(q.value) if q.bias else q.value


def _all_equal(join: Callable[[Any], Any], array: Any) -> Any:
    return np.full_like(array, join(array))


def _unmoved_edge(edge: tuple[int, int], q: Any) -> Any:
    if not q.folded:
        return q.value
    (axis, end), new = edge, q.value.copy()
    np.moveaxis(new, axis, 0)[end] = np.moveaxis(q.w, axis, 0)[end]
    return new


def _moved(q: Any, factor: Any) -> Any:
    return q.w + (q.value - q.w) * factor


def _moved_by(q: Any, other: Any) -> Any:
    """With something else in the place of the input."""
    step = q.sign * other
    for factor in q.others.values():
        step = step * factor
    return q.value if q.bias else q.w + step


ROWS: dict[str, list[Row]] = {
    "mask": [
        ("slope-omitted", lambda q: np.full_like(q.value, q.passes)),
        *each("wrong-slope", lambda f, q: slope_of({"f": f, "u": q.tested}), *SMOOTH),
        *each("wrong-slope", lambda f, q: slope_of({"f": f, "a": q.tested.clip(0)}), *SMOOTH),
    ],
    "slope": [
        *each("wrong-slope", _slope_as_in, *SMOOTH),
        ("wrong-slope", lambda q: _slope_as_in(q.after["f"], q)),
        ("wrong-slope", lambda q: _slope_as_in(q.output["f"], q)),
        *each("wrong-slope", _slope_from, lambda u, a: 1.0 * (u > 0), lambda u, a: 1 + a**2),
        *each("wrong-slope", lambda k, q: k * q.u if q.f == "linear" else q.value, 0, 1),
        ("output-slope-for-hidden", lambda q: with_slope(q, slope_of(q.output))),
        *each("dot-for-elementwise", _summed_slope, None, -1),
    ],
    "elementwise": [
        ("elementwise-for-matrix", lambda q: _dotted(q.left, q.right, q, 2)),
        ("elementwise-for-matrix", lambda q: _dotted(q.right, q.left, q, 2)),
        ("dot-for-elementwise", lambda q: np.vdot(q.left, q.right)),
    ],
    "delta": [("output-delta-for-hidden", lambda q: q.output_delta)],
    "delta in use": [
        ("slope-omitted", _without_slope),
        ("output-delta-for-hidden", lambda q: q.output_delta.T if q.turned else q.output_delta),
    ],
    "back": [
        *each("gradient-sent-back", lambda sign, q: _through_gradient(q, sign), 1, -1),
        *each("gradient-sent-back", lambda sign, q: _through_gradient(q, sign, mean=True), 1, -1),
        ("raw-error-sent-back", lambda q: product(q, q.W, q.delta / slope_of(q.slope))),
        ("output-delta-for-hidden", lambda q: product(q, q.W, q.output_delta)),
        ("weights-omitted", _unweighted),
        ("weights-omitted", lambda q: q.delta),
        *each("one-path-only", lambda k, q: _one_term(k, q, q.W, q.delta), 0, -1),
        ("divided", lambda q: product(q, 1 / q.W, q.delta)),
        ("transposed", lambda q: product(q, q.W.T, q.delta)),
        ("reshape-for-transpose", lambda q: product(q, reshaped(q.W), q.delta)),
        ("reshape-for-transpose", lambda q: product(q, q.W.reshape(q.W.T.shape).T, q.delta)),
        ("elementwise-for-matrix", lambda q: q.W * q.delta),
        ("elementwise-for-matrix", lambda q: q.W.T * q.delta),
        ("mean-twice", lambda q: q.value / len(_rows(q.delta, not q.side))),
    ],
    "path": [
        ("weights-omitted", lambda q: q.delta),
        ("divided", lambda q: q.delta / q.w),
        ("raw-error-sent-back", lambda q: q.value / slope_of(q.slope)),
    ],
    "path before an update": [("updated-weights", lambda q: q.value + q.change * q.delta)],
    "paths": [
        *each("one-path-only", lambda k, q: q.terms[k], 0, -1),
        ("one-path-only", lambda q: q.term),
    ],
    "gradient": [
        *times("factor-two", 2, 0.5),
        ("mean-twice", lambda q: q.value / q.P),
        ("sum-not-mean", lambda q: q.value * q.P),
        *each("one-pattern-only", _one_pattern, 0, -1),
        *each("one-pattern-only", lambda k, q: _one_pattern(k, q) * q.P, 0, -1),
        ("wrong-input", lambda q: _other_input(q, q.a)),
        ("wrong-input", _own_activation),
        ("wrong-input", _own_weight),
        ("divided", lambda q: product(q, 1 / q.x, q.delta)),
        ("activation-skipped", lambda q: _other_input(q, q.u_before)),
        ("output-delta-for-hidden", lambda q: product(q, q.x, q.output_delta)),
        ("transposed", lambda q: q.value.T),
        ("transposed", lambda q: product(q, q.x.T, q.delta)),
        ("transposed", lambda q: product(q, q.x, q.delta.T)),
        ("reshape-for-transpose", lambda q: reshaped(q.value)),
        ("reshape-for-transpose", lambda q: product(q, reshaped(q.x), q.delta)),
        ("reshape-for-transpose", lambda q: product(q, q.x, reshaped(q.delta))),
        ("elementwise-for-matrix", lambda q: q.x * q.delta),
        ("elementwise-for-matrix", lambda q: q.x * q.delta.T),
        *each("bias-collapsed", _of_bias, np.sum, np.mean, partial(np.sum, keepdims=True)),
        *each("bias-collapsed", _of_bias, *(partial(_all_equal, f) for f in (np.sum, np.mean))),
        ("bias-collapsed", lambda q: q.terms.mean()),
        ("bias-unsummed", lambda q: q.terms),
        ("bias-unsummed", lambda q: q.terms / q.P),
        *each("bias-not-updated", _of_bias, np.zeros_like),
        ("stale-value", lambda q: q.value + q.earlier),
    ],
    "parameter": [("batch-update", lambda q: q.first)],
    "back before an update": each("updated-weights", _through_new_weights, False, True),
    "new_w": [
        *each("factor-two", lambda factor, q: _moved(q, factor), 2, 0.5),
        ("sum-not-mean", lambda q: _moved(q, q.P)),
        ("mean-twice", lambda q: _moved(q, 1 / q.P)),
        ("bias-per-feature", lambda q: _moved(q, q.inputs if q.bias and np.size(q.w) == 1 else 1)),
        ("wrong-input", lambda q: _moved_by(q, q.w)),
        ("wrong-input", lambda q: _moved_by(q, q.a)),
        ("weight-replaced", lambda q: q.w - q.value),
        ("bias-collapsed", lambda q: q.w + np.sum(q.value - q.w) if q.bias else q.value),
        ("broadcast", lambda q: q.w + (q.value - q.w)[:, None] if q.w.ndim == q.bias else q.value),
        *each("bias-not-updated", _unmoved_edge, (0, 0), (0, -1), (-1, 0), (-1, -1)),
    ],
    "momentum": [*times("momentum-omitted", 0), *times("sign-flipped", -1)],
    "decay": [
        *times("decay-omitted", 0),
        *SCALED,
        ("rate-omitted", lambda q: q.value / q.rate),
    ],
}
