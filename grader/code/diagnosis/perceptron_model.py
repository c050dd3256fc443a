"""What the functions of `code-perceptron` return, with any of the mistakes that they can have."""

from collections.abc import Callable
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.backprop_model import has, loss, loss_bugs, truncated
from backprop_kit.grader.code.diagnosis.layers import WorkedLayer, from_paper, sites
from backprop_kit.grader.code.diagnosis.training_model import epoch_bugs, run_epochs
from backprop_kit.grader.code.diagnosis.wrong_code import Model, WrongCode, WrongCodes
from backprop_kit.grader.core.site import Site

[PERCEPTRON], [ADALINE] = sites(("step",), "perceptron"), sites(("linear",), "adaline")
_OF_MANY_OUTPUTS = ("wrong-count", "mean-over-outputs")
GATE_INPUTS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def _neuron(bugs: WrongCodes, site: Site, w: Any, b: Any, X: Any) -> WorkedLayer:
    layer = WorkedLayer(bugs, site, w[None], np.reshape(b, 1))
    layer.recall(np.atleast_2d(X))
    return layer


def predict(bugs: WrongCodes, w: Any, b: Any, X: Any) -> Any:
    return _neuron(bugs, PERCEPTRON, w, b, X).a[:, 0]


def _learn(layer: WorkedLayer, d: Any, rate: float) -> tuple[Any, Any]:
    layer.find_error(d)
    dW, db = layer.products("dw", e=layer.e, rate=rate)
    layer.update(dW[0], db[0])
    return layer.new_W[0], layer.new_b[0]


def perceptron_step(bugs: WrongCodes, w: Any, b: Any, x: Any, d: Any, rate: float) -> Any:
    return _learn(_neuron(bugs, PERCEPTRON, w, b, x), d, rate)


def adaline_step(bugs: WrongCodes, w: Any, b: Any, x: Any, d: Any, rate: float) -> Any:
    return _learn(_neuron(bugs, ADALINE, w, b, x), d, rate)


def _epoch(
    bugs: WrongCodes, site: Site, start: Any, X: Any, D: Any, rate: float
) -> tuple[Any, int]:
    """The weights after an epoch, and how many of its outputs were not the target."""
    weights, mistakes = start, 0
    for x, d in zip(X, D, strict=True):
        layer = _neuron(bugs, site, weights[0], weights[1], x)
        if has(bugs, "first weights"):
            layer.a = _neuron(bugs, site, start[0], start[1], x).a
        mistakes += layer.a.item() != d
        weights = _learn(layer, d, rate)
    return weights, mistakes


def train_perceptron(
    bugs: WrongCodes, w: Any, b: Any, X: Any, D: Any, rate: float, most: int
) -> Any:
    def epoch(weights: Any) -> tuple[Any, int]:
        return _epoch(bugs, PERCEPTRON, weights, X, D, rate)

    weights, curve = run_epochs(bugs, (w, b), epoch, 0.5, most)
    return *weights, curve


def learn_gate(bugs: WrongCodes, targets: Any, most: int) -> Any:
    *_, curve = train_perceptron(bugs, np.zeros(2), 0.0, GATE_INPUTS, targets, 0.5, most)
    return curve[-1] == 0, curve


def train_adaline(
    bugs: WrongCodes, w: Any, b: Any, X: Any, D: Any, rate: float, epochs: int
) -> Any:
    def epoch(before: Any) -> tuple[Any, float]:
        after, _ = _epoch(bugs, ADALINE, before, X, D, rate)
        w, b = before if has(bugs, "measured first") else after
        return after, 2 * loss(bugs, (X @ w + b)[:, None], D[:, None])

    weights, curve = run_epochs(bugs, (w, b), epoch, 0, epochs)
    return *weights, curve


def _rule_bugs(site: Site, recall: str, step: str, train: str) -> list[WrongCode]:
    STEP = (step,)
    return [
        *from_paper("u", (recall, step), [site]),
        *from_paper("a", (recall, step), [site]),
        *from_paper("e", STEP, [site]),
        *from_paper("dw", STEP, [site]),
        *from_paper("new_w", STEP, [site]),
        WrongCode("bias-per-feature", STEP, "b change", lambda db, layer: db * layer.W.size),
        WrongCode("sign-flipped", STEP, "b change", lambda db, _: -db),
        WrongCode("sign-flipped", STEP, "W change", lambda dW, _: -dW),
        WrongCode("rate-omitted", STEP, "b change", lambda _, layer: layer.e[0]),
        WrongCode("rate-omitted", STEP, "W change", lambda _, layer: layer.e * layer.x),
        WrongCode("integer-dtype", (step, train, "learn_gate"), "new W", truncated),
        WrongCode("batch-update", (train,), "first weights", None),
        *epoch_bugs(train),
    ]


def model() -> Model:
    functions: list[Callable[..., Any]] = [predict, perceptron_step, train_perceptron, learn_gate]
    bugs = [
        *_rule_bugs(PERCEPTRON, "predict", "perceptron_step", "train_perceptron"),
        # The rule for −1/+1, w += rate·d·x after a mistake, does nothing for a target of 0.
        WrongCode("label-coding", ("perceptron_step",), "errors", lambda e, _: np.maximum(e, 0)),
        *_rule_bugs(ADALINE, "adaline_step", "adaline_step", "train_adaline"),
        *(bug for bug in loss_bugs("train_adaline") if bug.mistake not in _OF_MANY_OUTPUTS),
    ]
    functions += [adaline_step, train_adaline]
    return Model(bugs, {function.__name__: function for function in functions})
