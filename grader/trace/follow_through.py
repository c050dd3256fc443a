"""Following through must not be a way round the work.

An answer that follows from a wrong one earns if it shows work: if it lies well apart from what
doing nothing gives. One that shows nothing shares the fate of its skill. It earns if the student
has shown that skill elsewhere, in at least as many places as wrong answers have emptied.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from backprop_kit.grader.core.formula import Real
from backprop_kit.grader.mistakes.mistake import Mistake
from backprop_kit.grader.trace.graph import MAX_UNWRITTEN, Step
from backprop_kit.grader.trace.judging import Judge, Judged

# Well apart is more than so many units of the last digit, and than this share of the true distance.
UNITS_APART, SHARE_APART = 4, 0.02
_CONSTANTS = (0, 1, -1)
_SIGMOID_OF_NOTHING = 0.5


def unearned(
    judge: Judge, answers: Sequence[Judged], named: Mapping[str, tuple[Mistake, ...]]
) -> set[str]:
    """The carried answers that show no work, and that their skill does not vouch for."""
    idle = _idle(judge, answers)
    # Working by a wrong rule is still working.
    worked = [a for a in answers if a.verdict != "wrong" or named[a.step.name]]
    shown = _places(a.step for a in worked if a.step.name not in idle)
    empty = [a.step for a in answers if a.verdict == "carried" and a.step.name in idle]
    dodged = {step for step in empty if judge.astray[step.name] >= step.turn}  # in its own row
    dodges = _places(dodged)
    showable = {answer.step.skill for answer in answers if not answer.step.discrete}
    return {
        step.name
        for step in empty
        if step.skill in showable
        and len(shown[step.skill]) < (len(dodges[step.skill]) if step in dodged else 1)
    }


def _places(steps: Iterable[Step]) -> defaultdict[str, set[Hashable]]:
    """Where each skill's steps stand. A place is one neuron at one presentation."""
    places = defaultdict[str, set[Hashable]](set)
    for step in steps:
        places[step.skill].add((step.turn, step.site.l, step.site.i) if step.site else step.name)
    return places


def _idle(judge: Judge, answers: Sequence[Judged]) -> set[str]:
    """The answers that could have been written without working."""
    idle = set()
    earlier = defaultdict[str, list[Real]](
        list
    )  # the figures so far of each role, in order of size
    for step, figure, *_ in answers:
        free = [*_CONSTANTS, *_inputs(judge, step)]
        if figure.exact:
            nothing = figure.value in free
        else:
            at = bisect_left(earlier[step.role], figure.value)
            free += [_SIGMOID_OF_NOTHING, *earlier[step.role][max(at - 1, 0) : at + 1]]
            truth, least = judge.truth[step.name], UNITS_APART * figure.unit * 1.001
            nothing = any(
                abs(figure.value - value) <= max(least, SHARE_APART * abs(truth - value))
                for value in free
            )
            insort(earlier[step.role], figure.value)
        if nothing or step.discrete:
            idle.add(step.name)
    return idle


def _inputs(judge: Judge, step: Step) -> Iterator[Real]:
    """The givens and the student's own figures that a step is worked from."""
    graph = judge.graph
    for name in graph.behind([step.name], judge.readings, MAX_UNWRITTEN):
        for parent in graph.steps[name].parents:
            if parent in judge.readings:
                yield judge.readings[parent].value
            elif parent not in graph.steps:
                yield judge.truth[parent]
