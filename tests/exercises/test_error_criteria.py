"""`error-criteria`, against figures worked on paper and against the NumPy reference."""

import pytest

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.exercises.catalogue import draw, parse_exercise, to_table
from backprop_kit.grader.text.blocks import Formulas
from backprop_kit.reference import criteria

GIVENS = {
    "kind": "error-criteria",
    "digits": 4,
    "y": [[0.7, 0.4, -0.5], [-0.2, 0.1, 0.6]],
    "d": [[1, -1, -1], [-1, 1, -1]],
    "target": 3.5,
    "reading": "winner",
    "epsilon": 0.3,
}
ORDINAL = {"reading": "ordinal", "d": [[1, 0, -1], [-1, 1, 0]], "y": [[0.1, -0.4, 0.5], [0, 1, -1]]}


def exercise(**keys):
    return parse_exercise(GIVENS | keys, "criteria.toml")


def verdicts(answers, **keys):
    return [mark.verdict for mark in exercise(**keys).mark(answers).marks]


def test_a_sheet_worked_on_paper():
    assert exercise().solve() == {
        "t1_square": "2.3",
        "t1_absolute": "2.2",
        "t2_square": "4.01",
        "t2_absolute": "3.3",
        "mse": "3.1550",
        "sae": "5.5",
        "stop": "yes",
        "t1_class": "1",
        "t1_reliable": "yes",  # 0.7 − 0.4 is exactly ε, though not in floats
        "t1_shortfall": "0",
        "t2_class": "3",
        "t2_reliable": "no",
        "t2_shortfall": "0.64",
        "modified": "0.64",
    }


@pytest.mark.parametrize("keys", [{"target": 3.155}, {"target": 5.5, "criterion": "sae"}])
def test_an_error_equal_to_the_target_does_not_stop_training(keys):
    assert verdicts({"stop": "no"}, **keys) == ["correct"]
    assert verdicts({"stop": "yes"}, **keys) == ["wrong"]


@pytest.mark.parametrize(
    ("name", "text", "mistake"),
    [
        ("t1_square", "2,56", "square-of-sum"),
        ("t1_square", "1.15", "factor-two"),
        ("t1_square", "1.5166", "root-taken"),
        ("t1_absolute", "1.6", "signs-cancel"),
        ("mse", "6.31", "sum-not-mean"),
        ("mse", "1.0517", "mean-over-outputs"),
        ("sae", "2.75", "mean-not-sum"),
        ("stop", "No", "stop-rule"),
        ("t1_reliable", "no", "boundary-excluded"),
        ("t2_reliable", "yes", "one-margin-enough"),
        ("t2_class", "2", "target-read"),
        ("t2_class", "1", "order-reversed"),
        ("t2_shortfall", "0.8", "square-omitted"),
        ("t1_shortfall", "0.81", "surplus-counted"),
    ],
)
def test_mistakes_are_named(name, text, mistake):
    mark = exercise().mark({name: text})[name]
    assert (mark.verdict, mark.written) == ("wrong", text)
    assert mistake in mark.mistakes


def test_a_reliable_pattern_called_unreliable_is_not_blamed_on_leniency():
    mark = exercise(epsilon=0.2).mark({"t1_reliable": "no"})["t1_reliable"]
    assert (mark.verdict, mark.mistakes) == ("wrong", ())
    assert mark.message.startswith("Compare min(")


def test_a_wrong_value_is_followed_through_to_the_stop_rule():
    answers = {"t1_square": "4.3", "mse": "4.155", "stop": "no"}
    assert verdicts(answers) == ["wrong", "carried", "carried"]


@pytest.mark.parametrize("level", ["easy", "normal", "hard"])
def test_zeros_earn_only_the_marks_whose_answer_is_zero(level):
    for seed in range(20):
        drawn = draw("error-criteria", seed, {"level": level})
        key = drawn.solve()
        earned = [mark.name for mark in drawn.mark(dict.fromkeys(key, "0")).marks if mark.score]
        assert earned == [name for name, value in key.items() if not value.strip("0")]


def test_a_mean_cut_short_is_rounded():
    assert verdicts({"mse": "3.16"}) == ["rounded"]


@pytest.mark.parametrize(
    ("keys", "name", "right", "unreadable"),
    [
        (
            {"reading": "sign"},
            "t2_class",
            ["011", "11", "11.0", "(−, +, +)", "-1 1 1"],
            ["2", "0111"],
        ),
        ({}, "t2_class", ["3", "3.0", "y3", "y₃"], ["4", "-3", "third", "0.6", "0.3"]),
        (ORDINAL, "t1_class", ["312", "3, 1, 2", "y3 > y1 > y2"], ["31", "331"]),
    ],
)
def test_the_ways_to_type_a_class(keys, name, right, unreadable):
    found = [verdicts({name: text}, **keys)[0] for text in right + unreadable]
    assert found == ["correct"] * len(right) + ["unreadable"] * len(unreadable)


@pytest.mark.parametrize("reading", criteria.READINGS)
def test_drawn_keys_match_the_reference_and_hold_every_case(reading):
    for seed in range(25):
        drawn = draw("error-criteria", seed, {"reading": reading, "outputs": 2 + seed % 3})
        key, arrays = drawn.solve(), (drawn.y, drawn.d)
        assert float(key["mse"]) == pytest.approx(criteria.mean_square_error(*arrays))
        modified = criteria.modified_error(reading, *arrays, drawn.epsilon)
        assert float(key["modified"]) == pytest.approx(modified) != 0
        for p, row in enumerate(criteria.read(reading, drawn.y), 1):
            code = (row + 1) // 2 if reading == "sign" else row + 1
            assert key[f"t{p}_class"] == "".join(map(str, code.ravel()))
        assert {text for name, text in key.items() if "reliable" in name} == {"yes", "no"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"y": []}, "y: give"),
        ({"d": [[1, -1, -1]]}, "d: give a row"),
        ({"d": [[1, -1, -1], [1, -1]]}, r"d\[2\]: has 2"),
        ({"epsilon": None}, "reading and epsilon together"),
        ({"epsilon": 2.5}, "epsilon: .* lower it to 2"),
        ({"reading": "ordinal"}, r"d\[1\]: a tie"),
        ({"y": [[2, 0, 0], [0, 1, 0]]}, r"y\[1\]: .*\[-1, 1\]"),
    ],
)
def test_a_faulty_file_names_the_key(keys, message):
    with pytest.raises(KitError, match=f"criteria.toml: .*{message}"):
        exercise(**keys)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reading": "winner", "outputs": 1}, "reading: winner compares outputs"),
        ({"reading": "ordinal", "epsilon": 1.5}, "epsilon: "),
        ({"digits": 1}, "digits: "),
    ],
)
def test_impossible_options_say_what_to_change(options, message):
    with pytest.raises(KitError, match=message):
        draw("error-criteria", 0, options)


def test_without_formulas_the_givens_stay_and_only_the_kits_own_definitions_are_printed():
    def formulas(blocks):
        return sum(isinstance(block, Formulas) for block in blocks)

    usual, closed = (draw("error-criteria", 3, {"formulas": shown}) for shown in (True, False))
    assert to_table(closed) == to_table(usual) | {"formulas": False}
    assert (formulas(usual.sheet()), formulas(closed.sheet())) == (2, 1)
    assert closed.solution() == usual.solution()
