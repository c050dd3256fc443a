"""Verdicts, follow-through and names on an instructor's own question."""

import tomllib
from collections import Counter
from math import tanh
from random import Random

import own_question_student as student
import pytest
from chain_rule_student import Question, sigmoid
from own_questions import shared_input, variant, verdicts

from backprop_kit.grader.exercises.catalogue import draw, parse_exercise, to_toml
from backprop_kit.grader.exercises.custom.mistakes import GENERAL
from backprop_kit.grader.mistakes.titles import TITLES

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


@pytest.mark.parametrize("reworks", [0, 0.5, 1])
def test_any_mix_of_own_and_reworked_derivatives_is_carried_and_no_error_is(reworks):
    for seed in range(25):
        question = Question(rng := Random(seed), 4)
        errors = question.errors(rng, 1, 1)
        report = variant(question.givens, question.steps).mark(
            question.worked(rng, errors, reworks)
        )
        assert {mark.name for mark in report.marks if not mark.full} == errors.keys(), seed
        assert reworks == 0.5 or not report.doubt


def test_among_very_many_routes_no_honest_mark_is_lost_without_a_person():
    honest, wrong = [], []
    for seed in range(15):
        question = Question(rng := Random(seed), 6)
        errors = question.errors(rng, 2, 3)
        report = variant(question.givens, question.steps).mark(question.worked(rng, errors, 0.5))
        for mark in report.marks:
            (wrong if mark.name in errors else honest).append(mark)
    assert all(mark.full or mark.doubt for mark in honest)
    assert 0 < sum(bool(mark.doubt) for mark in honest) < len(honest) / 5
    assert sum(mark.full and not mark.doubt for mark in wrong) <= 1  # a random error may hit


def test_a_wide_layer_of_wrong_derivatives_may_be_reworked_from_scratch():
    w = [n / 7 for n in range(1, 11)]
    steps = {"h": "w * x", "L": "sum(h^2)", "dh": "diff(L, h)", "dx": "diff(L, x)"}
    exercise = variant({"w": {"vector": w}, "x": 0.7}, steps)
    h = [0.9, *(each * 0.7 for each in w[1:])]
    sheet = {f"h_{n}": own for n, own in enumerate(h, 1)}
    sheet |= {f"dh_{n}": 2 * own + 0.1 * 1.3**n for n, own in enumerate(h, 1)}
    sheet["dx"] = sum(2 * own * each for own, each in zip(h, w, strict=True))
    mark = exercise.mark({name: f"{value:.4f}" for name, value in sheet.items()})["dx"]
    assert (mark.verdict, mark.doubt) == ("carried", "")


def test_a_derivative_may_be_put_together_from_any_that_are_asked_for():
    more = {"dz": "diff(L, z)", "p": "diff(a, w)", "dw": "diff(L, w)"}
    exercise, da = variant(GIVENS, NEURON | more), 2 * (S - 0.2)
    for dw, verdict in ((0.3719 * 1.5, "carried"), (da * 0.5813, "carried"), (0.2162, "wrong")):
        assert verdicts(exercise, da=da, dz=0.3719, p=0.5813, dw=dw)["dw"] == verdict


def test_a_short_cut_may_be_worked_the_long_way():
    short = {"dz": {"formula": "2 * (a - d) * a * (1 - a)", "equals": "diff(L, z)"}}
    exercise = variant(GIVENS, NEURON | short)
    assert verdicts(exercise, a=S, da=0.8137, dz=0.8137 * SLOPE)["dz"] == "carried"


def test_a_reworked_derivative_may_be_short():
    steps = {"q": "x + y", "f": "q * sigmoid(x)", "dq": "diff(f, q)", "dx": "diff(f, x)"}
    exercise = variant({"x": 0.3, "y": 0.7}, steps)
    sheet = {"q": "1.9", "dq": "3.1"}
    slope = sigmoid(0.3) + 1.9 * sigmoid(0.3) * (1 - sigmoid(0.3))
    assert exercise.mark(sheet | {"dx": f"{slope:.2f}"})["dx"].verdict == "rounded"
    assert exercise.mark(sheet | {"dx": f"{slope:.4f}"})["dx"].verdict == "carried"
    assert exercise.mark(sheet | {"dx": f"{slope + 0.0005:.4f}"})["dx"].verdict == "wrong"


def test_the_longest_chain_is_marked():
    steps = {f"s{n}": f"s{n - 1} + sin(s{n - 1}) / 50" for n in range(1, 57)}
    steps = {"s0": "2 * x"} | steps | {"ds": "diff(s56, s55)", "dx": "diff(s56, x)"}
    exercise = variant({"x": 0.4}, steps)
    near = exercise.truth["dx"] * 1.009
    assert verdicts(exercise, ds=2.5, dx=near) == {"ds": "wrong", "dx": "wrong"}
