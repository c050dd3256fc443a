"""A question's givens: what each may be, and drawing one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct, field

from backprop_kit.grader.core.numbers import exactly
from backprop_kit.grader.exercises.custom.arrays import Shape, places
from backprop_kit.grader.exercises.custom.question import located
from backprop_kit.grader.files.records import record_of

Entries = tuple[float, ...]  # row by row
TINY = 1e-5
MAX_CHOICES = 1000
MOST_IN_A_RANGE = 10**12


class GivenTable(Struct, frozen=True):
    start: float | None = field(default=None, name="from")
    to: float | None = None
    step: Annotated[float, Meta(gt=0)] | None = None
    choose: list[Any] | None = None
    vector: list[float] | None = None
    shape: int | list[int] = []


class Grid(NamedTuple):
    start: Fraction
    step: Fraction
    length: int


@dataclass(frozen=True)
class Given:
    shape: Shape
    among: Grid | Sequence[Entries]  # single numbers are drawn afresh for each entry

    @property
    def varies(self) -> bool:
        return (self.among.length if isinstance(self.among, Grid) else len(self.among)) > 1

    @property
    def is_tiny(self) -> bool:
        """As the ε is that guards a division."""
        among = [] if isinstance(self.among, Grid) or self.shape else self.among
        return bool(among) and all(0 < entries[0] <= TINY for entries in among)

    def draw(self, rng: Random) -> Entries:
        size = math.prod(self.shape)
        if isinstance(grid := self.among, Grid):
            steps = (rng.randrange(grid.length) for _ in range(size))
            return tuple(float(grid.start + n * grid.step) for n in steps)
        entries: Entries = ()
        while len(entries) < size:
            entries += rng.choice(grid)
        return entries

    def written(self, entries: Entries) -> Any:
        """What a file has for this given, once it is drawn."""
        numbers = [int(entry) if entry.is_integer() else entry for entry in entries]
        if len(self.shape) == 2:
            width = self.shape[1]
            return [numbers[n : n + width] for n in range(0, len(numbers), width)]
        return {"vector": numbers} if self.shape else numbers[0]


def read_givens(table: Mapping[str, Any]) -> dict[str, Given]:
    givens = {}
    for name, written in table.items():
        with located(f"givens.{name}"):
            givens[name] = _read(written)
            places(givens[name].shape)
    return givens


def _read(written: Any) -> Given:
    if not isinstance(written, Mapping):
        is_choice = isinstance(written, list) and not any(isinstance(x, list) for x in written)
        return _choice(written if is_choice else [written], ())
    table = record_of(written, GivenTable)
    shape = (table.shape,) if isinstance(table.shape, int) else tuple(table.shape)
    match table:
        case GivenTable(float(start), float(end), step, None, None):
            return Given(shape, _grid(start, end, step))
        case GivenTable(None, None, None, list(choices), None):
            return _choice(choices, shape)
        case GivenTable(None, None, None, None, list(entries)):
            return _choice([entries], shape)
    raise ValueError("give a range, choose or vector, as in { from = 1, to = 2, step = 0.1 }")


def _grid(start: float, end: float, step: float | None) -> Grid:
    if step is None:
        raise ValueError("step is missing; add it, as in step = 0.1")
    if end < start:
        raise ValueError("from is above to; swap them")
    length = math.floor((exactly(end) - exactly(start)) / exactly(step)) + 1
    if length > MOST_IN_A_RANGE:
        raise ValueError("step is too fine to work by hand; raise it")
    return Grid(exactly(start), exactly(step), length)


def _choice(choices: Sequence[Any], shape: Shape) -> Given:
    if not 1 <= len(choices) <= MAX_CHOICES:
        raise ValueError(f"list from 1 to {MAX_CHOICES} values to choose from")
    shapes, among = zip(*(_array(choice) for choice in choices), strict=True)
    if len(set(shapes)) > 1 or (shape and shapes[0] not in ((), shape)):
        raise ValueError("its values differ in shape; make them alike")
    return Given(shape or shapes[0], among)


def _array(written: Any) -> tuple[Shape, Entries]:
    if not isinstance(written, list):
        return (), (record_of(written, float),)
    if not any(isinstance(row, list) for row in written):
        return (len(written),), tuple(record_of(written, list[float]))
    rows = record_of(written, list[list[float]])
    if len(set(map(len, rows))) > 1:
        raise ValueError("its rows differ in length; make them alike")
    return (len(rows), len(rows[0])), tuple(entry for row in rows for entry in row)


def varies(question: Mapping[str, Any]) -> bool:
    """Whether a question's table has a given to draw."""
    with located("givens"):
        table = record_of(question.get("givens", {}), dict)
    return any(given.varies for given in read_givens(table).values())
