"""How `code-layers` is graded. No two sizes are equal, so that mixed-up axes can't pass."""

import numpy as np

from backprop_kit.grader.code.probes import numbers


def dense(code, rng, n_in, n_out):
    """A layer with known weights, and biases that are not zero."""
    layer = code.Dense(n_in, n_out, rng)
    layer.W, layer.b = numbers(rng, n_in, n_out), numbers(rng, n_out)
    return layer


def scenario(code, rng):
    for patterns, n_in, n_hidden, classes in [(5, 2, 4, 3), (6, 3, 5, 4), (3, 4, 6, 2)]:
        layer = dense(code, rng, n_in, n_hidden)
        for _ in range(2):  # nothing may be left over from the first round
            yield "Dense.forward", layer.forward(numbers(rng, patterns, n_in))
            back = layer.backward(numbers(rng, patterns, n_hidden))
            yield "Dense.backward", {"dW": layer.dW, "db": layer.db, "dX": back}

        # With gradients of its own, step is marked whatever backward does.
        layer = dense(code, rng, n_in, n_hidden)
        layer.dW, layer.db = numbers(rng, n_in, n_hidden), numbers(rng, n_hidden)
        layer.step(0.3, 0.2)
        yield "Dense.step", {"W": layer.W, "b": layer.b}

        relu = code.ReLU()
        for _ in range(2):
            yield "ReLU.forward", relu.forward(numbers(rng, patterns, n_hidden, scale=2))
            yield "ReLU.backward", relu.backward(numbers(rng, patterns, n_hidden))

        labels = rng.permutation(np.arange(patterns) % classes)
        yield "softmax", code.softmax(numbers(rng, patterns, classes, scale=2))
        loss, grad = code.cross_entropy(numbers(rng, patterns, classes, scale=2), labels.copy())
        yield "cross_entropy", {"loss": loss, "grad": grad}

        first, last = dense(code, rng, n_in, n_hidden), dense(code, rng, n_hidden, classes)
        X = numbers(rng, patterns, n_in, scale=2) + rng.uniform(-0.001, 0.001, (patterns, n_in))
        loss = code.train_step([first, code.ReLU(), last], X, labels, 0.3, 0.2)
        yield "train_step", {"loss": loss, "W2": last.W, "b2": last.b, "W1": first.W, "b1": first.b}

    yield "softmax", code.softmax(numbers(rng, 2, 3) + np.array([[1000, 1000, 0], [0, 999, 999]]))

    # A spread shows only in large layers.
    for n_in, n_out in [(200, 30), (25, 120)]:
        layer = code.Dense(n_in, n_out, rng)
        yield "Dense.__init__", {"W": layer.W, "b": layer.b}
