"""The textbook's formulas. Sheets print these, the marker works them, and `verify` proves them."""

from collections.abc import Callable

from msgspec.structs import replace

from backprop_kit.grader.core.convention import THRESHOLDS, Activation
from backprop_kit.grader.core.formula import ONE, ZERO, Formula, Index, Symbol, call, total
from backprop_kit.grader.core.site import MOMENTUM, RATE, Site

Rule = Callable[[Site], Formula]


def sigmoid(u: Formula) -> Formula:
    return 1 / (1 + call("exp", -u))


def net_input(s: Site) -> Formula:
    return weighted_sum(s) + bias_term(s)


def weighted_sum(s: Site) -> Formula:
    return s.over(s.l - 1, "j", lambda j: s.at(j=j).w * s.at(j=j).source)


def bias_term(s: Site) -> Formula:
    return s.at(j=0).w * s.at(j=0).source if s.plan.biased[s.l - 1] else ZERO


def activation(s: Site) -> Formula:
    if s.f == "softmax":
        return call("exp", s.u) / s.over(s.l, "k", lambda k: call("exp", s.at(i=k).u))
    return activate(s, s.f, s.u)


def activate(s: Site, f: Activation, u: Formula) -> Formula:
    if f in THRESHOLDS:
        return call(f"{f}{s.convention.step_at_zero}", u)
    if f == "bipolar-sigmoid":
        return 2 * call("sigmoid", u) - 1
    return u if f == "linear" else call(f, u)


def error(s: Site) -> Formula:
    return s.d - s.a


def loss(s: Site) -> Formula:
    if s.plan.batched and not s.turn:
        return over_patterns(s, lambda p: p.J)
    if s.convention.loss == "cross-entropy":
        return -s.over(s.l, "i", lambda i: _log_likelihood(s.at(i=i)))
    squares = s.over(s.l, "i", lambda i: s.at(i=i).e ** 2)
    return squares / {"half-sse": 2, "sse": 1, "mse": s.plan.sizes[-1]}[s.convention.loss]


def _log_likelihood(s: Site) -> Formula:
    hit = s.d * call("ln", s.a)
    return hit if s.f == "softmax" else hit + (1 - s.d) * call("ln", 1 - s.a)


def slope(s: Site) -> Formula:
    return slope_of(s.f, s.u, s.a)


def slope_of(f: Activation, u: Formula, a: Formula) -> Formula:
    """f′(u), written with a = f(u)."""
    if f == "relu":
        return call("positive", u)
    if f == "bipolar-sigmoid":
        return (1 - a**2) / 2
    return {"sigmoid": a * (1 - a), "tanh": 1 - a**2, "linear": ONE}[f]


def signed(s: Site, descent: Formula) -> Formula:
    """Turns a quantity of δ = −∂J/∂u into the convention's, and back."""
    return descent if s.convention.delta == "descent" else -descent


def back(s: Site) -> Formula:
    """∓∂J/∂a: the factor that the slope multiplies."""
    if s.is_output:
        return signed(s, pull(s))
    return s.over(s.l + 1, "k", lambda k: weight_back(s, k) * s.at(l=s.l + 1, i=k).delta)


def pull(s: Site) -> Formula:
    """−∂J/∂y at an output."""
    if s.convention.loss == "cross-entropy":
        return s.d / s.a if s.f == "softmax" else s.d / s.a - (1 - s.d) / (1 - s.a)
    if s.convention.loss == "mse":
        return 2 * s.e / s.plan.sizes[-1]
    return 2 * s.e if s.convention.loss == "sse" else s.e


def weight_back(s: Site, k: Index) -> Symbol:
    """The weight through which neuron k of the next layer sends its delta back."""
    edge = s.at(l=s.l + 1, i=k, j=s.i)
    return edge.new_w if s.convention.order == "layerwise" else edge.w


def delta(s: Site) -> Formula:
    if s.is_output and s.convention.loss == "cross-entropy":
        return signed(s, s.e)  # the slope cancels; a softmax's targets sum to 1
    if s.f == "softmax":
        return s.a * (s.back - s.over(s.l, "k", lambda k: s.at(i=k).a * s.at(i=k).back))
    return s.slope * s.back


def signal(s: Site) -> Formula:
    """What the learning rule multiplies each input by."""
    if s.plan.learning == "backprop":
        return signed(s, s.delta)
    if s.plan.learning == "adaline":
        return pull(s)
    return s.e if s.convention.rule == "error" else call("not_positive", s.d * s.u) * s.d


def gradient(s: Site) -> Formula:
    if s.plan.batched and not s.turn:
        return over_patterns(s, lambda p: p.grad)
    return -signal(s) * s.source


def over_patterns(s: Site, quantity: Callable[[Site], Symbol]) -> Formula:
    turns = range(1, s.plan.turns + 1)
    summed = total(replace(quantity(s.at(turn=turn)), turn=turn) for turn in turns)
    return summed / len(turns) if s.convention.batch == "mean" else summed


def change(s: Site) -> Formula:
    return descent(s) if s.plan.batched else RATE * signal(s) * s.source + momentum_term(s)


def descent(s: Site) -> Formula:
    """The change again, from the gradient."""
    return -RATE * s.grad + momentum_term(s)


def momentum_term(s: Site) -> Formula:
    return MOMENTUM * s.last_dw if s.plan.momentum else ZERO


def new_weight(s: Site) -> Formula:
    return s.w + s.dw if s.j or s.convention.train_bias else s.w


RULES: dict[str, Rule] = {
    "u": net_input,
    "a": activation,
    "e": error,
    "J": loss,
    "slope": slope,
    "back": back,
    "delta": delta,
    "grad": gradient,
    "dw": change,
    "new_w": new_weight,
}
