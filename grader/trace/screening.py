"""Whether a variant is fair: does each mistake give a value that the marker can tell apart?

Each way of making a mistake must move some answer by MARGIN units, and each mistake must do so at
SHARE_SHOWN of the steps where it can be made. At some step it must lie as far from every other
mistake, unless the two give the very same values.
"""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

from backprop_kit.grader.core.formula import Real, Values
from backprop_kit.grader.mistakes.wrong_rules import unscreened
from backprop_kit.grader.trace.graph import Graph, WrongWorking

# In units of the last digit. The marker allows one, the student's rounding takes another, and
# rounded steps on the way move both the right and the wrong value by up to one each.
MARGIN = 4
SHARE_SHOWN = 0.7  # of the steps at which a mistake can be made
_SAME = 1e-12


class Screening(NamedTuple):
    shown: set[str]  # mistakes that some answer reveals
    hidden: set[str]  # those that change answers, but by too little
    confused: set[tuple[str, str]]  # pairs that no answer tells apart, for want of digits
    twins: set[tuple[str, str]]  # pairs that give the very same values

    def unclear(self, targets: Collection[str] = ()) -> set[str]:
        """The mistakes that make the variant unfair."""
        passed_over = unscreened(targets)
        confused = {id for id, other in self.confused if other not in passed_over}
        return (self.hidden | confused) - passed_over


def wrong_values(
    graph: Graph, truth: Values, name: str, asked: Collection[str]
) -> Iterator[tuple[WrongWorking, Real]]:
    """What each wrong working gives for an answer, when all before it is right."""
    values = dict(truth)
    for working in graph.wrong_workings(name, asked):
        try:
            for step, rule, _ in working.steps:
                values[step] = rule.value(values)
            if abs(values[name] - truth[name]) > _SAME and math.isfinite(values[name]):
                yield working, values[name]
        except (ArithmeticError, ValueError):
            pass  # a division by zero: nobody hands that in
        for step, _, _ in working.steps:
            values[step] = truth[step]


def screen(graph: Graph, truth: Values, ask: Collection[str], digits: int) -> Screening:
    asked = set(ask)
    places: Counter[str] = Counter()
    showings: Counter[str] = Counter()
    habits: dict[tuple[str, Hashable], bool] = {}
    rivals: dict[str, set[str]] = {}  # the mistakes that come close to one wherever it shows
    alike: dict[str, set[str]] = {}
    for name in ask:
        margin = MARGIN * 10.0**-digits if isinstance(truth[name], float) else _SAME
        found = [
            (s.mistake.id, s.way, float(v)) for s, v in wrong_values(graph, truth, name, asked)
        ]
        right = float(truth[name])
        for id, way, value in found:
            shows = abs(value - right) >= margin
            places[id] += 1
            showings[id] += shows
            habits[id, way] = shows or habits.get((id, way), False)
            if shows and rivals.get(id, True):
                near = {other for other, _, v in found if abs(v - value) < margin} - {id}
                same = {other for other, _, v in found if abs(v - value) <= _SAME} - {id}
                rivals[id] = rivals.get(id, near) & near
                alike[id] = alike.get(id, same) & same
    hidden = {id for (id, _), shows in habits.items() if not shows}
    hidden |= {id for id in places if showings[id] < SHARE_SHOWN * places[id]}
    twins = {(id, other) for id in alike for other in alike[id]}
    confused = {(id, other) for id in rivals for other in rivals[id]} - twins
    return Screening(set(rivals), hidden, confused, twins)
