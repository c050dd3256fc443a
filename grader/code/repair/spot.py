"""An expression at one moment of a run, and what may be added to it."""

import ast
import re
from collections.abc import Sequence
from typing import Any

from backprop_kit.grader.code.repair.routines import IT, Place
from backprop_kit.grader.code.repair.small_edits import Swaps, is_index
from backprop_kit.grader.code.repair.vocabulary import Scope, Shape, is_whole, shape_of

_PRODUCT = (ast.Mult, ast.Div, ast.USub)


class Spot:
    """An expression, and its value at one moment. That is None if it raised."""

    def __init__(self, place: Place, value: Any, scope: Scope, misshapen: bool) -> None:
        self.place, self.value, self.scope = place, value, scope
        self.misshapen = misshapen  # the function raises, or its result has another shape
        self.shape: Shape = shape_of(value) or ()
        self.is_quantity = shape_of(value) is not None and not (is_whole(value) and is_index(place))
        # A factor or a term need not be tried on each part of a product or a sum.
        is_count = is_whole(value) and bool(
            re.fullmatch(r"len\(.*\)|.*\.shape\[.*\]", place.source)
        )
        self.takes_factors = self.is_quantity and not is_count and not _is_part(place, _PRODUCT)
        self.takes_terms = self.is_quantity and not _is_part(place, (ast.Add, ast.Sub))
        # Something is more often missing from a whole formula than from one name in it.
        self.is_inner = isinstance(place.owner, ast.BinOp | ast.UnaryOp) and not self.takes_factors

    def times(self, cost: float, factors: Sequence[str], signs: str = "*") -> Swaps:
        if self.takes_factors:
            cost += surcharge(self.place)
            yield from ((cost, f"{IT} {s} ({factor})") for factor in factors for s in signs)

    def plus(self, cost: float, terms: Sequence[str]) -> Swaps:
        if self.takes_terms:
            cost += surcharge(self.place)
            yield from ((cost, f"{IT} {sign} {term}") for term in terms for sign in "+-")


def surcharge(place: Place) -> float:
    """A factor or a term is more often missing from a formula than from a mere mention."""
    is_formula = isinstance(place.node, ast.BinOp | ast.UnaryOp | ast.Call)
    return 0 if is_formula or isinstance(place.owner, ast.AugAssign) else 0.1


def _is_part(place: Place, operators: tuple[type, ...]) -> bool:
    owner = place.owner
    if isinstance(owner, ast.Attribute | ast.Subscript) and place.field == "value":
        return not (place.above and place.above.field == "func")
    return isinstance(owner, ast.BinOp | ast.UnaryOp) and isinstance(owner.op, operators)
