"""The wrong code that a network's recall, deltas, gradients, update and loss can have.

Wrong rules come from the paper marker. The rows here add what only arrays can get wrong. A row is
a mistake, the point of `WorkedLayer` or of the model at which it acts, what it makes of the right
value there (given that and the layer), and perhaps the layers to which it is confined.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.layers import WorkedLayer, from_paper, lone_layer, sites
from backprop_kit.grader.code.diagnosis.wrong_code import Homes, WrongCode, anywhere, written_in
from backprop_kit.grader.core.site import Site
from backprop_kit.grader.mistakes.wrong_rules import rewrites_of

XOR_PATTERNS = 4
ACTIVATIONS = ("sigmoid", "tanh", "linear")


def _having(*activations: str) -> Callable[[Site], bool]:
    return lambda site: site.f in activations


def _output(site: Site) -> bool:
    return site.is_output


def _hidden(site: Site) -> bool:
    return not site.is_output


def _first(site: Site) -> bool:
    return site.l == 1


_EXAMPLES = [site for f in ACTIVATIONS for site in sites((f, f))]
_BY_ACTIVATION = [anywhere, *map(_having, ACTIVATIONS), _having("sigmoid", "tanh")]
_BY_LAYER = [anywhere, _output, _hidden]
_DOTTED = [_having("sigmoid"), _hidden, lambda site: _hidden(site) and site.f == "sigmoid"]
_GRADIENTS = [(sign, mean) for sign in (1, -1) for mean in (True, False)]


def negated(value: Any, _: WorkedLayer) -> Any:
    return -value


def truncated(value: Any, _: WorkedLayer) -> Any:
    return np.trunc(value)


def _halved(value: Any, _: WorkedLayer) -> Any:
    return value / 2


def _zero(value: Any, _: WorkedLayer) -> Any:
    return 0 * value


def _reversed(items: Any, _: WorkedLayer) -> Any:
    return items[::-1]


def _transposed(W: Any, _: WorkedLayer) -> Any:
    return W.T


def _reshaped(W: Any, _: WorkedLayer) -> Any:
    return W.reshape(W.shape[::-1]).T


def _per_pattern(value: Any, layer: WorkedLayer) -> Any:
    return value / len(layer.x)


def _per_output(value: Any, layer: WorkedLayer) -> Any:
    return value / layer.last.a.shape[1]


def _summed(value: Any, layer: WorkedLayer) -> Any:
    return value * len(layer.x)


def _slope(f: str, u: Any) -> Any:
    layer = lone_layer((), f, u)
    layer.find_slope()
    return layer.slope


def _slope_of(f: str) -> Callable[[Any, WorkedLayer], Any]:
    return lambda _, layer: _slope(f, layer.u)


def _over_neurons(value: Any, _: WorkedLayer) -> Any:
    return value.sum(axis=1, keepdims=True) + 0 * value


def _through_gradient(sign: int, mean: bool) -> Callable[[Any, WorkedLayer], Any]:
    def sent_back(_: Any, layer: WorkedLayer) -> Any:
        delta = layer.after.delta
        return sign * delta @ delta.T @ layer.a / (len(delta) if mean else 1)

    return sent_back


def _inputs(layer: WorkedLayer) -> int:
    return layer.x.shape[1] if layer.before is layer else _inputs(layer.before)


def _in_some_layers(role: str, homes: Homes) -> list[WrongCode]:
    every = from_paper(role, homes, _EXAMPLES, _BY_LAYER)
    return [code for code in every if code.where is not anywhere]


def _on_paper(within: Callable[..., Homes]) -> list[WrongCode]:
    sent_back = list(from_paper("back", within("deltas"), _EXAMPLES, _BY_LAYER))
    updated = [code for code in sent_back if code.mistake == "updated-weights"]
    changes = from_paper("dw", within("train_step"), _EXAMPLES)
    of_gradients = {mistake.id for mistake, _ in rewrites_of("grad")}
    return [
        *from_paper("u", within("forward"), _EXAMPLES),
        *from_paper("a", within("activation", "forward"), _EXAMPLES, _BY_ACTIVATION),
        *_in_some_layers("a", within("forward")),
        *from_paper("e", within("deltas"), list(filter(_output, _EXAMPLES))),
        *from_paper("slope", within("slope", "deltas"), _EXAMPLES, _BY_ACTIVATION),
        *_in_some_layers("slope", within("deltas")),
        # Only the function that changes the weights can send a delta back through new ones.
        *(WrongCode(c.mistake, within("train_step"), c.point, c.change) for c in updated),
        *(code for code in sent_back if code not in updated),
        *from_paper("delta", within("deltas"), _EXAMPLES, _BY_LAYER),
        *from_paper("grad", within("gradients"), _EXAMPLES),
        # A wrong product is the gradient's mistake, but a sign can be lost in either.
        *(c for c in changes if c.mistake == "sign-flipped" or c.mistake not in of_gradients),
        *from_paper("new_w", within("train_step"), _EXAMPLES),
    ]


_IN_FORWARD = [
    ("transposed", "W forward", _transposed),
    ("reshape-for-transpose", "W forward", _reshaped),
    ("elementwise-for-matrix", "net input", lambda _, l: l.x * l.W.T + l.b),
    ("elementwise-for-matrix", "net input", lambda _, l: l.x * l.W + l.b),
    ("broadcast", "net input", lambda u, l: u - l.b + l.b[:, None]),
    ("broadcast", "bias as column"),
]
_IN_SLOPE = [
    ("wrong-slope", "slopes", _slope_of("sigmoid")),
    ("wrong-slope", "slopes", _slope_of("tanh")),
    ("sign-flipped", "slopes", negated, _having("sigmoid")),
    ("sign-flipped", "slopes", negated, _having("tanh")),
    ("wrong-slope", "slopes", lambda right, _: 2 - right, _having("tanh")),  # 1 + a²
    ("wrong-slope", "slopes", lambda _, l: l.u, _having("linear")),
    ("wrong-slope", "slopes", _zero, _having("linear")),
]
_IN_DELTAS = [
    # The slope of another layer's activation function
    ("wrong-slope", "slopes", lambda _, l: _slope(l.after.site.f, l.u)),
    ("wrong-slope", "slopes", lambda _, l: _slope(l.last.site.f, l.u)),
    ("wrong-slope", "slopes", _slope_of("sigmoid"), _output),
    ("wrong-slope", "slopes", _slope_of("sigmoid"), _hidden),
    ("wrong-slope", "slopes", _slope_of("tanh"), _output),
    ("wrong-slope", "slopes", _slope_of("tanh"), _hidden),
    ("output-slope-for-hidden", "slopes", lambda _, l: l.last.slope, _hidden),
    # The targets, which are e + a, in reverse or the first for all
    ("wrong-neuron", "errors", lambda e, l: (e + l.a)[:, ::-1] - l.a),
    ("wrong-neuron", "errors", lambda e, l: (e + l.a)[:, :1] - l.a),
    # Sending the deltas back
    ("mean-twice", "sent back", _per_pattern, _hidden),
    ("transposed", "W back", _transposed),
    ("reshape-for-transpose", "W back", _reshaped),
    ("one-path-only", "paths", lambda terms, _: terms[:, :1]),
    ("one-path-only", "paths", lambda terms, _: terms[:, -1:]),
    ("raw-error-sent-back", "sent back", lambda _, l: l.after.back @ l.after.W, _hidden),
    ("elementwise-for-matrix", "sent back", lambda _, l: l.after.delta * l.after.W, _hidden),
    ("elementwise-for-matrix", "sent back", lambda _, l: l.after.delta * l.after.W.T, _hidden),
    *(("gradient-sent-back", "sent back", _through_gradient(*way), _hidden) for way in _GRADIENTS),
    ("output-delta-for-hidden", "sent back", lambda _, l: l.last.delta @ l.after.W, _hidden),
    ("output-delta-for-hidden", "deltas", lambda _, l: l.last.delta, _hidden),
    # Multiplying by the slope
    *(("dot-for-elementwise", "slopes", _over_neurons, where) for where in _DOTTED),
    ("dot-for-elementwise", "deltas", _over_neurons, _hidden),
    *(("elementwise-for-matrix", "deltas", lambda _, l: l.back @ l.slope, w) for w in _BY_LAYER),
    *(("elementwise-for-matrix", "deltas", lambda _, l: l.slope @ l.back, w) for w in _BY_LAYER),
    # Scale and order
    ("factor-two", "errors", _halved),
    ("mean-in-deltas", "errors", _per_pattern),
    ("mean-over-outputs", "errors", _per_output),
    ("layers-reversed", "delta list", _reversed),
]
_IN_GRADIENTS = [
    # The weights alone
    ("wrong-input", "dW", lambda _, l: -l.delta.T @ l.a / len(l.x)),
    ("transposed", "dW", _transposed),
    ("reshape-for-transpose", "dW", lambda dW, _: dW.T.reshape(dW.shape)),
    ("reshape-for-transpose", "dW", lambda _, l: -l.delta.reshape(-1, len(l.x)) @ l.x / len(l.x)),
    ("elementwise-for-matrix", "dW", lambda _, l: -l.delta.T * l.x / len(l.x)),
    ("elementwise-for-matrix", "dW", lambda _, l: -l.delta * l.x / len(l.x)),
    ("sign-flipped", "dW", negated),
    ("sum-not-mean", "dW", _summed),
    ("mean-twice", "dW", _per_pattern),
    ("integer-dtype", "dW", truncated),
    # The biases alone
    ("sign-flipped", "db", negated),
    ("sum-not-mean", "db", _summed),
    ("mean-twice", "db", _per_pattern),
    ("integer-dtype", "db", truncated),
    # Both
    ("slope-omitted", "delta for gradient", lambda _, l: l.back, _output),
    ("output-delta-for-hidden", "delta for gradient", lambda _, l: l.last.delta, _hidden),
    ("sum-not-mean", "gradient", _summed),
    *(("mean-twice", "gradient", _per_pattern, where) for where in (*_BY_LAYER, _first)),
    ("mean-twice", "gradient", lambda g, l: g / len(l.x) ** (l.last.site.l - l.site.l)),
    ("mean-over-outputs", "gradient", _per_output),
    ("wrong-count", "gradient", lambda g, l: _summed(g, l) / _inputs(l)),
    ("wrong-count", "gradient", lambda g, l: _per_output(_summed(g, l), l)),
    ("fixed-shape", "gradient", lambda g, l: _summed(g, l) / XOR_PATTERNS),
    ("factor-two", "gradient", lambda g, _: 2 * g),
    ("factor-two", "gradient", _halved),
    ("integer-dtype", "gradient", truncated),
    # Joining the patterns
    ("bias-collapsed", "db", lambda db, _: db.sum()),
    ("bias-collapsed", "db", lambda db, _: db.mean()),
    ("bias-collapsed", "db", lambda db, _: np.full_like(db, db.sum())),
    ("bias-collapsed", "db", lambda db, _: np.full_like(db, db.mean())),
    ("bias-unsummed", "bias rows", lambda rows, _: rows[None]),
    ("bias-unsummed", "bias rows", lambda rows, _: rows[None] * len(rows)),
    ("one-pattern-only", "rows", lambda rows, _: rows[-1:]),
    ("one-pattern-only", "rows", lambda rows, _: rows[:1]),
    ("one-pattern-only", "bias rows", lambda rows, l: _summed(rows[:1], l)),
    ("bias-not-updated", "db", _zero),
    ("layers-reversed", "gradient list", _reversed),
]
_IN_STEP = [
    ("updated-weights", "gradients afresh"),
    ("online-update", "each pattern"),
    ("mean-twice", "step", _per_pattern),
    ("sum-not-mean", "step", _summed),
    ("sign-flipped", "W change", negated),
    ("sign-flipped", "b change", negated),
    ("rate-omitted", "b change", lambda _, l: -l.gradient()[1]),
    ("rate-omitted", "W change", lambda _, l: -l.gradient()[0]),
    ("weight-replaced", "new W", lambda W, l: W - l.W),
    ("broadcast", "b change", lambda db, _: db[:, None]),
    ("integer-dtype", "step", truncated),
]
_IN_LOSS = [
    ("factor-two", "loss", _halved),
    ("sum-not-mean", "loss", lambda J, l: J * len(l.e)),
    ("mean-twice", "loss", lambda J, l: J / len(l.e)),
    ("mean-over-outputs", "loss", lambda J, l: J / l.e.shape[1]),
    ("wrong-count", "loss", lambda J, l: J * len(l.e) / l.e.shape[1]),
    ("fixed-shape", "loss", lambda J, l: J * len(l.e) / XOR_PATTERNS),
    ("broadcast", "differences", lambda e, l: e + l.a - l.a.squeeze()),
    ("broadcast", "differences", lambda e, l: e + l.a - l.a.ravel()),
    ("square-omitted", "half squares", lambda _, l: l.e / 2),
    ("square-omitted", "half squares", lambda _, l: np.abs(l.e) / 2),
]


def in_network(renamed: Mapping[str, str] = {}) -> list[WrongCode]:
    """`renamed` gives the function that does the work of each of `code-backprop`'s, if another."""

    def within(*functions: str) -> Homes:
        return tuple(renamed.get(name, name) for name in functions)

    return [
        *_on_paper(within),
        *written_in(within("forward"), _IN_FORWARD),
        *written_in(within("slope", "deltas"), _IN_SLOPE),
        *written_in(within("deltas"), _IN_DELTAS),
        *written_in(within("gradients"), _IN_GRADIENTS),
        *written_in(within("train_step"), _IN_STEP),
    ]


def in_loss(home: str) -> list[WrongCode]:
    return [*from_paper("J", (home,), sites(("linear",))), *written_in((home,), _IN_LOSS)]
