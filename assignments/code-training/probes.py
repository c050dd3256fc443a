"""The calls by which `code-training` is graded.

Wrong code learns XOR too, so training is graded over a few epochs from given weights.
"""

import itertools

import numpy as np

from backprop_kit.grader.code.diagnosis import training_model
from backprop_kit.grader.code.diagnosis.training_model import model  # noqa: F401
from backprop_kit.grader.code.probes import Objection, Probe, network, numbers
from backprop_kit.grader.text.translation import say

NETWORKS = [  # sizes, activations and patterns
    ((3, 4, 3, 2), ("tanh", "sigmoid", "sigmoid"), 2),
    ((3, 3, 3), ("sigmoid", "tanh"), 3),
    ((2, 2, 1), ("sigmoid", "sigmoid"), 1),
    ((2, 3, 1), ("tanh", "linear"), 1),
    ((3, 2), ("linear",), 4),
]
LONG = 1e-4  # the tolerance where rounding errors have had many steps to grow


def data(rng, sizes, activations, P):
    return network(rng, sizes, activations), numbers(rng, P, sizes[0]), numbers(rng, P, sizes[-1])


def stopping(rng, shape, rate, last, most):
    """A run whose error first falls below the target at the epoch `last`, by a clear margin."""
    while True:
        args = data(rng, *shape)
        _, curve = training_model.train((), *args, rate, 0, last)
        target = round((min(curve[:-1]) + curve[-1]) / 2, 4)
        if min(curve[:-1]) - curve[-1] > 1e-3:
            return Probe((*args, rate, target, most), LONG)


def fitting(rng, hidden, points, rate, epochs):
    weights = [(W, b) for W, b, _ in network(rng, (1, hidden, 1), ("sigmoid", "linear"))]
    xs = np.linspace(-2, 2, points).round(2)
    return Probe((weights, xs, (2 * np.sin(xs + rng.uniform(0, 1))).round(2), rate, epochs), LONG)


def checking(rng, shape, layer, part, error):
    """Gradients that are right but for one entry."""
    args = data(rng, *shape)
    gradients = training_model.numerical_gradients((), *args, 0.1)
    gradients[layer][part].flat[-1] += error * rng.uniform(1, 2)
    return Probe(([(dW.round(2), db.round(2)) for dW, db in gradients], *args, 0.1), LONG)


def probes(rng):
    cases = [(shape[0], data(rng, *shape)) for shape in NETWORKS]
    large = ([12, 25, 10], ["tanh", "linear"], 0.5)
    shapes = [large, large, ([20, 15, 12, 1], ["sigmoid", "tanh", "sigmoid"], 0.1)]
    shapes.append(([2, 3, 1], ["sigmoid", "sigmoid"], 0.3))
    return {
        "random_layers": [(*shape, np.random.default_rng(rng.integers(2**32))) for shape in shapes],
        "forward": [Probe(args[:2], sizes=sizes) for sizes, args in cases],
        "mean_square_error": [Probe(args, sizes=sizes) for sizes, args in cases],
        "train_epoch": [Probe((*args, 0.4), sizes=sizes) for sizes, args in cases],
        "train": [
            Probe((*data(rng, (2, 3, 2), ("tanh", "sigmoid"), 3), 0.5, 0.0, 2), LONG),
            Probe((*data(rng, (2, 2), ("sigmoid",), 3), 0.5, 9.0, 3), LONG),
            stopping(rng, NETWORKS[1], 0.2, 3, 6),
            stopping(rng, ((2, 2, 1), ("sigmoid", "sigmoid"), 3), 0.3, 10, 20),
        ],
        "learn_xor": [
            Probe((network(rng, (2, 2, 1), ("sigmoid", "sigmoid")), 0.8, 2), LONG),
            Probe((network(rng, (2, 3, 1), ("tanh", "sigmoid")), 0.5, 20), LONG),
        ],
        "approximate": [fitting(rng, 2, 3, 0.2, 2), fitting(rng, 4, 7, 0.05, 12)],
        "numerical_gradients": [
            Probe((*data(rng, *shape), h), LONG, sizes=shape[0])
            for shape, h in [
                (((2, 2, 2), ("tanh", "sigmoid"), 3), 0.2),
                (((1, 2, 1, 1), ("sigmoid", "tanh", "linear"), 2), 0.1),
                (((2, 1), ("tanh",), 2), 0.1),
            ]
        ],
        "gradient_check": [
            checking(rng, ((1, 2, 1), ("tanh", "sigmoid"), 2), *fault)
            for fault in [(0, 0, -0.2), (1, 1, 0.2), (0, 1, -0.2), (1, 0, 0.2)]
        ],
    }


def small_and_random(calls):
    """Any order of drawing is right, so the weights are judged by how they are spread."""
    drawn = []
    for (_, _, spread, _), layers in calls:
        weights = np.concatenate([W.ravel() for W, _, _ in layers]) / spread
        biases = np.concatenate([b for _, b, _ in layers]) / spread
        if any(len(W) > 1 and (W[0] == W[1]).all() for W, _, _ in layers):
            return Objection(say("Two neurons of one layer have the same weights."), "same-init")
        if not np.abs([*weights, *biases]).max() <= 1 + 1e-6:
            return Objection(say("Some weights or biases lie outside ±spread."))
        # Of 490 or more even draws, a quarter of the range gets under 12% once in 10¹¹ times.
        quarters, _ = np.histogram(weights, 4, (-1, 1))
        if len(weights) >= 490 and quarters.min() < 0.12 * len(weights):
            return Objection(say("The weights are not spread evenly from −spread to +spread."))
        drawn.append(weights)
    if any(np.array_equal(*pair) for pair in itertools.combinations(drawn, 2)):
        return Objection(say("Two different generators gave the same weights. Draw from rng."))
    return None


JUDGES = {"random_layers": small_and_random}
