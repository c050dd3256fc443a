"""Each kind's key against NumPy, which shares none of the marker's rules."""

import numpy as np
import pytest

from backprop_kit.grader.exercises.catalogue import draw, parse_exercise
from backprop_kit.reference.perceptron import adaline_step, perceptron_step
from backprop_kit.reference.recall import recall
from backprop_kit.reference.training import train


def layers_of(exercise):
    return [(np.array(x.weights), np.array(x.bias), x.activation) for x in exercise.layers]


def weights_in(key, prefix, l, shape):
    rows = range(1, shape[0] + 1)
    return np.array(
        [[float(key[f"{prefix}w{l}_{i}_{j}"]) for j in range(shape[1] + 1)] for i in rows]
    )


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("kind", "step", "rate"),
    [("perceptron", perceptron_step, 0.25), ("adaline", adaline_step, 0.1)],
)
def test_training_tables(kind, step, rate, seed):
    exercise = draw(kind, seed, {"level": "hard", "rate": rate})
    (layer,) = layers_of(exercise)
    for turn, (x, d) in enumerate(exercise.patterns, 1):
        layer = step(layer, np.array(x), np.array(d), rate)
        found = weights_in(exercise.solve(), f"t{turn}_", 1, layer[0].shape)
        assert found == pytest.approx(np.column_stack([layer[1], layer[0]]), abs=1e-4)


@pytest.mark.parametrize("update", ["online", "batch"])
def test_backpropagation_over_several_patterns_with_momentum(update):
    drawn = draw("backprop", 0, {"level": "hard", "patterns": 3})
    layers = [
        {"activation": x.activation, "weights": x.weights, "bias": x.bias} for x in drawn.layers
    ]
    table = {"kind": "backprop", "x": drawn.x, "d": drawn.d, "rate": 0.5, "momentum": 0.6}
    key = parse_exercise(table | {"layers": layers, "convention": {"update": update}}, "x").solve()
    X, D, batch = np.array(drawn.x), np.array(drawn.d), update == "batch"
    trained, _ = train(layers_of(drawn), X, D, 0.5, 1, batch=batch, momentum=0.6)
    for l, (W, b, _) in enumerate(trained, 1):
        found = weights_in(key, "" if batch else "t3_", l, W.shape)
        assert found == pytest.approx(np.column_stack([b, W]), abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_recall(seed):
    exercise = draw("recall", seed, {"level": "hard"})
    outputs = [float(exercise.solve()[f"a3_{i}"]) for i in (1, 2, 3)]
    assert outputs == pytest.approx(
        recall(layers_of(exercise), np.array(exercise.x)).ravel(), abs=1e-4
    )


@pytest.mark.parametrize("seed", range(30))
def test_gradient_descent(seed):
    exercise = draw("gradient-descent", seed, {"level": "hard"})
    slope = np.polynomial.Polynomial(exercise.curve).deriv()
    minima = np.sort(slope.roots().real)[[0, 2]]

    def end(rate):
        w = exercise.start
        for _ in range(2000):
            if abs(w := w - rate * slope(w)) > 1e6:
                return "never"
        return str(np.abs(minima - w).argmin() + 1)

    key, slow, fast = exercise.solve(), end(exercise.rate), end(exercise.large_rate)
    assert key["minimum"] == slow
    assert key["larger"] == {"never": "never", slow: "same"}.get(fast, "other")
    first = exercise.start - exercise.rate * slope(exercise.start)
    assert float(key["t1_w"]) == pytest.approx(first, abs=1e-3)
    assert key["direction"] == ("left" if first < exercise.start else "right")
