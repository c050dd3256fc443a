"""The calls by which `code-perceptron` is graded.

The perceptron's numbers are multiples of 1/8, which floats hold exactly, so that a net input of 0
is 0 in any order of adding.
"""

import numpy as np

from backprop_kit.grader.code.probes import Probe, numbers

GATE_INPUTS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def exact(rng, *shape):
    return rng.choice([3, 5, 6, 7, 10, 12], shape) * rng.choice([-1, 1], shape) / 8


def predictions(rng, inputs, patterns, side):
    """One pattern lies on the line, one just to each side of it, and one at the origin."""
    w, X = exact(rng, inputs), exact(rng, patterns, inputs)
    while not 0.4 < side * X[0] @ w < 0.9:
        w, X = exact(rng, inputs), exact(rng, patterns, inputs)
    X[1], X[2], X[3] = X[0] * 65 / 64, X[0] * 63 / 64, 0
    return w, float(-X[0] @ w), rng.permutation(X)


def step(rng, inputs, u, d):
    """A pattern with the net input u, whose side the bias decides."""
    while True:
        w, x = exact(rng, inputs), exact(rng, inputs)
        if x @ w * (u or -1) < 0:
            return w, float(u - x @ w), x, d, rng.choice([0.25, 0.75]).item()


def separable(rng, inputs, patterns):
    """Two classes with a wide gap, and weights that start the wrong way round."""
    w, X = exact(rng, inputs), exact(rng, 200, inputs)
    u = X @ w + 0.25
    low, high = X[u < -0.3][: patterns // 2], X[u > 0.3][: patterns - patterns // 2]
    X = rng.permutation(np.vstack([low, high]))
    return -w, 0.375, X, np.where(X @ w + 0.25 > 0, 1, 0)


def linear(rng, inputs, patterns):
    X, D = numbers(rng, patterns, inputs), rng.permutation(np.resize([1.0, -1.0], patterns))
    return numbers(rng, inputs), numbers(rng, 1).item(), X, D


def whole(rng):
    """Whole-number patterns, whose net inputs lie on both sides of 0 and within 1 of it."""
    w = rng.permutation([0.375, -0.625])
    return w, 0.125, rng.permutation(np.vstack([GATE_INPUTS, -2 * GATE_INPUTS[1:]]))


def settled(rng):
    """Weights that already fit: an error of 0 that never changes tempts every rule for stopping."""
    X = np.column_stack([[1.0, -1.0], exact(rng, 2)])
    return np.array([1.0, 0.0]), 0.0, X, X[:, 0].copy()


def rising(rng):
    """Two patterns that are far too long for a rate of 0.5, so that the error grows."""
    return numbers(rng, 2), 0.2, np.array([[2.0, 1.0], [-1.0, 2.0]]), numbers(rng, 2, scale=4)


def probes(rng):
    AND, OR, XOR = np.array([[0, 0, 0, 1], [0, 1, 1, 1], [0, 1, 1, 0]])
    NAND, NOT_FIRST = np.array([[1, 1, 1, 0], [1, 1, 0, 0]])
    cases = [(3, -0.25, 1), (4, 0.25, 0), (2, 0, 0), (3, 0, 1), (2, 0.5, 1), (3, -0.5, 0)]
    return {
        "predict": [
            *(predictions(rng, *case) for case in [(3, 40, 1), (2, 5, -1), (4, 30, -1)]),
            whole(rng),
        ],
        "perceptron_step": [
            *(step(rng, *case) for case in cases),
            (np.abs(exact(rng, 2)), 0.125, np.array([1, 2]), 0, 0.25),
        ],
        "train_perceptron": [
            (*separable(rng, 3, 12), 0.25, 40),
            (exact(rng, 2), 0.25, GATE_INPUTS, XOR, 0.75, 5),
            (np.zeros(2), 0.0, GATE_INPUTS, AND, 0.5, 20),
            (np.zeros(2), 0.0, GATE_INPUTS, XOR, 0.25, 16),  # each epoch soon undoes itself
            (np.abs(exact(rng, 2)), -0.25, GATE_INPUTS, OR, 0.75, 9),  # right from the start
            (*separable(rng, 2, 8), 0.25, 40),
        ],
        "learn_gate": [
            (OR, 20),
            (AND, 2),
            (AND, 5),  # right after its last update, but with no clean epoch to show it
            (AND, 6),
            (NAND, 20),
            (NOT_FIRST, 20),
            (XOR, rng.integers(9, 15).item()),
        ],
        "adaline_step": [
            *(
                step(rng, *case)
                for case in [(3, 0.3, -1), (2, -0.7, 1), (4, 1.4, 1), (2, 0.9, 0.4)]
            ),
            (numbers(rng, 2), 0.3, np.array([1, 2]), -1, 0.1),
        ],
        "train_adaline": [
            (*linear(rng, 3, 5), 0.2, 2),
            (numbers(rng, 2), 0.2, GATE_INPUTS, 2 * OR - 1, 0.1, 3),
            (*settled(rng), 0.25, 25),
            (*rising(rng), 0.5, 3),
            Probe((*linear(rng, 2, 6), 0.05, 12), tolerance=1e-4),
        ],
    }
