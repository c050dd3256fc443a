"""The steps of the error criteria and of the readings' margins, each with its mistakes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Literal

from backprop_kit.grader.core.formula import (
    FUNCTIONS,
    Formula,
    Functions,
    Index,
    Number,
    Quotient,
    Symbol,
    Values,
    call,
    total,
)
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.mistake import Mistake, WrongRule
from backprop_kit.grader.text.translation import say
from backprop_kit.grader.trace.graph import Step

Readout = Literal["sign", "winner", "ordinal"]
Criterion = Literal["mse", "sae"]

EPSILON, TARGET = Symbol("epsilon", "ε"), Symbol("target", "T")
MSE, SAE, MODIFIED = Symbol("mse", "MSE"), Symbol("sae", "SAE"), Symbol("modified", "M")
STOP = Symbol("stop")
LETTERS = {"square": "S", "absolute": "A", "reliable": "R", "shortfall": "M"}

HINTS = {
    "square-of-sum": say(
        "You added the errors and then squared the total. Square each output's error first, so "
        "that errors of opposite signs cannot cancel."
    ),
    "square-omitted": say("You added the sizes without squaring them. Square each one first."),
    "root-taken": say(
        "This is the length of the error vector. The criterion uses its square, so take no root."
    ),
    "signs-cancel": say(
        "You let errors of opposite signs cancel. Take each error's absolute value before adding."
    ),
    "factor-two": say(
        "You halved this. The ½ belongs to the loss that is differentiated, not here."
    ),
    "mean-over-outputs": say(
        "You divided by the number of outputs. This criterion adds over the outputs, and takes "
        "the mean over the patterns alone."
    ),
    "mean-not-sum": say("You divided by the number of patterns, but this criterion is their sum."),
    "stop-rule": say(
        "Training stops only when the error is below the target. Check which of the two criteria "
        "is watched, and which way the comparison goes."
    ),
    "target-ignored": say(
        "You measured a margin by its size alone. It is counted towards the target, so it is "
        "negative where the outputs say the wrong thing."
    ),
    "epsilon-ignored": say(
        "The class is right, but that does not make it reliable. Compare each margin with ε."
    ),
    "boundary-excluded": say("A margin of exactly ε is enough: the test is “at least ε”."),
    "one-margin-enough": say(
        "Some of this pattern's margins reach ε, but every one must. Look at the smallest."
    ),
    "surplus-counted": say(
        "You counted margins that already reach ε. Only a shortfall adds to the modified error."
    ),
    "target-read": say(
        "This is the class that the targets ask for. Read the network's own outputs, which may "
        "give another."
    ),
    "order-reversed": say(
        "You read the outputs from the wrong end. Check the order that the sheet asks for."
    ),
    "size-for-value": say(
        "You compared the outputs by their size, without their signs. A negative output is "
        "smaller than any positive one."
    ),
    "ranks-for-order": say(
        "You wrote the place of each output. List the outputs' own numbers, from the largest "
        "output to the smallest."
    ),
}
OWN = MISTAKES | {id: Mistake(id, hint) for id, hint in HINTS.items()}


class Mean(Quotient, frozen=True):
    """Worked exactly, so that it can tie with a target, but marked as a value that is rounded."""

    def value(self, values: Values, functions: Functions = FUNCTIONS) -> float:
        return float(super().value(values, functions))


def of_output(stem: str, p: Index, i: Index) -> Symbol:
    """An output y, a target d or a margin of pattern p."""
    return Symbol(f"t{p}_{stem}{i}", "m" if stem == "margin" else stem, (i,), turn=p)


def of_pattern(stem: str, p: Index) -> Symbol:
    return Symbol(f"t{p}_{stem}", LETTERS[stem], (p,))


def _step(
    skill: str, symbol: Symbol, rule: Formula, *wrong: tuple[str, Formula], discrete: bool = False
) -> Step:
    wrong_rules = [WrongRule(OWN[id], formula, n) for n, (id, formula) in enumerate(wrong)]
    return Step(symbol, rule, lambda: wrong_rules, skill=skill, discrete=discrete)


def error_steps(patterns: int, outputs: int) -> Iterator[Step]:
    ps = range(1, patterns + 1)
    for p in ps:
        errors = [of_output("d", p, i) - of_output("y", p, i) for i in range(1, outputs + 1)]
        squares, sizes = total(e**2 for e in errors), total(call("abs", e) for e in errors)
        yield _step(
            "errors",
            of_pattern("square", p),
            squares,
            ("factor-two", squares / 2),
            ("square-of-sum", total(errors) ** 2),
            ("square-omitted", sizes),
            ("mean-over-outputs", squares / outputs),
            *([("root-taken", squares ** Number(0.5))] if outputs > 1 else ()),
        )
        yield _step(
            "errors",
            of_pattern("absolute", p),
            sizes,
            ("signs-cancel", total(errors)),
            ("signs-cancel", call("abs", total(errors))),
        )
    squares = total(of_pattern("square", p) for p in ps)
    yield _step(
        "errors",
        MSE,
        Mean((squares, Number(patterns))),
        ("sum-not-mean", squares),
        ("factor-two", squares / (2 * patterns)),
        ("mean-over-outputs", squares / (outputs * patterns)),
    )
    sizes = total(of_pattern("absolute", p) for p in ps)
    yield _step("errors", SAE, sizes, ("mean-not-sum", sizes / patterns))


def stop_step(criterion: Criterion) -> Step:
    below = call("positive", TARGET - (MSE if criterion == "mse" else SAE))
    return _step("errors", STOP, below, ("stop-rule", 1 - below), discrete=True)


def compared(test: Any) -> tuple[Formula, Formula]:
    """The value and the bound that the rule of a yes or a no holds against each other."""
    bound, minus_value = test.parts[0].parts
    return -minus_value, bound


def ranking(row: Sequence[float]) -> list[int]:
    """The outputs' numbers, from the largest output down."""
    return sorted(range(1, len(row) + 1), key=lambda i: -row[i - 1])


def margins(reading: Readout, p: int, d: Sequence[float]) -> list[Formula]:
    """By how much the outputs of pattern p say what its targets d say."""
    if reading == "sign":
        return [of_output("d", p, i) * of_output("y", p, i) for i in range(1, len(d) + 1)]
    first, *rest = ys = [of_output("y", p, i) for i in ranking(d)]
    return [first - y for y in rest] if reading == "winner" else [a - b for a, b in pairwise(ys)]


def shortfall(margin: Formula) -> Formula:
    return call("max", 0, EPSILON - margin)


def reading_steps(reading: Readout, targets: Sequence[Sequence[float]]) -> Iterator[Step]:
    for p, d in enumerate(targets, 1):
        ms: list[Formula] = []
        for i, rule in enumerate(margins(reading, p, d), 1):
            ms.append(symbol := of_output("margin", p, i))
            yield _step("modified-error", symbol, rule, ("target-ignored", call("abs", rule)))
        least, most = (call(end, *ms) if len(ms) > 1 else ms[0] for end in ("min", "max"))
        reliable = call("not_positive", EPSILON - least)
        # Where the class is right, the hint for epsilon-ignored says as much.
        partly = call("not_positive", EPSILON - most) * call("not_positive", least)
        yield _step(
            "modified-error",
            of_pattern("reliable", p),
            reliable,
            ("epsilon-ignored", call("positive", least)),
            ("boundary-excluded", call("positive", least - EPSILON)),
            ("one-margin-enough", reliable + partly),
            discrete=True,
        )
        yield _step(
            "modified-error",
            of_pattern("shortfall", p),
            total(shortfall(m) ** 2 for m in ms),
            ("surplus-counted", total((EPSILON - m) ** 2 for m in ms)),
            ("square-omitted", total(map(shortfall, ms))),
        )
    summed = total(of_pattern("shortfall", p) for p in range(1, len(targets) + 1))
    yield _step("modified-error", MODIFIED, summed, ("mean-not-sum", summed / len(targets)))
