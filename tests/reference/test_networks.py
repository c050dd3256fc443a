"""Recall, backpropagation and training, against the slides, finite differences and SymPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from backprop_kit.reference import backprop, derivation
from backprop_kit.reference.activations import activation, slope
from backprop_kit.reference.criteria import mean_square_error, summed_absolute_error
from backprop_kit.reference.recall import forward, random_layers, recall
from backprop_kit.reference.training import train

SLIDES = [
    ([[0.1, 0.8], [0.4, 0.6]], np.zeros(2), "sigmoid"),
    ([[0.3, 0.9]], np.zeros(1), "sigmoid"),
]
CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
XOR = [[0], [1], [1], [0]]
SMOOTH = ["sigmoid", "tanh", "linear", "relu", "softmax"]


def network(seed, sizes, fs, spread=0.5):
    return random_layers(np.random.default_rng(seed), sizes, fs, spread)


def test_the_slide_example():
    x, d = [0.35, 0.9], [0.5]
    assert_allclose(backprop.deltas(SLIDES, x, d)[0], [[-2.65449e-3, -8.17165e-3]], atol=5e-9)
    after = train(SLIDES, x, d, rate=1, epochs=1, train_bias=False).layers
    assert_allclose(recall(after, x), [[0.682019]], atol=5e-7)


def test_the_slides_xor_table():
    layers = [([[1, 1], [1, 1]], [-0.5, -1.5], "step"), ([[1, -1]], [-0.5], "step")]
    hidden, output = forward(layers, CORNERS)[1]
    assert_array_equal(hidden, [[0, 0], [1, 0], [1, 0], [1, 1]])
    assert_array_equal(output, XOR)


def test_threshold_units_at_zero():
    assert_array_equal(activation("sign", [-1, 0, 1]), [-1, 1, 1])
    assert_array_equal(activation("step", [-1, 0, 1], step_at_zero=0), [0, 0, 1])


@pytest.mark.filterwarnings("error")
def test_large_net_inputs_do_not_overflow():
    assert_allclose(activation("sigmoid", [-1e4, 1e4]), [0, 1])
    assert_allclose(activation("softmax", [[1e4, 0]]), [[1, 0]])
    assert backprop.loss([([[1e4]], [0], "sigmoid")], [1], [0], "cross-entropy") == 1e4


@st.composite
def problems(draw):
    kind = draw(st.sampled_from(["half-sse", "sse", "mse", "cross-entropy"]))
    fs = draw(st.lists(st.sampled_from(SMOOTH), max_size=2))
    fs.append(draw(st.sampled_from(["sigmoid", "softmax"] if kind == "cross-entropy" else SMOOTH)))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    sizes = rng.integers(1, 4, len(fs) + 1).tolist()
    X, D = rng.uniform(-1, 1, (3, sizes[0])), rng.uniform(0, 1, (3, sizes[-1]))
    return random_layers(rng, sizes, fs, 1), X, D, kind


@settings(derandomize=True, deadline=None, max_examples=80)
@given(problems())
def test_gradients_match_finite_differences(problem):
    assert backprop.gradient_check(backprop.gradients(*problem), *problem) < 1e-7


@settings(derandomize=True, deadline=None, max_examples=20)
@given(problems())
def test_sympy_finds_the_same_loss_and_changes(problem):
    layers, (x, *_), (d, *_), kind = problem
    givens = {"rate": 0.5} | {f"x{j}": v for j, v in enumerate(x, 1)}
    givens |= {f"d{i}": v for i, v in enumerate(d, 1)}

    def named(stem, pairs):
        return {
            f"{stem}{l}_{i + 1}_{j}": w
            for l, (W, b, *_) in enumerate(pairs, 1)
            for (i, j), w in np.ndenumerate(np.column_stack([b, W]))
        }

    steps = derivation.derive(
        [len(x), *(len(b) for _, b, _ in layers)], [l[2] for l in layers], kind
    )
    found = derivation.evaluate(steps, givens | named("w", layers))
    expected = named("dw", backprop.changes(backprop.gradients(layers, x, d, kind), 0.5))
    expected["J"] = backprop.loss(layers, x, d, kind)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("spoil", [lambda g: -g, lambda g: g * np.nan])
def test_the_gradient_check_notices_a_wrong_gradient(spoil):
    first, (dW, db) = backprop.gradients(SLIDES, [0.35, 0.9], [0.5])
    gap = backprop.gradient_check([first, (dW, spoil(db))], SLIDES, [0.35, 0.9], [0.5])
    assert not gap < 0.01


@pytest.mark.parametrize(
    ("criterion", "target", "batch", "rate"),
    [(mean_square_error, 0.01, False, 0.5), (summed_absolute_error, 0.4, True, 2)],
)
def test_xor_is_learnt_and_training_stops_at_the_target(criterion, target, batch, rate):
    start = network(1, [2, 4, 1], ["tanh", "sigmoid"])
    layers, curve = train(
        start, CORNERS, XOR, rate, 3000, target=target, criterion=criterion, batch=batch
    )
    assert_array_equal(recall(layers, CORNERS).round(), XOR)
    assert curve[-1] < target <= min(curve[:-1])


def test_more_hidden_neurons_approximate_a_sine_better():
    X = np.linspace(-1, 1, 41)[:, None]
    D = np.sin(2 * np.pi * X)

    def error(hidden):
        start = network(0, [1, hidden, 1], ["sigmoid", "linear"], spread=4)
        return train(start, X, D, 0.2, 7000, batch=True, momentum=0.95).curve[-1]

    assert error(1) > error(3) > error(12)
    assert error(12) < 0.01


def test_momentum_adds_a_share_of_the_change_before():
    # y = w, d = 1, β = 0.5: Δw is 0.5, then 0.25 + 0.2 · 0.5.
    neuron = [(np.zeros((1, 1)), np.zeros(1), "linear")]
    ((W, b, _),) = train(neuron, [1], [1], 0.5, 2, momentum=0.2, train_bias=False).layers
    assert (W.item(), b.item()) == pytest.approx((0.85, 0))
    assert neuron[0][0].item() == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: slope("step", 0), "no slope"),
        (lambda: activation("sigmod", 0), "unknown activation"),
        (lambda: backprop.deltas(SLIDES, CORNERS, [0, 1, 1, 0]), "a row for each pattern"),
        (lambda: backprop.loss(SLIDES, [0, 0], [0], "hinge"), "unknown loss"),
        (lambda: backprop.loss([([[1]], [0], "tanh")], [0], [0], "cross-entropy"), "softmax"),
    ],
)
def test_what_makes_no_sense_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
