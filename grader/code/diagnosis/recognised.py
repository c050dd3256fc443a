"""The model of an assignment: its own solution, with a quantity, a loop or a call gone wrong."""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.assignment import functions_in
from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.diagnosis.mistakes import in_calls, in_learning, in_recall
from backprop_kit.grader.code.diagnosis.mistakes.from_paper import rows_from_paper
from backprop_kit.grader.code.diagnosis.mistakes.in_loops import rewritings
from backprop_kit.grader.code.diagnosis.mistakes.rows import Row
from backprop_kit.grader.code.diagnosis.recognition.operations import Quantity, Recorder
from backprop_kit.grader.code.diagnosis.recognition.reading import read_network
from backprop_kit.grader.code.diagnosis.recognition.tracing import TracedSolution, Watcher
from backprop_kit.grader.code.diagnosis.scopes import telling_rows
from backprop_kit.grader.code.diagnosis.spoiling import RightRun, Spoiling, WrongRun
from backprop_kit.grader.code.diagnosis.wrong_code import (
    CALL,
    ENDLESS,
    Probed,
    WrongCode,
    WrongCodes,
)
from backprop_kit.grader.code.namespaces import by_position, find_function, replace_function
from backprop_kit.grader.mistakes.in_code import IN_COLUMNS, PASSED_ON

MOST_OPERATIONS = 400_000  # in trying all the wrong code of one function on one probe
FEWEST_SIMPLE = 8  # numbers with few digits, by which a mistake in a loop is named
STARTING_A_SCENARIO = 300  # costs about as much as this many operations

# A helper that only works out one of these formulas may be passed the wrong thing, or be left out.
_FORMULAS = {"a", "output", "slope", "mask"}
_SETTINGS = {"rate", "momentum", "decay"}  # which a caller passes, or fails to
# These go wrong by the order of the steps, which is up to the function that joins them.
_OF_THE_ORDER = {"parameter", "back before an update", "path before an update"}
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
    "difference": "numerical gradient",
    "mean": "mean",
    "new_w": "update",
    "rate": "rate",
    "momentum": "momentum",
    "decay": "weight decay",
}


class WrongStatement(NamedTuple):
    line: int  # at which its function is defined
    number: int  # among its `rewritings`


class WrongCall(NamedTuple):
    function: str
    call: Callable[..., Any]


class RecognisedSolution:
    def __init__(self, source: str, filename: str, tasks: Mapping[str, Probed]) -> None:
        self._source, self._tasks, self._defined = source, tasks, functions_in(source)
        self._solution, recorder = TracedSolution(filename), Recorder()
        self._compiled = lru_cache(maxsize=64)(self._compile)
        space = self._solution.load(self._compiled(()), recorder)
        recorder.constants = [value for value in space.values() if isinstance(value, float)]
        self._costs: dict[tuple[str, int], int] = {}  # the operations that lead to each result
        self._unlike: set[str] = set()
        for n in range(max(len(task.probes) for task in tasks.values())):
            for task in (task for task in tasks.values() if n < len(task.probes)):
                before = -STARTING_A_SCENARIO if task.scenario else recorder.count
                if task.expected[n].differences(_solve(task, n, recorder, space)):
                    self._unlike.add(task.name)
                self._costs[task.name, n] = max(recorder.count - before, 1)
        self._right, self._most_passes = RightRun(recorder.operations), 3 * recorder.passes + 100
        self._operations, self._network = recorder.operations, read_network(recorder.operations)
        self._run, self._rows = lru_cache(maxsize=1)(self._start), cache(_rows_of)
        self._written_in = cache(self._find_wrong_codes)
        self.hints = IN_COLUMNS if self._network.has_columns else {}
        self._within: dict[str, list[Quantity]] = {name: [] for name in tasks}
        for quantity in self._network.quantities:
            for name in self._within.keys() & quantity.value.operation.functions:
                self._within[name].append(quantity)
        self._roles = {name: {q.role for q in found} for name, found in self._within.items()}
        self.pattern_counts = {
            name: {q.parts["P"] for q in found if q.parts.get("P")} - {1}
            for name, found in self._within.items()
        }

    def has(self, task: Probed) -> bool:
        return task.name not in self._unlike

    def recognised_in(self, name: str) -> list[str]:
        """Less what a line gives only now and then, which is by chance."""
        found = [q for q in self._within[name] if q.role in _WORDS]
        turns = Counter(op.place for op in self._operations if name in op.functions)
        fits = Counter((q.role, q.value.operation.place) for q in found)
        places = ((q, q.value.operation.place) for q in found)
        usual = (q for q, place in places if 4 * fits[q.role, place] > turns[place])
        return [*dict.fromkeys(f"{q.f} {_WORDS[q.role]}".strip() for q in usual)]

    def most_tries(self, task: Probed, n: int) -> int:
        # A scenario is mostly played to its first result.
        return MOST_OPERATIONS // self._costs[task.name, 0 if task.scenario else n]

    def wrong_codes_of(self, task: Probed, homes: Collection[str]) -> list[WrongCode]:
        own_first = sorted(homes, key=lambda home: (home != task.name, home))
        every = [code for home in own_first for code in self._written_in(task, home)]
        return sorted(every, key=lambda code: code.narrow)

    def _graded(self, functions: Sequence[str], task: Probed) -> list[str]:
        """Those of the running functions that are graded, from this task's inwards."""
        return [name for name in functions[functions.index(task.name) :] if name in self._tasks]

    def _home(self, q: Quantity, task: Probed) -> str:
        """The graded function in which a student would get a quantity wrong."""
        if q.role in _OF_THE_ORDER:
            return task.name
        graded = self._graded(q.value.operation.functions, task)
        is_formula = q.role in _FORMULAS and not self._roles[graded[-1]] & {"forward", "back"}
        return graded[-2:][0] if is_formula or q.role in _SETTINGS else graded[-1]

    def _find_wrong_codes(self, task: Probed, home: str) -> list[WrongCode]:
        roles: dict[str, list[Quantity]] = defaultdict(list)
        for q in (q for q in self._within[task.name] if self._home(q, task) == home):
            roles[q.role].append(q)
        seen, numbers = self._roles[task.name], np.concatenate([r.flat for r in task.expected])
        if "new_w" not in seen and not (numbers % 1).any():
            # Labels agree by chance, so only what bears directly on a threshold is tried for them.
            roles = {role: roles[role] for role in ("u", "test", "output") if role in roles}
        # Only the function's own calls are compared, if it is ever called from outside.
        called = any(q.value.operation.functions[0] == task.name for q in self._within[task.name])
        shows = partial(_is_within, task.name if called else "")
        found = [
            WrongCode(self._id(id, seen), (home,), role, Spoiling(task.name, change, scope), narrow)
            for role, alike in roles.items()
            for narrow, id, change, scope in telling_rows(self._rows(role), alike, shows)
        ]
        others = [*self._wrong_statements(task, home), *self._wrong_calls(task, home)]
        if len(numbers) < FEWEST_SIMPLE and np.allclose(numbers, numbers.round(3), 0, 1e-9):
            others = []  # a few weights on a coarse grid are where many ways of training end
        return [WrongCode(id, (home,), point, change) for id, point, change in others] + found

    def _id(self, id: str, roles: Collection[str]) -> str:
        """What a division by the number of patterns amounts to depends on where else one is."""
        if id in PASSED_ON and ("mean" in roles or not self._network.takes_means):
            id = PASSED_ON[id]
        return "mean-not-sum" if id == "mean-twice" and not self._network.takes_means else id

    def _wrong_statements(self, task: Probed, home: str) -> Iterator[tuple[str, str, object]]:
        updates = (q for q in self._within[task.name] if q.role == "new_w")
        training = {
            name: None
            for stack in dict.fromkeys(q.value.operation.functions for q in updates)
            for depth, name in enumerate(stack, 1)
            if task.name in stack[:depth] and self._graded(stack[:depth], task)[-1] == home
        }
        for function in (self._defined[name] for name in training if name in self._defined):
            for number, (id, _) in enumerate(rewritings(function)):
                id, point = ("stop-rule", id) if id == ENDLESS else (id, "statement")
                yield id, point, WrongStatement(function.lineno, number)

    def _wrong_calls(self, task: Probed, home: str) -> Iterator[tuple[str, str, object]]:
        quantities, rows = self._within[task.name], []
        own = [q for q in quantities if self._graded(q.value.operation.functions, task)[-1] == home]
        if any(q.role == "new_w" for q in own):
            rows += in_calls.of_updates(self._network.has_columns)
        if steps := {q.parts["step"] for q in own if q.role == "difference"}:
            rows += in_calls.of_differences(steps)
        return ((id, CALL, WrongCall(home, call)) for id, call in rows)

    def _compile(self, wrong: tuple[WrongStatement, ...]) -> Any:
        tree = ast.parse(self._source)
        defined = {n.lineno: n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)}
        for rewrite in [[*rewritings(defined[line])][number][1] for line, number in wrong]:
            rewrite()
        return self._solution.compile(tree)

    def _start(self, wrong: WrongCodes) -> tuple[Watcher, dict[str, Any]]:
        changes = [code.change for code in wrong]
        run = WrongRun(
            [c for c in changes if isinstance(c, Spoiling)], self._right, self._most_passes
        )
        statements = tuple(c for c in changes if isinstance(c, WrongStatement))
        space = self._solution.load(self._compiled(statements), run)
        for name, call in (c for c in changes if isinstance(c, WrongCall)):
            _wrap(space, name, call)
        return run, space

    def predict(self, wrong: WrongCodes, task: Probed, n: int) -> Expected:
        return _solve(task, n, *(self._run if task.scenario else self._start)(wrong))


def _is_within(outermost: str, q: Quantity) -> bool:
    return outermost in ("", q.value.operation.functions[0])


def _rows_of(role: str) -> list[Row]:
    return [*rows_from_paper(role), *(in_recall.ROWS | in_learning.ROWS).get(role, ())]


def _wrap(space: dict[str, Any], name: str, call: Callable[..., Any]) -> None:
    right = find_function(space, name)

    def wrong(*args: Any, **named: Any) -> Any:
        function, given = by_position(right, args, named)
        return call(function, list(given))

    replace_function(space, name, wrong)


def _solve(task: Probed, n: int, watcher: Watcher, space: Mapping[str, Any]) -> Expected:
    if not task.scenario:  # each probe is a run of its own
        watcher.restart((task.name, n))
    with np.errstate(all="ignore"):
        return task.solve(n, space)
