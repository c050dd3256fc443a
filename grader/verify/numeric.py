"""The marker's graph, SymPy and finite differences, each against NumPy on random networks."""

from collections.abc import Iterator, Mapping
from itertools import cycle, islice
from typing import Any

import numpy as np

from backprop_kit.grader.core.convention import THRESHOLDS, Convention
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.exercises.catalogue import draw
from backprop_kit.grader.trace.network import network_graph, pattern_givens
from backprop_kit.grader.verify.findings import Finding, Proof, tallied
from backprop_kit.grader.verify.symbolic import OUTPUTS, TRAINABLE, choices, describe
from backprop_kit.reference import backprop, criteria, derivation
from backprop_kit.reference.activations import Array
from backprop_kit.reference.perceptron import adaline_step, perceptron_step
from backprop_kit.reference.recall import Layers, forward, random_layers

RATE, MOMENTUM = 0.75, 0.5
EXACT, DIFFERENCED = 1e-9, 1e-6  # tolerances, relative to values above 1
Named = dict[str, float]


TITLES = {
    "graph": "the marker's backpropagation agrees with NumPy",
    "sympy": "SymPy's gradients agree with NumPy",
    "differences": "finite differences agree with NumPy",
    "table": "the marker's perceptron and ADALINE agree with NumPy",
    "criteria": "the marker's error criteria agree with NumPy",
}


def compare_with_numpy(networks: int, seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng(seed)
    checks: list[Proof] = []
    for output, loss in islice(cycle(OUTPUTS), networks):
        checks += *_multilayer(rng, output, loss), _single_layer(rng), _criteria(rng)
    yield from tallied(checks, TITLES)


def _pick(rng: np.random.Generator, options: Any) -> Any:
    return options[rng.integers(len(options))]


def _convention(rng: np.random.Generator, *keys: str, **fixed: Any) -> Convention:
    return Convention(**{key: _pick(rng, choices(key)) for key in keys}, **fixed)


def _multilayer(rng: np.random.Generator, output: Any, loss: str) -> Iterator[Proof]:
    fs = (*(_pick(rng, TRAINABLE) for _ in range(rng.integers(4))), output)
    sizes = tuple(rng.integers(1, 5, len(fs) + 1).tolist())
    convention = _convention(rng, "delta", "bias", "train_bias", "update", "batch", loss=loss)
    turns, momentum = _pick(rng, [0, 2, 3]), _pick(rng, [False, True])
    plan = Plan(sizes, fs, (True,) * len(fs), convention, turns=turns, momentum=momentum)
    layers = random_layers(rng, sizes, fs, spread=1)
    before = [(W, b) for W, b, _ in random_layers(rng, sizes, fs, spread=0.1)]
    X = rng.uniform(-1, 1, (turns or 1, sizes[0]))
    D = rng.dirichlet(np.ones(sizes[-1]), len(X))
    marker = _work(plan, layers, X, D, _by_weight("old_dw", before, plan))
    yield _compare("graph", describe(plan), marker, _trained(plan, layers, X, D, before), EXACT)

    x, d = X[0], D[0]
    grads = backprop.gradients(layers, x, d, loss)
    givens = {"rate": RATE, **pattern_givens(list(x), list(d)), **_by_weight("w", layers)}
    derived = derivation.evaluate(derivation.derive(sizes, fs, loss), givens)
    expected = _by_weight("grad", grads) | {"J": backprop.loss(layers, x, d, loss)}
    yield _compare("sympy", describe(plan), derived, expected, EXACT)
    measured = _by_weight("grad", backprop.numerical_gradients(layers, x, d, loss, h=1e-6))
    yield _compare("differences", describe(plan), measured, _by_weight("grad", grads), DIFFERENCED)


def _trained(plan: Plan, layers: Layers, X: Array, D: Array, steps: backprop.Pairs) -> Named:
    """The reference's trace of the training that `plan` describes, under the marker's names."""
    c = plan.convention
    found: Named = {}
    prefixes = [Site(plan, 1, turn=turn).prefix for turn in plan.presentations]
    rounds = [slice(None)] if plan.batched else [slice(p, p + 1) for p in range(len(X))]
    for rows in rounds:
        x, d, turns = X[rows], D[rows], prefixes[rows]
        whole = "" if plan.batched else turns[0]
        share = len(x) if c.batch == "sum" else 1
        sign = 1 if c.delta == "descent" else -1
        grads = [(share * W, share * b) for W, b in backprop.gradients(layers, x, d, c.loss)]
        found |= _by_neuron(
            turns, "delta", [sign * v for v in backprop.deltas(layers, x, d, c.loss)]
        )
        found |= _by_weight(f"{whole}grad", grads, plan)
        steps = backprop.changes(grads, RATE, MOMENTUM * plan.momentum, steps)
        after = backprop.update(layers, steps, c.train_bias)
        found |= _by_weight(f"{whole}w", after, plan)
        for when, network in (("", layers), ("next_", after)):
            us, activations = forward(network, x)
            found |= _by_neuron(turns, f"{when}u", us) | _by_neuron(turns, f"{when}a", activations)
            found[f"{whole}{when}J"] = share * backprop.loss(network, x, d, c.loss)
        layers = after
    return found


def _single_layer(rng: np.random.Generator) -> Proof:
    """A training table in small whole numbers, so that net inputs of exactly 0 come up."""
    f = _pick(rng, [*THRESHOLDS, "linear"])
    c = _convention(rng, "bias", "step_at_zero", *(["rule"] if f == "sign" else []))
    inputs, outputs = rng.integers(1, 4, 2).tolist()
    learning: Any = "adaline" if f == "linear" else "perceptron"
    plan = Plan((inputs, outputs), (f,), (True,), c, learning, turns=4)
    W, b, X = (rng.choice([-1.0, 0, 1], n) for n in [(outputs, inputs), outputs, (4, inputs)])
    layer = (W, b, f)
    D = rng.choice([0.0 if f == "step" else -1.0, 1.0], (plan.turns, outputs))
    marker = _work(plan, [layer], X, D, {})
    expected: Named = {}
    for turn, (x, d) in enumerate(zip(X, D, strict=True), 1):
        expected |= _by_neuron([f"t{turn}_"], "a", forward([layer], x, c.step_at_zero)[1])
        if f == "linear":
            layer = adaline_step(layer, x, d, RATE)
        else:
            layer = perceptron_step(layer, x, d, RATE, rule=c.rule, step_at_zero=c.step_at_zero)
        expected |= _by_weight(f"t{turn}_w", [layer], plan)
    return _compare("table", describe(plan), marker, expected, EXACT)


def _criteria(rng: np.random.Generator) -> Proof:
    reading = _pick(rng, criteria.READINGS)
    exercise: Any = draw("error-criteria", int(rng.integers(10**9)), {"reading": reading})
    Y, D, epsilon = exercise.y, exercise.d, exercise.epsilon
    expected = {
        "mse": criteria.mean_square_error(Y, D),
        "sae": criteria.summed_absolute_error(Y, D),
        "modified": criteria.modified_error(reading, Y, D, epsilon),
    }
    reliable = criteria.reliable(reading, Y, D, epsilon)
    expected |= {f"t{p}_reliable": float(yes) for p, yes in enumerate(reliable, 1)}
    marker = {name: float(value) for name, value in exercise.truth.items()}
    return _compare("criteria", f"the {reading} reading of {Y}", marker, expected, EXACT)


def _work(plan: Plan, layers: Layers, X: Array, D: Array, more: Named) -> Named:
    givens = {"rate": RATE, "momentum": MOMENTUM, **_by_weight("old_w", layers, plan), **more}
    for turn, (x, d) in enumerate(zip(X.tolist(), D.tolist(), strict=True), 1):
        givens |= pattern_givens(x, d, turn if plan.turns else 0)
    return network_graph(plan).work(givens)


def _by_weight(stem: str, layers: Any, plan: Plan | None = None) -> Named:
    """Arrays shaped like the weights and biases, by name. A threshold is minus the bias."""
    sign = -1 if plan and plan.convention.bias == "threshold" else 1
    return {
        f"{stem}{l}_{i + 1}_{j}": float(w)
        for l, (W, b, *_) in enumerate(layers, 1)
        for (i, j), w in np.ndenumerate(np.column_stack([sign * b, W]))
    }


def _by_neuron(prefixes: list[str], stem: str, layers: list[Array]) -> Named:
    return {
        f"{prefixes[p]}{stem}{l}_{i + 1}": float(value)
        for l, values in enumerate(layers, 1)
        for (p, i), value in np.ndenumerate(values)
    }


def _compare(
    topic: str, case: str, found: Mapping[str, float], expected: Named, tolerance: float
) -> Proof:
    for name, value in expected.items():
        if not abs(found[name] - value) <= tolerance * max(1, abs(value)):
            fault = f"{name} is {found[name]:.9g} but the NumPy reference has {value:.9g}"
            return Proof(topic, f"{fault}, for {case}")
    return Proof(topic)
