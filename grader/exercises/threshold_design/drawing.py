"""Drawing the functions and regions that `threshold-design` asks for."""

import math
from itertools import combinations
from random import Random
from typing import Any, Literal

from backprop_kit.grader.exercises import plane
from backprop_kit.grader.exercises.exercise import Level
from backprop_kit.grader.exercises.threshold_design.step_networks import single_unit
from backprop_kit.grader.text.blocks import Point

DesignForm = Literal["boolean", "separable", "convex", "nonconvex"]
FORMS: dict[Level, list[DesignForm]] = {
    "easy": ["boolean", "separable"],
    "normal": ["boolean", "convex"],
    "hard": ["nonconvex"],
}


def draw_tables(rng: Random, form: DesignForm, level: Level) -> tuple[Any, ...]:
    if form == "separable":
        inputs = 4 if level == "hard" else 3
        verdicts = [True, False, rng.random() < 0.5, rng.random() < 0.5]
        rng.shuffle(verdicts)
        tables: list[tuple[int, ...]] = []
        while len(tables) < len(verdicts):
            if (table := _table(rng, inputs, verdicts[len(tables)])) not in tables:
                tables.append(table)
        return tuple(tables)
    # With two inputs, the functions that one unit cannot compute are XOR and its opposite.
    inputs = 3 if level == "hard" else rng.choice([2, 3, 3])
    return (_table(rng, inputs, level == "easy"),)


def _table(rng: Random, inputs: int, separable: bool) -> tuple[int, ...]:
    """A cut through the rows; or, for a function that has none, one with a row or two changed."""
    size = 2**inputs
    while True:
        weights = [rng.gauss(0, 1) for _ in range(inputs)]
        sums = [sum(w for j, w in enumerate(weights) if row >> j & 1) for row in range(size)]
        cut = rng.choice(sorted(sums)[1:])
        changed = [] if separable else rng.sample(range(size), rng.randint(1, 2))
        table = tuple(int(s >= cut) ^ (row in changed) for row, s in enumerate(sums))
        modest = separable or inputs > 3 or min(sum(table), size - sum(table)) <= 3
        if modest and (separable or not single_unit(table)):
            return table


def draw_region(rng: Random, form: DesignForm, level: Level) -> tuple[tuple[Point, ...], ...]:
    if form == "convex":
        return (_polygon(rng, {"easy": 3, "normal": rng.choice([3, 4]), "hard": 5}[level], -3, 4),)
    while True:
        pieces = _polygon(rng, 3, -4, 1), _polygon(rng, 3, -1, 4)
        corners = [corner for piece in pieces for corner in piece]
        midpoints = map(plane.centre, combinations(corners, 2))
        dented = not all(any(plane.holds(piece, m) for piece in pieces) for m in midpoints)
        hidden = any(plane.holds(a, corner) for a, b in (pieces, pieces[::-1]) for corner in b)
        apart = all(math.dist(p, q) > 1.5 for p, q in combinations(corners, 2))
        if dented and apart and not hidden:
            return pieces


def _polygon(rng: Random, corners: int, left: int, right: int) -> tuple[Point, ...]:
    """A roomy convex polygon with whole corners."""
    while True:
        points = [(rng.randint(left, right), rng.randint(-3, 4)) for _ in range(corners)]
        x0, y0 = plane.centre(points)
        points.sort(key=lambda point: math.atan2(point[1] - y0, point[0] - x0))
        apart = all(math.dist(p, q) > 2 for p, q in plane.sides_of(points))
        if apart and plane.area(points) >= 2.5 * corners and plane.is_convex(points):
            return tuple(points)
