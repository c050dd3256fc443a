from statistics import mean

import pytest

from backprop_kit.grader.exercises.catalogue import draw, parse_exercise


def without_working(exercise, net_input):
    """Every pattern is called right, and the starting weights are copied down the table."""
    (layer,), answers = exercise.layers, {}
    for t, (_, d) in enumerate(exercise.patterns, 1):
        for i, row in enumerate(layer.weights, 1):
            target = d[i - 1]
            answers |= {f"t{t}_u1_{i}": net_input * (1 if target > 0 else -1)}
            answers |= {f"t{t}_a1_{i}": target, f"t{t}_e{i}": 0}
            answers |= {f"t{t}_w1_{i}_{j}": w for j, w in enumerate([layer.bias[i - 1], *row])}
    return answers


@pytest.mark.parametrize("net_input", [9, 0, None])
def test_a_table_without_working_earns_little_beyond_what_it_guesses(net_input):
    gains = []
    for seed in range(30):
        exercise = draw("perceptron", seed)
        key = exercise.solve()
        sheet = dict.fromkeys(key, 0) if net_input is None else without_working(exercise, net_input)
        guessed = sum(float(key[name]) == sheet[name] for name in key)
        gains.append((exercise.mark(sheet).score - guessed) / len(key))
    assert mean(gains) < 1 / 6  # one row, since the first slip is always followed through


def table(kind, activation, weights, x, d, **convention):
    layers = [{"activation": activation, "weights": [weights]}]
    keys = {"kind": kind, "rate": 0.5, "x": x, "d": d, "layers": layers, "convention": convention}
    return parse_exercise(keys, "table")


def test_one_slip_in_a_net_input_costs_one_mark():
    exercise = table("perceptron", "step", [1, -2], [[1, 1], [1, 0]], [1, 1])
    row = {"t1_u1_1": 0.7, "t1_a1_1": 1, "t1_e1": 0, "t1_w1_1_1": 1, "t1_w1_1_2": -2, "t2_u1_1": 1}
    assert exercise.mark(row).score == len(row) - 1


def test_exact_values_must_be_exact():
    exercise = table("perceptron", "step", [0.003, 0.125], [[1, 1]], [1])
    assert exercise.mark({"t1_u1_1": "0.128"}).full
    assert exercise.mark({"t1_u1_1": "0.13"}).score == 0


def test_the_rule_that_updates_on_a_mistake():
    exercise = table("perceptron", "sign", [0, 0], [[1, 1], [0, 1]], [1, -1], rule="mistake")
    assert "tie-rule" in exercise.mark({"t1_w1_1_1": 0})["t1_w1_1_1"].mistakes
    second = {"t1_w1_1_1": 0.5, "t1_w1_1_2": 0.5, "t2_u1_1": 0.5, "t2_w1_1_2": 0.5}
    assert "label-coding" in exercise.mark(second)["t2_w1_1_2"].mistakes


def test_adalines_thresholded_error_is_named_once_and_carried():
    exercise = table("adaline", "linear", [0.2, 0.25], [[1, 1]], [1])
    for step in ({"t1_a1_1": 0.45, "t1_e1": 0}, {"t1_u1_1": 0.45, "t1_a1_1": 1, "t1_e1": 0}):
        report = exercise.mark(step | {"t1_w1_1_1": 0.2})
        assert [m.mistakes for m in report.marks if not m.full] == [("thresholded-error",)]


def test_the_other_output_at_a_tie_has_one_name():
    exercise = table("perceptron", "step", [1, -1], [[1, 1], [0.5, 0]], [1, 1])
    assert exercise.mark({"t1_a1_1": 0})["t1_a1_1"].mistakes == ("tie-rule",)
    assert exercise.mark({"t2_a1_1": 0.5})["t2_a1_1"].mistakes == ("activation-skipped",)
