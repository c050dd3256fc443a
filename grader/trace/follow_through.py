"""Following through must not be a way round the work.

An answer that follows from a wrong one earns if it shows work: if it lies well apart from what
doing nothing gives. One that shows nothing shares the fate of its skill. It earns if the student
has shown that skill elsewhere, in at least as many places as wrong answers have emptied.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from backprop_kit.grader.core.formula import Real
from backprop_kit.grader.mistakes.mistake import Mistake
from backprop_kit.grader.trace.graph import MAX_UNWRITTEN, Step
from backprop_kit.grader.trace.judging import Judge, Judged

# Well apart is more than so many units of the last digit, and than this share of the key's gap.
UNITS_APART, SHARE_APART = 4, 0.02
_CONSTANTS = (0, 1, -1)
_SIGMOID_OF_NOTHING = 0.5


class Copyable(NamedTuple):
    on_the_sheet: Real
    in_the_key: Real


def unearned(
    judge: Judge, answers: Sequence[Judged], named: Mapping[str, tuple[Mistake, ...]]
) -> set[str]:
    """The answers after a wrong one that show no work, and that their skill does not vouch for."""
    lucky = [answer.step for answer in answers if _may_be_luck(answer)]
    idle = _idle(judge, answers).union(lucky)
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


def _idle(judge: Judge, answers: Sequence[Judged]) -> set[Step]:
    """The steps whose answers could have been written without working."""
    idle = set()
    earlier = defaultdict[str, list[Copyable]](list)  # the answers so far of each role, by size
    for step, figure, *_ in answers:
        truth = judge.truth[step.name]
        free = [*(Copyable(c, c) for c in _CONSTANTS), *_inputs(judge, step)]
        if figure.exact:
            nothing = any(figure.value == value for value, _ in free)
        else:
            own, alike = Copyable(figure.value, truth), earlier[step.role]
            at = bisect_left(alike, own)
            free += [
                Copyable(_SIGMOID_OF_NOTHING, _SIGMOID_OF_NOTHING),
                *alike[max(at - 1, 0) : at + 1],
            ]
            least = UNITS_APART * figure.unit * 1.001
            nothing = any(
                abs(figure.value - value) <= max(least, SHARE_APART * abs(truth - in_key))
                for value, in_key in free
            )
            alike.insert(at, own)
        if nothing or step.discrete:
            idle.add(step)
    return idle


def _inputs(judge: Judge, step: Step) -> Iterator[Copyable]:
    """The givens and the student's own figures that a step is worked from."""
    graph, truth = judge.graph, judge.truth
    for name in graph.behind([step.name], judge.readings, MAX_UNWRITTEN):
        for parent in graph.steps[name].parents:
            if parent in judge.readings:
                yield Copyable(judge.readings[parent].value, truth[parent])
            elif parent not in graph.steps:
                yield Copyable(truth[parent], truth[parent])
