"""The record of a right run: each operation, its values, and where they came from and went."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from backprop_kit.grader.code.diagnosis.recognition.tracing import NUMERIC, SourcePlace, Watcher

# How many operations are recorded. A long training only repeats its first ones.
MOST_EPOCHS = 3
MOST_OF_A_CALL = 1000
MOST_OF_A_FUNCTION = 2500
LARGEST = 10_000  # entries of an array that is looked into


class _Whole(int):
    """Python shares its small integers, so that they could not be followed by their id."""


_OWN_OBJECTS: dict[type, Callable[[Any], Any]] = {int: _Whole, float: lambda number: number + 0.0}


@dataclass(eq=False)
class Value:
    """An operand of an operation, or at position -1 its result."""

    operation: "Operation"
    position: int
    array: Any
    source: "Operation | None" = None  # none if it was given, or kept from an earlier call
    # A setting is a lone number that the caller gave, such as a rate. A count is a whole number.
    sort: Literal["literal", "setting", "count", "data"] = "data"

    @cached_property
    def key(self) -> Hashable:
        return key_of(self.array)

    @property
    def is_kept(self) -> bool:
        """Whether it may be a parameter: it was given, and has at most been added to since."""
        unworked = not self.source or self.comes_from("add", "sub")
        return unworked and self.sort != "literal"

    @property
    def is_round(self) -> bool:
        """Whether it is a lone number with so few digits that others equal it by chance."""
        return not self.array.ndim and round(float(self.array), 3) == round(float(self.array), 9)

    @property
    def is_vector(self) -> bool:
        return bool(self.array.squeeze().ndim < 2)

    @property
    def is_squared(self) -> bool:
        kind = self.operation.kind
        return kind == "pow" or (kind == "mul" and self.partner.key == self.key)

    @property
    def partner(self) -> "Value":
        """The other operand."""
        return self.operation.operands[self is self.operation.operands[0]]

    def comes_from(self, *kinds: str) -> bool:
        return self.source is not None and self.source.kind in kinds

    def factors(self, depth: int = 4) -> list["Value"]:
        """What was multiplied to give it, but for signs and divisors."""
        if not (depth and self.source and self.comes_from("mul", "div", "neg")):
            return [self]
        operands = self.source.operands[: 1 if self.source.kind == "div" else 2]
        return [factor for operand in operands for factor in operand.factors(depth - 1)]


@dataclass(eq=False)
class Operation:
    index: int  # among those of its run
    place: int
    call: Hashable
    epoch: int
    turn: int  # how often this call had been at this place before
    functions: tuple[str, ...]  # those that were running, the outermost first
    kind: str
    sizes: tuple[int, ...]  # the lengths of the axes of its call's arguments
    shapes: Hashable  # of its operands
    operands: list[Value] = field(default_factory=list)
    users: list[Value] = field(default_factory=list)  # its result, as an operand of later ones
    result: Value = field(init=False)

    @staticmethod
    def shapes_of(operands: Sequence[Any]) -> Hashable:
        return tuple(getattr(operand, "shape", ()) for operand in operands)

    def behind(self, depth: int) -> list[Value]:
        """The values that it was worked from, the nearest first."""
        found, level = [], self.operands
        for _ in range(depth):
            found += level
            sources = dict.fromkeys(value.source for value in level if value.source)
            level = [operand for source in sources for operand in source.operands]
        return found


def key_of(array: Any) -> Hashable:
    """The same for the same numbers, in whatever shape."""
    numbers = array.ravel().tolist()
    return len(numbers), round(min(numbers), 9), round(max(numbers), 9), round(sum(numbers), 8)


def close(one: Any, other: Any) -> bool:
    """The first entries settle most cases, at a fraction of the cost."""
    if one.shape != other.shape or not abs(one.item(0) - other.item(0)) < 1e-9:
        return False
    return bool(np.abs(one - other).max() < 1e-9)


def _owner(value: Any) -> Any:
    """The array of which this is a view, or the last item of a list."""
    if isinstance(value, list | tuple) and value:
        return _owner(value[-1])
    return value.base if isinstance(value, np.ndarray) and value.base is not None else value


def _contents(value: Any, depth: int = 3) -> Iterator[Any]:
    """An argument, and what it holds under names."""
    yield value
    inner = value if isinstance(value, dict) else getattr(value, "__dict__", None)
    if depth and isinstance(inner, dict):
        for item in inner.values():
            yield from _contents(item, depth - 1)


def _numbers(value: Any) -> Any:
    """A copy in floats, or None."""
    if not isinstance(value, (*NUMERIC, list, tuple)):
        return None
    try:
        array = np.array(value, float)
    except (TypeError, ValueError):
        return None
    return array if 0 < array.size <= LARGEST else None


class Recorder(Watcher):
    def __init__(self) -> None:
        super().__init__()
        self.operations: list[Operation] = []
        self.count = 0  # of all operations, recorded or not
        self.constants: list[Any] = []  # of the solution, among which there may be settings
        self._recorded: Counter[str] = Counter()
        self._forget({})

    def begin(self, names: Mapping[str, Any]) -> None:
        super().begin(names)
        self._forget(names)

    def _forget(self, names: Mapping[str, Any]) -> None:
        given = [*_contents(dict(names)), *self.constants]
        self._settings = {id(value): value for value in given if isinstance(value, float)}
        self._sizes = tuple(n for v in given if isinstance(v, np.ndarray) for n in v.shape)
        # The objects are kept, so that no other takes their id.
        self._sources: dict[int, tuple[Any, Operation | None]] = {}
        self._turns: Counter[int] = Counter()
        self._first = self.count

    def operate(
        self, place: SourcePlace, kind: str, function: Callable[..., Any], operands: Sequence[Any]
    ) -> Any:
        result = function(*operands)
        if not self.functions:
            return result
        if kind == "copy":
            self._made(result, self._source(operands[0]) if operands else None)
            return result
        if type(result) in _OWN_OBJECTS:
            result = _OWN_OBJECTS[type(result)](result)
        self.count += 1
        outermost = self.functions[0]
        if (
            self.epoch <= MOST_EPOCHS
            and self.count - self._first <= MOST_OF_A_CALL
            and self._recorded[outermost] < MOST_OF_A_FUNCTION
        ):
            self._recorded[outermost] += 1
            self._record(place, kind, operands, result)
        return result

    def _record(self, place: SourcePlace, kind: str, operands: Sequence[Any], result: Any) -> None:
        turn, running = self._turns[place.number], tuple(self.functions)
        self._turns[place.number] += 1
        sizes = self._sizes, Operation.shapes_of(operands)
        when = self.call, self.epoch, turn
        operation = Operation(self.count - 1, place.number, *when, running, kind, *sizes)
        for n, operand in enumerate(operands[: 1 if kind in ("sum", "mean") else 3]):
            if (array := _numbers(operand)) is not None:
                operation.operands.append(value := Value(operation, n, array))
                if n < len(place.literal) and place.literal[n]:
                    value.sort = "literal"
                elif id(operand) in self._settings:
                    value.sort = "setting"
                else:
                    value.source = self._source(operand)
                    value.sort = "count" if type(operand) in (int, _Whole) else "data"
        binary = kind in ("add", "sub", "mul", "div", "matmul", "compare")
        if (array := _numbers(result)) is None or len(operation.operands) < (2 if binary else 1):
            return
        operation.result = Value(operation, -1, array, operation)
        for value in operation.operands:
            if value.source:
                value.source.users.append(value)
        self.operations.append(operation)
        passed_on = operation.operands[0].source if kind == "branch" else None
        self._made(result, passed_on or operation)

    def _source(self, value: Any) -> Operation | None:
        return self._sources.get(id(_owner(value)), (None, None))[1]

    def _made(self, value: Any, source: Operation | None) -> None:
        self._sources[id(_owner(value))] = _owner(value), source


@dataclass(eq=False)
class Quantity:
    """A value of the solution that plays a known part in a network."""

    role: str
    value: Value
    # What its wrong versions are worked from. A Value stands for its like in the wrong run.
    parts: dict[str, Any] = field(default_factory=dict)
    f: str = ""  # the activation function of its layer
    bias: bool = False  # it belongs to a bias
    hidden: bool = False  # it belongs to a hidden layer
    spare: bool = False  # a loop works it out in its last turn too, where nothing needs it
