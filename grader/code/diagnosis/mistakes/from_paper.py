"""Work the catalogue's wrong rules on the parts of a recognised quantity `q`.

The rules are taken for a network one neuron wide, and each symbol is given a whole array.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from backprop_kit.grader.code.diagnosis.mistakes.rows import Row
from backprop_kit.grader.code.diagnosis.recognition.activations import CURVES, FUNCTIONS
from backprop_kit.grader.core import rules
from backprop_kit.grader.core.formula import Formula, Symbol
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.mistakes.mistake import Rewrite
from backprop_kit.grader.mistakes.wrong_rules import rewrites_of

Work = Callable[..., Any]  # a rule's value, given those of its symbols

_EXAMPLES = [("sigmoid",), ("tanh",), ("tanh", "sigmoid")]


def layer_of(slope: Any) -> tuple[Any, Any]:
    """The net input and the activation at which a slope is taken, given its parts."""
    curve = CURVES[slope["f"]]
    if "u" not in slope:
        return curve.inverse(slope["a"]), slope["a"]
    return slope["u"], slope["a"] if "a" in slope else curve.of(slope["u"])


def slope_of(slope: Any) -> Any:
    curve = CURVES[slope["f"]]
    return curve.slope(slope["a"] if "a" in slope else curve.of(slope["u"]))


def with_slope(q: Any, slope: Any) -> Any:
    """The quantity is a slope, or a product that has one as a factor."""
    return slope if q.alone else q.value / slope_of(q.own) * slope


def _slope_by_rule(q: Any, work: Work) -> Any:
    (u, a), (u_last, a_last) = layer_of(q.own), layer_of(q.output)
    return with_slope(q, work(u=u, a=a, u_last=u_last, a_last=a_last) + 0 * u)


def _delta_by_rule(q: Any, work: Work) -> Any:
    slope = q.value if q.alone else slope_of(q.own)
    return with_slope(q, work(slope=slope, back=1) + 0 * slope)


def _new_weight_by_rule(q: Any, work: Work) -> Any:
    return work(w=q.w, b=q.w, dw=q.value - q.w, db=q.value - q.w) + 0 * q.w


def _change_by_rule(q: Any, work: Work) -> Any:
    return q.w + work(rate=q.rate, delta=(q.value - q.w) / q.rate, x=1)


# For a quantity's role: the paper rules that bear on it, and how each gives its value.
_BY_RULE: dict[str, list[tuple[str, Callable[[Any, Work], Any]]]] = {
    "u": [("u", lambda q, work: work(w=1, x=q.total, b=q.value - q.total))],
    "a": [("a", lambda q, work: work(u=q.u))],
    "slope": [("slope", _slope_by_rule), ("delta", _delta_by_rule)],
    "e": [("back", lambda q, work: work(e=q.value))],
    "back": [("back", lambda q, work: work(w_after=1, delta_after=q.value))],
    "gradient": [("grad", lambda q, work: work(delta=-q.value, x=1))],
    "rate": [("dw", lambda q, work: work(rate=q.value, delta=1, x=1))],
    "new_w": [("new_w", _new_weight_by_rule), ("dw", _change_by_rule)],
}


def rows_from_paper(role: str) -> Iterator[Row]:
    for step, apply in _BY_RULE.get(role, ()):
        sites = [_site(activations, bias) for activations in _EXAMPLES for bias in (False, True)]
        for mistake, rewrite in rewrites_of(step):
            ways = (enumerate(_wrong_rules(step, rewrite, site)) for site in sites)
            for way in sorted({n for found in ways for n, rule in found if rule is not None}):
                yield mistake.id, partial(_by_rule, step, rewrite, way, apply)


def _by_rule(step: str, rewrite: Rewrite, way: int, apply: Callable[..., Any], q: Any) -> Any:
    activations: tuple[str, ...] = (q.f or "sigmoid",)
    if q.role == "back" or (q.role == "slope" and q.hidden):
        activations += (q.output["f"] if q.role == "slope" else "sigmoid",)
    rule = _wrong_rules(step, rewrite, _site(activations, q.bias))[way]
    return q.value if rule is None else apply(q, lambda **arrays: rule.value(arrays, FUNCTIONS))


@lru_cache(maxsize=256)
def _site(activations: tuple[Any, ...], bias: bool) -> Site:
    """A weight or the bias of the first layer."""
    depth = len(activations)
    return Site(Plan((1,) * (depth + 1), activations, (True,) * depth), 1, j=0 if bias else 1)


@lru_cache(maxsize=4096)
def _wrong_rules(step: str, rewrite: Rewrite, site: Site) -> list[Formula | None]:
    """In the names of the arrays. None stands for one that is the right rule here."""
    right = _right_rule(step, site)
    return [None if rule == right else rule.put(_names(site)) for rule in rewrite(site, right)]


@lru_cache(maxsize=256)
def _right_rule(step: str, site: Site) -> Formula:
    return rules.RULES[step](site)


@lru_cache(maxsize=256)
def _names(site: Site) -> dict[str, Formula]:
    """For each symbol of a layer's rules, the name of its array."""
    after, last, weight = site.at(l=2, j=1), site.at(l=site.plan.depth), site.at(j=1)
    own = ("u", "a", "e", "slope", "back", "delta", "w", "dw")
    symbols = {"u_last": last.u, "a_last": last.a, "x": site.at(l=0).a}
    symbols |= {"b": site.at(j=0).w, "db": site.at(j=0).dw}
    symbols |= {"w_after": after.w, "delta_after": after.delta}
    symbols |= {name: getattr(weight, name) for name in own}
    return {symbol.name: Symbol(name) for name, symbol in symbols.items()}
