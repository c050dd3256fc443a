"""Run the solution again, with wrong values in place of some of its quantities."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.recognition.operations import Quantity, Value
from backprop_kit.grader.code.diagnosis.recognition.tracing import SourcePlace, Watcher

Change = Callable[[Any], Any]


def view_of(quantity: Quantity, read: Callable[[Value], Any]) -> SimpleNamespace:
    """A quantity as a row sees it."""

    def resolved(part: Any) -> Any:
        if isinstance(part, Value):
            return read(part)
        if isinstance(part, dict):
            return {name: resolved(item) for name, item in part.items()}
        return list(map(resolved, part)) if isinstance(part, list) else part

    value = read(quantity.value)
    own = vars(quantity) | {"value": value, "earlier": value, "right": quantity.parts}
    return SimpleNamespace(**own | resolved(quantity.parts))


class Spoiling:
    """A change to some quantities, wherever one graded function comes to them."""

    def __init__(
        self, function: str, change: Change, chosen: Sequence[Quantity], throughout: Collection[int]
    ) -> None:
        """At the places `throughout` it acts on every turn, of which a wrong run may have more."""
        self.function, self.change = function, change
        self._at: dict[Hashable, Quantity] = {}
        for quantity in chosen:
            operation = quantity.value.operation
            self._at[operation.call, operation.place, operation.turn] = quantity
        last = {quantity.value.operation.place: quantity for quantity in chosen}
        self._always = {place: last[place] for place in throughout}
        self.places = last.keys()

    def quantity_at(self, call: Hashable, place: int, turn: int) -> Quantity | None:
        return self._at.get((call, place, turn)) or self._always.get(place)


class WrongRun(Watcher):
    def __init__(self, spoilings: Sequence[Spoiling], most: int) -> None:
        super().__init__()
        self._spoilings, self._most = spoilings, most
        self._places = {place for spoiling in spoilings for place in spoiling.places}
        self._history: list[list[Any]] = []  # each operation's operands, and then its result
        self._turns: Counter[Hashable] = Counter()
        self._earlier: dict[Hashable, Any] = {}  # the last wrong value of each place and shape

    def operate(
        self, place: SourcePlace, kind: str, function: Callable[..., Any], operands: Sequence[Any]
    ) -> Any:
        if kind == "copy" or not self.functions:
            return function(*operands)
        if len(self._history) > self._most:
            raise TimeoutError("with this mistake, the solution does not stop")
        self._history.append(values := [*operands, None])
        due = list(self._due(place.number)) if place.number in self._places else []
        for quantity, change in due:
            if quantity.value.position >= 0:
                values[quantity.value.position] = self._wrong(quantity, change)
        values[-1] = function(*values[:-1])
        for quantity, change in due:
            if quantity.value.position < 0:
                values[-1] = self._wrong(quantity, change)
        return values[-1]

    def _due(self, place: int) -> Iterator[tuple[Quantity, Change]]:
        turn = self._turns[self.call, place]
        self._turns[self.call, place] += 1
        for spoiling in self._spoilings:
            quantity = spoiling.quantity_at(self.call, place, turn)
            if quantity and spoiling.function in self.functions:
                yield quantity, spoiling.change

    def _wrong(self, quantity: Quantity, change: Change) -> Any:
        now = quantity.value.operation.index

        def read(value: Value) -> Any:
            back = now - value.operation.index
            if not 0 <= back < len(self._history):
                return value.array  # it is yet to come, or from a call that this run has not made
            found = self._history[-1 - back][value.position]
            return np.asarray(found) if isinstance(found, list | tuple) else found

        view = view_of(quantity, read)
        like = quantity.value.operation.place, np.shape(view.value)
        view.earlier = self._earlier.get(like, 0)
        self._earlier[like] = wrong = change(view)
        return wrong
