"""The condition that a question's draws have to meet."""

import math
import operator
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula, Sum, Values
from backprop_kit.grader.exercises.custom.arrays import expand
from backprop_kit.grader.exercises.custom.grammar import MAX_LENGTH, read_tree
from backprop_kit.grader.exercises.custom.model import QuestionModel
from backprop_kit.grader.trace.graph import value_or_nan

_RELATIONS = {"<=": operator.le, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
_RELATIONS |= {"≤": operator.le, "≥": operator.ge, "=": operator.eq, "≠": operator.ne}
_RELATIONS |= {"<": operator.lt, ">": operator.gt}


class Requirement(NamedTuple):
    relation: Callable[[float, float], bool]
    difference: Formula  # of its two sides

    def holds(self, values: Values) -> bool:
        """Float noise decides nothing, and what is undefined does not hold."""
        difference = value_or_nan(self.difference, values)
        return not math.isnan(difference) and self.relation(round(difference, 9), 0)


Condition = list[list[Requirement]]  # all of any one list have to hold


def read_condition(text: str, model: QuestionModel) -> Condition:
    """Comparisons joined by `and` and `or`. One on arrays has to hold for every entry."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"this is longer than {MAX_LENGTH} characters; shorten it")
    if not text:
        return [[]]
    return [
        [each for test in re.split(r"\band\b", either) for each in _comparisons(test, model)]
        for either in re.split(r"\bor\b", text)
    ]


def is_met(condition: Condition, values: Values) -> bool:
    return any(all(each.holds(values) for each in comparisons) for comparisons in condition)


def _comparisons(text: str, model: QuestionModel) -> Iterator[Requirement]:
    pieces = re.split(f"({'|'.join(_RELATIONS)})", text)
    if len(pieces) == 1 or any(side.count("(") != side.count(")") for side in pieces):
        raise ValueError('write comparisons with no brackets round them, as in "x != y and q > 0"')
    sides = [model.resolved(read_tree(side)) for side in pieces[::2]]
    for relation, (left, right) in zip(pieces[1::2], pairwise(sides), strict=True):
        for difference in expand(Sum((left, -right)), model.arrays).entries:
            yield Requirement(_RELATIONS[relation], difference)
