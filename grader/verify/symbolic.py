"""Proof that each of the textbook's rules equals what SymPy finds by differentiating the loss.

A rule is proved from the true meanings of its parents, with the neighbouring layers left as free
symbols. By induction over the steps, the proof therefore holds at any depth.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import cycle, product
from typing import Any, get_args

import msgspec
import sympy
from sympy import Expr

from backprop_kit.grader.core import rules
from backprop_kit.grader.core.convention import THRESHOLDS, Activation, Convention
from backprop_kit.grader.core.formula import Formula, Functions, Symbol
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.exercises.derive import derivations
from backprop_kit.grader.text.translation import Locale
from backprop_kit.grader.trace.graph import Step
from backprop_kit.grader.trace.network import network_graph
from backprop_kit.grader.verify.findings import Proof
from backprop_kit.reference.derivation import activations, derive, symbol


def choices(key: str) -> tuple[Any, ...]:
    """The values that one convention can take."""
    return get_args(Convention.__annotations__[key]) or (True, False)


TRAINABLE: list[Activation] = [f for f in get_args(Activation) if f not in THRESHOLDS]
OUTPUTS = [
    (f, loss)
    for f, loss in product(TRAINABLE, choices("loss"))
    if loss != "cross-entropy" or f in ("sigmoid", "softmax")
]

# The functions as sheets define them.
SYMBOLIC: Functions = {
    "sigmoid": lambda u: rules.sigmoid(Symbol("u")).value({"u": u}, SYMBOLIC),
    "tanh": lambda u: sympy.tanh(u).rewrite(sympy.exp),
    "relu": lambda u: sympy.Piecewise((u, u > 0), (0, True)),
    "positive": lambda u: sympy.Piecewise((1, u > 0), (0, True)),
    "exp": sympy.exp,
    "ln": sympy.log,
}


RULES = {
    "u": "net inputs",
    "a": "activations",
    "e": "errors",
    "J": "losses",
    "slope": "slopes equal df/du",
    "back": "errors sent back equal the loss's derivatives by the activations",
    "delta": "deltas equal the loss's derivatives by the net inputs",
    "grad": "gradients equal the loss's derivatives by the weights",
    "dw": "changes go against the gradient",
    "new_w": "new weights",
}


TITLES = {
    topic: f"proved: {text}"
    for topic, text in (RULES | {"derive": "the keys of derive exercises"}).items()
}


def parts() -> list[Callable[[], Iterator[Proof]]]:
    """The whole proof, cut so that each part shares little algebra with the others."""
    by_output = defaultdict(list)
    for plan in plans():
        by_output[plan.activations[-1]].append(plan)
    return [
        _prove_batches,
        *(partial(_prove_plans, alike) for alike in by_output.values()),
        _prove_slopes,
    ]


def _prove_plans(alike: Sequence[Plan]) -> Iterator[Proof]:
    for plan in alike:
        yield from prove(plan)


def _prove_slopes() -> Iterator[Proof]:
    """The answers to `derive` exercises on an activation, and each line of their working."""
    u = symbol("u")
    squashing = get_args(derivations.Squashing)
    for f, gain, scale in product(squashing, derivations.FACTORS, derivations.FACTORS):
        (plain,) = activations(f, [gain * u])
        claims = [(derivations.slope(f, gain, scale), (scale * plain).diff(u))]
        if scale == 1:
            claims.append((derivations.identity(f, gain), plain))
        for found, truth in claims:
            for formula in (*found.steps, found.right):
                gap = formula.value({"u": u, "a": scale * plain}, SYMBOLIC) - truth
                fault = f"{Locale().text(formula)} is not {truth}"
                yield Proof("derive", "" if is_zero(gap) else fault)


def plans() -> Iterator[Plan]:
    """Each way to write deltas, biases and updates, with every activation and every loss."""
    for delta, order, bias in product(*map(choices, ("delta", "order", "bias"))):
        # These touch no rule that the output or the loss does, so they take turns.
        others = zip(cycle(TRAINABLE), cycle(product((True, False), repeat=2)))
        for (f, loss), (hidden, (train_bias, momentum)) in zip(OUTPUTS, others, strict=False):
            convention = Convention(delta, loss, order, bias, train_bias)
            yield Plan((2, 2, 3), (hidden, f), (True, True), convention, momentum=momentum)
            if f == "linear":
                yield Plan((2, 3), (f,), (True,), convention, "adaline")
    for f in TRAINABLE:
        yield Plan((1, 3, 2, 1), (f, f, "sigmoid"), (False,) * 3)


def prove(plan: Plan) -> Iterator[Proof]:
    """A network's rules, and the keys of the `derive` exercises on it."""
    steps = [s for s in network_graph(plan).steps.values() if s.site and not s.site.again]
    meanings = _Meanings(plan)
    for step in steps:
        for rule in filter(None, [step.rule, step.detour]):
            holds = meanings.confirm(step, rule)
            yield Proof(step.role, "" if holds else _disproved(step, rule, plan))
    if plan.learning == "backprop" and plan.convention.order == "simultaneous":
        for step in derivations.quantities(plan).values():
            key = derivations.key(step)
            holds = meanings.confirm(step, key)
            yield Proof("derive", "" if holds else _disproved(step, key, plan))


class _Meanings(dict[str, Expr]):
    """What each of the marker's names stands for, in the symbols of the derivation."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.convention = plan, plan.convention
        self.derived = _derived(plan.sizes, plan.activations, plan.convention.loss)
        self.layers = [self._definitions(l) for l in range(1, plan.depth + 1)]
        if (plan.activations[-1], plan.convention.loss) == ("softmax", "cross-entropy"):
            *others, last = (symbol(f"d{i}") for i in plan.neurons(-1))
            self.layers[-1][last] = 1 - sum(others)  # the targets are probabilities

    def __missing__(self, name: str) -> Expr:
        self[name] = self._sign(name) * self._unsigned(name)
        return self[name]

    def _sign(self, name: str) -> int:
        if name.startswith(("delta", "back")):
            return 1 if self.convention.delta == "descent" else -1
        return -1 if name.endswith("_0") and self.convention.bias == "threshold" else 1

    def _unsigned(self, name: str) -> Expr:
        if name.startswith("old_w"):
            return symbol(name.removeprefix("old_"))
        if name.startswith("w"):  # the new weight
            fixed = name.endswith("_0") and not self.convention.train_bias
            return symbol(name) + (0 if fixed else self._unsigned(f"d{name}"))
        if name.startswith("dw") and self.plan.momentum:
            return symbol(name) + symbol("momentum") * symbol(f"old_{name}")
        if name.startswith("e"):
            return symbol(f"d{name[1:]}") - symbol(f"a{self.plan.depth}_{name[1:]}")
        return symbol(name)

    def _definitions(self, l: int) -> dict[Expr, Expr]:
        """The derived quantities of one layer."""
        stems = tuple(f"{stem}{l}_" for stem in ("a", "slope", "back", "delta", "grad", "dw"))
        if l == self.plan.depth:
            stems += ("J",)
        found = {
            symbol(name): expr for name, expr in self.derived.items() if name.startswith(stems)
        }
        if self.convention.order == "layerwise" and l < self.plan.depth:
            # Not the gradient: the same derivative, taken after the next layer has moved.
            pairs = product(self.plan.neurons(l + 1), self.plan.neurons(l))
            moved = {symbol(w): self[w] for k, i in pairs for w in [f"w{l + 1}_{k}_{i}"]}
            found = {name: expr.xreplace(moved) for name, expr in found.items()}
        if not self.plan.biased[l - 1]:
            found |= {symbol(f"w{l}_{i}_0"): sympy.S.Zero for i in self.plan.neurons(l)}
        return found

    def confirm(self, step: Step, rule: Formula) -> bool:
        """Write out the step and then its layer's quantities, until the two sides are the same."""
        assert step.site
        own = symbol(step.name)
        gap = rule.value(self, SYMBOLIC) - self[step.name]
        if step.role == "u":  # elsewhere the net inputs stay free
            gap = gap.xreplace({own: self.derived[step.name]})
        while not is_zero(gap):
            gap, before = gap.xreplace(self.layers[step.site.l - 1]), gap
            if gap == before:
                return False
        return True


_derived = cache(derive)


@cache
def is_zero(gap: Expr) -> bool:
    """Exactly: ReLU is split into cases, and e^(u/n) is a variable of a rational function."""
    if corners := {
        s for piece in gap.atoms(sympy.Piecewise) for s in piece.args[0].cond.free_symbols
    }:
        u = min(corners, key=str)
        size = sympy.Symbol(f"|{u}|", positive=True)
        return all(is_zero(gap.xreplace({u: case})) for case in (size, -size, sympy.S.Zero))
    exponents = sympy.Tuple(*(power.exp for power in gap.atoms(sympy.exp)))
    n = math.lcm(*(number.q for number in exponents.atoms(sympy.Rational)))
    logs = {
        u: n * sympy.log(sympy.Symbol(f"e^{u.name}", positive=True)) for u in exponents.free_symbols
    }
    gap = gap.xreplace(logs)
    # What is zero whatever the remaining functions give is zero.
    gap = gap.xreplace({call: sympy.Dummy() for call in gap.atoms(sympy.Function)})
    if gap.is_number:
        return bool(gap == 0)
    # With the unknowns numbered, many gaps become the same one.
    unknowns = sorted(gap.free_symbols, key=lambda unknown: unknown.name)
    return _vanishes(gap.xreplace({old: sympy.Symbol(f"x{n}") for n, old in enumerate(unknowns)}))


@cache
def _vanishes(rational: Expr) -> bool:
    polynomials = sympy.QQ.poly_ring(*rational.free_symbols)
    return not polynomials.from_sympy(rational.as_numer_denom()[0])


def _prove_batches() -> Iterator[Proof]:
    for batch in choices("batch"):
        yield from _prove_batch(Convention(update="batch", batch=batch))


def _prove_batch(convention: Convention) -> Iterator[Proof]:
    """A batch's loss joins those of its patterns, whatever they are, and its rules follow that."""
    s = Site(Plan((1, 1), ("linear",), (False,), convention, turns=3), 1)
    w, rate = symbol("w"), symbol("rate")
    losses = {turn: sympy.Function(f"J{turn}")(w) for turn in (1, 2, 3)}
    J = sympy.Add(*losses.values()) / (3 if convention.batch == "mean" else 1)
    meanings = {s.at(turn=turn).J.name: loss for turn, loss in losses.items()}
    meanings |= {s.at(turn=turn).grad.name: loss.diff(w) for turn, loss in losses.items()}
    meanings |= {"rate": rate, s.J.name: J, s.grad.name: J.diff(w), s.dw.name: -rate * J.diff(w)}
    for quantity in (s.J, s.grad, s.dw):
        step = network_graph(s.plan).steps[quantity.name]
        holds = (step.rule.value(meanings) - meanings[step.name]).expand() == 0
        yield Proof(step.role, "" if holds else _disproved(step, step.rule, s.plan))


def _disproved(step: Step, rule: Formula, plan: Plan) -> str:
    return f"{step.name} = {Locale().text(rule)} is not what SymPy derives, for {describe(plan)}"


def describe(plan: Plan) -> str:
    """A network and its conventions in a few words."""
    chosen = [f"{key} = {value}" for key, value in msgspec.to_builtins(plan.convention).items()]
    shape = "-".join(map(str, plan.sizes))
    return ", ".join([f"{plan.learning} on {shape} {'/'.join(plan.activations)}", *chosen])
