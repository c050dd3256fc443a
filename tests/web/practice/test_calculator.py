import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backprop_kit.grader.web.practice.calculator import calculate
from backprop_kit.grader.web.practice.link import Link, problem_at

BACKPROP = Link("backprop", 3, "easy")


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("0.35*0.1+0.9*0.8", "0.755"),
        ("0,35·0,1 + 0,9×0,8 =", "0.755"),
        ("=0.35x0.1 + 0.9 x 0.8", "0.755"),
        ("sigmoid(0.755)", "0.680267"),
        ("1/(1+e^(-0.755))", "0.680267"),
        ("0.69(1−0.69)(−0.19)", "-0.040641"),
        ("-0.5^2", "-0.25"),
        ("exp(0)", "1"),
    ],
)
def test_a_calculation_is_worked_as_people_write_it(text, result):
    assert calculate(text, 6) == result


@pytest.mark.parametrize(
    "text",
    ["", "1+", "(1", "0.5 0.3", "1/(1-1)", "9^9^9", "(-1)^0.5", "ln(0)", "u1_1*2", "abs.__class__"],
)
def test_what_has_no_value_gives_none(text):
    assert calculate(text, 6) is None


@given(st.lists(st.tuples(st.integers(-999, 999), st.integers(-999, 999)), min_size=1, max_size=5))
def test_a_weighted_sum_is_right(pairs):
    text = "+".join(f"{w / 100}*{x / 100}" for w, x in pairs)
    assert math.isclose(float(calculate(text, 6)), sum(w * x for w, x in pairs) / 1e4)


def test_practice_marks_the_result_and_grading_still_refuses_a_calculation(step):
    exercise = problem_at(BACKPROP)
    (w1, w2), (x1, x2) = exercise.layers[0].weights[0], exercise.x
    answers = {"u1_1": f"{w1}*{x1}+{w2}*{x2}"}
    note = step(BACKPROP, "u1_1", answers)["notes"]["u1_1"]
    assert note["text"] == f"✓ read as {round(w1 * x1 + w2 * x2, 6)}"
    assert step(BACKPROP, "a1_1", answers, hints=2)["hint_spoken"].endswith(
        f"σ({w1 * x1 + w2 * x2:.4f})"
    )
    assert exercise.mark(answers)["u1_1"].verdict == "unreadable"
    assert "or a calculation" in step(BACKPROP, "u1_1", {"u1_1": "1+"})["advice"]


def test_a_class_that_looks_like_a_sum_is_left_alone(step):
    link = Link("error-criteria", 595832)
    name = next(name for name, text in problem_at(link).solve().items() if text == "010")
    assert step(link, name, {name: "-1 +1 -1"})["notes"][name]["full"]
