"""What scores in a quiz that marks each answer by itself, and whether that is fair."""

import math
from decimal import Decimal
from typing import NamedTuple

from backprop_kit.grader.core.numbers import spell
from backprop_kit.grader.exercises.exercise import Exercise

_NOISE = 1e-12


class Accepted(NamedTuple):
    """The numbers that score."""

    value: Decimal
    tolerance: Decimal

    def holds(self, value: Decimal) -> bool:
        return abs(value - self.value) <= self.tolerance

    def scaled(self, shift: int) -> "Accepted":
        """Multiplied by 10 to this power."""
        return Accepted(self.value.scaleb(shift), self.tolerance.scaleb(shift))

    @property
    def decimals(self) -> int:
        return len(f"{self.value:f}".partition(".")[2])


def targets(exercise: Exercise) -> dict[str, Accepted]:
    """Each number as it is printed, with a tolerance that takes in all honest rounding."""
    answers, found = exercise.solve(), {}
    for name in (question.name for question in exercise.questions if question.form == "number"):
        tolerance = Decimal()
        if allowance := exercise.allowance(name):
            right = exercise.unrounded(name)
            reach = allowance + abs(right.value - float(answers[name]))
            tenths = right.decimals + 1
            tolerance = Decimal(math.ceil(reach * 10**tenths - 1e-6)).scaleb(-tenths)
        found[name] = Accepted(Decimal(answers[name]), tolerance)
    return found


def is_fair(exercise: Exercise) -> bool:
    """No known wrong value scores, whether it is given in full, rounded or cut; nor does a 0."""
    return not any(
        target.holds(value)
        for name, target in targets(exercise).items()
        for value in _wrong(exercise, name, target)
    )


def _wrong(exercise: Exercise, name: str, target: Accepted) -> list[Decimal]:
    if not target.tolerance:
        return [Decimal(wrong.text) for wrong in exercise.wrong_answers(name)]
    # Not `wrong_answers`, which leaves out just those values that are too near.
    right = exercise.unrounded(name)
    values = right.wrong_values()
    if abs(right.value) > _NOISE:
        values.append(0.0)
    scale = 10**right.decimals
    return [
        Decimal(text)
        for value in values
        if abs(value - right.value) < 1 + target.tolerance
        for cut in [int(value * scale) / scale]
        for text in (repr(value), spell(value, right.decimals), spell(cut, right.decimals))
    ]
