"""Run the solution again, with wrong values in place of some of its quantities."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.mistakes.rows import Change
from backprop_kit.grader.code.diagnosis.recognition.operations import Operation, Quantity, Value
from backprop_kit.grader.code.diagnosis.recognition.tracing import SourcePlace, Watcher

# What a row raises at a quantity that lacks a part which it needs. It does not apply there.
LACKING = (AttributeError, LookupError, TypeError)


def view_of(quantity: Quantity, read: Callable[[Value], Any]) -> SimpleNamespace:
    """A quantity as a row sees it."""

    def resolved(parts: Mapping[str, Any]) -> dict[str, Any]:
        found = dict(parts)
        for name, part in parts.items():
            if type(part) is Value:
                found[name] = read(part)
            elif type(part) is dict:
                found[name] = resolved(part)
        return found

    value = read(quantity.value)
    own = vars(quantity) | {
        "value": value,
        "earlier": value,
        "first": value,
        "right": quantity.parts,
    }
    return SimpleNamespace(**own | resolved(quantity.parts))


class Spoiling:
    """A change to some quantities, wherever one graded function comes to them."""

    def __init__(self, function: str, change: Change, chosen: Sequence[Quantity]) -> None:
        self.function, self.change = function, change
        self.at = {quantity.value.operation: quantity for quantity in chosen}
        self.places = {operation.place for operation in self.at}


class Twins:
    """Which recorded operation stands for one of another run, which may go on for longer."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._by_turn = {(op.place, op.call, op.turn): op for op in operations}
        self._latest: dict[Hashable, Operation] = {}
        for op in operations:
            for key in self._keys(op.place, op.call, op.shapes):
                self._latest[key] = op

    @staticmethod
    def _keys(place: int, call: Hashable, shapes: Hashable) -> list[Hashable]:
        """From the closest likeness to the loosest."""
        return [(place, call, shapes), (place, shapes), place]

    def find(self, place: int, call: Hashable, turn: int, operands: Sequence[Any]) -> Operation:
        if same := self._by_turn.get((place, call, turn)):
            return same
        keys = self._keys(place, call, Operation.shapes_of(operands))
        return next(self._latest[key] for key in keys if key in self._latest)


class WrongRun(Watcher):
    def __init__(self, spoilings: Sequence[Spoiling], twins: Twins, most: int) -> None:
        """`most` limits the operations of one call."""
        super().__init__()
        self._spoilings, self._twins, self._most = spoilings, twins, most
        self._places = {place for spoiling in spoilings for place in spoiling.places}
        self._history: list[list[Any]] = []  # each operation's operands, and then its result
        self._limit = most
        self._turns: Counter[int] = Counter()
        self._earlier: dict[Hashable, Any] = {}  # the last wrong value of each place and shape
        self._first: dict[Hashable, Any] = {}  # each parameter, as its epoch first used it

    def begin(self, names: Mapping[str, Any]) -> None:
        super().begin(names)
        self._turns.clear()
        self._limit = len(self._history) + self._most

    def operate(
        self, place: SourcePlace, kind: str, function: Callable[..., Any], operands: Sequence[Any]
    ) -> Any:
        if kind == "copy" or not self.functions:
            return function(*operands)
        if len(self._history) > self._limit:
            raise TimeoutError("with this mistake, the solution does not stop")
        self._history.append(values := [*operands, None])
        if place.number not in self._places:
            values[-1] = function(*operands)
            return values[-1]
        due = self._due(place.number, operands)
        for quantity, change in due:
            if quantity.value.position >= 0:
                values[quantity.value.position] = self._wrong(quantity, change)
        values[-1] = function(*values[:-1])
        for quantity, change in due:
            if quantity.value.position < 0:
                values[-1] = self._wrong(quantity, change)
        return values[-1]

    def _due(self, place: int, operands: Sequence[Any]) -> list[tuple[Quantity, Change]]:
        twin = self._twins.find(place, self.call, self._turns[place], operands)
        self._turns[place] += 1
        running = (spoiling for spoiling in self._spoilings if spoiling.function in self.functions)
        return [(spoiling.at[twin], spoiling.change) for spoiling in running if twin in spoiling.at]

    def _wrong(self, quantity: Quantity, change: Change) -> Any:
        now = quantity.value.operation.index

        def read(value: Value) -> Any:
            back = now - value.operation.index
            if not 0 <= back < len(self._history):
                return value.array  # it is yet to come, or from a call that this run has not made
            found = self._history[-1 - back]
            found = found[value.position] if value.position < len(found) else value.array
            return np.asarray(found) if isinstance(found, list | tuple) else found

        view = view_of(quantity, read)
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
