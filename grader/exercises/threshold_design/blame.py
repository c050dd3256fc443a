"""Which units of a faulty design are to blame, so that the others can keep their points.

A unit is known by where it fires: its column of outputs over all the cases that matter.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from operator import ne

from backprop_kit.grader.exercises.threshold_design.goal import Goal
from backprop_kit.grader.exercises.threshold_design.step_networks import (
    Net,
    Unit,
    in_integers,
    outputs,
)

Column = tuple[int, ...]
UnitPlace = tuple[int, int]  # layer and neuron, from 1
_EPOCHS = 300  # more than the perceptron rule needs for a function of four binary inputs


def faulty_units(goal: Goal, net: Net) -> set[UnitPlace]:
    """The units that do no job of a working design. There is one at least."""
    cases = list(goal.probes(net))
    net = in_integers(net)
    inputs = list(zip(*cases, strict=True))
    jobs = _worked(goal.model, inputs, 1)
    found = [_by_the_model(net, inputs, jobs, goal.at_zero, turn) for turn in (True, False)]
    if goal.rows:  # a function has many designs that are unlike the model
        found += _one_to_blame(net, inputs, jobs[-1][0], goal.at_zero)
    return min(found, key=len)


def _fired(layer: Sequence[Unit], inputs: Sequence[Sequence[float]], at_zero: int) -> list[Column]:
    cases = list(zip(*inputs, strict=True))
    return [outputs(unit, cases, at_zero) for unit in layer]


def _worked(net: Net, inputs: Sequence[Sequence[float]], at_zero: int) -> list[list[Column]]:
    """The columns of each layer."""
    layers: list[list[Column]] = []
    for layer in net:
        layers.append(_fired(layer, layers[-1] if layers else inputs, at_zero))
    return layers


def _opposite(column: Column) -> Column:
    return tuple(1 - bit for bit in column)


def _by_the_model(
    net: Net, inputs: Sequence[Sequence[float]], jobs: list[list[Column]], at_zero: int, turn: bool
) -> set[UnitPlace]:
    """Layer by layer, each unit takes the nearest of the model's jobs, and is mended to do it.

    A hidden unit may do its job the other way round. So may a mended one, if it may `turn`.
    """
    faulty: set[UnitPlace] = set()
    for l, layer in enumerate(net[:-1], 1):
        own = _fired(layer, inputs, at_zero)
        pairs = [
            (sum(map(ne, own[i], way)), i, n, way)
            for i, (n, job) in product(range(len(own)), enumerate(jobs[l - 1]))
            for way in (job, _opposite(job))
            if turn or way in (job, own[i])
        ]
        mended: dict[int, tuple[int, Column]] = {}
        for distance, i, n, way in sorted(pairs):
            if i not in mended and all(n != taken for taken, _ in mended.values()):
                mended[i] = n, way
                faulty |= {(l, i + 1)} if distance else set()
        inputs = [mended[i][1] for i in range(len(own))]
        if _worked(net[l:], inputs, at_zero)[-1] == jobs[-1]:
            return faulty
        for i, column in enumerate(inputs):
            turned = [*inputs[:i], _opposite(column), *inputs[i + 1 :]]
            if _worked(net[l:], turned, at_zero)[-1] == jobs[-1]:
                return faulty | {(l, i + 1)}
    return faulty | {(len(net), 1)}


def _one_to_blame(
    net: Net, inputs: Sequence[Sequence[float]], target: Column, at_zero: int
) -> Iterator[set[UnitPlace]]:
    """Each unit of two layers that could mend the design alone, with any that merely fill space."""
    if len(net) != 2:
        return
    hidden = _fired(net[0], inputs, at_zero)

    def idle(but: int | None) -> set[UnitPlace]:
        others = [(i, column) for i, column in enumerate(hidden) if i != but]
        first = {column: i for i, column in reversed(others)}
        return {(1, i + 1) for i, column in others if len(set(column)) == 1 or first[column] != i}

    for i in range(len(hidden)):
        off, on = (
            _fired(net[1], [*hidden[:i], (bit,) * len(target), *hidden[i + 1 :]], at_zero)[0]
            for bit in (0, 1)
        )
        rows = list(zip(zip(*inputs, strict=True), off, on, target, strict=True))
        if all(wanted in (low, high) for _, low, high, wanted in rows) and _separable(
            [(case, high == wanted) for case, low, high, wanted in rows if low != high]
        ):
            yield {(1, i + 1)} | idle(i)
    if _separable(list(zip(zip(*hidden, strict=True), target, strict=True))):
        yield {(2, 1)} | idle(None)


def _separable(patterns: Sequence[tuple[Sequence[float], int]]) -> bool:
    """Whether one unit can give these outputs, as the perceptron rule finds out."""
    signed = [[(2 * wanted - 1) * x for x in (*case, 1)] for case, wanted in patterns]
    weights = [0.0] * max(map(len, signed), default=0)
    for _ in range(_EPOCHS):
        before = weights
        for row in signed:
            if sum(w * x for w, x in zip(weights, row, strict=True)) <= 0:
                weights = [w + x for w, x in zip(weights, row, strict=True)]
        if weights is before:
            return True
    return False
