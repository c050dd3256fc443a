"""Backpropagation: the loss, the deltas δ = −∂J/∂u, the gradients and the update."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from backprop_kit.reference.activations import Array, through
from backprop_kit.reference.recall import Layer, Layers, errors, forward, patterns

# A (weights, biases) pair for each layer: gradients, or changes.
Pairs = Sequence[tuple[Array, Array]]


def loss(layers: Layers, X: ArrayLike, D: ArrayLike, kind: str = "half-sse") -> float:
    """The loss J of one pattern, averaged over the patterns."""
    us, activations = forward(layers, X)
    e = errors(activations[-1], D)
    if kind != "cross-entropy":
        return float(_factor(kind, e) * np.sum(e**2) / len(e))
    # ln y is taken from u, since a saturated y rounds to exactly 0 or 1.
    u, d = us[-1], patterns(D)
    if _probabilities(layers) == "softmax":  # −Σ d ln y
        terms = d * (np.logaddexp.reduce(u, axis=1, keepdims=True) - u)
    else:  # −Σ d ln y + (1 − d) ln(1 − y)
        terms = d * np.logaddexp(0, -u) + (1 - d) * np.logaddexp(0, u)
    return float(np.sum(terms) / len(e))


def deltas(layers: Layers, X: ArrayLike, D: ArrayLike, kind: str = "half-sse") -> list[Array]:
    """δ(l) = f′(u(l)) Σ w(l+1) δ(l+1) for each layer, with a row for each pattern."""
    us, activations = forward(layers, X)
    y = activations[-1]
    e = errors(y, D)
    if kind != "cross-entropy":
        found = [through(layers[-1][2], us[-1], 2 * _factor(kind, e) * e)]
    elif _probabilities(layers) == "softmax":  # d − y, when the targets add up to 1
        found = [patterns(D) - y * patterns(D).sum(axis=1, keepdims=True)]
    else:
        found = [e]
    for l in reversed(range(len(layers) - 1)):
        found.insert(0, through(layers[l][2], us[l], found[0] @ layers[l + 1][0]))
    return found


def gradients(layers: Layers, X: ArrayLike, D: ArrayLike, kind: str = "half-sse") -> Pairs:
    """∂J/∂w_ij(l) = −δ_i(l) a_j(l−1), averaged over the patterns; a bias has a_0 = 1."""
    inputs = [patterns(X), *forward(layers, X)[1][:-1]]
    return [
        (-delta.T @ a / len(a), -delta.mean(axis=0))
        for delta, a in zip(deltas(layers, X, D, kind), inputs, strict=True)
    ]


def changes(grads: Pairs, rate: float, momentum: float = 0, before: Pairs | None = None) -> Pairs:
    """Δw = −β ∂J/∂w + momentum · (the change before)."""
    if before is None:
        return [(-rate * dW, -rate * db) for dW, db in grads]
    return [
        (-rate * dW + momentum * last_W, -rate * db + momentum * last_b)
        for (dW, db), (last_W, last_b) in zip(grads, before, strict=True)
    ]


def update(layers: Layers, steps: Pairs, train_bias: bool = True) -> list[Layer]:
    """w ← w + Δw, as new layers."""
    return [
        (W + dW, b + db * train_bias, f) for (W, b, f), (dW, db) in zip(layers, steps, strict=True)
    ]


def train_step(
    layers: Layers, X: ArrayLike, D: ArrayLike, rate: float, kind: str = "half-sse"
) -> list[Layer]:
    """The layers after one step down the gradient."""
    return update(layers, changes(gradients(layers, X, D, kind), rate))


def numerical_gradients(
    layers: Layers, X: ArrayLike, D: ArrayLike, kind: str = "half-sse", h: float = 1e-5
) -> Pairs:
    """(J(w + h) − J(w − h)) / 2h for each weight and bias in turn."""
    nudged = [(np.array(W, dtype=float), np.array(b, dtype=float), f) for W, b, f in layers]

    def differences(weights: Array) -> Array:
        found = np.empty_like(weights)
        for place, w in np.ndenumerate(weights.copy()):
            weights[place] = w + h
            above = loss(nudged, X, D, kind)
            weights[place] = w - h
            found[place] = (above - loss(nudged, X, D, kind)) / (2 * h)
            weights[place] = w
        return found

    return [(differences(W), differences(b)) for W, b, _ in nudged]


def gradient_check(
    grads: Pairs, layers: Layers, X: ArrayLike, D: ArrayLike, kind: str = "half-sse"
) -> float:
    """The largest gap between `grads` and finite differences; right ones give about 1e-10."""
    gaps = [
        np.abs(errors(claimed, measured)).max()
        for pairs in zip(grads, numerical_gradients(layers, X, D, kind), strict=True)
        for claimed, measured in zip(*pairs, strict=True)
    ]
    return float(np.max(gaps))


def _factor(kind: str, e: Array) -> float:
    """What multiplies Σ (d − y)² in a squared loss."""
    factors = {"half-sse": 1 / 2, "sse": 1, "mse": 1 / int(e.shape[1])}
    if kind not in factors:
        raise ValueError(f"unknown loss {kind!r}: use {', '.join(factors)} or cross-entropy")
    return factors[kind]


def _probabilities(layers: Layers) -> str:
    """The output activation, which must give probabilities for the cross-entropy."""
    f = layers[-1][2]
    if f not in ("sigmoid", "softmax"):
        raise ValueError(f"cross-entropy needs a sigmoid or softmax output, not {f}")
    return f
