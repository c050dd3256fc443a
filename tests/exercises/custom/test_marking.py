"""Verdicts, follow-through and names on an instructor's own question."""

import tomllib
from collections import Counter
from math import exp, tanh

import own_question_student as student
import pytest
from own_questions import shared_input, variant, verdicts

from backprop_kit.grader.exercises.catalogue import draw, parse_exercise, to_toml
from backprop_kit.grader.exercises.custom.mistakes import GENERAL
from backprop_kit.grader.mistakes.titles import TITLES


def sigmoid(u):
    return 1 / (1 + exp(-u))


S = sigmoid(1.2)
SLOPE = S * (1 - S)


@pytest.mark.parametrize("name", student.WAYS)
def test_a_simulated_student_gets_the_right_verdicts_and_names(name):
    counts = Counter()
    for seed in range(20):
        file = to_toml(draw("custom", seed, {"question": student.question(name)}))
        counts.update(student.tally(name, file, parse_exercise(tomllib.loads(file), name).mark))
    assert counts["wrong sheets"] > 500
    assert not any(n for what, n in counts.items() if what.endswith(("misjudged", "not named")))
    assert len((student.FOLDER / f"{name}.toml").read_text("utf-8").splitlines()) < 25


@pytest.mark.parametrize(
    ("dx", "mistake"),
    [
        (S, "one-path-only"),
        (1.6 * SLOPE, "one-path-only"),
        (S + 1.6, "slope-omitted"),
        (S + SLOPE, "factor-omitted"),
        (S + 1.6 * 1.2 * (1 - 1.2), "slope-of-net-input"),
        (S + 1.6 * S, "value-for-slope"),
        (-S - 1.6 * SLOPE, "sign-flipped"),
    ],
)
def test_mistakes_come_from_the_formula(dx, mistake):
    marked = verdicts(shared_input(), q=1.6, f=1.6 * S, dq=S, dx=dx, new_x=1.2 - 0.1 * dx)
    assert (marked["dx"], marked["new_x"]) == (f"wrong {mistake}", "carried")


def test_a_derivative_follows_from_earlier_values_and_derivatives():
    for q, dq in ((1.9, S), (1.6, 0.3141), (1.9, 0.3141)):
        assert verdicts(shared_input(), q=q, dq=dq, dx=dq + q * SLOPE)["dx"] == "carried"
    assert verdicts(shared_input(), q=1.9, dq=S, dx=S + 2.3 * SLOPE)["dx"] == "wrong"


def test_a_derivative_follows_from_one_that_is_listed_after_it():
    steps = {"q": "x + y", "f": "q^2 * x", "dy": "diff(f, y)", "dq": "diff(f, q)"}
    exercise = variant({"x": 1.2, "y": 0.4}, steps)
    assert verdicts(exercise, dy=7.31, dq=7.31) == {"dy": "carried", "dq": "wrong"}
    assert list(exercise.solve()) == list(steps)


NEURON = {"z": "w * x", "a": "sigmoid(z)", "L": "(a - d)^2", "da": "diff(L, a)"}
GIVENS = {"w": 0.8, "x": 1.5, "d": 0.2}


@pytest.mark.parametrize("slope", [0.6123 * (1 - 0.6123), SLOPE], ids=["own", "afresh"])
def test_a_slope_may_use_the_students_own_output_or_be_worked_afresh(slope):
    exercise, da = variant(GIVENS, NEURON | {"dw": "diff(L, w)"}), 2 * (0.6123 - 0.2)
    marked = verdicts(exercise, z=1.2, a=0.6123, da=da, dw=da * slope * 1.5)
    assert list(marked.values()) == ["correct", "wrong", "carried", "carried"]


@pytest.mark.parametrize("local", [{"p": "diff(a, z)", "r": "diff(z, w)"}, {"p": "diff(a, w)"}])
def test_local_derivatives_that_are_asked_for_are_followed_through(local):
    exercise = variant(GIVENS, NEURON | local | {"dw": "diff(L, w)"})
    da, rest = 2 * (S - 0.2), 1.5 if "r" in local else 1
    assert verdicts(exercise, da=da, p=0.3719, dw=da * 0.3719 * rest)["dw"] == "carried"
    assert verdicts(exercise, da=da, dw=da * rest)["dw"] == "wrong slope-omitted"


def test_passing_a_gradient_on_is_work_but_a_zero_is_not():
    steps = {"q": "x + y", "f": "q * z", "dq": "diff(f, q)", "dx": "diff(f, x)", "dy": "diff(f, y)"}
    exercise = variant({"x": -2, "y": 5, "z": -4}, steps)
    for dq, verdict in ((7, "carried"), (1, "carried"), (0, "wrong")):
        marked = verdicts(exercise, q=3, f=-12, dq=dq, dx=dq, dy=dq)
        assert marked["dx"] == marked["dy"] == verdict


def test_some_terms_may_be_rounded_but_that_excuses_no_more():
    exercise = variant({"x": 0.3, "y": 0.7}, {"f": "40 * sigmoid(x) * y + 7 * tanh(y)"})
    partly = 40 * round(sigmoid(0.3), 4) * 0.7 + 7 * tanh(0.7)
    assert abs(partly - exercise.truth["f"]) > 0.001
    assert verdicts(exercise, f=partly) == {"f": "correct"}
    assert verdicts(exercise, f=exercise.truth["f"] + 0.001)["f"].startswith("wrong")
    tiny = variant({"g": 0.2}, {"f": "1 / sqrt(0.001 * g^2)"})  # its root's argument rounds to 0
    assert verdicts(tiny, f=159)["f"] == "wrong"


def test_a_value_outside_a_formulas_domain_is_just_wrong():
    exercise = variant({"x": 2}, {"a": "x + 1", "b": "a^0.5 + ln(a)", "c": "2^(b^b / 9)"})
    assert verdicts(exercise, a=-3, b=500, c=1)["c"] == "wrong"


def test_mistakes_on_matrices_are_named():
    givens = {"W": [[0.2, 0.7], [-0.4, 0.9]], "x": {"vector": [1.5, -0.3]}, "b": 0.25}
    exercise = variant(givens, {"z": "W @ x + b", "L": "sum(z^2)", "dx": "diff(L, x)"})
    assert verdicts(exercise, z_1=0.3 + 0.12 + 0.25)["z_1"] == "wrong transposed"
    assert verdicts(exercise, z1=0.09) == {}  # it is marked under its proper name
    assert exercise.mark({"z1": "0.09"})["z_1"].mistakes == ("bias-omitted",)
    back = 2 * (0.34 * 0.2 - 0.62 * 0.7)
    assert verdicts(exercise, z_1=0.34, z_2=-0.62, dx_1=back)["dx_1"] == "wrong transposed"


def test_an_instructors_mistake_is_named_with_their_hint_in_the_sheets_language():
    hint = {"en": "Mind $q$.", "el": "Προσοχή στο $q$."}
    own = [{"step": "dx", "formula": "dq", "id": "q only", "hint": hint}]
    mark = shared_input(mistakes=own, language="el").mark({"dx": f"{S:.4f}"})["dx"]
    assert (mark.mistakes, mark.message) == (("q-only",), "Προσοχή στο $q$.")
    assert shared_input(mistakes=own).wrong_answers("dx")[0].mistake.id == "q-only"


def test_every_step_is_asked_for_and_has_its_weight():
    steps = {"v": {"formula": "[x, 2 * x]", "weight": 2}, "s": "sum(v)"}
    report = variant({"x": 3}, steps).mark({"v_1": "3"})
    assert [(m.name, m.score, m.max) for m in report.marks] == [
        ("v_1", 2, 2),
        ("v_2", 0, 2),
        ("s", 0, 1),
    ]
    assert variant({"x": 3}, steps, points=10, ask=["v"]).worths() == {"v_1": 5, "v_2": 5}


def test_every_general_mistake_has_a_title():
    assert GENERAL.keys() <= TITLES.keys()
