import re
from itertools import product

import numpy as np
import pytest

from backprop_kit.grader.exercises.catalogue import draw, parse_exercise
from backprop_kit.grader.exercises.threshold_design.step_networks import clash, single_unit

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
    assert (report.score, report.marks[0].mistakes) == (0, mistakes)
    point = re.search(r"\((.*?)\)", report.marks[0].message)[1].replace("−", "-").split(",")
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
        assert exercise.mark(moved).score == 0


@pytest.mark.parametrize(("inputs", "known"), [(2, 14), (3, 104)])
def test_the_number_of_separable_functions_is_the_known_one(inputs, known):
    tables = list(product((0, 1), repeat=2**inputs))
    assert sum(single_unit(table) is not None for table in tables) == known
    for table in tables:
        if single_unit(table) is None:
            p, q, r, s = map(np.array, clash(table))
            assert (p + q == r + s).all()
