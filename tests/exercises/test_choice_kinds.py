from collections import Counter
from itertools import combinations

import pytest
from published import PUBLISHED

from backprop_kit.grader.course.collecting.work import mark_file
from backprop_kit.grader.course.reporting.questions import questions_of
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


def several(*right, count=5):
    options = [{"text": f"Option {n}x", "right": n in right} for n in range(1, count + 1)]
    return parse_exercise(
        {"kind": "concept", "ask": ["q1"], "items": [{"text": "Which?", "options": options}]}, ""
    )


def typed(exercise, folder, text):
    (folder / "a.txt").write_text(f"q1 = {text}", "utf-8")
    return mark_file(folder / "a.txt", exercise)["q1"]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "1,3",
            "3, 1",
            "1 3",
            "1 and 3",
            "a;c",
            "A, C",
            "ac",
            "13",
            "1.3",
            "[1, 3]",
            "1+3",
            "1 & 3",
        ),
        *(
            "1 και 3",
            "1 и 3",
            "α, γ",
            "а, в",
            "options 1 and 3",
            "Option 1x; Option 3x",
            "1,3 (sure)",
        ),
    ],
)
def test_several_options_are_read_as_people_type_them(tmp_path, text):
    assert typed(several(1, 3), tmp_path, text).full


@pytest.mark.parametrize("text", ["1 or 3", "1-3", "1,7", "bad", "not 2", "1/3", "-1,3", "all"])
def test_what_may_mean_other_options_is_not_guessed(tmp_path, text):
    assert typed(several(1, 3), tmp_path, text).verdict == "unreadable"


@pytest.mark.parametrize("right", [(1, 2), (1, 2, 3), (1, 2, 3, 4)])
def test_only_the_right_options_earn_it_all_and_every_option_earns_nothing(right):
    exercise = several(*right)
    sets = (chosen for size in range(6) for chosen in combinations(range(1, 6), size))
    score = {s: exercise.mark({"q1": ",".join(map(str, s))}).score for s in sets}
    assert score[()] == score[1, 2, 3, 4, 5] == min(score.values()) == 0
    assert [chosen for chosen in score if score[chosen] == 1] == [right]
    assert score[1,] == pytest.approx(1 / len(right), abs=1e-6)


def last_options(option, **more):
    options = [option, {"text": "A", "right": True}, {"text": "B"}, {"text": "C"}]
    own = {"questions": [{"text": "Which?", "options": options}]} | more
    return "".join(draw("concept", seed, own).items[0].options[-1].text[0] for seed in range(12))


@pytest.mark.parametrize(
    "text",
    [
        *(
            "None of the above",
            "**none of these**",
            "All of the above.",
            "Neither",
            "None of the other answers",
        ),
        *("Κανένα από τα παραπάνω", "Καμία από τις παραπάνω", "Όλα τα παραπάνω", "Τίποτα από αυτά"),
        *(
            "Ничего из перечисленного",
            "Ни один из вариантов",
            "Всё вышеперечисленное",
            "Нет правильного ответа",
        ),
    ],
)
def test_an_option_that_speaks_of_the_others_stays_last(text):
    assert last_options({"text": text}) == text[0] * 12


def test_any_option_can_be_pinned_or_freed_and_an_older_key_draws_as_it_did():
    released = "CCNABNCCAANB"  # as ca92b92 drew them
    assert last_options({"text": "Now", "last": True}) == "N" * 12
    assert last_options({"text": "None of the weights change"}) == released
    assert last_options({"text": "None of the above", "last": False}) == released
    assert last_options({"text": "None of the above"}, keep_last=False) == released


def test_a_hint_quotes_the_option_and_leaves_a_wrong_one():
    exercise = several(1, 3)
    hints = [exercise.locale.text(hint).strip() for hint in exercise.hints("q1", {})]
    assert hints == ["Rule out “Option 2x”.", "Rule out “Option 4x”."]


def test_the_class_report_knows_a_question_with_two_right_options_however_it_is_shuffled():
    options = [{"text": t, "right": t != "ReLU"} for t in ("tanh", "sigmoid", "ReLU")]
    own = {"questions": [{"text": "Bounded?", "several": False, "options": options}]}
    assert len({questions_of(draw("concept", seed, own))["q1"] for seed in range(12)}) == 1
