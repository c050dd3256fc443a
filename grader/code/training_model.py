"""What the functions of `code-training` return, with any of the mistakes that they can have."""

from collections.abc import Callable
from typing import Any

import numpy as np

from backprop_kit.grader.code import backprop_model
from backprop_kit.grader.code.backprop_model import Layers, forward, has, loss, loss_bugs
from backprop_kit.grader.code.bugs import Bug, Bugs, Model

XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0.0], [1], [1], [0]])
_OF_BATCHES = {"sum-not-mean", "mean-twice", "mean-in-deltas", "online-update", "layers-reversed"}
_OF_BATCHES |= {"one-pattern-only", "bias-unsummed"}


def _changed(bugs: Bugs, point: str, value: Any) -> Any:
    for bug in bugs:
        value = bug.change(value) if bug.point == point else value
    return value


def run_epochs(
    bugs: Bugs, weights: Any, epoch: Callable[[Any], tuple[Any, float]], target: float, most: int
) -> tuple[Any, list[float]]:
    """Train until an epoch's error is below the target, and give the weights and the curve."""
    first, curve = weights, []
    for _ in range(_changed(bugs, "epochs", most)):
        weights, error = epoch(first if has(bugs, "start afresh") else weights)
        curve.append(error)
        if _changed(bugs, "stop", error < target):
            return weights, _changed(bugs, "curve at the stop", curve)
    return weights, curve


def epoch_bugs(home: str) -> list[Bug]:
    homes = (home,)
    return [
        Bug("epoch-count", homes, "epochs", lambda most: most - 1),
        Bug("epoch-count", homes, "epochs", lambda most: most + 1),
        Bug("epoch-count", homes, "curve at the stop", lambda curve: curve[:-1]),
        Bug("stop-rule", homes, "stop", lambda _: False),
        Bug("stop-rule", homes, "stop", lambda _: True),
        Bug("stop-rule", homes, "stop", lambda stop: not stop),
        Bug("stale-value", homes, "start afresh", None),
        Bug("error-before-update", homes, "measured first", None),
    ]


def _outputs(bugs: Bugs, layers: Layers, X: Any) -> Any:
    return forward(bugs, layers, X)[1][-1]


def mean_square_error(bugs: Bugs, layers: Layers, X: Any, D: Any) -> Any:
    return 2 * loss(bugs, _outputs(bugs, layers, X), D)


def train_epoch(bugs: Bugs, layers: Layers, X: Any, D: Any, rate: float) -> Any:
    if has(bugs, "batch"):
        return backprop_model.train_step(bugs, layers, X, D, rate * _changed(bugs, "batch", len(X)))
    if has(bugs, "last pattern"):
        X, D = X[-1:], D[-1:]
    return backprop_model.online(bugs, layers, X, D, rate)


def train(bugs: Bugs, layers: Layers, X: Any, D: Any, rate: float, target: float, most: int) -> Any:
    def epoch(before: Layers) -> tuple[Layers, float]:
        after = train_epoch(bugs, before, X, D, rate)
        measured = before if has(bugs, "measured first") else after
        return after, mean_square_error(bugs, measured, X, D)

    return run_epochs(bugs, layers, epoch, target, most)


def _fit(bugs: Bugs, layers: Layers, X: Any, D: Any, rate: float, epochs: int) -> Any:
    trained, curve = train(bugs, layers, X, D, rate, 0, epochs)
    return _outputs(bugs, layers if has(bugs, "untrained") else trained, X)[:, 0], curve


def learn_xor(bugs: Bugs, layers: Layers, rate: float, epochs: int) -> Any:
    return _fit(bugs, layers, XOR[0], _changed(bugs, "targets", XOR[1]), rate, epochs)


def approximate(bugs: Bugs, weights: Any, xs: Any, ys: Any, rate: float, epochs: int) -> Any:
    activations = _changed(bugs, "activations", ("sigmoid", "linear"))
    layers = [(W, b, f) for (W, b), f in zip(weights, activations, strict=True)]
    return _fit(bugs, layers, xs[:, None], ys[:, None], rate, epochs)


def numerical_gradients(bugs: Bugs, layers: Layers, X: Any, D: Any, h: float) -> Any:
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
        Bug("batch-update", EPOCH, "batch", lambda P: P),
        Bug("batch-update", EPOCH, "batch", lambda _: 1),
        Bug("one-pattern-only", EPOCH, "last pattern", None),
        *epoch_bugs("train"),
        Bug("stale-value", ("learn_xor", "approximate"), "untrained", None),
        Bug("label-coding", ("learn_xor",), "targets", lambda D: 2 * D - 1),
        *(
            Bug("wrong-activation", ("approximate",), "activations", lambda _, pair=pair: pair)
            for pair in [("sigmoid", "sigmoid"), ("tanh", "linear"), ("linear", "sigmoid")]
        ),
        Bug("one-sided-difference", CHECK, "nudges", lambda nudges: (nudges[0], 0)),
        Bug("one-sided-difference", CHECK, "nudges", lambda nudges: (0, nudges[1])),
        Bug("factor-two", CHECK, "quotient", lambda g: 2 * g),
        Bug("factor-two", CHECK, "quotient", lambda g: g / 2),
        Bug("sign-flipped", CHECK, "quotient", lambda g: -g),
    ]
    functions: list[Callable[..., Any]] = [forward, mean_square_error, train_epoch, train]
    functions += [learn_xor, approximate, numerical_gradients]
    return Model(bugs, {function.__name__: function for function in functions})
