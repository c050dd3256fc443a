"""Recall, the forward pass: u(l) = W(l) a(l−1) + b(l) and a(l) = f(u(l))."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from backprop_kit.reference.activations import Array, activation

# (W, b, f): W has a row for each neuron of the layer, b is flat, and f names the activation.
Layer = tuple[Array, Array, str]
Layers = Sequence[Layer]


def random_layers(
    rng: np.random.Generator, sizes: Sequence[int], fs: Sequence[str], spread: float = 0.5
) -> list[Layer]:
    """Small random weights and biases; `sizes` starts with the number of inputs."""
    return [
        (rng.uniform(-spread, spread, (n, m)), rng.uniform(-spread, spread, n), f)
        for (m, n), f in zip(pairwise(sizes), fs, strict=True)
    ]


def patterns(X: ArrayLike) -> Array:
    """A table with a row for each pattern. A flat list is one pattern."""
    return np.atleast_2d(np.asarray(X, dtype=float))


def errors(Y: ArrayLike, D: ArrayLike) -> Array:
    """d − y for each pattern and output. Unlike a bare minus, it never broadcasts."""
    Y, D = patterns(Y), patterns(D)
    if Y.shape != D.shape:
        raise ValueError(
            f"the targets have shape {D.shape} and the outputs {Y.shape}: "
            "give a row for each pattern and a column for each output"
        )
    return D - Y


def forward(layers: Layers, X: ArrayLike, step_at_zero: int = 1) -> tuple[list[Array], list[Array]]:
    """The net inputs and the activations of layers 1…L, each of shape (patterns, neurons)."""
    us, activations, a = [], [], patterns(X)
    for W, b, f in layers:
        u = a @ np.transpose(W) + b
        a = activation(f, u, step_at_zero)
        us.append(u)
        activations.append(a)
    return us, activations


def recall(layers: Layers, X: ArrayLike, step_at_zero: int = 1) -> Array:
    """The output y = a(L) for each pattern."""
    return forward(layers, X, step_at_zero)[1][-1]
