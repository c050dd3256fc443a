"""What the functions of `code-training` return, with any of the mistakes that they can have."""

from collections.abc import Callable
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis import backprop_model
from backprop_kit.grader.code.diagnosis.backprop_model import Layers, forward, has, loss, loss_bugs
from backprop_kit.grader.code.diagnosis.wrong_code import Model, WrongCode, WrongCodes

XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0.0], [1], [1], [0]])
_OF_BATCHES = {"sum-not-mean", "mean-twice", "mean-in-deltas", "online-update", "layers-reversed"}
_OF_BATCHES |= {"one-pattern-only", "bias-unsummed"}


def _changed(bugs: WrongCodes, point: str, value: Any) -> Any:
    for bug in bugs:
        value = bug.change(value) if bug.point == point else value
    return value


def run_epochs(
    bugs: WrongCodes,
    weights: Any,
    epoch: Callable[[Any], tuple[Any, float]],
    target: float,
    most: int,
) -> tuple[Any, list[float]]:
    """Train until an epoch's error is below the target, and give the weights and the curve."""
    first, curve = weights, []
    for _ in range(_changed(bugs, "epochs", most)):
        weights, error = epoch(first if has(bugs, "start afresh") else weights)
        curve.append(error)
        if _changed(bugs, "stop", error < target):
            return weights, _changed(bugs, "curve at the stop", curve)
    return weights, curve


def epoch_bugs(home: str) -> list[WrongCode]:
    homes = (home,)
    return [
        WrongCode("epoch-count", homes, "epochs", lambda most: most - 1),
        WrongCode("epoch-count", homes, "epochs", lambda most: most + 1),
        WrongCode("epoch-count", homes, "curve at the stop", lambda curve: curve[:-1]),
        WrongCode("stop-rule", homes, "stop", lambda _: False),
        WrongCode("stop-rule", homes, "stop", lambda _: True),
        WrongCode("stop-rule", homes, "stop", lambda stop: not stop),
        WrongCode("stale-value", homes, "start afresh", None),
        WrongCode("error-before-update", homes, "measured first", None),
    ]


def _outputs(bugs: WrongCodes, layers: Layers, X: Any) -> Any:
    return forward(bugs, layers, X)[1][-1]


def mean_square_error(bugs: WrongCodes, layers: Layers, X: Any, D: Any) -> Any:
    return 2 * loss(bugs, _outputs(bugs, layers, X), D)


def train_epoch(bugs: WrongCodes, layers: Layers, X: Any, D: Any, rate: float) -> Any:
    if has(bugs, "batch"):
        return backprop_model.train_step(bugs, layers, X, D, rate * _changed(bugs, "batch", len(X)))
    if has(bugs, "last pattern"):
        X, D = X[-1:], D[-1:]
    return backprop_model.online(bugs, layers, X, D, rate)


def train(
    bugs: WrongCodes, layers: Layers, X: Any, D: Any, rate: float, target: float, most: int
) -> Any:
    def epoch(before: Layers) -> tuple[Layers, float]:
        after = train_epoch(bugs, before, X, D, rate)
        measured = before if has(bugs, "measured first") else after
        return after, mean_square_error(bugs, measured, X, D)

    return run_epochs(bugs, layers, epoch, target, most)


def _fit(bugs: WrongCodes, layers: Layers, X: Any, D: Any, rate: float, epochs: int) -> Any:
    trained, curve = train(bugs, layers, X, D, rate, 0, epochs)
    return _outputs(bugs, layers if has(bugs, "untrained") else trained, X)[:, 0], curve


def learn_xor(bugs: WrongCodes, layers: Layers, rate: float, epochs: int) -> Any:
    return _fit(bugs, layers, XOR[0], _changed(bugs, "targets", XOR[1]), rate, epochs)


def approximate(bugs: WrongCodes, weights: Any, xs: Any, ys: Any, rate: float, epochs: int) -> Any:
    activations = _changed(bugs, "activations", ("sigmoid", "linear"))
    layers = [(W, b, f) for (W, b), f in zip(weights, activations, strict=True)]
    return _fit(bugs, layers, xs[:, None], ys[:, None], rate, epochs)


def numerical_gradients(bugs: WrongCodes, layers: Layers, X: Any, D: Any, h: float) -> Any:
    layers = [(W.copy(), b.copy(), f) for W, b, f in layers]
    up, down = _changed(bugs, "nudges", (h, -h))

    def gradient(array: Any) -> Any:
        result = np.zeros(array.shape)
        for at in np.ndindex(array.shape):
            kept, losses = array[at], []
            for nudge in (up, down):
                array[at] = kept + nudge
                losses.append(mean_square_error(bugs, layers, X, D) / 2)
            array[at] = kept
            result[at] = (losses[0] - losses[1]) / (up - down)
        return _changed(bugs, "quotient", result)

    return [(gradient(W), gradient(b)) for W, b, _ in layers]


def model() -> Model:
    homes = dict.fromkeys(("slope", "deltas", "gradients", "train_step"), "train_epoch")
    shared = backprop_model.network_bugs(homes | {"activation": "forward"})
    EPOCH, CHECK = ("train_epoch",), ("numerical_gradients",)
    bugs = [
        *(bug for bug in shared if bug.mistake not in _OF_BATCHES),
        *loss_bugs("mean_square_error"),
        WrongCode("batch-update", EPOCH, "batch", lambda P: P),
        WrongCode("batch-update", EPOCH, "batch", lambda _: 1),
        WrongCode("one-pattern-only", EPOCH, "last pattern", None),
        *epoch_bugs("train"),
        WrongCode("stale-value", ("learn_xor", "approximate"), "untrained", None),
        WrongCode("label-coding", ("learn_xor",), "targets", lambda D: 2 * D - 1),
        *(
            WrongCode(
                "wrong-activation", ("approximate",), "activations", lambda _, pair=pair: pair
            )
            for pair in [("sigmoid", "sigmoid"), ("tanh", "linear"), ("linear", "sigmoid")]
        ),
        WrongCode("one-sided-difference", CHECK, "nudges", lambda nudges: (nudges[0], 0)),
        WrongCode("one-sided-difference", CHECK, "nudges", lambda nudges: (0, nudges[1])),
        WrongCode("factor-two", CHECK, "quotient", lambda g: 2 * g),
        WrongCode("factor-two", CHECK, "quotient", lambda g: g / 2),
        WrongCode("sign-flipped", CHECK, "quotient", lambda g: -g),
    ]
    functions: list[Callable[..., Any]] = [forward, mean_square_error, train_epoch, train]
    functions += [learn_xor, approximate, numerical_gradients]
    return Model(bugs, {function.__name__: function for function in functions})
