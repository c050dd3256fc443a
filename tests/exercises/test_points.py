import re
import tomllib

import pytest
from msgspec import json
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment, load_assignment
from backprop_kit.grader.exercises.catalogue import KINDS, draw, parse_exercise, to_toml
from backprop_kit.grader.render.html import feedback_page, marked
from backprop_kit.grader.render.terminal import report_text


def by_skill(exercise):
    totals = {}
    for mark in exercise.mark({}).marks:
        skill = exercise.skill_of(mark.name)
        totals[skill] = totals.get(skill, 0) + mark.max
    return {skill: round(total, 6) for skill, total in totals.items()}


def told(exercise):
    return exercise.locale.text(exercise.marking_scheme())


def test_each_skill_gets_its_share_whatever_its_number_of_boxes():
    for level in ("normal", "hard"):
        exercise = replace(draw("backprop", 1, {"level": level}), points=100)
        assert list(by_skill(exercise).values()) == [20, 20, 10, 30, 15, 5]
    assert "Hidden deltas: 30 (15 each)" in told(exercise)


def test_an_instructor_may_change_some_weights_and_the_file_keeps_them_all():
    exercise = draw("backprop", 1, {"weights": {"Hidden-Delta": "130,0"}})
    file = tomllib.loads(to_toml(exercise))
    assert len(file["weights"]) == 6
    assert by_skill(parse_exercise(file | {"points": 200}, "file"))["hidden-delta"] == 130
    assert exercise.code == draw("backprop", 1).code


def test_without_weights_each_answer_counts_once():
    file = tomllib.loads(to_toml(draw("backprop", 1)))
    del file["weights"]
    for exercise in (parse_exercise(file, "file"), draw("backprop", 1, {"weights": "equal"})):
        assert {mark.max for mark in exercise.mark({}).marks} == {1}


@pytest.mark.parametrize("kind", KINDS)
def test_every_answer_has_a_skill_with_a_weight_and_a_title(kind):
    for seed, level in enumerate(["easy", "normal", "hard"] * 3):
        exercise = draw(kind, seed, {"level": level})
        assert not exercise.weights or by_skill(exercise).keys() <= exercise.weights.keys()
        assert told(exercise).startswith("Points")


def test_a_table_rewards_the_updates_and_its_sheet_does_not_tell_which_they_are():
    drawn = [replace(draw("perceptron", seed), points=100) for seed in range(10)]
    assert {by_skill(exercise)["output-weights"] for exercise in drawn} == {65}
    assert len({frozenset(re.findall(r"[\d.]+", told(exercise))) for exercise in drawn}) == 1


def test_feedback_tells_what_a_step_is_worth_and_what_a_mistake_cost():
    exercise = replace(draw("backprop", 1), points=10)
    report = exercise.mark(exercise.solve() | {"delta1_2": "0.4321"})
    page = feedback_page("", [marked(exercise, report)], exercise.locale)
    assert "Points lost: 1.5" in page
    assert ">2/2<" in page
    assert "wrong (−1.5)" in report_text(report, exercise.locale)


def test_ask_takes_names_and_skills_and_leaves_the_givens_alone():
    exercise = draw("backprop", 1, {"ask": ["Hidden-delta", "slope2_1", "δ2_1"]})
    assert exercise.ask == ("slope2_1", "delta2_1", "delta1_1", "delta1_2")
    assert [question.name for question in exercise.questions] == list(exercise.ask)
    assert exercise.layers == draw("backprop", 1).layers
    assert exercise.mark(exercise.solve()).full


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("backprop", {"weights": {"hidden-deltas": 1}}, "did you mean hidden-delta?"),
        ("backprop", {"weights": {"recall": 0}}, "> 0"),
        ("backprop", {"ask": ["detla2_1"]}, "did you mean delta2_1?"),
        ("backprop", {"ask": "second-recall", "level": "easy"}, "no second-recall"),
        ("concept", {"weights": {"minima": 1}}, "each answer counts once"),
        ("threshold-design", {"form": "convex", "ask": "w1_1_1"}, "go together"),
    ],
)
def test_faulty_weights_and_asks_say_what_to_change(kind, options, message):
    with pytest.raises(KitError, match=re.escape(message)):
        draw(kind, 1, options)


def test_a_late_joiner_is_weighted_as_the_key_says():
    stored = json.decode(json.encode(load_assignment("hand-backprop")))
    stored["hand"][0]["usual_weights"]["recall"] = 120
    assert (
        json.decode(json.encode(stored), type=Assignment).draw(0, "s", "a").weights["recall"] == 120
    )
    del stored["hand"][0]["usual_weights"]
    assert json.decode(json.encode(stored), type=Assignment).draw(0, "s", "a").weights is None
