"""The paper marker's rules and wrong rules, worked on whole layers of a network at once.

The rules are taken for a network one neuron wide, and each symbol is given an array whose axes are
pattern, neuron and source. What depends on how an array is laid out has no counterpart on paper,
and is changed at a named point instead.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.wrong_code import Homes, WrongCode, WrongCodes, anywhere
from backprop_kit.grader.core import rules
from backprop_kit.grader.core.formula import Formula, Functions, Symbol
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.mistakes import wrong_rules

FUNCTIONS: Functions = {
    "sigmoid": lambda u: (1 + np.tanh(u / 2)) / 2,
    "tanh": np.tanh,
    "abs": np.abs,
    "relu": lambda u: np.maximum(u, 0),
    "positive": lambda u: np.where(u > 0, 1.0, 0.0),
    "step1": lambda u: np.where(u >= 0, 1.0, 0.0),
    "step0": lambda u: np.where(u > 0, 1.0, 0.0),
    "sign1": lambda u: np.where(u >= 0, 1.0, -1.0),
    "sign0": lambda u: np.where(u > 0, 1.0, -1.0),
}


@lru_cache(maxsize=256)
def sites(activations: tuple[Any, ...], learning: Any = "backprop") -> list[Site]:
    depth = len(activations)
    plan = Plan((1,) * (depth + 1), activations, (True,) * depth, learning=learning)
    return [Site(plan, l) for l in range(1, depth + 1)]


def from_paper(
    role: str,
    homes: Homes,
    examples: Sequence[Site],
    scopes: Sequence[Callable[[Site], bool]] = (anywhere,),
) -> Iterator[WrongCode]:
    """Each wrong rule that changes this role's rule at one of the example sites, in each scope."""
    places = [(s, rules.RULES[role](s)) for site in examples for s in (site, site.at(j=0))]
    for mistake, rewrite in wrong_rules.rewrites_of(role):
        ways = [(s, n) for s, r in places for n, other in enumerate(rewrite(s, r)) if other != r]
        seen = set()
        for way, scope in ((n, scope) for n in sorted({n for _, n in ways}) for scope in scopes):
            reach = (way, *(s for s, n in ways if n == way and scope(s)))
            if len(reach) > 1 and reach not in seen:
                seen.add(reach)
                yield WrongCode(mistake.id, homes, role, (rewrite, way), scope)


@lru_cache(maxsize=1024)
def _rules_at(site: Site) -> Callable[[str, bool, WrongCodes], Formula]:
    """Gives a role's rule, right or wrong, for a weight or the bias, in a layer's own names."""
    own = {theirs: Symbol(name) for name, theirs in reversed(_names(site).items())}

    @lru_cache(maxsize=1024)
    def rule_of(role: str, bias: bool, wrong: WrongCodes) -> Formula:
        place = site.at(j=0) if bias else site
        rule = rules.RULES[role](place)
        for code in wrong:
            rewrite, way = code.change
            if code.where(site) and way < len(rewritten := rewrite(place, rule)):
                rule = rewritten[way]
        return rule.put(own)

    return rule_of


def _names(site: Site) -> dict[str, str]:
    """What a layer's arrays are called in the rules."""
    before, after, last = site.at(l=site.l - 1), site.at(l=site.l + 1), site.at(l=site.plan.depth)
    own = ("u", "a", "d", "e", "slope", "back", "delta", "w", "dw")
    symbols = {name: getattr(site, name) for name in own} | {
        "b": site.at(j=0).w,
        "db": site.at(j=0).dw,
        "x": before.a,
        "u_before": before.u,
        "w_after": after.w,
        "new_w_after": after.new_w,
        "delta_after": after.delta,
        "u_last": last.u,
        "a_last": last.a,
    }
    return {name: symbol.name for name, symbol in symbols.items()}


class WorkedLayer:
    """One layer's quantities, as someone with this wrong code works them out."""

    x: Any
    u: Any
    a: Any
    e: Any
    slope: Any
    back: Any
    delta: Any
    new_W: Any = None

    def __init__(self, wrong: WrongCodes, site: Site, W: Any = None, b: Any = None) -> None:
        self.site, self.W, self.b = site, W, b
        self._rule = _rules_at(site)
        self.wrong: dict[str, WrongCodes] = {}
        for code in wrong:
            self.wrong[code.point] = (*self.wrong.get(code.point, ()), code)
        self.before = self.after = self.last = self

    def work(self, role: str, bias: bool = False, **arrays: Any) -> Any:
        return self._rule(role, bias, self.wrong.get(role, ())).value(arrays, FUNCTIONS)

    def at(self, point: str, value: Any) -> Any:
        """A value, as the wrong code at this point changes it."""
        for code in self.wrong.get(point, ()):
            if code.where(self.site):
                value = code.change(value, self)
        return value

    def recall(self, x: Any) -> None:
        self.x = x
        W = _fitting(self.at("W forward", self.W), self.W.shape)
        sources = {"x": x[:, None]} | self._net_inputs_before()
        # The rule gives one term of the sum over the sources, so only the first takes the bias.
        terms = self.work("u", w=W, b=self.b[:, None] * _first_of(W.shape[1]), **sources)
        self.activate(self.at("net input", terms.sum(axis=2)))

    def _net_inputs_before(self) -> dict[str, Any]:
        return {} if self.before is self else {"u_before": self.before.u[:, None]}

    def activate(self, u: Any) -> None:
        self.u, self.a = u, self.work("a", u=u)

    def find_slope(self) -> None:
        arrays = {"u_last": self.last.u, "a_last": self.last.a, "u": self.u, "a": self.a}
        self.slope = self.at("slopes", self.work("slope", **arrays) + np.zeros(self.u.shape))

    def find_error(self, D: Any) -> None:
        self.e = self.at("errors", self.work("e", d=D, a=self.a, u=self.u))

    def find_delta(self) -> None:
        """From the error at the output, and otherwise from the layer after."""
        self.find_slope()
        if (after := self.after) is self:
            self.back = self.work("back", e=self.e)
        else:
            W, new_W = (
                _fitting(self.at("W back", after.W if W is None else W), after.W.shape)
                for W in (after.W, after.new_W)
            )
            arrays = {"delta_after": after.delta[..., None], "e": self.last.e[..., None]}
            terms = self.work("back", w_after=W, new_w_after=new_W, **arrays)
            self.back = self.at("paths", terms).sum(axis=1)
        self.back = self.at("sent back", self.back)
        self.delta = self.at("deltas", self.work("delta", slope=self.slope, back=self.back))

    def products(self, role: str, **signal: Any) -> tuple[Any, Any]:
        """The gradients or the changes of the weights and of the biases, for each pattern."""
        arrays = {name: v if name == "rate" else v[..., None] for name, v in signal.items()}
        arrays |= {"x": self.x[:, None], "a": self.a[..., None], "w": self.W}
        arrays |= self._net_inputs_before()
        weights = self.work(role, **arrays) + np.zeros((len(self.x), *self.W.shape))
        return weights, self.work(role, True, b=self.b[:, None], **arrays)[..., 0]

    def gradient(self) -> tuple[Any, Any]:
        """Of the weights and of the biases: the mean over the patterns."""
        weights, biases = self.products("grad", delta=self.at("delta for gradient", self.delta))
        dW = self.at("dW", self.at("rows", weights).sum(axis=0) / len(weights))
        db = self.at("db", self.at("bias rows", self.at("rows", biases)).sum(axis=0) / len(biases))
        return self.at("gradient", dW), self.at("gradient", db)

    def update(self, dW: Any, db: Any) -> None:
        self.new_W = self.at("new W", self.work("new_w", w=self.W, dw=self.at("W change", dW)))
        self.new_b = self.at(
            "new b", self.work("new_w", True, b=self.b, db=self.at("b change", db))
        )


def lone_layer(wrong: WrongCodes, f: str, u: Any) -> WorkedLayer:
    """A layer of no network, with these net inputs."""
    layer = WorkedLayer(wrong, sites((f,))[0])
    layer.activate(u)
    return layer


@cache
def _first_of(count: int) -> Any:
    return np.eye(1, count)


def _fitting(W: Any, shape: tuple[int, ...]) -> Any:
    """Refuse, as a matrix product would, what broadcasting might let through."""
    if W.shape != shape:
        raise ValueError("the shapes do not fit")
    return W
