"""The mistakes that a formula itself suggests, under the catalogue's ids where they fit."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from random import Random

from msgspec.structs import replace

from backprop_kit.grader.core import formula as f
from backprop_kit.grader.core.formula import ONE, ZERO, Formula, Symbol, call
from backprop_kit.grader.core.site import RATE
from backprop_kit.grader.exercises.custom.arrays import Array, Average, transposed
from backprop_kit.grader.exercises.custom.derivatives import TWO, Factor, Path, added_up, left_out
from backprop_kit.grader.exercises.custom.symbols import NEW
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.mistakes.mistake import Mistake, WrongRule
from backprop_kit.grader.text.translation import say
from backprop_kit.grader.trace.graph import names_in, value_or_nan

Edit = tuple[str, Formula]  # a mistake's id, and what it makes of a formula
MAX_EDITS = 40  # of one step; among more, a wrong value would fit one by chance
FEW_PATHS = 2  # among more, nobody errs on a single one
_TRIALS = 6

# Where two give the same formula, the earlier is named.
_HINTS = {
    "rate-omitted": say("You left out the learning rate. Multiply the change by it."),
    "momentum-omitted": say("You left out the momentum, which carries on the previous change."),
    "decay-omitted": HINTS["decay-omitted"],
    "weight-not-updated": MISTAKES["weight-not-updated"].hint,
    "weight-replaced": MISTAKES["weight-replaced"].hint,
    "bias-omitted": say("You left out the bias. It is one more term after the weighted inputs."),
    "sign-flipped": say("A sign is reversed. Check each minus, and the order in each difference."),
    "one-path-only": say(
        "You left out a path. This quantity reaches the result in more than one way, and the "
        "chain rule adds up all of them."
    ),
    "upstream-omitted": say(
        "This uses the local derivative alone. Multiply it by the gradient that comes back from "
        "the later steps."
    ),
    "slope-omitted": say(
        "You left out a local derivative. The gradient has to pass back through every function "
        "on its path, so multiply by each one's slope."
    ),
    "slope-of-net-input": say(
        "You put a function's input into the short formula for its slope. That formula is "
        "written in terms of the function's output."
    ),
    "activation-twice": say(
        "You took the slope at the function's output, which applies the function twice. Take it "
        "at the input."
    ),
    "wrong-slope": say("You used the derivative of another function. Check which one this is."),
    "value-for-slope": say("You used a function's value where its derivative belongs."),
    "sum-not-mean": say("You added up, but did not divide by the number of terms. This is a mean."),
    "factor-two": say("This is out by a factor of two. Look for a 2 or a ½ that you have lost."),
    "power-rule": say(
        "You lowered each power but did not multiply by it. Check the derivative of each term."
    ),
    "activation-skipped": say("You left out the activation function. Apply it to the net input."),
    "wrong-activation": say("You applied another activation function. Check which one this is."),
    "square-omitted": say("You left out a square. Check the power of each term."),
    "log-base": say("You took the logarithm to base 10. Use the natural logarithm, ln."),
    "kernel-flipped": say(
        "You turned the kernel round. Lay it on the input as it stands, and multiply the entries "
        "that meet."
    ),
    "transposed": say("You swapped a matrix's rows and columns. Check which index is which."),
    "updated-weights": say(
        "You used a weight that you had already changed. The gradient belongs to the weights "
        "from before the update."
    ),
    "stale-value": say("You used a value from before its update. Go on from the new one."),
    "function-omitted": say("You left out a function. Check that you have applied each one."),
    "term-omitted": say("You left out a term of a sum. Check that each term is there."),
    "factor-omitted": say("You left out a factor. Check each product and each division."),
}
GENERAL = {id: Mistake(id, hint, id == "weight-not-updated") for id, hint in _HINTS.items()}
RANKS = {mistake: rank for rank, mistake in enumerate(GENERAL.values())}


def formula_edits(tree: Formula, is_update: bool) -> Iterator[Edit]:
    """Wrong forms of a step's formula, as the instructor wrote it."""
    yield "sign-flipped", -tree
    match tree:
        case f.Sum((Symbol() as old, *change)) if is_update:
            yield "weight-not-updated", old
            yield "weight-replaced", f.total(change)
    yield from _anywhere(tree)


def _anywhere(node: Formula) -> Iterator[Edit]:
    if isinstance(node, f.Compound):
        yield from _here(node)
        for n, part in enumerate(node.parts):
            for id, edited in _anywhere(part):
                yield id, replace(node, parts=_changed(node.parts, n, edited))


def _here(node: f.Compound) -> Iterator[Edit]:
    match node:
        case f.Sum((f.Number(1), f.Negative((share,)))):  # 1 − β is taken as one thing
            yield "sign-flipped", share - 1
            yield "sign-flipped", 1 + share
        case f.Sum(terms):
            yield "sign-flipped", f.total(-term for term in terms)
            for n, term in enumerate(terms):
                is_bias = isinstance(term, Symbol) and re.fullmatch(
                    r"(b|bias)(_?\d+|_.+)?", term.name
                )
                yield "bias-omitted" if is_bias else "term-omitted", f.total(_changed(terms, n))
                yield "sign-flipped", f.total(_changed(terms, n, -term))
        case f.Negative((inner,)):
            yield "sign-flipped", inner
        case f.Product(factors):
            yield from (
                (left_out(x), f.product(_changed(factors, n))) for n, x in enumerate(factors)
            )
        case f.Quotient((top, bottom)):
            yield "sum-not-mean" if isinstance(node, Average) else left_out(bottom), top
        case f.Power((base, exponent)) if exponent == TWO:
            yield "square-omitted", base
        case f.Call((u,), "sigmoid" | "tanh" as name):
            yield "activation-skipped", u
            yield "wrong-activation", call("tanh" if name == "sigmoid" else "sigmoid", u)
            yield "sign-flipped", call(name, -u)
        case f.Call((u,), "relu"):
            yield "activation-skipped", u
        case f.Call((u,), "softmax"):
            yield "activation-skipped", u
            yield "function-omitted", u / call("sum", u)
            yield "wrong-activation", call("sigmoid", u)
        case f.Call((u,), "mean"):
            yield "sum-not-mean", call("sum", u)
        case f.Call((u,), "ln"):
            yield "log-base", call("log10", u)
            yield "function-omitted", u
        case f.Call((u,), "exp" | "sqrt" | "abs" | "sin" | "cos"):
            yield "function-omitted", u
        case f.Call((image, kernel), "conv"):
            yield "kernel-flipped", call("conv", image, call("flip", kernel))


def derivative_edits(paths: Sequence[Path]) -> Iterator[Edit]:
    """Wrong forms of a derivative: each mistake made on every path, and then at a single place."""
    yield "sign-flipped", -added_up(paths)
    for id in dict.fromkeys(id for path in paths for factor in path for id in factor.wrong):
        spoiled = (tuple(Factor(x.wrong.get(id, x.formula)) for x in path) for path in paths)
        yield id, added_up(spoiled)
    for n, path in enumerate(paths if paths[1:] else []):
        yield "one-path-only", added_up([path])
        yield "one-path-only", added_up([*paths[:n], *paths[n + 1 :]])
    for n, path in enumerate(paths if len(paths) <= FEW_PATHS else []):
        others = [*paths[:n], *paths[n + 1 :]]
        if others:
            yield "sign-flipped", added_up(others) - added_up([path])
        for at, factor in enumerate(path):
            for id, wrong in factor.wrong.items():
                yield id, added_up([*others, (*path[:at], Factor(wrong), *path[at + 1 :])])


def mixed_up(rule: Formula, known: Mapping[str, Array], is_derivative: bool) -> Iterator[Edit]:
    """Wrong forms of any rule, in which one quantity is taken for another or is forgotten."""
    for name, id, stand_in in (
        (RATE.name, "rate-omitted", ONE),
        ("momentum", "momentum-omitted", ZERO),
        ("decay", "decay-omitted", ZERO),
    ):
        yield id, rule.put({name: stand_in})
    for name, array in known.items():
        if is_square(array):
            yield "transposed", _swapped(rule, array, transposed(array))
        if (new := known.get(NEW + name)) and new.shape == array.shape:
            yield "stale-value", _swapped(rule, new, array)
            if is_derivative:
                yield "updated-weights", _swapped(rule, array, new)


def is_square(array: Array) -> bool:
    return len(array.shape) == 2 and array.shape[0] == array.shape[1]


def _swapped(rule: Formula, old: Array, new: Array) -> Formula:
    names = (name for entry in old.entries for name in names_in(entry))
    return rule.put(dict(zip(names, new.entries, strict=True)))


def _changed(parts: tuple[Formula, ...], n: int, *new: Formula) -> tuple[Formula, ...]:
    return *parts[:n], *new, *parts[n + 1 :]


def wrong_rules(
    rule: Formula, own: Collection[WrongRule], edits: Iterable[Edit], tiny: Collection[str]
) -> list[WrongRule]:
    """The instructor's own, and then each edit that differs from the rule and from all before.

    `tiny` are the givens that only guard a division, so that it is no mistake to leave them out.
    """
    found, ways = list(own), Counter[str]()
    seen = [_results(formula, tiny) for formula in (rule, *(wrong.rule for wrong in own))]
    for id, edited in sorted(edits, key=lambda edit: RANKS[GENERAL[edit[0]]]):
        ways[id] += 1
        if len(found) >= MAX_EDITS:
            break
        results = _results(edited, tiny)
        if not any(all(map(_agree, results, other)) for other in seen):
            seen.append(results)
            found.append(WrongRule(GENERAL[id], edited, ways[id]))
    return found


def _agree(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-4) or (math.isnan(one) and math.isnan(other))


def _results(formula: Formula, tiny: Collection[str]) -> list[float]:
    """A formula's values at a few points, which show it equal to another of any form."""
    points = {
        name: [1e-9] * _TRIALS if name in tiny else _trial_values(name)
        for name in names_in(formula)
    }
    trials = ({name: values[n] for name, values in points.items()} for n in range(_TRIALS))
    return [value_or_nan(formula, trial) for trial in trials]


@lru_cache(maxsize=2**12)
def _trial_values(name: str) -> list[float]:
    """Some in the domain of every function, and some on each side of a ReLU's corner."""
    rng = Random(name)
    small, large, mixed = rng.uniform(0.1, 0.9), rng.uniform(1, 3), rng.uniform(-2, 2)
    return [small, rng.uniform(0.1, 0.9), large, -large, mixed, -mixed]
