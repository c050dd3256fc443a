"""Settling the written numbers of one problem, by their ink and by what the graph explains.

The recogniser alone is wrong about one number in thirty that it is sure of. A misreading hardly
ever lands on a value that the graph explains, unless that value is a single character away. So
those are the readings that need a second witness: a later step, or the writer's other digits.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from backprop_kit.grader.core.numbers import read_number, spell
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.scans.reading import reasons
from backprop_kit.grader.scans.reading.ink import Ink
from backprop_kit.grader.scans.reading.later_steps import LaterSteps

# How likely a reading has to be: by itself, if it costs a mark, and if a later step bears it out.
CLEAR, CLEAR_IF_COSTLY, LIKELY = 0.5, 0.9, 0.1
POSSIBLE, SURE = 0.01, 0.999
# The more digits a number has, the less likely a slip is to be the one that looks right.
LONG, LONG_NEEDS = 4, 0.4
SPARE = 2  # so many decimals more than were asked for need no checking
HABIT = 3  # so many figures that are too short have not each lost a digit in the scan


def settle_figures(
    problem: Exercise, inks: Mapping[str, Ink], known: Mapping[str, str]
) -> dict[str, tuple[str, str]]:
    """For each ink its reading, and why that is doubtful or "". `known` are the other answers."""
    if not inks:
        return {}
    steps = problem.graph.steps if isinstance(problem, Traced) else {}
    chances = {name: by_value(ink.spellings, name in steps) for name, ink in inks.items()}
    likeliest = {name: next(iter(chances[name])) for name in inks}
    # Most answers are right, so the search starts from the true values that the ink makes likely.
    key = {name: value_of(text) for name, text in problem.solve().items()}
    true = {
        name: text
        for name in inks
        for text, chance in chances[name].items()
        if chance >= LIKELY and value_of(text) == key[name]
    }
    guess = _Guess(problem, {**known, **likeliest, **true})
    for name in problem.names():
        if name in inks:
            guess = guess.bettered(name, chances[name])
    doubts: dict[str, str] = {}
    for name in filter(inks.__contains__, problem.names()):
        doubt = inks[name].doubt or guess.doubt(name, chances[name], inks[name].is_usual)
        # A writer's 1 may be taken for a 7 twice over, and then seems to be carried.
        if not doubt and any(doubts.values()) and guess.may_be_true(name, chances[name]):
            doubt = reasons.UNCLEAR
        doubts[name] = doubt
    # A person is offered what the ink says, and not what the graph would like it to say.
    return {
        name: ((likeliest if doubts[name] else guess.written)[name], doubts[name]) for name in inks
    }


def by_value(spellings: Mapping[str, float], is_quantity: bool = True) -> dict[str, float]:
    """The likeliest first, with 0.5 and 0.50 as one reading under its likeliest spelling.

    Nobody begins a quantity with 05, so there the scan has lost a point. A class's code may.
    """
    spelt: dict[object, str] = {}
    chances = defaultdict[str, float](float)
    for text, chance in _likeliest_first(spellings).items():
        text = re.sub(r"^(-?0)(\d+)$", r"\1.\2", text) if is_quantity else text
        chances[spelt.setdefault(value_of(text), text)] += chance
    return _likeliest_first(chances)


def value_of(text: str) -> object:
    number = read_number(text)
    return number.value if number else text


def _likeliest_first(chances: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(chances.items(), key=lambda item: -item[1]))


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

    @cached_property
    def _key(self) -> dict[str, str]:
        return self.problem.solve()

    def bettered(self, name: str, chances: Mapping[str, float]) -> "_Guess":
        """With a less likely reading of a box, if that makes more sense than the likeliest."""
        if self.marks[name].full:
            return self
        first = self.written[name]
        for text in (text for text in chances if text != first):
            other = _Guess(self.problem, self.written | {name: text})
            if self.later.favouring(name, text, first):
                return other
            is_open = chances[text] >= POSSIBLE and not self.later.favouring(name, first, text)
            if is_open and other.is_explained(name):
                return other
        return self

    def is_explained(self, name: str) -> bool:
        mark = self.marks[name]
        if mark.verdict == "rounded":
            short = [m.written for m in self.marks.values() if m.verdict == "rounded"]
            return len(short) >= HABIT
        if mark.full:
            return True
        if mark.mistakes and name not in self.later.graph.steps:
            # A design's fault is named for a whole unit, whatever this one weight is.
            return any(wrong.text == mark.read for wrong in self.problem.wrong_answers(name))
        # A carried value that shows no work loses its mark, but it is no misreading.
        return bool(mark.mistakes) or value_of(mark.written) in self._right_answers(name, off=0)

    def doubt(self, name: str, chances: Mapping[str, float], is_usual: bool) -> str:
        text, mark, favouring = self.written[name], self.marks[name], self.later.favouring
        rivals = [other for other in chances if other != text]
        if not self._is_clear(name, chances):
            return reasons.UNCLEAR
        if not self.is_explained(name):
            return reasons.UNEXPLAINED
        if any(not self.marks[n].full for other in rivals for n in favouring(name, other, text)):
            return reasons.CONTRADICTED
        if self._runs_on(name):
            return reasons.RUNS_ON
        if self._is_in_a_faulty_design(name):
            return reasons.FAULTY_DESIGN
        is_sure = is_usual and chances[text] >= SURE  # of its digits, but not of its sign or point
        for value, right in ({} if mark.score else self._right_answers(name)).items():
            is_near = value != value_of(text) and _one_character_apart(text, right)
            is_told_apart = is_sure and _layout(text) == _layout(right)
            if is_near and not (is_told_apart or favouring(name, text, right)):
                return reasons.NEARLY_RIGHT
        return ""

    def may_be_true(self, name: str, chances: Mapping[str, float]) -> bool:
        """Whether a box that is not read as the true value has that among its other readings."""
        is_other = self.marks[name].verdict != "correct"
        rivals = (text for text in chances if text != self.written[name])
        possible = (value_of(text) for text in rivals if chances[text] >= POSSIBLE)
        return is_other and value_of(self._key[name]) in possible

    def _is_clear(self, name: str, chances: Mapping[str, float]) -> bool:
        text, is_right = self.written[name], self.marks[name].full
        rival = next((other for other in chances if other != text), "")
        needed = CLEAR if is_right else CLEAR_IF_COSTLY
        if rival.lstrip("-") == text.lstrip("-"):  # who leaves a minus out may yet go on with it
            return chances[text] >= needed
        if self.later.favouring(name, text, rival):
            needed = LIKELY
        if is_right and sum(map(str.isdigit, text)) >= LONG:
            needed *= LONG_NEEDS
        return chances[text] >= needed

    def _runs_on(self, name: str) -> bool:
        """Whether a long figure ends in digits that are not its own, such as a second answer's."""
        number, asked = read_number(self.written[name]), read_number(self._key[name])
        if not (number and asked) or number.decimals <= asked.decimals + SPARE:
            return False
        gaps = [abs(number.value - value) for value in (float(asked.value), *self._worked(name))]
        return min(gaps) > 2 * 10.0**-number.decimals

    def _is_in_a_faulty_design(self, name: str) -> bool:
        """Numbers with no graph are marked together, so misreading one may cost another's mark."""
        numbers = (q.name for q in self.problem.questions if q.form == "number" and q.name != name)
        others = (self.marks[other] for other in numbers if other in self.marks)
        return not self.later.graph.steps and not all(mark.full for mark in others)

    def _worked(self, name: str) -> list[float]:
        """A step's true value and its carried one; nothing for an answer that is no step."""
        if isinstance(self.problem, Traced) and name in self.later.workings:
            return [float(self.problem.truth[name]), self.later.worked(name)]
        return []

    def _right_answers(self, name: str, off: int = 1) -> dict[object, str]:
        """By their values: the true and the carried one, and those that are so many units `off`."""
        problem, values = self.problem, self._worked(name)
        if not (isinstance(problem, Traced) and values):
            return {value_of(self._key[name]): self._key[name]}
        step = off * self.later.unit if problem.allowance(name) else 0
        texts = (problem.typed(name, value + by) for value in values for by in (0, -step, step))
        return {value_of(text): text for text in texts}


def _one_character_apart(one: str, other: str) -> bool:
    """Whether adding, dropping or changing a character turns one number into the other."""
    first, second = read_number(one), read_number(other)
    if first and second:
        decimals = max(first.decimals, second.decimals)
        if _one_edit(spell(first.value, decimals), spell(second.value, decimals)):
            return True
    # A speck before a digit is read as a point with a 0 before it.
    return _one_edit(one, other) or _one_edit(_without_zero(one), _without_zero(other))


def _layout(text: str) -> str:
    return re.sub(r"\d", "0", text)


def _without_zero(text: str) -> str:
    return re.sub(r"^(-?)0\.", r"\1.", text)


def _one_edit(one: str, other: str) -> bool:
    while one and one[0] == other[:1]:
        one, other = one[1:], other[1:]
    return one[1:] in (other, other[1:]) or one == other[1:]
