"""Settling the written numbers of one problem, by their ink and by what the graph explains.

The recogniser alone is wrong about one number in fifty that it is sure of. A misreading hardly ever
lands on a value that the graph explains, unless that value is a single character away. So those
are the readings that need a second witness, which is a later step.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from backprop_kit.grader.core.numbers import read_number, spell
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.scans.reading.ink import Ink
from backprop_kit.grader.scans.reading.later_steps import LaterSteps

CLEAR = 0.7  # the chance at which a reading stands by itself,
LIKELY = 0.2  # and at which it stands if a later step bears it out
POSSIBLE = 0.02  # the least chance of a reading that is offered as the best guess
HABIT = 3  # so many figures that are equally short have not each lost a digit in the scan

UNCLEAR = "The writing is not clear enough."
UNEXPLAINED = "As read, it would lose marks, and no known mistake gives this value."
NEARLY_RIGHT = "As read, it would lose marks, but it is one character from a right answer."
CONTRADICTED = "A later answer follows from another reading of this box."


def settle_figures(
    problem: Exercise, inks: Mapping[str, Ink], known: Mapping[str, str]
) -> dict[str, tuple[str, str]]:
    """For each ink its best reading, and why that is doubtful or "". `known` are other answers."""
    if not inks:
        return {}
    chances = {name: _by_value(ink.spellings) for name, ink in inks.items()}
    sheet = _Guess(problem, {**known, **{name: next(iter(c)) for name, c in chances.items()}})
    for name in problem.names():
        if name in inks:
            sheet = sheet.bettered(name, chances[name])
    return {
        name: (sheet.written[name], ink.doubt or sheet.doubt(name, chances[name]))
        for name, ink in inks.items()
    }


def _by_value(spellings: Mapping[str, float]) -> dict[str, float]:
    """The likeliest first, with .5, 0.5 and 0.50 as one reading under its likeliest spelling."""
    spelt: dict[object, str] = {}
    chances = Counter[str]()
    for text in sorted(spellings, key=spellings.__getitem__, reverse=True):
        number = read_number(text)
        chances[spelt.setdefault(number.value if number else text, text)] += spellings[text]
    return dict(chances.most_common())


class _Guess:
    """One reading of every box of a problem, with its marks."""

    def __init__(self, problem: Exercise, written: dict[str, str]) -> None:
        self.problem, self.written = problem, written

    @cached_property
    def marks(self) -> dict[str, Mark]:
        return {mark.name: mark for mark in self.problem.judge(self.written)}

    @cached_property
    def later(self) -> LaterSteps:
        return LaterSteps(self.problem, self.written)

    def bettered(self, name: str, chances: Mapping[str, float]) -> "_Guess":
        """With a less likely reading of a box, if that makes more sense than the likeliest."""
        if self.marks[name].full:
            return self
        first, *rivals = chances
        for text in rivals:
            other = _Guess(self.problem, self.written | {name: text})
            if self.later.favouring(name, first, text):
                continue
            if chances[text] >= POSSIBLE and other.is_explained(name):
                return other
            if self.later.favouring(name, text, first):
                return other
        return self

    def is_explained(self, name: str) -> bool:
        mark = self.marks[name]
        if mark.verdict == "rounded":
            short = [m.written for m in self.marks.values() if m.verdict == "rounded"]
            return len(short) >= HABIT
        if mark.mistakes and name not in self.later.graph.steps:
            # A design's fault is named for a whole unit, whatever this one weight is.
            return any(wrong.text == mark.read for wrong in self.problem.wrong_answers(name))
        return mark.full or bool(mark.mistakes)

    def doubt(self, name: str, chances: Mapping[str, float]) -> str:
        text = self.written[name]
        rivals = [other for other in chances if other != text]
        if chances[text] < LIKELY:
            return UNCLEAR
        if not self.is_explained(name):
            return UNEXPLAINED
        for other in rivals:
            if any(not self.marks[n].full for n in self.later.favouring(name, other, text)):
                return CONTRADICTED
        if chances[text] < CLEAR and not (rivals and self.later.favouring(name, text, rivals[0])):
            return UNCLEAR
        for right in [] if self.marks[name].score else self._right_answers(name):
            if _one_character_apart(text, right) and not self.later.favouring(name, text, right):
                return NEARLY_RIGHT
        return ""

    def _right_answers(self, name: str) -> list[str]:
        """The true value and the carried one, with what rounding may make of their last digits."""
        problem = self.problem
        if not isinstance(problem, Traced) or name not in self.later.workings:
            return [problem.solve()[name]]
        unit = self.later.unit if problem.allowance(name) else 0
        values = float(problem.truth[name]), self.later.worked(name)
        return [problem.typed(name, value + off) for value in values for off in (0, -unit, unit)]


def _one_character_apart(one: str, other: str) -> bool:
    """Whether adding, dropping or changing a character turns one number into the other."""
    first, second = read_number(one), read_number(other)
    if first and second:
        decimals = max(first.decimals, second.decimals)
        if _one_edit(spell(first.value, decimals), spell(second.value, decimals)):
            return True
    return _one_edit(one, other)


def _one_edit(one: str, other: str) -> bool:
    while one and one[0] == other[:1]:
        one, other = one[1:], other[1:]
    return one[1:] in (other, other[1:]) or one == other[1:]
