import re
from pathlib import Path

import pytest

from backprop_kit.grader.core.formula import Chain, Number, Symbol
from backprop_kit.grader.exercises.catalogue import draw
from backprop_kit.grader.exercises.concept.bank import BANK
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.mistakes.titles import TITLES
from backprop_kit.grader.web.practice.hints import hints_for
from backprop_kit.grader.web.practice.link import Link, problem_at
from backprop_kit.grader.web.practice.syllabus import SYLLABUS

each_chapter = pytest.mark.parametrize("kind", SYLLABUS.chapters)


def problems(kind):
    return [problem_at(Link(kind, 845755, level)) for level in ("easy", "normal", "hard")]


def told(exercise, name, answers=None):
    question = next(question for question in exercise.questions if question.name == name)
    hints = hints_for(exercise, question, answers or {}, {})
    return [exercise.locale.text(hint.spoken) for hint in hints]


def says_something(exercise, hint):
    """A formula is neither the bare answer, nor the name of a step that the page doesn't have."""
    side = hint.parts[-1] if isinstance(hint, Chain) else None
    if isinstance(side, Symbol):
        return side.name in exercise.ask or side.name in exercise.givens
    return not isinstance(side, Number)


@each_chapter
def test_no_hint_is_empty_or_a_reproach_or_an_answer(kind):
    for exercise in problems(kind):
        key, text = exercise.solve(), exercise.locale.text
        for name in key:
            others = {other: answer for other, answer in key.items() if other != name}
            blind, informed = exercise.hints(name, {}), exercise.hints(name, others)
            # The browser keeps a count, which must not come to mean the answer.
            assert len(blind) == len(informed) > 0, name
            assert all(says_something(exercise, hint) for hint in blind + informed), name
            assert len(set(map(text, informed))) == len(informed), name
            reproaches = {text(wrong.mistake.hint) for wrong in exercise.wrong_answers(name)}
            assert not reproaches & set(map(text, blind)), name
            if kind == "derive":
                for side in (hint.parts[-1] for hint in blind if isinstance(hint, Chain)):
                    assert text(side) != text(exercise.derivation(name).right)


@each_chapter
def test_a_hint_holds_no_other_answer_that_the_student_has_yet_to_find(kind):
    for exercise in problems(kind):
        key = exercise.solve()
        long = {
            text.lstrip("-") for text in key.values() if re.fullmatch(r"-?\d+\.\d\d+[1-9]", text)
        }
        shown = " ".join(map(exercise.locale.text, (h for n in key for h in exercise.hints(n, {}))))
        assert not long & set(re.findall(r"\d+\.\d+", shown))


def test_a_class_is_shown_with_its_leading_zero(step):
    link = Link("error-criteria", 595832)
    name = next(name for name, text in problem_at(link).solve().items() if text == "010")
    assert step(link, name, hints=9)["hint_spoken"] == "The answer: 010"
    assert step(link, name, {name: "010"})["notes"][name]["text"] == "✓ read as 010"


def test_the_hint_for_a_direction_is_the_same_for_both():
    exercises = [problem_at(Link("gradient-descent", seed)) for seed in range(38404, 38420)]
    assert {exercise.solve()["direction"] for exercise in exercises} == {"left", "right"}
    (hint,) = {told(exercise, "direction")[0] for exercise in exercises}
    assert hint.startswith("Find the sign of the slope")


def test_a_step_that_passes_on_an_unasked_one_is_spelled_out():
    assert told(problem_at(Link("adaline", 845755)), "t1_a1_1") == [
        "y₁ = w₁₁·x₁ + w₁₂·x₂ + w₁₀",
        "y₁ = (−0.4)·(−1) + (−0.7)·1.5 + 0.9",
        "The answer: 0.2500",
    ]
    relu = draw("backprop", 1, {"activations": ["relu", "linear"]})
    assert "x₁" in told(relu, "a1_1")[0] and "d₁ − y₁" in told(relu, "delta2_1")[0]


def test_the_hints_for_the_mended_value_wait_until_the_step_is_found():
    for exercise in problems("find-the-mistake"):
        key = exercise.solve()
        (symbol,) = map(exercise.locale.text, exercise.questions[0].options(key["step"]))
        assert symbol not in " ".join(told(exercise, "value")[:-1])
        assert told(exercise, "value", {"step": key["step"]})[0].startswith(f"{symbol} = ")


def test_the_hint_for_the_wrong_step_never_leaves_only_one():
    exercises = (problem_at(Link("find-the-mistake", seed, "easy")) for seed in range(100))
    alone = next(exercise for exercise in exercises if exercise.solve()["step"] == "delta2_1")
    assert told(alone, "step")[0] == "Look closely at this part: 1. Recall, 2. Output delta"


def test_a_concepts_hints_quote_options_and_leave_a_choice():
    exercise = problem_at(Link("concept", 1))
    for question in exercise.questions:
        hints = " ".join(told(exercise, question.name)[:-1])
        options = [exercise.locale.text(text).rstrip(".") for _, text in question.choices]
        assert sum(f"“{option}”" not in hints for option in options) == 2


def test_every_mistake_of_the_kit_has_a_title():
    sources = (Path(__file__).parents[3] / "grader").rglob("*.py")
    text = "".join(source.read_text("utf-8") for source in sources)
    ids = {*HINTS, *re.findall(r'\bMistake\(\s*"([a-z-]+)"', text)}
    ids |= {id for question in BANK for id, _, _ in question.wrong}
    for exercise in (e for kind in SYLLABUS.chapters for e in problems(kind)):
        ids |= {w.mistake.id for q in exercise.questions for w in exercise.wrong_answers(q.name)}
    assert not ids - TITLES.keys()
