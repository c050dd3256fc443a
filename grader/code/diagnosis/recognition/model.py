"""The model of an assignment that declares nothing: its own solution, with a quantity spoilt."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.diagnosis.clashes import clash_in
from backprop_kit.grader.code.diagnosis.recognition.operations import Quantity, Recorder
from backprop_kit.grader.code.diagnosis.recognition.paper_rules import Row
from backprop_kit.grader.code.diagnosis.recognition.reading import read_network
from backprop_kit.grader.code.diagnosis.recognition.spoiling import (
    Change,
    Spoiling,
    WrongRun,
    view_of,
)
from backprop_kit.grader.code.diagnosis.recognition.tracing import (
    TracedSolution,
    Watcher,
)
from backprop_kit.grader.code.diagnosis.recognition.wrong_values import rows_of
from backprop_kit.grader.code.diagnosis.wrong_code import Probed, WrongCode, WrongCodes
from backprop_kit.grader.mistakes.in_code import IN_COLUMNS

MOST_OPERATIONS = 400_000  # in trying all the wrong code of one function on one probe
MOST_TRIED = 16  # quantities on which a row has to show that it changes something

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
        self._costs: dict[str, int] = {}  # the operations that lead to each task's first result
        for n in range(max(len(task.probes) for task in tasks.values())):
            for task in (task for task in tasks.values() if n < len(task.probes)):
                before = 0 if task.scenario else recorder.count
                _solve(task, n, recorder, space)
                self._costs.setdefault(task.name, recorder.count - before + 1)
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
        """As many as can be tried in about a second, those of the widest scope first."""
        turns = Counter(op.place for op in self._operations if task.name in op.functions)
        ranked = []
        for role, quantities in self._by_role(task).items():
            rows = list(rows_of(role))
            for rank, chosen in enumerate(_scopes(quantities)):
                places = Counter(quantity.value.operation.place for quantity in chosen)
                throughout = [place for place, count in places.items() if count == turns[place]]
                for id, change in _telling(rows, chosen):
                    if id == "mean-twice" and not self._network.takes_means:
                        id = "mean-not-sum"
                    spoiling = Spoiling(task.name, change, chosen, throughout)
                    code = WrongCode(id, (task.name,), role, spoiling, origin="recognised")
                    ranked.append((rank, code))
        ranked.sort(key=lambda pair: pair[0])
        return [code for _, code in ranked[: MOST_OPERATIONS // self._costs[task.name]]]

    def _by_role(self, task: Probed) -> dict[str, list[Quantity]]:
        roles: dict[str, list[Quantity]] = defaultdict(list)
        for quantity in self.quantities_in(task.name):
            roles[quantity.role].append(quantity)
        if "new_w" in roles or any((right.flat % 1).any() for right in task.expected):
            return roles
        # Labels agree by chance, so only what bears directly on a threshold is tried for them.
        return {role: roles[role] for role in ("u", "test", "output") if role in roles}

    def _start(self, wrong: WrongCodes) -> tuple[Watcher, dict[str, Any]]:
        run = WrongRun([code.change for code in wrong], self._most)
        return run, self._solution.load(run)

    def predict(self, wrong: WrongCodes, task: Probed, n: int) -> Expected:
        return _solve(task, n, *(self._run if task.scenario else self._start)(wrong))


def _telling(rows: Sequence[Row], quantities: Sequence[Quantity]) -> Iterator[Row]:
    """The rows that change some of these quantities, less those that repeat another."""
    # A tie may be a single one of many tests.
    if len(quantities) > MOST_TRIED and quantities[0].role not in ("test", "output"):
        quantities = random.Random(0).sample(quantities, MOST_TRIED)
    views, seen = [view_of(q, lambda value: value.array) for q in quantities], set()
    for id, change in rows:
        if (effect := _effect(change, views)) and (id, effect) not in seen:
            seen.add((id, effect))
            yield id, change


def _solve(task: Probed, n: int, watcher: Watcher, space: Mapping[str, Any]) -> Expected:
    if not task.scenario:  # each probe is a run of its own
        watcher.restart((task.name, n))
    return task.solve(n, space)
