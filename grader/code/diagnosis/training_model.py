"""What the functions of `code-training` return, with any of the mistakes that they can have."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis import backprop_model
from backprop_kit.grader.code.diagnosis.backprop_model import Layers, forward, loss
from backprop_kit.grader.code.diagnosis.network_mistakes import in_loss, in_network
from backprop_kit.grader.code.diagnosis.wrong_code import (
    ENDLESS,
    Model,
    WrongCode,
    WrongCodes,
    has,
    written_in,
)

XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0.0], [1], [1], [0]])
_OF_BATCHES = {"sum-not-mean", "mean-twice", "mean-in-deltas", "online-update", "layers-reversed"}
_OF_BATCHES |= {"one-pattern-only", "bias-unsummed"}


def _changed(wrong: WrongCodes, point: str, value: Any) -> Any:
    for code in wrong:
        value = code.change(value) if code.point == point else value
    return value


def run_epochs(
    wrong: WrongCodes,
    weights: Any,
    epoch: Callable[[Any], tuple[Any, float]],
    target: float,
    most: int,
) -> tuple[Any, list[float]]:
    """Train until an epoch's error is below the target, and give the weights and the curve."""
    first, curve = weights, []
    for _ in range(_changed(wrong, "epochs", most)):
        weights, error = epoch(first if has(wrong, "start afresh") else weights)
        curve.append(error)
        if _changed(wrong, "stop", operator.lt)(error, target):
            return weights, _changed(wrong, "curve at the stop", curve)
    if has(wrong, ENDLESS):
        raise TimeoutError("it may never end")
    return weights, curve


IN_EPOCHS = [
    ("epoch-count", "epochs", lambda most: most - 1),
    ("epoch-count", "epochs", lambda most: most + 1),
    ("epoch-count", "curve at the stop", lambda curve: curve[:-1]),
    ("stop-rule", "stop", lambda _: lambda error, target: False),
    ("stop-rule", "stop", lambda _: lambda error, target: True),
    ("stop-rule", "stop", lambda _: lambda error, target: error == 0),
    ("stop-rule", "stop", lambda _: operator.ge),
    ("stop-rule", "stop", lambda _: operator.le),
    ("stale-value", "start afresh"),
    ("error-before-update", "measured first"),
]


def _outputs(wrong: WrongCodes, layers: Layers, X: Any) -> Any:
    return forward(wrong, layers, X)[1][-1]


def mean_square_error(wrong: WrongCodes, layers: Layers, X: Any, D: Any) -> Any:
    return 2 * loss(wrong, _outputs(wrong, layers, X), D)


def train_epoch(wrong: WrongCodes, layers: Layers, X: Any, D: Any, rate: float) -> Any:
    if has(wrong, "batch"):
        return backprop_model.train_step(
            wrong, layers, X, D, rate * _changed(wrong, "batch", len(X))
        )
    if has(wrong, "last pattern"):
        X, D = X[-1:], D[-1:]
    return backprop_model.online(wrong, layers, X, D, rate)


def train(
    wrong: WrongCodes, layers: Layers, X: Any, D: Any, rate: float, target: float, most: int
) -> Any:
    def epoch(before: Layers) -> tuple[Layers, float]:
        after = train_epoch(wrong, before, X, D, rate)
        measured = before if has(wrong, "measured first") else after
        return after, mean_square_error(wrong, measured, X, D)

    return run_epochs(wrong, layers, epoch, target, most)


def _fit(wrong: WrongCodes, layers: Layers, X: Any, D: Any, rate: float, epochs: int) -> Any:
    trained, curve = train(wrong, layers, X, D, rate, 0, epochs)
    return _outputs(wrong, layers if has(wrong, "untrained") else trained, X)[:, 0], curve


def learn_xor(wrong: WrongCodes, layers: Layers, rate: float, epochs: int) -> Any:
    return _fit(wrong, layers, XOR[0], _changed(wrong, "targets", XOR[1]), rate, epochs)


def approximate(wrong: WrongCodes, weights: Any, xs: Any, ys: Any, rate: float, epochs: int) -> Any:
    activations = _changed(wrong, "activations", ("sigmoid", "linear"))
    layers = [(W, b, f) for (W, b), f in zip(weights, activations, strict=True)]
    return _fit(wrong, layers, xs[:, None], ys[:, None], rate, epochs)


def numerical_gradients(wrong: WrongCodes, layers: Layers, X: Any, D: Any, h: float) -> Any:
    layers = [(W.astype(float), b.astype(float), f) for W, b, f in layers]
    up, down = _changed(wrong, "nudges", (h, -h))

    def measure() -> Any:
        if has(wrong, "measure"):
            return _changed(wrong, "measure", _outputs(wrong, layers, X))
        return mean_square_error(wrong, layers, X, D) / 2

    def gradient(array: Any) -> Any:
        result = np.zeros(array.shape)
        for at in np.ndindex(array.shape):
            kept, losses = array[at], []
            for nudge in (up, _changed(wrong, "second nudge", down)):
                array[at] = kept + nudge
                losses.append(measure())
            array[at] = kept + _changed(wrong, "left over", [0, up, down])[0]
            result[at] = (losses[0] - losses[1]) / (up - down)
        return _changed(wrong, "quotient", result)

    return [(gradient(W), gradient(b)) for W, b, _ in layers]


_IN_TRAIN_EPOCH = [
    ("batch-update", "batch", lambda P: P),
    ("batch-update", "batch", lambda _: 1),
    ("one-pattern-only", "last pattern"),
]
_IN_APPROXIMATE = [
    ("wrong-activation", "activations", lambda _: ("sigmoid", "sigmoid")),
    ("wrong-activation", "activations", lambda _: ("tanh", "linear")),
    ("wrong-activation", "activations", lambda _: ("linear", "sigmoid")),
]
_IN_NUMERICAL_GRADIENTS = [
    ("one-sided-difference", "nudges", lambda nudges: (nudges[0], 0)),
    ("one-sided-difference", "nudges", lambda nudges: (0, nudges[1])),
    ("nudge-not-undone", "left over", lambda nudges: nudges[1:]),
    ("nudge-not-undone", "left over", lambda nudges: nudges[2:]),
    ("nudge-aliased", "second nudge", lambda _: 0),  # it starts from where the first one ended
    ("wrong-function-differenced", "measure", np.sum),
    ("wrong-function-differenced", "measure", np.mean),
    ("wrong-function-differenced", "measure", lambda outputs: outputs.sum() / len(outputs)),
    ("factor-two", "quotient", lambda g: 2 * g),
    ("factor-two", "quotient", lambda g: g / 2),
    ("sign-flipped", "quotient", lambda g: -g),
]


def model() -> Model:
    homes = dict.fromkeys(("slope", "deltas", "gradients", "train_step"), "train_epoch")
    shared = in_network(homes | {"activation": "forward"})
    wrong_codes = [
        *(code for code in shared if code.mistake not in _OF_BATCHES),
        *in_loss("mean_square_error"),
        *written_in(("train_epoch",), _IN_TRAIN_EPOCH),
        *written_in(("train",), IN_EPOCHS),
        WrongCode("stop-rule", ("train",), ENDLESS),
        WrongCode("stale-value", ("learn_xor", "approximate"), "untrained"),
        WrongCode("label-coding", ("learn_xor",), "targets", lambda D: 2 * D - 1),
        *written_in(("approximate",), _IN_APPROXIMATE),
        *written_in(("numerical_gradients",), _IN_NUMERICAL_GRADIENTS),
    ]
    functions: list[Callable[..., Any]] = [forward, mean_square_error, train_epoch, train]
    functions += [learn_xor, approximate, numerical_gradients]
    return Model(wrong_codes, {function.__name__: function for function in functions})
