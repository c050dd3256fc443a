"""Ways of making a mistake in code, and the models that say what each would return."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal, NamedTuple, Protocol

from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.probes import Probe

Homes = tuple[str, ...]  # graded functions

ENDLESS = "no limit"  # the point of a loop that ends only when its stop rule holds


def anywhere(_: object) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class WrongCode:
    """One way to make a mistake, and the graded functions in which it may be written."""

    mistake: str
    homes: Homes
    point: str  # what it replaces, in its model's terms
    change: Any = None  # none where the model only asks whether the point is wrong
    where: Callable[[Any], bool] = anywhere
    origin: Literal["model", "edit", "recognised"] = "model"
    number: int = field(default_factory=count().__next__)  # two at one point act in this order


WrongCodes = tuple[WrongCode, ...]


def written_in(homes: Homes, rows: Iterable[Any]) -> list[WrongCode]:
    """Wrong code from rows of a mistake, a point, and perhaps a change and a place."""
    return [WrongCode(mistake, homes, *rest) for mistake, *rest in rows]


def has(wrong: WrongCodes, point: str) -> bool:
    return any(code.point == point for code in wrong)


class Probed(Hashable, Protocol):
    """What a model needs of a `Task`."""

    name: str
    probes: Sequence[Probe]

    @property
    def scenario(self) -> object: ...

    @property
    def expected(self) -> list[Expected]: ...

    def solve(self, n: int, solution: Mapping[str, Any] | None = None) -> Expected: ...


class Model(NamedTuple):
    """An assignment's functions, each taking the wrong code to have before its own arguments."""

    wrong_codes: Sequence[WrongCode]
    functions: Mapping[str, Callable[..., Any]]

    def wrong_codes_of(self, task: Probed) -> list[WrongCode]:
        return list(self.wrong_codes)

    def predict(self, wrong: WrongCodes, task: Probed, n: int) -> Expected:
        return Expected(self.functions[task.name](wrong, *task.probes[n].args), task.probes[n])
