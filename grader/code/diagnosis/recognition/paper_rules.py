"""Work the catalogue's wrong rules on the parts of a recognised quantity `q`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from backprop_kit.grader.code.diagnosis.layers import WorkedLayer, from_paper, sites
from backprop_kit.grader.code.diagnosis.recognition.activations import SMOOTH
from backprop_kit.grader.code.diagnosis.wrong_code import WrongCode

Row = tuple[str, Callable[[Any], Any]]  # a mistake, and the value that it gives a quantity
Work = Callable[..., Any]  # a rule's value, given those of its symbols


def layer_of(parts: Any) -> tuple[Any, Any]:
    """The net input and the activation at which a slope is taken."""
    curve = SMOOTH[parts["f"]]
    if "a" in parts:
        return curve.inverse(parts["a"]), parts["a"]
    return parts["u"], curve.of(parts["u"])


def slope_of(parts: Any) -> Any:
    return SMOOTH[parts["f"]].slope(layer_of(parts)[1])


def with_slope(q: Any, slope: Any) -> Any:
    return q.value / slope_of(vars(q)) * slope


def _slope_by_rule(q: Any, work: Work) -> Any:
    (u, a), (u_last, a_last) = layer_of(vars(q)), layer_of(q.output)
    return with_slope(q, work(u=u, a=a, u_last=u_last, a_last=a_last))


def _net_input_by_rule(q: Any, work: Work) -> Any:
    return work(w=1, x=q.total, b=q.value - q.total)


def _new_weight_by_rule(q: Any, work: Work) -> Any:
    return work(w=q.w, b=q.w, dw=q.value - q.w, db=q.value - q.w) + 0 * q.w


def _change_by_rule(q: Any, work: Work) -> Any:
    return q.w + work(rate=q.rate, delta=(q.value - q.w) / q.rate, x=1)


# For a quantity's role: the paper rules that bear on it, and how each gives its value.
_BY_RULE: dict[str, list[tuple[str, Callable[[Any, Work], Any]]]] = {
    "u": [("u", _net_input_by_rule)],
    "a": [("a", lambda q, work: work(u=q.u))],
    "slope": [
        ("slope", _slope_by_rule),
        ("delta", lambda q, work: with_slope(q, work(slope=slope_of(vars(q)), back=1))),
    ],
    "e": [("back", lambda q, work: work(e=q.value))],
    "back": [("back", lambda q, work: work(w_after=1, delta_after=q.value))],
    "rate": [("dw", lambda q, work: work(rate=q.value, delta=1, x=1))],
    "new_w": [("new_w", _new_weight_by_rule), ("dw", _change_by_rule)],
}


def rows_from_paper(role: str) -> Iterator[Row]:
    examples = [site for f in ("sigmoid", "tanh", "relu") for site in sites((f, f))]
    for rule, apply in _BY_RULE.get(role, ()):
        for code in from_paper(rule, (), examples):
            yield code.mistake, partial(_by_rule, code, apply)


def _by_rule(code: WrongCode, apply: Callable[[Any, Work], Any], q: Any) -> Any:
    f = q.f or "sigmoid"
    hidden = q.role == "back" or (q.role == "slope" and q.hidden)
    site = sites((f, q.output["f"] if q.role == "slope" else f))[0] if hidden else sites((f,))[0]
    return apply(q, partial(WorkedLayer((code,), site).work, code.point, q.bias))
