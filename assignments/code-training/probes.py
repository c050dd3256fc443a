"""The calls by which `code-training` is graded.

Wrong code learns XOR too, so training is graded over a few epochs from given weights.
"""

import numpy as np

from backprop_kit.grader.code.probes import Objection, Probe, network, numbers
from backprop_kit.grader.text.translation import say
from backprop_kit.reference.backprop import numerical_gradients
from backprop_kit.reference.recall import recall
from backprop_kit.reference.training import train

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
        _, curve = train(*args, rate, last)
        target = round((min(curve[:-1]) + curve[-1]) / 2, 4)
        if min(curve[:-1]) - curve[-1] > 1e-3:
            return Probe((*args, rate, target, most), LONG)


def fitting(rng, hidden, points, rate, epochs):
    weights = [(W, b) for W, b, _ in network(rng, (1, hidden, 1), ("sigmoid", "linear"))]
    xs = np.linspace(-2, 2, points).round(2)
    return Probe((weights, xs, (2 * np.sin(xs + rng.uniform(0, 1))).round(2), rate, epochs), LONG)


def fitted(rng, epochs):
    """Points that the network already passes through, so that no target error is too small."""
    layers, xs = network(rng, (1, 2, 1), ("sigmoid", "linear")), np.array([-1, 2])
    ys = recall(layers, xs[:, None]).ravel().round(7)
    return Probe(([(W, b) for W, b, _ in layers], xs, ys, 0.1, epochs), LONG)


def solving_xor():
    """OR and AND in the hidden layer, and an error of about 10⁻¹⁴ from the start."""
    hidden = np.full((2, 2), 20.0), np.array([-10.0, -30.0]), "sigmoid"
    return [hidden, (np.array([[32.0, -32.0]]), np.array([-16.0]), "sigmoid")]


def exact_fit():
    """An error of exactly 0, which is not below a target of 0."""
    X = np.array([[1.0], [-2.0]])
    return [(np.array([[0.5]]), np.array([0.25]), "linear")], X, 0.5 * X + 0.25


def rising(rng):
    """Two patterns that are far too long for a rate of 0.5, so that the error grows."""
    X = np.array([[2.0, 1.0], [-1.0, 2.0]])
    return network(rng, (2, 1), ("linear",)), X, numbers(rng, 2, 1, scale=4)


def in_whole_numbers(rng):
    """Patterns as in a truth table."""
    X, D = np.array([[0, 1], [1, 1], [2, -1]]), rng.permutation([[0], [1], [2]])
    return network(rng, (2, 2, 1), ("tanh", "sigmoid")), X, D


def whole_weights(rng):
    _, X, D = data(rng, (2, 1), ("tanh",), 2)
    return [(rng.permutation([1, -1])[None], np.array([0]), "tanh")], X, D


def checking(rng, shape, h, layer, part, entry, error):
    """Gradients that are right but for one entry."""
    args = data(rng, *shape)
    gradients = numerical_gradients(*args, h=h)
    gradients[layer][part].flat[entry] += error * rng.uniform(1, 2)
    return Probe(([(dW.round(2), db.round(2)) for dW, db in gradients], *args, h), LONG)


def checks(rng):
    """The wrong entry is a first, a middle or a last one, in every layer, with several h."""
    small = (1, 2, 1), ("tanh", "sigmoid"), 2
    deep = (1, 3, 3, 1), ("tanh", "tanh", "linear"), 1
    return [
        checking(rng, small, 0.5, layer=0, part=0, entry=0, error=-0.2),
        checking(rng, small, 0.1, layer=1, part=1, entry=0, error=0.2),
        checking(rng, small, 0.8, layer=0, part=1, entry=1, error=-0.2),
        checking(rng, small, 0.3, layer=1, part=0, entry=1, error=2),
        checking(rng, deep, 0.9, layer=1, part=0, entry=5, error=0.2),
        checking(rng, deep, 0.6, layer=0, part=1, entry=0, error=0.2),
        checking(rng, deep, 0.7, layer=1, part=1, entry=1, error=-0.2),
        checking(rng, small, 0.4, layer=0, part=0, entry=0, error=0),  # only rounding is left
    ]


def starts(rng):
    """The first two calls have equal generators, and the third another."""
    first, second, *others = rng.choice(2**32, 5, replace=False)
    large = [12, 25, 10], ["tanh", "linear"], 0.5
    shapes = [
        ([40, 40, 40, 1], ["sigmoid", "tanh", "sigmoid"], 0.1),
        ([60, 4], ["linear"], 3.0),
        ([2, 3, 1], ["sigmoid", "sigmoid"], 0.3),
    ]
    calls = [(large, first), (large, first), (large, second), *zip(shapes, others, strict=True)]
    return [(*shape, np.random.default_rng(seed)) for shape, seed in calls]


def probes(rng):
    cases = [(shape[0], data(rng, *shape)) for shape in NETWORKS]
    cases.append(((2, 2, 1), in_whole_numbers(rng)))
    rates = [0.4, 0.3, 0.7, 0.5, 0.2, 0.6]
    return {
        "random_layers": starts(rng),
        "forward": [Probe(args[:2], sizes=sizes) for sizes, args in cases],
        "mean_square_error": [Probe(args, sizes=sizes) for sizes, args in cases],
        "train_epoch": [
            Probe((*args, rate), sizes=sizes)
            for (sizes, args), rate in zip(cases, rates, strict=True)
        ],
        "train": [
            Probe((*data(rng, (2, 3, 2), ("tanh", "sigmoid"), 3), 0.5, 0.0, 2), LONG),
            Probe((*data(rng, (2, 2), ("sigmoid",), 3), 0.5, 9.0, 3), LONG),
            Probe((*exact_fit(), 0.25, 0.0, 12), LONG),
            Probe((*rising(rng), 0.5, 0.001, 3), LONG),
            stopping(rng, NETWORKS[1], 0.2, 3, 6),
            stopping(rng, ((2, 2, 1), ("sigmoid", "sigmoid"), 3), 0.3, 10, 20),
        ],
        "learn_xor": [
            Probe((network(rng, (2, 2, 1), ("sigmoid", "sigmoid")), 0.8, 2), LONG),
            Probe((solving_xor(), 0.3, 3), LONG),
            Probe((network(rng, (2, 3, 1), ("tanh", "sigmoid")), 0.5, 20), LONG),
        ],
        "approximate": [fitting(rng, 2, 3, 0.2, 2), fitted(rng, 3), fitting(rng, 4, 7, 0.05, 12)],
        "numerical_gradients": [
            Probe((*args, h), LONG, sizes=(args[1].shape[1], *(len(b) for _, b, _ in args[0])))
            for args, h in [
                (data(rng, (2, 2, 2), ("tanh", "sigmoid"), 3), 0.2),
                (data(rng, (1, 2, 1, 1), ("sigmoid", "tanh", "linear"), 2), 0.1),
                (data(rng, (2, 1), ("tanh",), 2), 0.5),
                (in_whole_numbers(rng), 0.3),
                (whole_weights(rng), 0.4),
            ]
        ],
        "gradient_check": checks(rng),
    }


def is_even(values):
    """Whether they may be even draws from ±1. By the Dvoretzky–Kiefer–Wolfowitz inequality, even
    draws stray this far from a straight line once in 10¹¹ times, however many they are."""
    stray = np.abs((np.sort(values) + 1) / 2 - np.linspace(0, 1, len(values))).max()
    return stray < np.sqrt(13 / len(values))


def repeats(rows):
    """Whether two rows are equal that are too long to be so by chance, even if rounded."""
    long = [tuple(row) for row in rows if len(row) >= 10]
    return len(set(long)) < len(long)


def small_and_random(calls):
    """Any order of drawing is right, so the weights are judged by how they are spread."""
    drawn, every_bias = [], []
    for (_, _, spread, _), layers in calls:
        weights = [W / spread for W, _, _ in layers]
        biases = [b / spread for _, b, _ in layers]
        drawn.append(np.concatenate([array.ravel() for array in weights + biases]))
        every_bias += [*np.concatenate(biases)]
        if any(map(repeats, weights)):
            return Objection(say("Two neurons of one layer have the same weights."), "same-init")
        if repeats(row for W in weights for row in (*W, *W.T)):
            return Objection(say("Some weights are copies of others. Draw each one separately."))
        if not np.abs(drawn[-1]).max() <= 1 + 1e-6:
            return Objection(say("Some weights or biases lie outside ±spread."))
        together = np.concatenate([W.ravel() for W in weights])
        if not (is_even(together) and all(is_even(W.ravel()) for W in weights)):
            return Objection(say("The weights are not spread evenly from −spread to +spread."))
    if any(every_bias) and not is_even(every_bias):
        return Objection(say("The biases are neither 0 nor spread evenly like the weights."))
    if np.array_equal(drawn[0], drawn[2]):
        return Objection(say("Two different generators gave the same weights. Draw from rng."))
    if not np.array_equal(drawn[0], drawn[1]):
        return Objection(say("Two equal generators gave different weights. Draw only from rng."))
    return None


JUDGES = {"random_layers": small_and_random}
