"""Name the mistakes that explain a function's wrong results."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from backprop_kit.grader.code.comparing import leaves
from backprop_kit.grader.code.diagnosis.search import Diagnoser, is_fixed_shape
from backprop_kit.grader.code.diagnosis.wrong_code import WrongCodes
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.sandbox.runner import Run
from backprop_kit.grader.code.verdicts import FunctionVerdict


def name_mistakes(
    function: FunctionVerdict, diagnoser: Diagnoser, found: Mapping[str, FunctionVerdict], run: Run
) -> None:
    task, results = function.task, function.results
    wrong = [n for n in function.wrong if not task.probes[n].extreme]
    uses = found.keys() & run.loaded.functions[task.name].uses
    # An earlier step that no known wrong code explained is most likely in this function too.
    pairs = not any(found[name].wrong and found[name].wrong_codes is None for name in task.helpers)
    for base in dict.fromkeys([function.inherited, ()]):
        if explanations := diagnoser.explanations(results, base, uses, pairs):
            function.wrong_codes = base + explanations[0]
            function.readings = _readings(explanations)
            return
    if any(helper.wrong for helper in function.faulty_helpers):
        return
    if task.scenario:
        return
    if _is_right_at_first(task, wrong[-1], run):
        function.readings = [("stale-value",)]
    elif not function.changed and _is_right_in_floats(task, wrong, run):
        function.readings = [("integer-dtype",)]
    elif is_fixed_shape(task, results, wrong):
        function.readings = [("fixed-shape",)]


def _readings(explanations: list[WrongCodes]) -> list[tuple[str, ...]]:
    """The shortest lists of mistakes. Where they agree on one, the rest of them is guesswork."""
    every = (tuple(dict.fromkeys(code.mistake for code in codes)) for codes in explanations)
    distinct = {frozenset(reading): reading for reading in every}
    fewest = min(map(len, distinct))
    readings = [ids for ids in distinct.values() if len(ids) == fewest]
    if agreed := frozenset.intersection(*map(frozenset, readings)):
        return [tuple(id for id in readings[0] if id in agreed)]
    return readings


def _is_right_at_first(task: Task, n: int, run: Run) -> bool:
    """Whether a call goes right in a fresh process, where no earlier call has left anything."""
    run.end()
    results = run.results(task.batch._replace(calls=task.batch.calls[n : n + 1]))
    return results is not None and not task.expected[n].differences(results[0])


def _is_right_in_floats(task: Task, wrong: list[int], run: Run) -> bool:
    calls = [task.probes[n].args for n in wrong]
    if not all(any(_is_integer(part) for _, part in leaves(args)) for args in calls):
        return False
    results = run.results(task.calls([_in_floats(args) for args in calls]))
    pairs = zip(wrong, results or (), strict=False)
    return bool(results) and not any(task.expected[n].differences(r) for n, r in pairs)


def _is_integer(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "i"


def _in_floats(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_in_floats, value))
    return value.astype(float) if _is_integer(value) else value
