"""The activation functions f and their slopes f′."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def sigmoid(u: Array) -> Array:
    """1 / (1 + e^−u), written so that a large |u| does not overflow."""
    return np.exp(-np.logaddexp(0, -u))


def softmax(u: Array) -> Array:
    """e^u_i / Σ_k e^u_k over the neurons of a layer, which are the last axis."""
    powers: Array = np.exp(u - u.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


SMOOTH: dict[str, Callable[[Array], Array]] = {
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "bipolar-sigmoid": lambda u: 2 * sigmoid(u) - 1,
    "linear": np.copy,
    "relu": lambda u: np.maximum(u, 0),
    "softmax": softmax,
}

# The high output of a threshold unit is always 1.
LOW_OUTPUT = {"step": 0.0, "sign": -1.0}

# Each slope in terms of the activation a = f(u). ReLU's corner counts as flat.
SLOPES: dict[str, Callable[[Array], Array]] = {
    "sigmoid": lambda a: a * (1 - a),
    "tanh": lambda a: (1 + a) * (1 - a),
    "bipolar-sigmoid": lambda a: (1 + a) * (1 - a) / 2,
    "linear": np.ones_like,
    "relu": np.sign,
}


def activation(f: str, u: ArrayLike, step_at_zero: int = 1) -> Array:
    """a = f(u). At u = 0 a threshold unit is high, or low if `step_at_zero` is 0."""
    u = np.asarray(u, dtype=float)
    if f in LOW_OUTPUT:
        return np.where(u >= 0 if step_at_zero else u > 0, 1.0, LOW_OUTPUT[f])
    if f not in SMOOTH:
        raise ValueError(f"unknown activation {f!r}: use one of {', '.join(SMOOTH | LOW_OUTPUT)}")
    return SMOOTH[f](u)


def slope(f: str, u: ArrayLike) -> Array:
    """f′(u), for an activation that acts on each neuron alone."""
    a = activation(f, u)
    if f not in SLOPES:
        raise ValueError(f"{f} has no slope to train by: use one of {', '.join(SLOPES)}")
    return SLOPES[f](a)


def through(f: str, u: Array, back: Array) -> Array:
    """Carry a derivative from a layer's activations to its net inputs: f′(u) · back."""
    if f == "softmax":  # every activation of the layer moves with every net input
        a = softmax(u)
        return np.asarray(a * (back - (a * back).sum(axis=-1, keepdims=True)))
    return slope(f, u) * back
