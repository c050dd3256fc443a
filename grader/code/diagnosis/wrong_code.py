"""One way of making a mistake in code."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Protocol

from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.probes import Probe

ENDLESS = "no limit"  # the point of a loop that ends only when its stop rule holds
EDIT = "edit"  # of an instructor's own edit of the solution
CALL = "call"  # of a mistake that takes several calls of the solution to work out


@dataclass(frozen=True, eq=False)
class WrongCode:
    """One way to make a mistake, and the graded functions in which it may be written."""

    mistake: str
    homes: tuple[str, ...]
    point: str  # what it replaces: a quantity's role, a statement, or one of the above
    change: Any  # in its model's terms
    narrow: bool = False  # it spoils so few quantities that it is tried last, and in no pair
    number: int = field(default_factory=count().__next__)  # two at one point act in this order


WrongCodes = tuple[WrongCode, ...]


class Probed(Hashable, Protocol):
    """What a model needs of a `Task`."""

    name: str
    probes: Sequence[Probe]

    @property
    def scenario(self) -> object: ...

    @property
    def helpers(self) -> set[str]: ...

    @property
    def expected(self) -> list[Expected]: ...

    def solve(self, n: int, solution: Mapping[str, Any] | None = None) -> Expected: ...
