"""What the functions of `code-backprop` return, with any of the mistakes that they can have."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.layers import WorkedLayer, from_paper, sites
from backprop_kit.grader.code.diagnosis.wrong_code import Model, WrongCode, WrongCodes
from backprop_kit.grader.core.site import Site

Layers = Sequence[tuple[Any, Any, str]]
XOR_PATTERNS = 4


def has(bugs: WrongCodes, point: str) -> bool:
    return any(bug.point == point for bug in bugs)


def _lone(bugs: WrongCodes, f: str, u: Any) -> WorkedLayer:
    layer = WorkedLayer(bugs, sites((f,))[0])
    layer.activate(u)
    return layer


def activation(bugs: WrongCodes, f: str, u: Any) -> Any:
    return _lone(bugs, f, u).a


def slope(bugs: WrongCodes, f: str, u: Any) -> Any:
    layer = _lone(bugs, f, u)
    layer.find_slope()
    return layer.slope


def recall(bugs: WrongCodes, layers: Layers, X: Any) -> list[WorkedLayer]:
    places = sites(tuple(f for _, _, f in layers))
    net = [WorkedLayer(bugs, site, W, b) for site, (W, b, _) in zip(places, layers, strict=True)]
    for before, after in pairwise(net):
        before.after, after.before, before.last = after, before, net[-1]
    for layer in net:
        layer.recall(X)
        X = layer.a
    return net


def forward(bugs: WrongCodes, layers: Layers, X: Any) -> Any:
    net = recall(bugs, layers, X)
    return [layer.u for layer in net], [layer.a for layer in net]


def loss(bugs: WrongCodes, Y: Any, D: Any) -> Any:
    layer = WorkedLayer(bugs, sites(("linear",))[0])
    layer.a = Y
    layer.e = layer.at("differences", D - Y)
    halves = layer.at("half squares", layer.work("J", e=layer.e))
    return layer.at("loss", halves.sum() / len(Y))


def _backward(bugs: WrongCodes, layers: Layers, X: Any, D: Any) -> list[WorkedLayer]:
    net = recall(bugs, layers, X)
    net[-1].find_error(D)
    for layer in reversed(net):
        layer.find_delta()
    return net


def deltas(bugs: WrongCodes, layers: Layers, X: Any, D: Any) -> Any:
    net = _backward(bugs, layers, X, D)
    return net[0].at("delta list", [layer.delta for layer in net])


def _gradient(layer: WorkedLayer) -> tuple[Any, Any]:
    weights, biases = layer.products("grad", delta=layer.delta)
    dW = layer.at("dW", layer.at("rows", weights).sum(axis=0) / len(weights))
    db = layer.at("db", layer.at("bias rows", layer.at("rows", biases)).sum(axis=0) / len(biases))
    return layer.at("gradient", dW), layer.at("gradient", db)


def gradients(bugs: WrongCodes, layers: Layers, X: Any, D: Any) -> Any:
    net = _backward(bugs, layers, X, D)
    return net[0].at("gradient list", [_gradient(layer) for layer in net])


def train_step(bugs: WrongCodes, layers: Layers, X: Any, D: Any, rate: float) -> Any:
    if has(bugs, "each pattern"):
        return online(tuple(b for b in bugs if b.point != "each pattern"), layers, X, D, rate)
    net, new = recall(bugs, layers, X), list(layers)
    net[-1].find_error(D)
    for l, layer in reversed(list(enumerate(net))):
        if has(bugs, "gradients afresh"):
            layer = _backward(bugs, new, X, D)[l]
        else:
            layer.find_delta()
        # The rule's δ times a source stands for their mean here, which is minus the gradient.
        steps = (
            layer.work("dw", True, rate=rate, delta=-part, a=1, b=1) for part in _gradient(layer)
        )
        layer.update(*(layer.at("step", step) for step in steps))
        new[l] = layer.new_W, layer.new_b, layers[l][2]
    return new


def online(bugs: WrongCodes, layers: Layers, X: Any, D: Any, rate: float) -> Any:
    for p in range(len(X)):
        layers = train_step(bugs, layers, X[p : p + 1], D[p : p + 1], rate)
    return layers


def _slope_under(other: Callable[[WorkedLayer], WorkedLayer]) -> Callable[[Any, WorkedLayer], Any]:
    return lambda _, layer: slope((), other(layer).site.f, layer.u)


def _slope_of(f: str) -> Callable[[Any, WorkedLayer], Any]:
    return lambda _, layer: slope((), f, layer.u)


def _per_pattern(value: Any, layer: WorkedLayer) -> Any:
    return value / len(layer.x)


def _per_output(value: Any, layer: WorkedLayer) -> Any:
    return value / layer.last.a.shape[1]


def _summed(value: Any, layer: WorkedLayer) -> Any:
    return value * len(layer.x)


def _reshaped(W: Any, _: WorkedLayer) -> Any:
    return W.reshape(W.shape[::-1]).T


def truncated(value: Any, _: WorkedLayer) -> Any:
    return np.trunc(value)


def _is(*names: str) -> Callable[[Site], bool]:
    return lambda site: site.f in names


def _output(site: Site) -> bool:
    return site.is_output


def _hidden(site: Site) -> bool:
    return not site.is_output


def _first(site: Site) -> bool:
    return site.l == 1


def _anywhere(_: Site) -> bool:
    return True


def network_bugs(home: dict[str, str]) -> list[WrongCode]:
    """The bugs of recall, deltas and update. `home` renames the functions that hold them."""

    def within(*functions: str) -> tuple[str, ...]:
        return tuple(home.get(name, name) for name in functions)

    FORWARD, DELTAS, GRADIENTS, STEP = map(within, ("forward", "deltas", "gradients", "train_step"))
    kinds = ("sigmoid", "tanh", "linear")
    examples = [site for f in kinds for site in sites((f, f))]
    by_function = [_anywhere, *map(_is, kinds), _is("sigmoid", "tanh")]
    by_layer = [_anywhere, _output, _hidden]
    back = list(from_paper("back", DELTAS, examples, by_layer))
    scalings = ("sign-flipped", "rate-omitted")
    # fmt: off
    return [
        *from_paper("u", FORWARD, examples),
        *from_paper("a", within("activation", "forward"), examples, by_function),
        *(b for b in from_paper("a", FORWARD, examples, by_layer) if b.where is not _anywhere),
        *from_paper("e", DELTAS, examples[1::2]),
        *from_paper("slope", within("slope", "deltas"), examples, by_function),
        *(b for b in from_paper("slope", DELTAS, examples, by_layer) if b.where is not _anywhere),
        *(WrongCode(b.mistake, STEP, b.point, b.change)
          for b in back if b.mistake == "updated-weights"),
        *(b for b in back if b.mistake != "updated-weights"),
        *from_paper("delta", DELTAS, examples, by_layer),
        *from_paper("grad", GRADIENTS, examples),
        *(b for b in from_paper("dw", STEP, examples) if b.mistake in scalings),
        *from_paper("new_w", STEP, examples),

        WrongCode("transposed", FORWARD, "W forward", lambda W, _: W.T),
        WrongCode("reshape-for-transpose", FORWARD, "W forward", _reshaped),
        WrongCode("elementwise-for-matrix", FORWARD, "net input", lambda _, l: l.x * l.W.T + l.b),
        WrongCode("elementwise-for-matrix", FORWARD, "net input", lambda _, l: l.x * l.W + l.b),
        WrongCode("broadcast", FORWARD, "net input", lambda u, l: u - l.b + l.b[:, None]),
        WrongCode("wrong-slope", DELTAS, "slopes", _slope_under(lambda layer: layer.after)),
        WrongCode("wrong-slope", DELTAS, "slopes", _slope_under(lambda layer: layer.last)),
        *(WrongCode("wrong-slope", DELTAS if where is not _anywhere else within("slope", "deltas"),
              "slopes", _slope_of(f), where) for f in kinds[:2] for where in by_layer),
        WrongCode("output-slope-for-hidden", DELTAS, "slopes", lambda _, l: l.last.slope, _hidden),
        *(WrongCode("sign-flipped", within("slope", "deltas"), "slopes", lambda s, _: -s, _is(f))
          for f in kinds[:2]),
        WrongCode("wrong-slope", within("slope", "deltas"), "slopes",
            lambda s, _: 2 - s, _is("tanh")),
        WrongCode("wrong-slope", within("slope", "deltas"), "slopes",
            lambda _, l: l.u, _is("linear")),
        WrongCode("wrong-slope", within("slope", "deltas"), "slopes",
            lambda s, _: 0 * s, _is("linear")),
        WrongCode("mean-twice", DELTAS, "sent back", _per_pattern, _hidden),
        WrongCode("wrong-neuron", DELTAS, "errors", lambda e, l: (e + l.a)[:, ::-1] - l.a),
        WrongCode("wrong-neuron", DELTAS, "errors", lambda e, l: (e + l.a)[:, :1] - l.a),
        WrongCode("transposed", DELTAS, "W back", lambda W, _: W.T),
        WrongCode("reshape-for-transpose", DELTAS, "W back", _reshaped),
        WrongCode("one-path-only", DELTAS, "paths", lambda terms, _: terms[:, :1]),
        WrongCode("one-path-only", DELTAS, "paths", lambda terms, _: terms[:, -1:]),
        WrongCode("raw-error-sent-back", DELTAS, "sent back",
            lambda _, l: l.after.back @ l.after.W, _hidden),
        WrongCode("elementwise-for-matrix", DELTAS, "sent back",
            lambda _, l: l.after.delta * l.after.W, _hidden),
        WrongCode("elementwise-for-matrix", DELTAS, "sent back",
            lambda _, l: l.after.delta * l.after.W.T, _hidden),
        *(WrongCode("elementwise-for-matrix", DELTAS, "deltas", product, where)
          for product in (lambda _, l: l.back @ l.slope, lambda _, l: l.slope @ l.back)
          for where in by_layer),
        WrongCode("factor-two", DELTAS, "errors", lambda e, _: e / 2),
        WrongCode("mean-in-deltas", DELTAS, "errors", _per_pattern),
        WrongCode("mean-over-outputs", DELTAS, "errors", _per_output),
        WrongCode("layers-reversed", DELTAS, "delta list", lambda items, _: items[::-1]),

        WrongCode("wrong-input", GRADIENTS, "dW", lambda _, l: -l.delta.T @ l.a / len(l.x)),
        WrongCode("transposed", GRADIENTS, "dW", lambda dW, _: dW.T),
        WrongCode("reshape-for-transpose", GRADIENTS, "dW", lambda dW, _: dW.T.reshape(dW.shape)),
        WrongCode("reshape-for-transpose", GRADIENTS, "dW",
            lambda _, l: -l.delta.reshape(-1, len(l.x)) @ l.x / len(l.x)),
        WrongCode("elementwise-for-matrix", GRADIENTS, "dW",
            lambda _, l: -l.delta.T * l.x / len(l.x)),
        WrongCode("elementwise-for-matrix", GRADIENTS, "dW",
            lambda _, l: -l.delta * l.x / len(l.x)),
        *(WrongCode(mistake, GRADIENTS, point, change)
          for point in ("dW", "db") for mistake, change in [
            ("sign-flipped", lambda g, _: -g), ("sum-not-mean", _summed),
            ("mean-twice", _per_pattern), ("integer-dtype", truncated)]),
        WrongCode("sum-not-mean", GRADIENTS, "gradient", _summed),
        *(WrongCode("mean-twice", GRADIENTS, "gradient", _per_pattern, where)
          for where in (*by_layer, _first)),
        WrongCode("mean-twice", GRADIENTS, "gradient",
            lambda g, l: g / len(l.x) ** (l.last.site.l - l.site.l)),
        WrongCode("mean-over-outputs", GRADIENTS, "gradient", _per_output),
        WrongCode("wrong-count", GRADIENTS, "gradient",
            lambda g, l: g * len(l.x) / _input_layer(l).x.shape[1]),
        WrongCode("wrong-count", GRADIENTS, "gradient", lambda g, l: _per_output(_summed(g, l), l)),
        WrongCode("fixed-shape", GRADIENTS, "gradient", lambda g, l: _summed(g, l) / XOR_PATTERNS),
        WrongCode("factor-two", GRADIENTS, "gradient", lambda g, _: 2 * g),
        WrongCode("factor-two", GRADIENTS, "gradient", lambda g, _: g / 2),
        WrongCode("integer-dtype", GRADIENTS, "gradient", truncated),
        *(WrongCode("bias-collapsed", GRADIENTS, "db", change) for change in (
            lambda db, _: db.sum(), lambda db, _: db.mean(),
            lambda db, _: db.sum() + 0 * db, lambda db, _: db.mean() + 0 * db)),
        WrongCode("bias-unsummed", GRADIENTS, "bias rows", lambda rows, _: rows[None]),
        WrongCode("bias-unsummed", GRADIENTS, "bias rows", lambda rows, _: rows[None] * len(rows)),
        WrongCode("one-pattern-only", GRADIENTS, "rows", lambda rows, _: rows[-1:]),
        WrongCode("one-pattern-only", GRADIENTS, "rows", lambda rows, _: rows[:1]),
        WrongCode("one-pattern-only", GRADIENTS, "bias rows", lambda rows, l: rows[:1] * len(l.x)),
        WrongCode("bias-not-updated", GRADIENTS, "db", lambda db, _: 0 * db),
        WrongCode("layers-reversed", GRADIENTS, "gradient list", lambda items, _: items[::-1]),

        WrongCode("updated-weights", STEP, "gradients afresh", None),
        WrongCode("online-update", within("train_step"), "each pattern", None),
        WrongCode("mean-twice", STEP, "step", _per_pattern),
        WrongCode("sum-not-mean", STEP, "step", _summed),
        WrongCode("sign-flipped", STEP, "W change", lambda dW, _: -dW),
        WrongCode("sign-flipped", STEP, "b change", lambda db, _: -db),
        WrongCode("rate-omitted", STEP, "b change", lambda _, l: -_gradient(l)[1]),
        WrongCode("rate-omitted", STEP, "W change", lambda _, l: -_gradient(l)[0]),
        WrongCode("weight-replaced", STEP, "new W", lambda W, l: W - l.W),
        WrongCode("broadcast", STEP, "b change", lambda db, _: db[:, None]),
        WrongCode("integer-dtype", STEP, "step", truncated),
    ]
    # fmt: on


def _input_layer(layer: WorkedLayer) -> WorkedLayer:
    return layer if layer.before is layer else _input_layer(layer.before)


def loss_bugs(home: str) -> list[WrongCode]:
    homes = (home,)
    return [
        *from_paper("J", homes, sites(("linear",))),
        WrongCode("factor-two", homes, "loss", lambda J, _: J / 2),
        WrongCode("sum-not-mean", homes, "loss", lambda J, l: J * len(l.e)),
        WrongCode("mean-twice", homes, "loss", lambda J, l: J / len(l.e)),
        WrongCode("mean-over-outputs", homes, "loss", lambda J, l: J / l.e.shape[1]),
        WrongCode("wrong-count", homes, "loss", lambda J, l: J * len(l.e) / l.e.shape[1]),
        WrongCode("fixed-shape", homes, "loss", lambda J, l: J * len(l.e) / XOR_PATTERNS),
        WrongCode("broadcast", homes, "differences", lambda e, l: e + l.a - l.a.squeeze()),
        WrongCode("broadcast", homes, "differences", lambda e, l: e + l.a - l.a.ravel()),
        WrongCode("square-omitted", homes, "half squares", lambda _, l: l.e / 2),
        WrongCode("square-omitted", homes, "half squares", lambda _, l: np.abs(l.e) / 2),
    ]


def model() -> Model:
    functions: list[Callable[..., Any]] = [activation, slope, forward, loss, deltas, gradients]
    named = {function.__name__: function for function in (*functions, train_step)}
    return Model([*network_bugs({}), *loss_bugs("loss")], named)
