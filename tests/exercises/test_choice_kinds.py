from collections import Counter

from published import PUBLISHED

from backprop_kit.grader.exercises.catalogue import draw, parse_exercise
from backprop_kit.grader.exercises.concept.bank import BANK

OWN = {
    "text": "Is {this} <b>text</b>?",
    "options": [
        {"text": "Yes", "right": True},
        {"text": "No", "why": "It is.", "mistake": "doubt"},
    ],
}


def test_concept_questions_are_shuffled_and_cover_the_bank():
    exercises = [
        draw("concept", seed, {"level": level})
        for seed in range(100)
        for level in ("normal", "hard", "easy")
    ]
    keys = Counter(key for exercise in exercises[::3] for key in exercise.solve().values())
    assert set(keys) == set("1234")
    assert max(keys.values()) < 1.5 * min(keys.values())
    assert len({item.text for exercise in exercises for item in exercise.items}) == len(BANK)


def test_an_instructors_own_question():
    exercise = draw("concept", 1, {"questions": [OWN]})
    assert [item.text for item in exercise.items] == [OWN["text"]]
    assert exercise.mark({"q1": "yes"}).full
    assert exercise.mark({"q1": exercise.solve()["q1"] + ".0"}).full
    mark = exercise.mark({"q1": "No"})["q1"]
    assert (mark.mistakes, mark.message) == (("doubt",), "It is.")
    assert (
        len(draw("concept", 1, {"questions": [OWN], "topics": ["minima"], "count": 3}).items) == 3
    )


def test_find_the_mistake_on_the_slides():
    trace = {key: value for key, value in PUBLISHED["slides"].exercise.items() if key != "kind"}
    figures = {"delta2_1": -0.0407, "w2_1_1": 0.2723, "delta1_1": -0.0024, "w1_1_1": 0.0992}
    table = {"kind": "find-the-mistake", "trace": trace | {"digits": 4}, "figures": figures}
    exercise = parse_exercise(table, "slides")
    assert exercise.solve() == {"step": "delta1_1", "value": "-0.0027"}
    assert exercise.mark({"step": "δ1_1", "value": "-2,7e-3"}).full
    late = exercise.mark({"step": "w1_1_1", "value": "-0.0024"})
    assert (late.score, late["step"].mistakes) == (0, ("symptom-not-cause",))


def test_a_step_may_be_given_by_its_name_or_by_its_symbol():
    exercise = draw("find-the-mistake", 1)
    for name, symbol in exercise.questions[0].choices:
        for text in (name, exercise.locale.text(symbol)):
            assert exercise.mark({"step": text})["step"].read == name
    assert exercise.mark({"step": "δ2(1)"})["step"].read == "delta1_2"
