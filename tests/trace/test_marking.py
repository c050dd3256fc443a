import pytest
from hypothesis import given
from hypothesis import strategies as st
from published import PUBLISHED

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.exercises.catalogue import parse_exercise
from backprop_kit.grader.trace.answers import read_answers

SLIDES = PUBLISHED["slides"].exercise
FOUR = parse_exercise(SLIDES | {"digits": 4}, "slides")
KEY = FOUR.solve()
ASKED = parse_exercise(SLIDES | {"digits": 4, "ask": list(KEY)}, "slides")


@pytest.mark.parametrize(
    ("text", "verdict", "score"),
    [
        ("0.755", "correct", 1),
        ("0.7549", "correct", 1),  # a whole unit is within the allowance
        ("0.7551", "correct", 1),
        ("0.7552", "wrong", 0),
        ("0.76", "rounded", 0.5),
        ("0.75", "rounded", 0.5),
        ("0.7600", "wrong", 0),
        ("0.8", "rounded", 0),
        ("0.7", "wrong", 0),
        ("0.035 + 0.72 = 0.755", "correct", 1),
        ("about 0.755", "unreadable", 0),
    ],
)
def test_precision(text, verdict, score):
    mark = FOUR.mark({"u1_1": text})["u1_1"]
    assert (mark.verdict, mark.score) == (verdict, score)


def test_later_steps_go_on_from_a_wrong_value_and_the_true_value_still_counts():
    assert FOUR.mark({"u1_1": "0.9", "a1_1": "0.7109"})["a1_1"].verdict == "carried"
    assert FOUR.mark({"u1_1": "0.9", "a1_1": "0.6803"})["a1_1"].verdict == "correct"
    assert FOUR.mark({"u1_1": "0.9", "a1_1": "0.7209"})["a1_1"].verdict == "wrong"


def test_a_change_may_follow_from_a_wrong_gradient():
    report = FOUR.mark({"grad2_1_1": "0.0500", "w2_1_1": "0.2500"})
    assert [mark.verdict for mark in report.marks] == ["wrong", "carried"]


def test_nothing_is_earned_on_a_wrong_zero():
    report = FOUR.mark({"delta2_1": "0", "w2_1_1": "0.3", "delta1_1": "0", "w1_1_1": "0.1"})
    assert report.score == 0


def test_a_step_that_is_not_asked_for_cannot_excuse_one_that_is():
    report = ASKED.mark(KEY | {"slope2_1": "1", "delta2_1": KEY["e1"]})
    assert report["delta2_1"].verdict == "wrong"


def test_an_unchanged_weight_is_not_taken_for_coarse_rounding():
    assert FOUR.mark({"w1_1_1": "0.10"})["w1_1_1"].mistakes == ("weight-not-updated",)


def test_a_mistake_is_found_behind_steps_that_were_not_written():
    assert (
        "updated-weights"
        in parse_exercise(SLIDES, "slides").mark({"w1_2_2": "0.592866"})["w1_2_2"].mistakes
    )


def test_a_published_figure_may_rest_on_a_short_value_that_was_not_printed():
    published = parse_exercise(SLIDES, "slides")
    assert published.mark({"delta2_1": "-0.0406", "w2_1_1": "0.272392"}).full
    assert not published.mark({"delta2_1": "-0.0406", "w2_1_1": "0.272492"}).full


def test_mistakes_that_give_one_value_are_all_named():
    half = parse_exercise(SLIDES | {"rate": 0.5, "digits": 4}, "slides")
    mark = half.mark({"w2_1_1": KEY["w2_1_1"]})["w2_1_1"]
    assert set(mark.mistakes) == {"rate-omitted", "factor-two"}
    assert "More than one" in mark.message


def test_an_unreadable_value_spoils_only_its_own_mark():
    report = ASKED.mark(KEY | {"a1_1": "0.68o3"})
    assert [(m.name, m.verdict) for m in report.marks if not m.full] == [("a1_1", "unreadable")]
    assert "-4.06e-2" in report["a1_1"].message


def test_a_misspelt_name_gets_the_nearest_one():
    answers = {name.replace("delta1_2", "detla1_2"): text for name, text in KEY.items()}
    assert "Did you mean delta1_2?" in ASKED.mark(answers)["delta1_2"].message
    assert "Did you mean delta1_2?" in FOUR.mark(answers)["detla1_2"].message
    assert not FOUR.mark(answers).full


def test_a_name_given_twice():
    assert FOUR.mark([("u1_1", "0.755"), ("U1_1", "0,7550"), ("u1_1", "")]).full
    mark = FOUR.mark([("u1_1", "0.755"), ("u1_1", "0.8")])["u1_1"]
    assert (mark.verdict, mark.score) == ("unreadable", 0)
    assert "0.755; 0.8" in mark.message


def test_answer_files_as_people_type_them():
    text = "Homework 3\r\n\r\n# recall\r\nU1_1: 0,755  # easy\r\nа1_1\t.6803\r\nδ2_1 ≈ −0.0407\r\n"
    report = FOUR.mark(read_answers(text + "Δw2_1_1 = -0.0277;\r\nu_1_2,0.68\r\n"))
    assert [mark.name for mark in report.marks] == ["u1_1", "u1_2", "a1_1", "delta2_1", "dw2_1_1"]
    assert report.full


def test_no_answers_is_no_mark_unless_some_were_asked_for():
    assert {mark.verdict for mark in ASKED.mark({}).marks} == {"blank"}
    with pytest.raises(KitError, match="no answers"):
        FOUR.mark({})


def test_thresholds_are_exact():
    layer = {"activation": "step", "weights": [[0.1, 0.2]], "bias": [-0.3]}
    table = {"kind": "recall", "x": [1, 1], "layers": [layer], "convention": {"step_at_zero": 0}}
    exercise = parse_exercise(table, "tie")
    assert exercise.solve() == {"u1_1": "0", "a1_1": "0"}
    report = exercise.mark({"u1_1": "5.55e-17", "a1_1": "1"})
    assert [mark.mistakes for mark in report.marks] == [(), ("tie-rule",)]
    assert not exercise.mark({"u1_1": "0.01"}).full


EXTREME = st.sampled_from(["0", "1", "-1", "1e99", "-1e99", "1e-99", "1/3", "9" * 90, "x"])


@given(st.dictionaries(st.sampled_from(list(FOUR.names())), EXTREME, min_size=1))
def test_extreme_answers_never_crash_or_spoil_true_ones(answers):
    report = ASKED.mark(KEY | answers)
    assert all(mark.full for mark in report.marks if mark.name not in answers)
    assert FOUR.mark(answers).max == len(answers)


@pytest.mark.parametrize(
    "text",
    [
        "1. u1_1 = 0.755\n2) ∆w2_1_1 = -0.0277",
        "| u1_1 | 0.755 |\n| w2_1_1+ | 0.2723 |",
        "u1_1 = 0,755, u1_2 = 0,68",
        "u1_1=0.755; u1_2=0.68",
        "u1_1 = 0.755   u1_2 = 0.68",
    ],
)
def test_answers_in_lists_in_tables_and_side_by_side(text):
    report = FOUR.mark(read_answers(text))
    assert report.score == report.max == 2


def test_a_line_that_is_no_answer_is_reported():
    report = FOUR.mark(read_answers("u1_1 = 0.755\n(second neuron) = 0.68"))
    assert "(second neuron)" in report.notes[0]


def test_rounding_changes_no_sign():
    assert not parse_exercise(SLIDES, "slides").mark({"delta1_1": "0.01"}).full


def test_a_gradient_that_was_cut_but_not_written_may_be_scaled_up_by_the_rate():
    fast = parse_exercise(SLIDES | {"rate": 8, "digits": 4}, "slides")
    before = {"a1_1": "0.6803", "delta2_1": "-0.0407"}
    assert fast.mark(before | {"w2_1_1": "0.0792"}).full  # 0.3 − 8·0.0276
    assert not fast.mark(before | {"w2_1_1": "0.0797"}).full


def test_a_relu_at_exactly_zero_has_no_slope():
    layers = [
        {"activation": "relu", "weights": [[1, 1]], "bias": [-0.3]},
        {"activation": "linear", "weights": [[1]]},
    ]
    exercise = parse_exercise(SLIDES | {"x": [0.1, 0.2], "layers": layers, "digits": 4}, "relu")
    assert exercise.solve()["delta1_1"] == "0.0000"
    assert not exercise.mark({"delta1_1": "0.37"}).full


@pytest.mark.parametrize(("delta", "loss"), [("-0.0203", "half-sse"), ("-0.1627", "sse")])
def test_a_factor_of_two_either_way(delta, loss):
    exercise = parse_exercise(SLIDES | {"digits": 4, "convention": {"loss": loss}}, "slides")
    assert exercise.mark({"delta2_1": delta})["delta2_1"].mistakes == ("factor-two",)


def test_an_output_that_rounds_to_zero_leaves_the_loss_its_allowance():
    layers = [{"activation": "softmax", "weights": [[6], [-6]]}]
    table = {"x": [1], "d": [1, 0], "digits": 4, "convention": {"loss": "cross-entropy"}}
    exercise = parse_exercise(SLIDES | table | {"layers": layers}, "sure")
    assert exercise.solve()["a1_2"] == "0.0000"
    assert exercise.allowance("J") == pytest.approx(1e-4)
