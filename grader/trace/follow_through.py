"""Following through must not be a way round the work.

An answer that follows from a wrong one earns if it shows work: if it lies well apart from what
doing nothing gives. One that shows nothing shares the fate of its skill. It earns if the student
has shown that skill elsewhere, in at least as many places as wrong answers have emptied.

Among a table's few small numbers, guesses often follow by luck. But a sheet with a single error
is no guesswork, so there an exact answer shows nothing only if it is 0 or a weight left as it was.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from backprop_kit.grader.core.formula import Call, Real, nodes
from backprop_kit.grader.mistakes.mistake import Mistake
from backprop_kit.grader.trace.graph import MAX_UNWRITTEN, Step
from backprop_kit.grader.trace.judging import Judge, Judged
from backprop_kit.grader.trace.spans import Figure

# Well apart is more than so many units of the last digit, and than this share of the key's gap.
UNITS_APART, SHARE_APART = 4, 0.02


class Copyable(NamedTuple):
    on_the_sheet: Real
    in_the_key: Real


_CONSTANTS = [Copyable(value, value) for value in (0, 1, -1)]
_SIGMOID_OF_NOTHING = Copyable(0.5, 0.5)


def unearned(
    judge: Judge, answers: Sequence[Judged], named: Mapping[str, tuple[Mistake, ...]]
) -> set[str]:
    """The answers after a wrong one that show no work, and that their skill does not vouch for."""
    one_error = len(named) <= 1  # it has an entry for each wrong answer
    lucky = [] if one_error else [answer.step for answer in answers if _may_be_luck(answer)]
    at_stake = {step.skill for step in lucky} | {
        a.step.skill for a in answers if a.verdict == "carried"
    }
    idle = _idle(judge, answers, at_stake, one_error).union(lucky)
    # Working by a wrong rule is still working.
    worked = (a.step for a in answers if a.verdict != "wrong" or named[a.step.name])
    shown = _places(step for step in worked if step not in idle)
    empty = [answer for answer in answers if answer.verdict == "carried" and answer.step in idle]
    dodged = _places([*lucky, *(answer.step for answer in empty if answer.after_wrong)])
    # Threshold outputs alone could never show a skill.
    showable = {answer.step.skill for answer in answers if not answer.step.discrete}

    def is_vouched_for(skill: str, places_needed: int) -> bool:
        return skill not in showable or len(shown[skill]) >= places_needed

    withheld = {
        step.name
        for step, after_wrong in ((answer.step, answer.after_wrong) for answer in empty)
        if not is_vouched_for(step.skill, len(dodged[step.skill]) if after_wrong else 1)
    }
    # A true value gets the benefit of the doubt once.
    return withheld | {
        step.name for step in lucky if not is_vouched_for(step.skill, len(dodged[step.skill]) - 1)
    }


def _may_be_luck(answer: Judged) -> bool:
    """Among a table's few small numbers, a guess after a wrong answer is often the true value."""
    return answer.verdict == "correct" and answer.figure.exact and answer.after_wrong


def _places(steps: Iterable[Step]) -> defaultdict[str, set[Hashable]]:
    """Where each skill's steps stand. A place is one neuron at one presentation."""
    places = defaultdict[str, set[Hashable]](set)
    for step in steps:
        places[step.skill].add((step.turn, step.site.l, step.site.i) if step.site else step.name)
    return places


def _idle(
    judge: Judge, answers: Sequence[Judged], skills: Collection[str], one_error: bool
) -> set[Step]:
    """The steps of these skills whose answers could have been written without working."""
    idle = set()
    earlier = defaultdict[str, list[Copyable]](list)  # the answers so far of each role, by size
    figures = {answer.step.name: answer.figure.value for answer in answers}
    for step, figure, *_ in answers:
        own, alike = Copyable(figure.value, judge.truth[step.name]), earlier[step.role]
        at = bisect_left(alike, own)
        if step.skill in skills:
            copies = list(_inputs(judge, step, figures))
            if not figure.exact:
                copies += alike[max(at - 1, 0) : at + 1]
            if judge.graph.free_form:
                free = _free_in_any_formula(step, own.in_the_key, copies)
            elif not figure.exact:
                free = [*_CONSTANTS, _SIGMOID_OF_NOTHING, *copies]
            else:
                free = [_unchanged(judge, step, figures)] if one_error else [*_CONSTANTS, *copies]
            if step.discrete or any(_is_near(figure, own.in_the_key, value) for value in free):
                idle.add(step)
        if not figure.exact:
            alike.insert(at, own)
    return idle


def _unchanged(judge: Judge, step: Step, figures: Mapping[str, Real]) -> Copyable:
    """What a step comes to if nothing happens: a weight stays as it was, and all else is 0."""
    if not (step.site and step.role == "new_w"):
        return Copyable(0, 0)
    true = judge.truth[step.site.w.name]
    return Copyable(figures.get(step.site.w.name, true), true)


def _free_in_any_formula(step: Step, truth: Real, copies: Iterable[Copyable]) -> list[Copyable]:
    """An instructor's question may have a skill in one step alone, so chance must not empty it.

    Where the key itself copies a value, that is the work. Only a function gives 1 or a half for
    nothing. And an answer has to be the free value itself, not just near it.
    """
    free = [0, *(c.on_the_sheet for c in copies if not math.isclose(c.in_the_key, truth))]
    if any(isinstance(node, Call) for node in nodes(step.rule)):
        free += 1, -1, 0.5
    return [Copyable(value, truth) for value in free]


def _is_near(figure: Figure, truth: Real, other: Copyable) -> bool:
    if figure.exact:
        return bool(figure.value == other.on_the_sheet)
    apart = max(UNITS_APART * figure.unit * 1.001, SHARE_APART * abs(truth - other.in_the_key))
    return bool(abs(figure.value - other.on_the_sheet) <= apart)


def _inputs(judge: Judge, step: Step, figures: Mapping[str, Real]) -> Iterator[Copyable]:
    """The givens and the student's own figures that a step is worked from."""
    graph, truth = judge.graph, judge.truth
    for name in graph.behind([step.name], figures, MAX_UNWRITTEN):
        for parent in graph.steps[name].parents:
            if parent in figures or parent not in graph.steps:
                yield Copyable(figures.get(parent, truth[parent]), truth[parent])
