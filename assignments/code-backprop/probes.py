"""The calls by which `code-backprop` is graded."""

import numpy as np

from backprop_kit.grader.code.probes import Probe, network, numbers

# Sizes, activations and patterns. Each activation is a hidden one and an output both among the
# networks with one hidden layer and among the others, so that a failure at one depth means depth.
NETWORKS = [
    ((3, 5, 4, 2), ("tanh", "sigmoid", "sigmoid"), 7),
    ((3, 3, 3), ("sigmoid", "tanh"), 3),  # all square: mixed-up axes give numbers to recognise
    ((2, 3, 1, 2, 3), ("sigmoid", "linear", "tanh", "linear"), 1),
    ((2, 2, 1), ("sigmoid", "sigmoid"), 2),
    ((4, 2, 3), ("linear", "sigmoid"), 1),
    ((3, 2), ("tanh",), 5),
]


def probes(rng):
    cases = []
    for sizes, activations, P in NETWORKS:
        X, D = numbers(rng, P, sizes[0]), numbers(rng, P, sizes[-1])
        cases.append((sizes, network(rng, sizes, activations), X, D))
    # Whole numbers, as in a truth table, with targets large enough for gradients above 10.
    X, D = np.array([[0, 1], [1, 0], [1, 1], [2, -1]]), rng.integers(15, 19, (4, 1))
    cases.append(((2, 3, 1), network(rng, (2, 3, 1), ("tanh", "linear")), X, D))

    u = np.hstack([numbers(rng, 2, 2, scale=2), [[0.0], [-4.5]], [[4.5], [0.05]]])
    huge = np.array([[-1000.0, -40.0, 0.5], [1000.0, 40.0, -0.5]])
    smooth = [Probe((f, u)) for f in ("sigmoid", "tanh")]
    smooth += [Probe((f, huge), tolerance=1e-3, extreme=True) for f in ("sigmoid", "tanh")]
    losses = [(numbers(rng, *s), numbers(rng, *s, scale=2)) for s in [(5, 3), (3, 1), (1, 4)]]
    rates = rng.choice([0.5, 0.6, 0.7, 0.8, 0.9], len(cases)).tolist()
    return {
        "activation": [*smooth, ("linear", u), Probe(("linear", 1e6 * u), extreme=True)],
        "slope": [*smooth, Probe(("linear", u), uniform=True)],
        "forward": [Probe((net, X), sizes=sizes) for sizes, net, X, _ in cases],
        "loss": [*losses, (numbers(rng, 4, 2, scale=9), rng.integers(-9, 10, (4, 2)))],
        "deltas": [Probe((net, X, D), sizes=sizes) for sizes, net, X, D in cases],
        "gradients": [Probe((net, X, D), sizes=sizes) for sizes, net, X, D in cases],
        "train_step": [
            Probe((net, X, D, rate), sizes=sizes)
            for (sizes, net, X, D), rate in zip(cases, rates, strict=True)
        ],
    }
