import math
from random import Random

import pen_and_paper as paper
import pytest
from published import PUBLISHED
from simulated_student import Student

from backprop_kit.grader.exercises.catalogue import draw, parse_exercise, to_table

SLIDES = PUBLISHED["slides"].exercise
AS_PUBLISHED = parse_exercise(SLIDES, "slides")
FOUR = parse_exercise(SLIDES | {"digits": 4}, "slides")


def test_the_next_delta_settles_which_mistake_was_made():
    coincidences = 0
    for seed in range(30):
        exercise = draw("backprop", seed)
        sheet = Student(to_table(exercise), "rounds", "updated-weights").trace()
        for name in ("delta1_1", "delta1_2"):
            alone = exercise.mark(exercise.solve() | {name: sheet[name]})
            coincidences += len(alone[name].mistakes) > 1
        assert {id for m in exercise.mark(sheet).marks for id in m.mistakes} == {"updated-weights"}
    assert coincidences >= 3


def test_guesses_in_a_table_are_seldom_given_a_name_and_never_many():
    rng, named, wrong = Random(0), [], 0
    for seed in range(20):
        exercise = draw("perceptron", seed)
        guesses = {name: str(rng.randint(-6, 6) / 10) for name in exercise.ask}
        marks = [mark for mark in exercise.mark(guesses).marks if mark.verdict == "wrong"]
        named += [mark.mistakes for mark in marks if mark.mistakes]
        wrong += len(marks)
    assert len(named) < wrong / 50


def test_no_answer_gets_a_long_list():
    for seed in range(20):
        exercise = draw("perceptron", seed, {"level": "easy"})
        for sheet in paper.without_the_main_skill(to_table(exercise), Random(0)):
            assert max(len(mark.mistakes) for mark in exercise.mark(sheet).marks) <= 3


def test_a_figure_of_one_digit_that_many_mistakes_give_names_none():
    mark = AS_PUBLISHED.mark({"grad1_2_2": "0.02"})["grad1_2_2"]
    assert (mark.verdict, mark.mistakes) == ("wrong", ())


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("6.8030", "decimal point"),
        ("0.0680", "decimal point"),
        ("-0.6803", "its sign"),
        ("0.8603", "changed places"),
        ("0.6303", "one digit"),
        ("0.1234", "does not follow"),
    ],
)
def test_a_slip_of_the_pen_is_called_one(text, told):
    mark = FOUR.mark({"u1_1": "0.755", "a1_1": text})["a1_1"]
    assert (mark.verdict, mark.mistakes) == ("wrong", ())
    assert told in mark.message


@pytest.mark.parametrize(
    ("name", "text", "verdict"),
    [
        ("a1_1", "0.7", "correct"),  # 0.6803, and tanh would give 0.638
        ("a1_1", "0.6", "wrong"),
        ("u1_1", "0.8", "correct"),
        ("u1_1", "1", "wrong"),
        ("delta1_1", "0", "wrong"),  # −0.0027
        ("delta1_1", "0.00", "wrong"),
        ("delta1_1", "-0.003", "correct"),
        ("w2_1_1", "0.3", "wrong"),  # the weight as it was
    ],
)
def test_a_published_figure_is_judged_to_its_own_last_digit(name, text, verdict):
    assert AS_PUBLISHED.mark({name: text})[name].verdict == verdict


def test_a_short_figure_is_not_taken_for_a_mistake_that_comes_near_it():
    layers = [{"activation": "sigmoid", "weights": [[1.106]]}]
    exercise = parse_exercise({"kind": "recall", "x": [1], "layers": layers}, "example")
    assert exercise.mark({"u1_1": "1.106", "a1_1": "0.8"}).full  # 0.7514, where tanh gives 0.8026


def test_where_a_mark_is_at_stake_one_decimal_is_too_few():
    asked = parse_exercise(SLIDES | {"ask": ["a1_1"]}, "slides")
    assert (asked.mark({"a1_1": "0.7"}).score, asked.mark({"a1_1": "0.68"}).score) == (0, 1)


@pytest.mark.parametrize("other", [lambda u: 1 / (1 + math.exp(-u)), math.tanh])
def test_another_function_in_place_of_the_bipolar_sigmoid_is_named(other):
    exercise = draw("recall", 1, {"shape": "2-2-1", "activations": ["bipolar-sigmoid"] * 2})
    key = exercise.solve()
    mark = exercise.mark(key | {"a1_1": f"{other(float(key['u1_1'])):.4f}"})["a1_1"]
    assert mark.mistakes == ("wrong-activation",)
