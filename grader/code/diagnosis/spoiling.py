"""Run the solution again, with wrong values in place of some of its quantities."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.diagnosis.mistakes.rows import Change
from backprop_kit.grader.code.diagnosis.recognition.operations import Operation, Quantity, Value
from backprop_kit.grader.code.diagnosis.recognition.tracing import SourcePlace, Watcher

# What a row raises at a quantity that lacks a part which it needs. It does not apply there.
LACKING = (AttributeError, LookupError, TypeError)


class QuantityView:
    """A quantity as a row sees it: its parts are attributes, with their numbers in some run."""

    def __init__(self, quantity: Quantity, read: Callable[[Value], Any]) -> None:
        self.role, self.f = quantity.role, quantity.f
        self.bias, self.hidden = quantity.bias, quantity.hidden
        self.recorded, self._read = quantity.parts, read
        # The last wrong value of its like, and the first that this epoch had.
        self.value = self.earlier = self.first = read(quantity.value)

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := self._resolved(self.recorded[name]))
        return found

    def _resolved(self, part: Any) -> Any:
        if isinstance(part, dict):
            return {name: self._resolved(item) for name, item in part.items()}
        return self._read(part) if isinstance(part, Value) else part


def _values_in(parts: Mapping[Any, Any]) -> Iterator[Value]:
    for part in parts.values():
        if isinstance(part, dict):
            yield from _values_in(part)
        elif isinstance(part, Value):
            yield part


class SpoiltTogether:
    """Quantities that go wrong together."""

    def __init__(self, quantities: Sequence[Quantity]) -> None:
        self.at = {quantity.value.operation: quantity for quantity in quantities}
        self.places = {operation.place for operation in self.at}

    @cached_property
    def places_of_parts(self) -> set[int]:
        return {v.operation.place for q in self.at.values() for v in _values_in(q.parts)}


class Spoiling(NamedTuple):
    """A change to some quantities, wherever one graded function comes to them."""

    function: str
    change: Change
    scope: SpoiltTogether


class RightRun:
    """The recorded operations, as they stand for those of another run, which may be longer."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._by_turn = {(op.place, op.call, op.turn): op for op in operations}
        self._latest: dict[Hashable, Operation] = {}
        self._indices: dict[int, list[int]] = defaultdict(list)
        for op in operations:
            self._latest |= dict.fromkeys(self._keys(op.place, op.call, op.shapes), op)
            self._indices[op.place].append(op.index)

    @staticmethod
    def _keys(place: int, call: Hashable, shapes: Hashable) -> list[Hashable]:
        """From the closest likeness to the loosest."""
        return [(place, call, shapes), (place, shapes), place]

    def twin(self, place: int, call: Hashable, turn: int, operands: Sequence[Any]) -> Operation:
        if same := self._by_turn.get((place, call, turn)):
            return same
        keys = self._keys(place, call, Operation.shapes_of(operands))
        return next(self._latest[key] for key in keys if key in self._latest)

    def turns_since(self, earlier: Operation, now: Operation) -> int:
        """How often the place of the one had been come to again, by the time of the other."""
        indices = self._indices[earlier.place]
        return bisect(indices, now.index) - bisect(indices, earlier.index)


class WrongRun(Watcher):
    def __init__(self, spoilings: Sequence[Spoiling], right: RightRun, most_passes: int) -> None:
        super().__init__()
        self._spoilings, self._right, self._most_passes = spoilings, right, most_passes
        self._spoilt = {place for spoiling in spoilings for place in spoiling.scope.places}
        self.places = self._spoilt.union(*(each.scope.places_of_parts for each in spoilings))
        # For each place, the operands and then the result of each of its turns.
        self._history: dict[int, list[list[Any]]] = defaultdict(list)
        self._turns: Counter[int] = Counter()
        self._earlier: dict[Hashable, Any] = {}
        self._first: dict[Hashable, Any] = {}

    def begin(self, names: Mapping[str, Any]) -> None:
        super().begin(names)
        self._turns.clear()
        self.passes = 0

    def next_pass(self) -> None:
        super().next_pass()
        if self.passes > self._most_passes:
            raise TimeoutError("with this mistake, the solution does not stop")

    def operate(
        self, place: SourcePlace, kind: str, function: Callable[..., Any], operands: Sequence[Any]
    ) -> Any:
        if kind == "copy" or not self.functions:
            return function(*operands)
        self._history[place.number].append(values := [*operands, None])
        due = self._due(place.number, operands) if place.number in self._spoilt else []
        for quantity, change in due:
            if quantity.value.position >= 0:
                values[quantity.value.position] = self._wrong(quantity, change)
        values[-1] = function(*values[:-1])
        for quantity, change in due:
            if quantity.value.position < 0:
                values[-1] = self._wrong(quantity, change)
        return values[-1]

    def _due(self, place: int, operands: Sequence[Any]) -> list[tuple[Quantity, Change]]:
        twin = self._right.twin(place, self.call, self._turns[place], operands)
        self._turns[place] += 1
        return [
            (scope.at[twin], change)
            for function, change, scope in self._spoilings
            if twin in scope.at and function in self.functions
        ]

    def _read(self, now: Operation, value: Value) -> Any:
        history = self._history[value.operation.place]
        back = self._right.turns_since(value.operation, now)
        if value.operation.index > now.index or back >= len(history):
            return value.array  # it is yet to come, or from a call that this run has not made
        found = history[-1 - back][value.position]
        return np.asarray(found) if isinstance(found, list | tuple) else found

    def _wrong(self, quantity: Quantity, change: Change) -> Any:
        view = QuantityView(quantity, partial(self._read, quantity.value.operation))
        like = quantity.value.operation.place, getattr(view.value, "shape", ())
        view.earlier = self._earlier.get(like, 0)
        if quantity.role == "parameter":
            same = self.call, self.epoch, like, quantity.parts["origin"]
            view.first = self._first.setdefault(same, np.copy(view.value)[()])
        try:
            self._earlier[like] = wrong = change(view)
        except LACKING:
            return view.value
        except ValueError:
            if quantity.spare:
                return view.value
            raise
        return wrong
