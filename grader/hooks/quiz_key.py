"""What scores in a quiz that marks each answer by itself, and whether that is fair."""

import math
from decimal import Decimal
from typing import NamedTuple

from backprop_kit.grader.core.numbers import spell
from backprop_kit.grader.core.screening import wrong_values
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.find_the_mistake import FindTheMistake
from backprop_kit.grader.exercises.traced import Traced

_NOISE = 1e-12


class Target(NamedTuple):
    """The numbers that score."""

    value: Decimal
    tolerance: Decimal

    def holds(self, value: Decimal) -> bool:
        return abs(value - self.value) <= self.tolerance

    @property
    def decimals(self) -> int:
        return len(f"{self.value:f}".partition(".")[2])


def targets(exercise: Exercise) -> dict[str, Target]:
    """Each number as it is printed, with a tolerance that takes in all honest rounding."""
    answers, found = exercise.solve(), {}
    for name in (question.name for question in exercise.questions if question.form == "number"):
        tolerance = Decimal()
        if allowance := exercise.allowance(name):
            trace, step = _behind(exercise, name)
            reach = allowance + abs(trace.truth[step] - float(answers[name]))
            tenths = trace.decimals + 1
            tolerance = Decimal(math.ceil(reach * 10**tenths - 1e-6)).scaleb(-tenths)
        found[name] = Target(Decimal(answers[name]), tolerance)
    return found


def is_fair(exercise: Exercise) -> bool:
    """No known wrong value scores, whether it is given in full, rounded or cut; nor does a 0."""
    return not any(
        target.holds(value)
        for name, target in targets(exercise).items()
        for value in _wrong(exercise, name, target)
    )


def _wrong(exercise: Exercise, name: str, target: Target) -> list[Decimal]:
    if not target.tolerance:
        return [Decimal(trap.text) for trap in exercise.traps(name)]
    # Not `traps`, which leaves out just those values that are too near.
    trace, step = _behind(exercise, name)
    values = [float(v) for _, v in wrong_values(trace.graph, trace.truth, step, trace.wanted)]
    values += [0.0] * (abs(trace.truth[step]) > _NOISE)
    values += [exercise.figures[step]] if isinstance(exercise, FindTheMistake) else []
    scale = 10**trace.decimals
    return [
        Decimal(text)
        for value in values
        if abs(value - trace.truth[step]) < 1 + target.tolerance
        for cut in [int(value * scale) / scale]
        for text in (repr(value), spell(value, trace.decimals), spell(cut, trace.decimals))
    ]


def _behind(exercise: Exercise, name: str) -> tuple[Traced, str]:
    """The trace and the step that a rounded answer comes from."""
    if isinstance(exercise, FindTheMistake):
        return exercise.trace, exercise.solve()["step"]
    assert isinstance(exercise, Traced)
    return exercise, name
