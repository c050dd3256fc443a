"""What each mistake makes of a net input, an activation, an error or a loss."""

from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.mistakes.rows import (
    SCALED,
    Row,
    each,
    product,
    reshaped,
    times,
)
from backprop_kit.grader.code.diagnosis.recognition.activations import FUNCTIONS

XOR_PATTERNS = 4
_ACTIVATIONS = ("sigmoid", "tanh", "relu")


def _bias_input(factor: float, q: Any) -> Any:
    """The product with another constant input, where that stands for the bias."""
    (axis, end), x = q.edge, np.array(q.x, float)
    np.moveaxis(x, axis, 0)[end] *= factor
    return product(q, q.W, x)


def _activated(f: str, q: Any) -> Any:
    return q.value if q.activated else FUNCTIONS[f](q.value)


def _rule_for_signs(q: Any) -> Any:
    """The rule for −1/+1 does nothing for a target of 0."""
    return np.maximum(q.value, 0) if set(np.ravel(q.value)) <= {-1, 0, 1} else q.value


def _at_a_tie(q: Any, error: Any) -> Any:
    return np.where(q.u == q.at, error, q.value).reshape(np.shape(q.value))[()]


def _wrong_at_a_tie(q: Any) -> Any:
    """The rule for −1/+1 takes a net input of 0 as a mistake, whatever the target is."""
    return _at_a_tie(q, q.sign * (2 * q.target - 1))


def _column_minus_row(q: Any) -> Any:
    one_output = np.squeeze(q.value).ndim == 1
    return np.reshape(q.left, (-1, 1)) - np.ravel(q.right) if one_output else q.value


def _other_targets(neurons: slice, q: Any) -> Any:
    if not (q.value.ndim == 2 or q.P == 1):
        return q.value
    return q.value[neurons] if q.columns else q.value[..., neurons]


def _outputs(shape: tuple[int, ...], patterns: int) -> int:
    """How many numbers each pattern has, in the array of which a mean is taken."""
    return int(np.prod(shape)) // (patterns if int(patterns) in shape else 1)


def _mean_over(axes: slice, q: Any) -> Any:
    return q.value if q.mean_taken else q.value / np.prod(q.lengths[axes])


def _recounted(q: Any, count: int) -> Any:
    """A mean over the patterns, with another divisor. One over a whole table has no such slip."""
    whole_table = q.count == np.prod(q.shape) and q.count not in q.shape
    return q.value if whole_table else q.value * q.count / count


ROWS: dict[str, list[Row]] = {
    "forward": [
        ("transposed", lambda q: product(q, q.W.T, q.x)),
        ("reshape-for-transpose", lambda q: product(q, reshaped(q.W), q.x)),
        ("elementwise-for-matrix", lambda q: q.W * q.x),
        ("elementwise-for-matrix", lambda q: q.W.T * q.x),
        ("activation-skipped", lambda q: product(q, q.W, q.u_before)),
        ("sign-flipped", lambda q: product(q, np.abs(q.W), q.x)),
        *each("bias-omitted", _bias_input, 0),
        *each("bias-sign", _bias_input, -1),
    ],
    "u": [
        *each("wrong-activation", _activated, *_ACTIVATIONS),
        ("broadcast", lambda q: q.total + (q.b[:, None] if q.b.ndim == 1 else q.b.ravel())),
        ("bias-per-feature", lambda q: q.total + (q.value - q.total) * q.inputs),
    ],
    "a": each("wrong-activation", lambda f, q: FUNCTIONS[f](q.u), *_ACTIVATIONS),
    "test": [("tie-rule", lambda q: np.logical_xor(q.value, q.left == q.right))],
    "output": [
        *each("tie-rule", lambda y, q: np.where(q.u == q.at, y, q.value)[()], 1, 0, -1),
        ("label-coding", lambda q: np.where(q.value > 0, 1, -1 - q.value)[()]),
        ("activation-skipped", lambda q: q.u - q.at),
    ],
    "linear output": [
        *each("thresholded-error", lambda f, q: FUNCTIONS[f](q.value)[()], "step1", "sign1"),
        ("thresholded-error", lambda q: FUNCTIONS["step1"](q.value - 0.5)[()]),
    ],
    "target": each("wrong-neuron", _other_targets, slice(None, None, -1), slice(1)),
    "e": [
        ("activation-skipped", lambda q: q.sign * (q.target - q.u)),
        ("label-coding", _rule_for_signs),
        ("label-coding", lambda q: q.value + q.sign * (q.target - 1) * q.has_labels),
        ("tie-rule", lambda q: _at_a_tie(q, 0)),
        ("tie-rule", _wrong_at_a_tie),
        ("broadcast", _column_minus_row),
        ("broadcast", lambda q: q.left - q.right.squeeze()),
        ("broadcast", lambda q: q.left - q.right.ravel()),
        ("mean-in-deltas", lambda q: q.value / q.P if q.goes_back else q.value),
        ("mean-over-outputs", lambda q: q.value * q.P / q.value.size if q.goes_back else q.value),
    ],
    "square": each("square-omitted", lambda f, q: f(q.e), np.positive, np.negative, np.abs),
    "sum over patterns": [
        ("one-pattern-only", lambda q: q.term),
        ("mean-twice", lambda q: q.value - q.term + q.term / q.count),
    ],
    "total": [
        *SCALED,
        ("mean-twice", lambda q: q.value / q.P),
        ("mean-over-outputs", lambda q: q.value / _outputs(q.lengths, q.P)),
        *each("mean-not-sum", _mean_over, slice(1), slice(-1, None), slice(None)),
    ],
    "half": times("factor-two", 2, 0.5),
    "mean": [
        *SCALED,
        ("sum-not-mean", lambda q: q.value * q.count),
        ("mean-twice", lambda q: q.value / q.count),
        ("mean-over-outputs", lambda q: _recounted(q, q.count * _outputs(q.shape, q.count))),
        ("mean-over-outputs", lambda q: q.value / q.outputs),
        ("wrong-count", lambda q: _recounted(q, _outputs(q.shape, q.count))),
        *each("wrong-count", lambda n, q: _recounted(q, q.sizes[n]), *range(-4, 2)),
        *each("wrong-count", lambda axis, q: _recounted(q, q.shape[axis]), 0, -1),
        ("fixed-shape", lambda q: _recounted(q, XOR_PATTERNS)),
    ],
    "difference": each(
        "wrong-function-differenced",
        lambda join, q: join(q.above) - join(q.below),
        *(np.sum, np.mean, lambda outputs: outputs.sum() / len(outputs)),
    ),
}
