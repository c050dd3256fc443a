"""Training by epochs, until the error is below a target or the last epoch has run."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.typing import ArrayLike

from backprop_kit.reference.backprop import changes, gradients, update
from backprop_kit.reference.criteria import mean_square_error
from backprop_kit.reference.recall import Layer, Layers, patterns, recall


class Training(NamedTuple):
    """The trained layers, and the error after each epoch."""

    layers: list[Layer]
    curve: list[float]


def train(
    layers: Layers,
    X: ArrayLike,
    D: ArrayLike,
    rate: float,
    epochs: int,
    *,
    target: float = 0,
    criterion: Callable[[ArrayLike, ArrayLike], float] = mean_square_error,
    batch: bool = False,
    momentum: float = 0,
    kind: str = "half-sse",
    train_bias: bool = True,
) -> Training:
    """Update after each pattern in turn, or with `batch` once an epoch by the mean gradient."""
    X, D = patterns(X), patterns(D)
    presentations = [(X, D)] if batch else list(zip(X, D, strict=True))
    layers, curve, steps = list(layers), [], None
    for _ in range(epochs):
        for x, d in presentations:
            steps = changes(gradients(layers, x, d, kind), rate, momentum, steps)
            layers = update(layers, steps, train_bias)
        curve.append(criterion(recall(layers, X), D))
        if curve[-1] < target:
            break
    return Training(layers, curve)
