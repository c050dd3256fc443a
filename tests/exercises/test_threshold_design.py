import re
from itertools import product

import numpy as np
import pytest

from backprop_kit.grader.exercises.catalogue import draw, parse_exercise
from backprop_kit.grader.exercises.threshold_design.step_networks import crossing_pairs, single_unit

XOR = parse_exercise({"kind": "threshold-design", "form": "boolean", "tables": [[0, 1, 1, 0]]}, "x")
TRIANGLE = parse_exercise(
    {"kind": "threshold-design", "form": "convex", "region": [[[0, 0], [0, 3], [3, 0]]]}, "x"
)
SIDES = [(0, 1, 0), (0, 0, 1), (3, -1, -1)]


def design(*layers):
    """Answers from units given bias first."""
    return {
        f"w{l}_{i}_{j}": str(w)
        for l, layer in enumerate(layers, 1)
        for i, unit in enumerate(layer, 1)
        for j, w in enumerate(unit)
    }


def fires(answers, points):
    a, l = np.array(points, float), 1
    while f"w{l}_1_0" in answers:
        rows = sum(bool(re.fullmatch(rf"w{l}_\d+_0", name)) for name in answers)
        W = [
            [float(answers[f"w{l}_{i + 1}_{j}"]) for j in range(a.shape[1] + 1)]
            for i in range(rows)
        ]
        a, l = (np.column_stack([np.ones(len(a)), a]) @ np.transpose(W) >= 0) * 1.0, l + 1
    return a[:, 0] > 0


def units_lost(report):
    return {mark.name.rpartition("_")[0] for mark in report.marks if not mark.full}


def inside(triangle, points):
    weights = np.linalg.solve(
        np.vstack([np.transpose(triangle), np.ones(3)]), np.vstack([points.T, np.ones(len(points))])
    )
    return (weights > 0).all(axis=0)


@pytest.mark.parametrize(
    ("exercise", "answers"),
    [
        (XOR, design([(-0.5, 1, 1), (-1.5, 1, 1)], [(-0.5, 1, -1)])),  # the slides' own
        (XOR, design([(-0.3, 0.3, 0.3), (0.2, -0.1, -0.15)], [(-0.3, 0.1, 0.2)])),
        (TRIANGLE, design(SIDES, [(-3, 1, 1, 1)])),
        (TRIANGLE, design([(0, -7, 0), (1, "-1/3", "-1/3"), (0, 0, 0.1)], [(-1.5, -1, 1, 1)])),
    ],
)
def test_any_weights_that_work_are_right(exercise, answers):
    assert exercise.mark(answers).full
    assert exercise.mark({name: w for name, w in answers.items() if w != "0"}).full


@pytest.mark.parametrize(
    ("exercise", "answers", "mistakes"),
    [
        (XOR, design([(0.5, 1, 1), (1.5, 1, 1)], [(0.5, 1, -1)]), ("bias-sign",)),
        (XOR, design([(-0.5, 1, 1), (-1.5, 1, 1)], [(0.5, -1, 1)]), ("output-inverted",)),
        (XOR, design([(0, 1, 1), (-1, 1, 1)], [(0, 1, -1)]), ("tie-rule",)),
        (TRIANGLE, design(SIDES, [(-0.5, 1, 1, 1)]), ("wrong-combination",)),
        (TRIANGLE, design([*SIDES[:2], (-3, 1, 1)], [(-2.5, 1, 1, 1)]), ("half-plane-flipped",)),
        (TRIANGLE, design([*SIDES[:2], (3.001, -1, -1)], [(-2.5, 1, 1, 1)]), ()),
    ],
)
def test_a_wrong_design_gets_a_true_counterexample(exercise, answers, mistakes):
    report = exercise.mark(answers)
    lost = next(mark for mark in report.marks if not mark.full)
    assert (lost.score, lost.mistakes) == (0, mistakes)
    point = re.search(r"\((.*?)\)", lost.message)[1].replace("−", "-").split(",")
    assert fires(answers, [point]) != fires(exercise.solve(), [point])
    assert any(dot.style == "wrong" for dot in exercise.feedback(report)[-1].dots)


@pytest.mark.parametrize("seed", range(15))
def test_regions_against_random_points(seed):
    exercise = draw("threshold-design", seed, {"level": "hard"})
    rng = np.random.default_rng(seed)
    points = rng.uniform(-8, 8, (20_000, 2))
    wanted = inside(exercise.region[0], points) | inside(exercise.region[1], points)
    key = exercise.solve()
    assert (fires(key, points) == wanted).all()
    name = rng.choice([name for name in key if name.startswith("w1")])
    moved = key | {name: str(float(key[name]) + 1)}
    if (fires(moved, points) != wanted).any():
        assert units_lost(exercise.mark(moved)) == {name.rpartition("_")[0]}


@pytest.mark.parametrize(("inputs", "known"), [(2, 14), (3, 104)])
def test_the_number_of_separable_functions_is_the_known_one(inputs, known):
    tables = list(product((0, 1), repeat=2**inputs))
    assert sum(single_unit(table) is not None for table in tables) == known
    for table in tables:
        if single_unit(table) is None:
            p, q, r, s = map(np.array, crossing_pairs(table))
            assert (p + q == r + s).all()


@pytest.mark.parametrize("level", ["normal", "hard"])
def test_one_wrong_bias_costs_its_own_unit_alone(level):
    rng, blamed = np.random.default_rng(0), []
    for seed in range(40):
        exercise = draw("threshold-design", seed, {"level": level})
        key = exercise.solve()
        name = rng.choice([name for name in key if name.endswith("_0")])
        report = exercise.mark(key | {name: str(float(key[name]) + rng.choice([-1, 1]))})
        if not report.full:
            blamed.append(units_lost(report) == {name[:-2]})
            assert any(getattr(block, "flagged", ()) for block in exercise.feedback(report))
    assert len(blamed) > 30
    assert all(blamed)


@pytest.mark.parametrize(
    ("answers", "unit"),
    [
        (design([(-1.5, 1, 1), (-1.5, 1, 1)], [(-0.5, 1, -1)]), "w1_1"),
        (design([(-0.5, 1, 1), (-2.5, 1, 1)], [(-0.5, 1, -1)]), "w1_2"),
        (design([(-0.5, 1, 1), (-1.5, 1, 1)], [(-1.5, 1, -1)]), "w2_1"),
    ],
)
def test_a_design_that_is_unlike_the_model_has_its_faulty_unit_found(answers, unit):
    report = XOR.mark(answers)
    assert units_lost(report) == {unit}
    assert "The other units do their job" in report[f"{unit}_0"].message


def test_lines_that_face_outwards_and_come_in_another_order_do_their_job():
    outwards = [(-3, 1, 1), (0, 0, -1), (1, -1, 0)]
    assert units_lost(TRIANGLE.mark(design(outwards, [(0.5, -1, -1, -1)]))) == {"w1_3"}


@pytest.mark.parametrize("level", ["normal", "hard"])
def test_constant_weights_earn_little(level):
    drawn = [draw("threshold-design", seed, {"level": level}) for seed in range(8)]
    for weight, bias in product(("0", "1", "-1"), ("0", "-0.5", "0.5", "-1.5", "-2.5")):
        reports = [
            e.mark({name: bias if name.endswith("_0") else weight for name in e.ask}) for e in drawn
        ]
        assert np.mean([report.score / report.max for report in reports]) < 0.4
