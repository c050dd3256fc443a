"""The formula reader, against Python's own arithmetic, and under fuzzing."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backprop_kit.grader.core.formula import Symbol
from backprop_kit.grader.text.formula_reader import (
    Unreadable,
    plain,
    read_formula,
    typed,
    value_at,
)
from backprop_kit.grader.text.translation import Locale

POINT = {"a": 0.3, "x": 0.7, "w2_1": -1.3, "delta": 0.9}
a, x, w, delta = POINT.values()
NAMES = {plain(name): Symbol(name) for name in POINT}


def value(text):
    return value_at(read_formula(text, NAMES), POINT)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a(1-a)", a * (1 - a)),
        ("A·(1 − A)", a * (1 - a)),
        ("α(1–α)", a * (1 - a)),
        ("f'(x) = a - a² = a[1-a].", a * (1 - a)),
        ("2x^2", 2 * x**2),
        ("2x²a", 2 * x**2 * a),
        ("-x**2", -(x**2)),
        ("2^3^2", 512),
        ("x^-2", x**-2),
        ("x⁻¹", 1 / x),
        ("1-a-x", 1 - a - x),
        ("1/a/x", 1 / a / x),
        ("1/2(a-x)^2", (a - x) ** 2 / 2),
        ("½(a−x)²", (a - x) ** 2 / 2),
        ("0,5ax", a * x / 2),
        ("2.5e-1x", x / 4),
        ("a*-x", -a * x),
        ("w2_1δx", w * delta * x),
        (r"w_2_1 \cdot \delta \times x", w * delta * x),
        ("e^-x/(1+e^(-x))^2", math.exp(-x) / (1 + math.exp(-x)) ** 2),
        ("2e^-2x", 2 * math.exp(-2 * x)),
        ("ae^2x", a * math.exp(2 * x)),
        ("e^x x", math.exp(x) * x),
        ("e⁻ˣ", math.exp(-x)),
        (r"$\frac{1}{1+e^{-x}}$", 1 / (1 + math.exp(-x))),
        (r"\left(1-\sigma(x)\right)", 1 - 1 / (1 + math.exp(-x))),
        ("2σ(2x)−1", math.tanh(x)),
        ("2sigmoid(2x)-1", math.tanh(x)),
        ("1 - tanh^2(x)", 1 - math.tanh(x) ** 2),
        ("1-tanh²x", 1 - math.tanh(x) ** 2),
        ("1 - th(x)^2", 1 - math.tanh(x) ** 2),
        ("sech(x)^2", 1 - math.tanh(x) ** 2),
        ("1/cosh 2x", 1 / math.cosh(2 * x)),
    ],
)
def test_formulas_as_people_type_them(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a(1-a", "brackets"),
        (")a(", "brackets"),
        ("a+", "nothing to act on"),
        ("", "nothing to act on"),
        ("a2", "a2 has no meaning"),
        ("hello", "hello has no meaning"),
        ("1.2.3", "cannot be read"),
        ("1e999", "cannot be read"),
        ("__import__('os')", "no meaning"),
        ("(" * 1000 + "a" + ")" * 1000, "longer than"),
        ("(" * 1000, "nested"),
        ("-" * 900 + "a", "nested"),
        ("a^" * 400 + "a", "nested"),
        ("a/" * 400 + "a", "nested"),
    ],
    ids=lambda text: text[:12],
)
def test_what_is_no_formula_is_refused_with_the_reason(text, reason):
    with pytest.raises(Unreadable) as refusal:
        read_formula(text, NAMES)
    assert reason in Locale().text(refusal.value.reason)


@pytest.mark.parametrize("text", ["9^9^9^9", "1/(a-a)", "(-1)^0.5", "ln(-a)", "tanh((-1)^a)"])
def test_a_formula_without_a_real_value(text):
    assert math.isnan(value(text))


def test_a_long_flat_sum_is_not_deep():
    assert value("+".join("a" * 400)) == pytest.approx(400 * a)


def _joined(parts):
    return st.one_of(
        st.tuples(parts, st.sampled_from("+-*/"), parts).map("".join),
        parts.map("({})".format),
        parts.map("-{}".format),
        parts.map("tanh({})".format),
        parts.map("({})**2".format),
    )


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.recursive(st.sampled_from([*POINT, "2", "0.5"]), _joined, max_leaves=12))
def test_precedence_is_pythons_and_survives_being_typed_out(text):
    try:
        expected = eval(text, {"tanh": math.tanh}, POINT)
    except ZeroDivisionError:
        expected = math.nan
    assert value(text) == pytest.approx(expected, nan_ok=True)
    assert value(typed(read_formula(text, NAMES))) == pytest.approx(expected, nan_ok=True)


PIECES = [*"()[]{}+-*/^,._ \\=²⁻½٣9aexδσ", "tanh", "frac", "1e99", "ln", "w2_1", "sqrt"]


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        formula = read_formula(text, NAMES)
    except Unreadable as refusal:
        assert Locale().text(refusal.reason)
    else:
        assert Locale().text(formula)
        assert not math.isinf(value_at(formula, POINT))
