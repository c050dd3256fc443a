"""What the functions of `code-perceptron` return, with any of the mistakes that they can have."""

from collections.abc import Callable
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.backprop_model import loss
from backprop_kit.grader.code.diagnosis.layers import WorkedLayer, from_paper, sites
from backprop_kit.grader.code.diagnosis.network_mistakes import in_loss, negated, truncated
from backprop_kit.grader.code.diagnosis.training_model import IN_EPOCHS, run_epochs
from backprop_kit.grader.code.diagnosis.wrong_code import (
    ENDLESS,
    Model,
    WrongCode,
    WrongCodes,
    has,
    written_in,
)
from backprop_kit.grader.core.site import Site

[PERCEPTRON], [ADALINE] = sites(("step",), "perceptron"), sites(("linear",), "adaline")
_OF_MANY_OUTPUTS = ("wrong-count", "mean-over-outputs")
GATE_INPUTS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def _neuron(wrong: WrongCodes, site: Site, w: Any, b: Any, X: Any) -> WorkedLayer:
    layer = WorkedLayer(wrong, site, w[None], np.reshape(b, 1))
    layer.recall(np.atleast_2d(X))
    return layer


def predict(wrong: WrongCodes, w: Any, b: Any, X: Any) -> Any:
    return _neuron(wrong, PERCEPTRON, w, b, X).a[:, 0]


def _learn(layer: WorkedLayer, d: Any, rate: float) -> tuple[Any, Any]:
    layer.find_error(d)
    dW, db = layer.products("dw", e=layer.e, rate=rate)
    layer.update(dW[0], db[0])
    return layer.new_W[0], layer.new_b[0]


def perceptron_step(wrong: WrongCodes, w: Any, b: Any, x: Any, d: Any, rate: float) -> Any:
    return _learn(_neuron(wrong, PERCEPTRON, w, b, x), d, rate)


def adaline_step(wrong: WrongCodes, w: Any, b: Any, x: Any, d: Any, rate: float) -> Any:
    return _learn(_neuron(wrong, ADALINE, w, b, x), d, rate)


def _epoch(
    wrong: WrongCodes, site: Site, start: Any, X: Any, D: Any, rate: float
) -> tuple[Any, int]:
    """The weights after an epoch, and how many of its outputs were not the target."""
    weights, mistakes = start, 0
    for x, d in zip(X, D, strict=True):
        layer = _neuron(wrong, site, weights[0], weights[1], x)
        if has(wrong, "first weights"):
            layer.a = _neuron(wrong, site, start[0], start[1], x).a
        mistakes += layer.a.item() != d
        weights = _learn(layer, d, rate)
    return weights, mistakes


def train_perceptron(
    wrong: WrongCodes, w: Any, b: Any, X: Any, D: Any, rate: float, most: int
) -> Any:
    def epoch(weights: Any) -> tuple[Any, int]:
        return _epoch(wrong, PERCEPTRON, weights, X, D, rate)

    weights, curve = run_epochs(wrong, (w, b), epoch, 0.5, most)
    return *weights, curve


def learn_gate(wrong: WrongCodes, targets: Any, most: int) -> Any:
    *_, curve = train_perceptron(wrong, np.zeros(2), 0.0, GATE_INPUTS, targets, 0.5, most)
    return curve[-1] == 0, curve


def train_adaline(
    wrong: WrongCodes, w: Any, b: Any, X: Any, D: Any, rate: float, epochs: int
) -> Any:
    def epoch(before: Any) -> tuple[Any, float]:
        after, _ = _epoch(wrong, ADALINE, before, X, D, rate)
        w, b = before if has(wrong, "measured first") else after
        return after, 2 * loss(wrong, (X @ w + b)[:, None], D[:, None])

    weights, curve = run_epochs(wrong, (w, b), epoch, 0, epochs)
    return *weights, curve


_IN_STEP = [
    ("bias-per-feature", "b change", lambda db, layer: db * layer.W.size),
    ("sign-flipped", "b change", negated),
    ("sign-flipped", "W change", negated),
    ("rate-omitted", "b change", lambda _, layer: layer.e[0]),
    ("rate-omitted", "W change", lambda _, layer: layer.e * layer.x),
]


def _wrong_at_a_tie(e: Any, layer: WorkedLayer) -> Any:
    """The rule for −1/+1 takes a net input of 0 as a mistake, whatever the target is."""
    return np.where(layer.u == 0, 2 * (e + layer.a) - 1, e)


def _in_rule(site: Site, recall: str, step: str, train: str) -> list[WrongCode]:
    """The wrong code of one learning rule, given the names of its three functions."""
    return [
        *from_paper("u", (recall, step), [site]),
        *from_paper("a", (recall, step), [site]),
        *from_paper("e", (step,), [site]),
        *from_paper("dw", (step,), [site]),
        *from_paper("new_w", (step,), [site]),
        *written_in((step,), _IN_STEP),
        WrongCode("integer-dtype", (step, train, "learn_gate"), "new W", truncated),
        WrongCode("batch-update", (train,), "first weights"),
        *written_in((train,), IN_EPOCHS),
    ]


def model() -> Model:
    functions: list[Callable[..., Any]] = [predict, perceptron_step, train_perceptron, learn_gate]
    wrong_codes = [
        *_in_rule(PERCEPTRON, "predict", "perceptron_step", "train_perceptron"),
        WrongCode("stop-rule", ("train_perceptron",), ENDLESS),
        # The rule for −1/+1, w += rate·d·x after a mistake, does nothing for a target of 0.
        WrongCode("label-coding", ("perceptron_step",), "errors", lambda e, _: np.maximum(e, 0)),
        WrongCode("tie-rule", ("perceptron_step",), "errors", lambda e, layer: e * (layer.u != 0)),
        WrongCode("tie-rule", ("perceptron_step",), "errors", _wrong_at_a_tie),
        *_in_rule(ADALINE, "adaline_step", "adaline_step", "train_adaline"),
        *(code for code in in_loss("train_adaline") if code.mistake not in _OF_MANY_OUTPUTS),
    ]
    functions += [adaline_step, train_adaline]
    return Model(wrong_codes, {function.__name__: function for function in functions})
