"""The teacher's checker: a form for a network and for the figures worked on it."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple, get_args

from msgspec.structs import replace

from backprop_kit.grader.core.convention import Activation
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.formula import Number, Symbol
from backprop_kit.grader.core.numbers import Reading, read_number
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.core.site import RATE, Plan, Site
from backprop_kit.grader.exercises.backprop import Backprop
from backprop_kit.grader.exercises.catalogue import parse_exercise, to_toml
from backprop_kit.grader.exercises.network import sheet
from backprop_kit.grader.exercises.network.exercise import Layer, Networked
from backprop_kit.grader.files.records import choose
from backprop_kit.grader.render.html import page
from backprop_kit.grader.text.blocks import Question
from backprop_kit.grader.text.translation import Inline, Locale
from backprop_kit.grader.trace.answers import read_answers
from backprop_kit.grader.trace.spans import FEWEST_DIGITS, MOST_DIGITS

MAX_LAYERS, MAX_NEURONS = 4, 6
Form = Mapping[str, str]

# Each menu's label and its options, the default first.
MENUS = {
    "order": (
        "Deltas go back through",
        {"simultaneous": "the old weights", "layerwise": "the weights just updated"},
    ),
    "delta": ("A delta is", {"descent": "−∂J/∂u", "gradient": "+∂J/∂u"}),
    "loss": (
        "The loss is",
        {
            "half-sse": "½ Σ (d − y)²",
            "sse": "Σ (d − y)²",
            "mse": "the mean of (d − y)²",
            "cross-entropy": "the cross-entropy",
        },
    ),
    "biases": (
        "Neurons have",
        {"none": "no bias", "added": "a bias, added", "threshold": "a threshold, subtracted"},
    ),
    "training": ("Biases are", {"trained": "trained", "fixed": "kept fixed"}),
    "notation": (
        "Weights are indexed",
        {"slides": "to, from", "note": "from, to", "nielsen": "as in Nielsen's book"},
    ),
}

# The slide example, with its figures as they are printed.
_SLIDES = """
    shape=2-2-1 rate=1 x1=0,35 x2=0,9 d1=0,5 old_w1_1_1=0,1 old_w1_1_2=0,8 old_w1_2_1=0,4
    old_w1_2_2=0,6 old_w2_1_1=0,3 old_w2_1_2=0,9
    u1_1=0,755 a1_1=0,68 u1_2=0,68 a1_2=0,6637 u2_1=0,80133 a2_1=0,69 e1=-0,19 delta2_1=-0,0406
    w2_1_1=0,272392 w2_1_2=0,87305 delta1_1=-2,406x10-3 delta1_2=-7,916x10-3
    w1_1_1=0,09916 w1_1_2=0,7978 w1_2_1=0,3972 w1_2_2=0,5928
    next_u1_1=0,752726 next_u1_2=0,67254 next_a1_1=0,6799 next_a1_2=0,662
    next_u2_1=0,7631584208 next_a2_1=0,682 next_e1=-0,182
"""
SAMPLE = dict(pair.split("=") for pair in _SLIDES.split())


class CheckedFigures(NamedTuple):
    exercise: Networked
    report: Report
    better: list[str]  # the conventions under which more of the figures are right


def checker_page(form: Form) -> tuple[str, int]:
    """The form as it was filled in, under its result or its fault; and the HTTP status."""
    form, blank, result, fault = form or SAMPLE, _blank(SAMPLE), None, ""
    try:
        blank = _blank(form)
        result = None if "reshape" in form else _check(form, blank)
    except (KitError, ValueError) as error:
        fault = str(error)
    text = page(
        "practice/checker.html",
        blank.locale,
        title="Check your own slides",
        languages={},
        form=form,
        most_layers=MAX_LAYERS,
        most_neurons=MAX_NEURONS,
        menus=MENUS,
        activations=[(f, f) for f in get_args(Activation)],
        pattern=[RATE, *_inputs(blank.plan), *_targets(blank.plan)],
        layers=[_weights(blank.plan, l) for l in range(1, blank.plan.depth + 1)],
        phases=list(_figures(blank)),
        fault=fault,
        result=result,
        marks={mark.name: mark for mark in result.report.marks} if result else {},
        questions=[Question(mark.name, "") for mark in result.report.marks] if result else [],
        true_values=_true_values(result) if result else {},
        diagram=result and sheet.diagram(result.exercise, result.report),
        file=result and to_toml(result.exercise),
    )
    return text, 422 if fault else 200


def _true_values(result: CheckedFigures) -> dict[str, Number]:
    """For each figure that is not true, to as many decimals as were typed or as tell them apart."""
    values = {}
    for mark in result.report.marks:
        truth = result.exercise.truth.get(mark.name, math.nan)
        if mark.verdict == "correct" or not math.isfinite(truth):
            continue
        typed = read_number(mark.written) or Reading(Fraction(0), result.exercise.decimals)
        digits = min(max(typed.decimals, FEWEST_DIGITS), MOST_DIGITS)
        while truth and digits < MOST_DIGITS and round(truth, digits) in (0, float(typed.value)):
            digits += 1
        values[mark.name] = Number(truth, digits)
    return values


def _chosen(form: Form, menu: str) -> Any:
    options = MENUS[menu][1]
    return choose(form.get(menu, next(iter(options))), options, menu)


def _blank(form: Form) -> Backprop:
    """An exercise of the right shape, whose steps give the form its boxes."""
    texts = [text.strip() for text in form.get("shape", "").replace("–", "-").split("-")]
    widths = {str(n) for n in range(1, MAX_NEURONS + 1)}
    if not 2 <= len(texts) <= MAX_LAYERS + 1 or not widths.issuperset(texts):
        raise KitError(
            f"Write the shape as the inputs and 1 to {MAX_LAYERS} layers, each of 1 to "
            f"{MAX_NEURONS}, as in 2-2-1. For a larger network use `backprop-kit check`."
        )
    sizes, biased = list(map(int, texts)), _chosen(form, "biases") != "none"
    layers = tuple(
        Layer("sigmoid", ((0,) * m,) * n, (0,) * n if biased else None) for m, n in pairwise(sizes)
    )
    blank = Backprop(rate=1, x=(0,) * sizes[0], d=(0,) * sizes[-1], layers=layers)
    bias = "threshold" if _chosen(form, "biases") == "threshold" else "added"
    convention = replace(blank.convention, bias=bias)
    return replace(blank, convention=convention, notation=_chosen(form, "notation"))


def _inputs(plan: Plan) -> list[Symbol]:
    return [Site(plan, 0, i).a for i in plan.neurons(0)]


def _targets(plan: Plan) -> list[Symbol]:
    return [Site(plan, plan.depth, i).d for i in plan.neurons(-1)]


def _weights(plan: Plan, l: int) -> list[list[Symbol]]:
    return [[Site(plan, l, i, j).first_w for j in plan.sources(l)] for i in plan.neurons(l)]


def _figures(blank: Backprop) -> Iterator[tuple[Inline, list[Symbol]]]:
    for title, steps in blank.phases(blank.wanted):
        yield title, [blank.graph.steps[q.name].symbol for q in sheet.boxes(steps).questions]


def _number(form: Form, symbol: Symbol, locale: Locale) -> float:
    if reading := read_number(form.get(symbol.name, "")):
        return float(reading.value)
    raise KitError(f"Give a number for {locale.text(symbol)}, such as -0.5 or -0,5.")


def _exercise(form: Form, blank: Backprop) -> Networked:
    def numbers(symbols: list[Symbol]) -> list[float]:
        return [_number(form, symbol, blank.locale) for symbol in symbols]

    plan, layers = blank.plan, []
    for l, width in enumerate(plan.sizes[:-1], 1):
        rows = [numbers(row) for row in _weights(plan, l)]
        layer = {"activation": form.get(f"f{l}", "sigmoid"), "weights": [r[:width] for r in rows]}
        layers.append(layer | ({"bias": [r[-1] for r in rows]} if any(plan.biased) else {}))
    convention = {menu: _chosen(form, menu) for menu in ("order", "delta", "loss")}
    convention |= {
        "bias": plan.convention.bias,
        "train_bias": _chosen(form, "training") == "trained",
    }
    table: dict[str, Any] = {
        "kind": "recall",
        "notation": blank.notation,
        "x": numbers(_inputs(plan)),
    }
    if any(form.get(d.name, "").strip() for d in _targets(plan)):
        table |= {"kind": "backprop", "rate": numbers([RATE])[0], "d": numbers(_targets(plan))}
    exercise = parse_exercise(table | {"convention": convention, "layers": layers}, "The network")
    assert isinstance(exercise, Networked)
    return exercise


def _check(form: Form, blank: Backprop) -> CheckedFigures:
    figures = [(name, form[name]) for name in blank.wanted if name in form]
    figures += read_answers(form.get("others", ""))
    exercise = _exercise(form, blank)
    if not any(text.strip() for _, text in figures):
        raise KitError("There are no figures to check. Fill in at least one of them.")
    report, better = exercise.mark(figures), []
    if report.full:
        return CheckedFigures(exercise, report, [])
    for menu in "order", "delta", "loss", "training":
        label, options = MENUS[menu]
        for option in options.keys() - {_chosen(form, menu)}:
            try:
                score = _exercise({**form, menu: option}, blank).mark(figures).score
            except KitError:
                continue  # this network cannot be worked that way
            if score > report.score:
                better.append(
                    f"With “{label} {options[option]}”, {score:g} of {report.max:g} hold."
                )
    return CheckedFigures(exercise, report, sorted(better))
