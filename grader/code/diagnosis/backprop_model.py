"""What the functions of `code-backprop` return, with any of the mistakes that they can have."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from backprop_kit.grader.code.diagnosis.layers import WorkedLayer, lone_layer, sites
from backprop_kit.grader.code.diagnosis.network_mistakes import in_loss, in_network
from backprop_kit.grader.code.diagnosis.wrong_code import Model, WrongCodes, has

Layers = Sequence[tuple[Any, Any, str]]


def activation(wrong: WrongCodes, f: str, u: Any) -> Any:
    return lone_layer(wrong, f, u).a


def slope(wrong: WrongCodes, f: str, u: Any) -> Any:
    layer = lone_layer(wrong, f, u)
    layer.find_slope()
    return layer.slope


def recall(wrong: WrongCodes, layers: Layers, X: Any) -> list[WorkedLayer]:
    places = sites(tuple(f for _, _, f in layers))
    net = [WorkedLayer(wrong, site, W, b) for site, (W, b, _) in zip(places, layers, strict=True)]
    for before, after in pairwise(net):
        before.after, after.before, before.last = after, before, net[-1]
    for layer in net:
        layer.recall(X)
        X = layer.a
    return net


def forward(wrong: WrongCodes, layers: Layers, X: Any) -> Any:
    if has(wrong, "bias as column"):
        return _with_column_biases(layers, X)
    net = recall(wrong, layers, X)
    return [layer.u for layer in net], [layer.a for layer in net]


def _with_column_biases(layers: Layers, X: Any) -> Any:
    """Each flat pattern meets a column of biases, and goes on through the network as a square."""
    us: list[Any] = []
    activations, a = [], X[..., None]
    for W, b, f in layers:
        sums = W @ a
        us.append((sums if us else sums.swapaxes(1, 2)) + b[:, None])
        activations.append(a := activation((), f, us[-1]))
    return us, activations


def loss(wrong: WrongCodes, Y: Any, D: Any) -> Any:
    layer = WorkedLayer(wrong, sites(("linear",))[0])
    layer.a = Y
    layer.e = layer.at("differences", D - Y)
    halves = layer.at("half squares", layer.work("J", e=layer.e))
    return layer.at("loss", halves.sum() / len(Y))


def _backward(wrong: WrongCodes, layers: Layers, X: Any, D: Any) -> list[WorkedLayer]:
    net = recall(wrong, layers, X)
    net[-1].find_error(D)
    for layer in reversed(net):
        layer.find_delta()
    return net


def deltas(wrong: WrongCodes, layers: Layers, X: Any, D: Any) -> Any:
    net = _backward(wrong, layers, X, D)
    return net[0].at("delta list", [layer.delta for layer in net])


def gradients(wrong: WrongCodes, layers: Layers, X: Any, D: Any) -> Any:
    net = _backward(wrong, layers, X, D)
    return net[0].at("gradient list", [layer.gradient() for layer in net])


def train_step(wrong: WrongCodes, layers: Layers, X: Any, D: Any, rate: float) -> Any:
    if has(wrong, "each pattern"):
        others = tuple(code for code in wrong if code.point != "each pattern")
        return online(others, layers, X, D, rate)
    net, new = recall(wrong, layers, X), list(layers)
    net[-1].find_error(D)
    for l, layer in reversed(list(enumerate(net))):
        if has(wrong, "gradients afresh"):
            layer = _backward(wrong, new, X, D)[l]
        else:
            layer.find_delta()
        # The rule's δ times a source stands for their mean here, which is minus the gradient.
        steps = (
            layer.work("dw", True, rate=rate, delta=-part, a=1, b=1) for part in layer.gradient()
        )
        layer.update(*(layer.at("step", step) for step in steps))
        new[l] = layer.new_W, layer.new_b, layers[l][2]
    return new


def online(wrong: WrongCodes, layers: Layers, X: Any, D: Any, rate: float) -> Any:
    for p in range(len(X)):
        layers = train_step(wrong, layers, X[p : p + 1], D[p : p + 1], rate)
    return layers


def model() -> Model:
    functions: list[Callable[..., Any]] = [activation, slope, forward, loss, deltas, gradients]
    named = {function.__name__: function for function in (*functions, train_step)}
    return Model([*in_network(), *in_loss("loss")], named)
