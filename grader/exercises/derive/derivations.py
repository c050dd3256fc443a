"""What a student can be asked to derive: the right formula, its working and its wrong forms.

The network's formulas are the marker's rules written out, and `verify` holds each against SymPy.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from random import Random
from typing import Literal

from backprop_kit.grader.core import rules
from backprop_kit.grader.core.formula import Formula, Symbol, Values, call, lift
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.exercises.network.sheet import site_of
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.mistake import Mistake, WrongAnswer, WrongRule
from backprop_kit.grader.text.formula_reader import typed, value_at
from backprop_kit.grader.text.translation import say
from backprop_kit.grader.trace.graph import Graph, Step
from backprop_kit.grader.trace.network import network_graph

Squashing = Literal["sigmoid", "tanh"]
FACTORS = range(1, 6)  # the gains and scales
POINTS = 8  # two different smooth formulas do not meet at so many random points
U, A = Symbol("u"), Symbol("a")
Rules = Mapping[str, Formula]
_UNUSED = ("J", "grad", "dw", "new_w")

HINTS = {
    "inner-slope-omitted": say(
        "You left out the derivative of the inside. The function acts on a multiple of {u}, and "
        "the chain rule brings that multiple out as a factor."
    ),
    "scale-ignored": say(
        "You used the short formula as if {a} were the plain function's output. Here {a} is a "
        "multiple of it, so divide that multiple out first."
    ),
    "argument-unscaled": say(
        "The range is right but the steepness is not. Compare the exponents in the two "
        "definitions, and scale the argument to match."
    ),
    "range-unscaled": say(
        "The two sides cover different ranges. The sigmoid runs from 0 to 1 and tanh from −1 to "
        "1, so one has to be both stretched and shifted."
    ),
}
OWN = {id: Mistake(id, hint) for id, hint in HINTS.items()}


@dataclass(frozen=True, eq=False)
class Derivation:
    subject: Formula  # the left-hand side
    right: Formula
    steps: Sequence[Formula]  # formulas on the way, each equal to `right`
    points: Sequence[Values]
    find_wrong_rules: Callable[[], Iterable[WrongRule]]
    barred: Collection[str] = ()  # the symbols and functions that would beg the question

    def values(self, formula: Formula) -> Iterator[float]:
        return (value_at(formula, point) for point in self.points)

    def gives(self, formula: Formula, values: Iterable[float]) -> bool:
        return all(
            math.isclose(found, wanted, rel_tol=1e-8, abs_tol=1e-13)
            for found, wanted in zip(self.values(formula), values, strict=True)
        )

    def barred_parts(self, formula: Formula) -> Iterator[Formula]:
        """The parts of a formula that are barred."""
        if getattr(formula, "function", getattr(formula, "name", "")) in self.barred:
            yield formula
        for part in getattr(formula, "parts", ()):
            yield from self.barred_parts(part)

    def mistakes(self, values: Sequence[float]) -> tuple[Mistake, ...]:
        return tuple(
            {wrong.mistake: 0 for wrong in self.wrong_rules if self.gives(wrong.rule, values)}
        )

    @cached_property
    def wrong_rules(self) -> list[WrongRule]:
        """The wrong forms that a student could type, and that really differ."""
        truth, known = list(self.values(self.right)), self.points[0]
        found = {(wrong.mistake, wrong.rule): wrong for wrong in self.find_wrong_rules()}
        return [
            wrong
            for wrong in found.values()
            if all(symbol.name in known for symbol in wrong.rule.symbols())
            if not self.gives(wrong.rule, truth)
        ]

    @cached_property
    def wrong_answers(self) -> list[WrongAnswer]:
        return [WrongAnswer(wrong.mistake, typed(wrong.rule)) for wrong in self.wrong_rules]


def _wrong_rules(wrong: Sequence[tuple[str, Formula]]) -> Callable[[], list[WrongRule]]:
    return lambda: [WrongRule((OWN | MISTAKES)[id], formula) for id, formula in wrong]


def _line(a: Formula) -> list[Values]:
    """Points along u, on both sides of 0 and short of saturation."""
    us = [(-1) ** n * (0.11 + 0.0937 * n) for n in range(POINTS)]
    return [{"u": u, "a": a.value({"u": u})} for u in us]


def scaled(f: Squashing, gain: int, scale: int) -> Formula:
    return scale * call(f, gain * U)


@lru_cache(maxsize=128)
def slope(f: Squashing, gain: int, scale: int) -> Derivation:
    """f′(u) for a = scale · f(gain · u)."""
    other: Squashing = "tanh" if f == "sigmoid" else "sigmoid"
    v, factor = gain * U, lift(gain * scale)

    def short(g: Squashing, output: Formula) -> Formula:
        return rules.slope_of(g, v, output)

    up, down = call("exp", v), call("exp", -v)
    quotient_rule = {
        "sigmoid": down / (1 + down) ** 2,
        "tanh": ((up + down) ** 2 - (up - down) ** 2) / (up + down) ** 2,
    }
    right = factor * short(f, A / scale)
    wrong = [
        ("inner-slope-omitted", scale * short(f, A / scale)),
        ("scale-ignored", gain * short(f, A)),
        ("scale-ignored", factor * short(f, A)),
        ("slope-of-net-input", factor * short(f, v)),
        ("slope-of-net-input", factor * short(f, U)),
        ("activation-twice", factor * short(f, call(f, A))),
        ("wrong-slope", factor * short(other, A / scale)),
        ("wrong-slope", factor * short(other, call(other, v))),
        ("sign-flipped", -right),
    ]
    steps = [factor * quotient_rule[f], factor * short(f, call(f, v))]
    return Derivation(
        Symbol("slope"), right, steps, _line(scaled(f, gain, scale)), _wrong_rules(wrong)
    )


@lru_cache(maxsize=32)
def identity(f: Squashing, gain: int) -> Derivation:
    """f(gain · u), written with the other of the two functions."""
    v, double = gain * U, 2 * gain * U
    half = gain // 2 * U if gain % 2 == 0 else v / 2
    if f == "tanh":
        down, inside = call("exp", -double), call("sigmoid", double)
        steps, right = [(1 - down) / (1 + down), 2 / (1 + down) - 1], 2 * inside - 1
        steep = [2 * call("sigmoid", x) - 1 for x in (v, half)]
        ranges, flipped = [inside, 2 * inside, inside - 1, 2 * inside + 1], -right
    else:
        down, inside = call("exp", -v), call("tanh", half)
        steps, right = [rules.sigmoid(v), (1 + (1 - down) / (1 + down)) / 2], (1 + inside) / 2
        steep = [(1 + call("tanh", x)) / 2 for x in (v, double)]
        ranges, flipped = [inside, inside / 2, 1 + inside], (1 - inside) / 2
    wrong = [("argument-unscaled", formula) for formula in steep]
    wrong += [("range-unscaled", formula) for formula in ranges] + [("sign-flipped", flipped)]
    barred = {f, "a", "exp", "euler", "sinh", "cosh", "sech"}
    return Derivation(call(f, v), right, steps, _line(call(f, v)), _wrong_rules(wrong), barred)


def quantities(plan: Plan) -> dict[str, Step]:
    """The deltas and gradients of a network."""
    steps = network_graph(plan).steps
    return {name: step for name, step in steps.items() if step.role in ("delta", "grad")}


@lru_cache(maxsize=64)
def _network_points(plan: Plan) -> list[Values]:
    """Random networks at work, so that a = f(u) holds and either may be used for the other."""
    rng = Random(0)
    points: list[Values] = []
    steps = network_graph(plan).steps.values()
    graph = Graph.of(s for s in steps if s.site and not s.site.again and s.role not in _UNUSED)
    givens = dict.fromkeys(p for s in graph.steps.values() for p in s.parents)
    for _ in range(POINTS):
        point = {name: rng.uniform(-1, 1) for name in givens if name not in graph.steps}
        shares = {f"d{i}": rng.uniform(0.1, 1) for i in plan.neurons(-1)}
        whole = sum(shares.values()) if plan.activations[-1] == "softmax" else 1
        points.append(graph.work(point | {name: d / whole for name, d in shares.items()}))
    return points


def written_out(graph: Graph, formula: Formula, kept: Collection[str], rules_for: Rules) -> Formula:
    """The formula with each step that is not kept replaced by its rule, all the way down."""
    return formula.put(
        {
            name: written_out(graph, rules_for.get(name, graph.steps[name].rule), kept, rules_for)
            for name in {symbol.name for symbol in formula.symbols()}
            if name in graph.steps and name not in kept
        }
    )


def _kept(s: Site) -> set[str]:
    """The steps that an answer may name: the recall, and the deltas of later layers."""
    return {
        name
        for name, step in network_graph(s.plan).steps.items()
        # The new weights have no name to type, which excludes the wrong rules that use them.
        if step.role in ("u", "a", "new_w") or (step.role == "delta" and site_of(step).l > s.l)
    }


def key(step: Step) -> Formula:
    """The right answer for a delta or a gradient."""
    s = site_of(step)
    return written_out(network_graph(s.plan), step.rule, _kept(s), {})


@lru_cache(maxsize=512)
def in_network(step: Step) -> Derivation:
    s = site_of(step)
    graph, kept = network_graph(s.plan), _kept(s)

    def wrong_rules() -> Iterator[WrongRule]:
        for mistake, _, steps in graph.wrong_workings(step.name, kept):
            rewritten = {name: rule for name, rule, _ in steps}
            yield WrongRule(mistake, written_out(graph, step.symbol, kept, rewritten))

    barred = quantities(s.plan).keys() - kept
    return Derivation(step.symbol, key(step), [], _network_points(s.plan), wrong_rules, barred)


def built_on(own: Rules, step: Step) -> list[Formula]:
    """A step's rule over the student's own formulas for earlier deltas, if they have any."""
    s = site_of(step)
    graph, delta = network_graph(s.plan), s.delta.name
    rule = graph.spelled_out(step.name, ())
    if delta not in own:
        rule = rule.put({delta: graph.spelled_out(delta, ())})
    built = rule.put(own)  # the deltas inside those may have been written out too, or not
    return [built, built.put(own)] if own else []
