"""One layer that learns alone: Rosenblatt's perceptron and ADALINE."""

import numpy as np
from numpy.typing import ArrayLike

from backprop_kit.reference.activations import Array
from backprop_kit.reference.criteria import summed_absolute_error
from backprop_kit.reference.recall import Layer, errors, forward, patterns, recall
from backprop_kit.reference.training import Training


def perceptron_step(
    layer: Layer,
    x: ArrayLike,
    d: ArrayLike,
    rate: float,
    *,
    rule: str = "error",
    step_at_zero: int = 1,
) -> Layer:
    """w ← w + rate·(d − y)·x. The rule "mistake", for d = ±1, adds rate·d·x where d·u ≤ 0."""
    (u,), (y,) = forward([layer], x, step_at_zero)
    e = errors(y, d)
    if rule == "mistake":
        e = np.where(patterns(d) * u <= 0, patterns(d), 0.0)
    elif rule != "error":
        raise ValueError(f"unknown rule {rule!r}: use error or mistake")
    return _moved(layer, x, rate * e)


def adaline_step(layer: Layer, x: ArrayLike, d: ArrayLike, rate: float) -> Layer:
    """The LMS rule, w ← w + rate·(d − u)·x: the error is taken before any threshold."""
    (u,), _ = forward([layer], x)
    return _moved(layer, x, rate * errors(u, d))


def train_perceptron(
    layer: Layer,
    X: ArrayLike,
    D: ArrayLike,
    rate: float,
    epochs: int,
    *,
    rule: str = "error",
    step_at_zero: int = 1,
) -> Training:
    """Present the patterns in turn until all are classified rightly; the curve is Σ |d − y|."""
    curve = []
    for _ in range(epochs):
        for x, d in zip(patterns(X), patterns(D), strict=True):
            layer = perceptron_step(layer, x, d, rate, rule=rule, step_at_zero=step_at_zero)
        curve.append(summed_absolute_error(recall([layer], X, step_at_zero), D))
        if curve[-1] == 0:
            break
    return Training([layer], curve)


def _moved(layer: Layer, x: ArrayLike, pull: Array) -> Layer:
    """Add pull_i · x_j to each weight, and pull_i to each bias."""
    W, b, f = layer
    return W + pull.T @ patterns(x), b + pull.sum(axis=0), f
