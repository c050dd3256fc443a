"""What scores in a quiz that marks each answer by itself, and whether that is fair."""

import math
from decimal import Decimal
from typing import NamedTuple

from backprop_kit.grader.core.blocks import Question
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


def target(exercise: Exercise, name: str, right: str) -> Target:
    """The printed answer, with a tolerance that takes in all that honest rounding gives."""
    value, allowance = Decimal(right), exercise.allowance(name)
    if not allowance:
        return Target(value, Decimal())
    trace, step = _behind(exercise, name)
    reach = allowance + abs(trace.truth[step] - float(value))
    tenths = trace.decimals + 1
    return Target(value, Decimal(math.ceil(reach * 10**tenths - 1e-6)).scaleb(-tenths))


def is_fair(exercise: Exercise) -> bool:
    """No known wrong value scores, whether it is given in full, rounded or cut; nor does a 0."""
    answers = exercise.solve()
    return all(
        not any(map(target(exercise, q.name, answers[q.name]).holds, _wrong(exercise, q)))
        for q in exercise.questions
        if q.form == "number"
    )


def _wrong(exercise: Exercise, question: Question) -> list[Decimal]:
    if not exercise.allowance(question.name):
        return [Decimal(trap.text) for trap in exercise.traps(question.name)]
    # Not `traps`, which leaves out just those values that are too near.
    trace, step = _behind(exercise, question.name)
    values = [float(v) for _, v in wrong_values(trace.graph, trace.truth, step, trace.wanted)]
    values += [0.0] * (abs(trace.truth[step]) > _NOISE)
    values += [exercise.figures[step]] if isinstance(exercise, FindTheMistake) else []
    scale = 10**trace.decimals
    return [
        Decimal(text)
        for value in values
        if abs(value - trace.truth[step]) < 1 + exercise.allowance(question.name)
        for cut in [int(value * scale) / scale]
        for text in (repr(value), spell(value, trace.decimals), spell(cut, trace.decimals))
    ]


def _behind(exercise: Exercise, name: str) -> tuple[Traced, str]:
    """The trace and the step that a rounded answer comes from."""
    if isinstance(exercise, FindTheMistake):
        return exercise.trace, exercise.solve()["step"]
    assert isinstance(exercise, Traced)
    return exercise, name
