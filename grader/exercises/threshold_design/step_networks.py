"""Networks of step units: what they compute, exactly, and how to build one for a given job."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from operator import mul

from backprop_kit.grader.core.numbers import exactly
from backprop_kit.grader.exercises.plane import Polygon, borders

Unit = tuple[Fraction | int, ...]  # a unit's weights, and then its bias, which is added
Net = Sequence[Sequence[Unit]]
TruthTable = tuple[int, ...]  # outputs for the inputs 0…00, 0…01, and so on


def whole(unit: Unit) -> tuple[int, ...]:
    """The same unit in the smallest whole numbers."""
    scale = math.lcm(*(w.denominator for w in unit))
    scaled = [w.numerator * (scale // w.denominator) for w in unit]
    common = math.gcd(*scaled) or 1
    return tuple(w // common for w in scaled)


def in_integers(net: Net) -> Net:
    return [[whole(unit) for unit in layer] for layer in net]


def output(net: Net, x: Sequence[float | Fraction], at_zero: int = 1) -> int:
    for layer in net:
        us = [sum(map(mul, unit, x)) + unit[-1] for unit in layer]
        x = [u > 0 if u else at_zero for u in us]
    return int(x[0])


def outputs(unit: Unit, cases: Sequence[Sequence[float]], at_zero: int) -> tuple[int, ...]:
    """What one unit gives in each case."""
    bias = unit[-1]
    us = [sum(map(mul, unit, x)) + bias for x in cases]
    return tuple([(1 if u > 0 else 0) if u else at_zero for u in us])


def rows_of(table: TruthTable) -> list[tuple[int, ...]]:
    return list(product((0, 1), repeat=len(table).bit_length() - 1))


@cache
def single_unit(table: TruthTable) -> Unit | None:
    """A unit that computes the function, if there is one. Up to four inputs, weights to 3 do."""
    rows = rows_of(table)
    size = len(rows[0])
    for weights in sorted(
        product(range(1 - size, size), repeat=size), key=lambda w: sum(map(abs, w))
    ):
        sums = [sum(w for w, bit in zip(weights, row, strict=True) if bit) for row in rows]
        lowest_on = min((s for s, on in zip(sums, table, strict=True) if on), default=1)
        if all(s < lowest_on for s, on in zip(sums, table, strict=True) if not on):
            return (*weights, Fraction(1, 2) - lowest_on)
    return None


def crossing_pairs(table: TruthTable) -> tuple[tuple[int, ...], ...]:
    """Two rows with output 1 and two with 0 that share a midpoint: no plane parts them."""
    rows = rows_of(table)
    on, off = ([r for r, out in zip(rows, table, strict=True) if out == bit] for bit in (1, 0))
    midpoints = {tuple(map(sum, zip(p, q, strict=True))): (p, q) for p, q in combinations(off, 2)}
    sums = ((p, q, tuple(map(sum, zip(p, q, strict=True)))) for p, q in combinations(on, 2))
    return next((p, q, *midpoints[middle]) for p, q, middle in sums if middle in midpoints)


def gate(inputs: Sequence[int], needed: int) -> Unit:
    """A unit that fires when the weighted inputs reach `needed`."""
    return (*inputs, Fraction(1, 2) - needed)


def for_table(table: TruthTable) -> Net:
    """One unit if that will do; else one for each row of the rarer output, and one to join them."""
    if unit := single_unit(table):
        return [[unit]]
    rare = int(2 * sum(table) <= len(table))
    rows = [row for row, out in zip(rows_of(table), table, strict=True) if out == rare]
    hidden = [gate([2 * bit - 1 for bit in row], sum(row)) for row in rows]
    return [hidden, [gate([2 * rare - 1] * len(rows), rare)]]


def lines_of(polygon: Polygon) -> list[Unit]:
    exact = [(exactly(x), exactly(y)) for x, y in polygon]
    return [whole(line) for line in borders(exact)]  # type: ignore[arg-type]


def for_region(pieces: Sequence[Polygon]) -> Net:
    """A unit for each side, an AND for each convex piece, and an OR if there are several."""
    owners = [n for n, piece in enumerate(pieces) for _ in piece]
    ands = [gate([int(o == n) for o in owners], len(piece)) for n, piece in enumerate(pieces)]
    net = [[line for piece in pieces for line in lines_of(piece)], ands]
    return net if len(pieces) == 1 else [*net, [gate([1] * len(pieces), 1)]]
