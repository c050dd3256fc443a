"""The model of an assignment that declares nothing: its own solution, with a quantity spoilt."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.diagnosis.clashes import clash_in
from backprop_kit.grader.code.diagnosis.recognition.operations import Quantity, Recorder, Value
from backprop_kit.grader.code.diagnosis.recognition.reading import read_network
from backprop_kit.grader.code.diagnosis.recognition.tracing import (
    SourcePlace,
    TracedSolution,
    Watcher,
)
from backprop_kit.grader.code.diagnosis.recognition.wrong_values import Row, rows_of
from backprop_kit.grader.code.diagnosis.wrong_code import Probed, WrongCode, WrongCodes
from backprop_kit.grader.mistakes.in_code import IN_COLUMNS

Change = Callable[[Any], Any]
MOST_TRIED = 12  # quantities on which a row has to show that it changes something

_WORDS = {
    "forward": "weighted sum",
    "u": "bias",
    "a": "activation",
    "test": "threshold",
    "output": "threshold",
    "e": "error",
    "slope": "slope",
    "mask": "relu slope",
    "back": "delta sent back",
    "path": "delta sent back",
    "gradient": "gradient",
    "mean": "mean",
    "new_w": "update",
    "rate": "rate",
    "momentum": "momentum",
    "decay": "weight decay",
}


def _view(quantity: Quantity, read: Callable[[Value], Any]) -> SimpleNamespace:
    """A quantity as a row sees it."""

    def resolved(part: Any) -> Any:
        if isinstance(part, Value):
            return read(part)
        if isinstance(part, dict):
            return {name: resolved(item) for name, item in part.items()}
        return list(map(resolved, part)) if isinstance(part, list) else part

    own = vars(quantity) | {"value": read(quantity.value), "right": quantity.parts}
    return SimpleNamespace(**own | resolved(quantity.parts))


class Spoiling:
    """A change to some quantities, wherever one graded function comes to them."""

    def __init__(
        self, function: str, change: Change, chosen: Sequence[Quantity], turns: Mapping[int, int]
    ) -> None:
        self.function, self.change = function, change
        self._at: dict[Hashable, Quantity] = {}
        for quantity in chosen:
            operation = quantity.value.operation
            self._at[operation.call, operation.place, operation.turn] = quantity
        # A wrong run may come to a place more often. That is clear where every turn is changed.
        counts = Counter(quantity.value.operation.place for quantity in self._at.values())
        self._always = {
            place: quantity
            for quantity in chosen
            if counts[place := quantity.value.operation.place] == turns[place]
        }
        self.places = counts.keys()

    def quantity_at(self, call: Hashable, place: int, turn: int) -> Quantity | None:
        return self._at.get((call, place, turn)) or self._always.get(place)


class WrongRun(Watcher):
    def __init__(self, spoilings: Sequence[Spoiling], most: int) -> None:
        super().__init__()
        self._spoilings, self._most = spoilings, most
        self._places = {place for spoiling in spoilings for place in spoiling.places}
        self._history: list[list[Any]] = []  # each operation's operands, and then its result
        self._turns: Counter[Hashable] = Counter()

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

        return change(_view(quantity, read))


def _scopes(quantities: Sequence[Quantity]) -> Iterable[tuple[Quantity, ...]]:
    """The sets of like quantities that one slip of the pen may spoil together."""
    groups: dict[Hashable, list[Quantity]] = defaultdict(list)
    for q in quantities:
        place, layer = q.value.operation.place, ("hidden", q.hidden)
        bias, lone = ("bias", q.bias), ("lone", not q.value.array.ndim)
        for group in ((), place, q.f, bias, lone, layer, (layer, bias)):
            groups[group].append(q)
    return dict.fromkeys(map(tuple, groups.values()))


def _effect(change: Change, views: Sequence[SimpleNamespace]) -> Hashable | None:
    """What a change makes of the right values; None if it applies to none or changes none."""
    effect: list[Hashable] = []
    changes = False
    for view in views:
        try:
            wrong = np.asarray(change(view), float)
        except ValueError as error:
            effect.append(str(error))
            changes = changes or bool(clash_in(str(error)))
            continue
        except Exception:  # the quantity lacks a part that the row needs
            return None
        effect.append((wrong.shape, wrong.round(9).tobytes()))
        changes = changes or effect[-1] != (view.value.shape, view.value.round(9).tobytes())
    return tuple(effect) if changes else None


class RecognisedSolution:
    def __init__(self, source: str, filename: str, tasks: Mapping[str, Probed]) -> None:
        self._solution, recorder = TracedSolution(source, filename), Recorder()
        space = self._solution.load(recorder)
        recorder.constants = [value for value in space.values() if isinstance(value, float)]
        for task in tasks.values():
            for n in range(len(task.probes)):
                _solve(task, n, recorder, space)
        self._operations, self._most = recorder.operations, 3 * recorder.count + 1000
        self._network = read_network(self._operations)
        self._run = lru_cache(maxsize=1)(self._start)
        self.hints = IN_COLUMNS if self._network.has_columns else {}
        self.pattern_counts = {
            name: {q.parts["P"] for q in self.quantities_in(name) if q.parts.get("P")} - {1}
            for name in tasks
        }

    def quantities_in(self, name: str) -> list[Quantity]:
        return [q for q in self._network.quantities if name in q.value.operation.functions]

    def recognised_in(self, name: str) -> list[str]:
        """What a function was seen to work out, in words."""
        found = self.quantities_in(name)
        return [
            *dict.fromkeys(f"{q.f} {_WORDS[q.role]}".strip() for q in found if q.role in _WORDS)
        ]

    def wrong_codes_of(self, task: Probed) -> list[WrongCode]:
        turns = Counter(op.place for op in self._operations if task.name in op.functions)
        roles: dict[str, list[Quantity]] = defaultdict(list)
        # Labels agree by chance, so only what bears directly on a threshold is tried for them.
        labels = not any((right.flat % 1).any() for right in task.expected)
        for quantity in self.quantities_in(task.name):
            if not labels or quantity.role in ("u", "test", "output") or self._learns(task):
                roles[quantity.role].append(quantity)
        codes = []
        for role, quantities in roles.items():
            rows = list(rows_of(role))
            for chosen in _scopes(quantities):
                for id, change in _telling(rows, chosen):
                    if id == "mean-twice" and not self._network.takes_means:
                        id = "mean-not-sum"
                    spoiling = Spoiling(task.name, change, chosen, turns)
                    codes.append(WrongCode(id, (task.name,), role, spoiling, origin="recognised"))
        return codes

    def _learns(self, task: Probed) -> bool:
        return any(quantity.role == "new_w" for quantity in self.quantities_in(task.name))

    def _start(self, wrong: WrongCodes) -> tuple[Watcher, dict[str, Any]]:
        run = WrongRun([code.change for code in wrong], self._most)
        return run, self._solution.load(run)

    def predict(self, wrong: WrongCodes, task: Probed, n: int) -> Expected:
        return _solve(task, n, *(self._run if task.scenario else self._start)(wrong))


def _telling(rows: Sequence[Row], quantities: Sequence[Quantity]) -> Iterator[Row]:
    """The rows that change some of these quantities, less those that repeat another."""
    # A tie may be a single one of many tests.
    step = (
        1 if quantities[0].role in ("test", "output") else math.ceil(len(quantities) / MOST_TRIED)
    )
    views, seen = [_view(q, lambda value: value.array) for q in quantities[::step]], set()
    for id, change in rows:
        if (effect := _effect(change, views)) and (id, effect) not in seen:
            seen.add((id, effect))
            yield id, change


def _solve(task: Probed, n: int, watcher: Watcher, space: Mapping[str, Any]) -> Expected:
    if not task.scenario:  # each probe is a run of its own
        watcher.restart((task.name, n))
    return task.solve(n, space)
