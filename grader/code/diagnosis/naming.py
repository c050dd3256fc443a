"""Name the mistakes that explain a function's wrong results."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from backprop_kit.grader.code.comparing import Expected, Result, as_array, leaves
from backprop_kit.grader.code.diagnosis.measuring import Measurement
from backprop_kit.grader.code.diagnosis.search import Diagnoser, is_fixed_shape
from backprop_kit.grader.code.diagnosis.wrong_code import EDIT, ENDLESS, WrongCodes
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.repair.vocabulary import in_floats
from backprop_kit.grader.code.sandbox.runner import Run
from backprop_kit.grader.code.verdicts import FunctionVerdict

_CAST_TO_INTEGERS = re.compile(r"Cannot cast ufunc .* from dtype\('float\d+'\) to dtype\('int")
MOST_RIVALS = 2
LARGE = 30  # a net input at which a sigmoid is 1 to within rounding
# Each of these says no more than any other mistake that gives the same numbers.
_VAGUE = {"sign-flipped", "wrong-count", "activation-skipped", "broadcast"}


def name_mistakes(
    function: FunctionVerdict, diagnoser: Diagnoser, found: Mapping[str, FunctionVerdict], run: Run
) -> None:
    task = function.task
    uses = found.keys() & run.loaded.functions[task.name].uses
    if _explain(function, diagnoser, uses, pairs=False):
        return
    wrong = [n for n in function.wrong if not task.probes[n].extreme]
    is_alone = not any(helper.wrong for helper in function.faulty_helpers)
    measurement = Measurement(task, function.results, wrong)
    evident = measurement.mistake() if is_alone else ""
    # An earlier step that no known wrong code explained is most likely in this function too.
    known = not any(found[name].wrong and found[name].wrong_codes is None for name in task.helpers)
    if (known and not evident and _explain(function, diagnoser, uses, pairs=True)) or not is_alone:
        return
    if id := _shown_by_other_calls(function, wrong, run) or evident:
        function.readings = [(id,)]
    else:
        function.measured = measurement.sentence(task.expectations.models.pattern_counts(task))


def _explain(
    function: FunctionVerdict, diagnoser: Diagnoser, uses: Collection[str], pairs: bool
) -> bool:
    """Look for wrong code that gives its results, beside its helpers' or else by itself."""
    for base in dict.fromkeys([function.inherited, ()]):
        explanations = diagnoser.explanations(function.results, base, uses, pairs)
        if not (explanations or pairs or any(helper.wrong for helper in function.faulty_helpers)):
            clashing = diagnoser.clashing(function.results)
            explanations = clashing if len(_readings(clashing)) == 1 else []
        if explanations and not _say_too_little(explanations):
            function.wrong_codes = base + explanations[0]
            function.readings = _readings(explanations)
            function.hints |= function.task.expectations.models.hints
            return True
    return False


def _shown_by_other_calls(function: FunctionVerdict, wrong: list[int], run: Run) -> str:
    """The mistake that shows in which calls go wrong, rather than in their numbers."""
    task = function.task
    if _overflows_alone(task, function.results, wrong):
        return "overflow"
    failures = (function.results[n].failure for n in wrong)
    if not function.changed and all(
        failure and _CAST_TO_INTEGERS.search(failure.text) for failure in failures
    ):
        return "integer-dtype"
    if task.scenario:
        return ""
    if _is_right_at_first(task, wrong[-1], run):
        return "stale-value"
    if not function.changed and _is_right_in_floats(task, wrong, run):
        return "integer-dtype"
    if _is_right_on_equal_patterns(task, wrong[0], run) and varies(function, run):
        return "patterns-mixed-up"
    return "fixed-shape" if is_fixed_shape(task, function.results, wrong) else ""


def _overflows_alone(task: Task, results: Sequence[Result], wrong: list[int]) -> bool:
    """Whether it is right but for large arguments, at which it gives NaN or raises."""

    def is_large(part: Any) -> bool:
        numbers = as_array(part)
        return numbers is not None and bool(np.any(np.abs(numbers) > LARGE))

    return len(wrong) < len(results) and all(
        has_overflown(results[n]) and any(is_large(part) for _, part in leaves(task.probes[n].args))
        for n in wrong
    )


def has_overflown(result: Result) -> bool:
    if result.failure:
        return result.failure.kind in ("OverflowError", "FloatingPointError", "ZeroDivisionError")
    return not np.isfinite(result.flat).all()


def _say_too_little(explanations: list[WrongCodes]) -> bool:
    """Whether the numbers fit so many mistakes that they do so by chance, as whole numbers may."""
    return explanations[0][0].point != EDIT and len(_readings(explanations)) > MOST_RIVALS


def _readings(explanations: list[WrongCodes]) -> list[tuple[str, ...]]:
    """The shortest lists of mistakes. Where they agree on one, the rest of them is guesswork."""
    if explanations and explanations[0][0].point != EDIT:
        explanations = [e for e in explanations if e[0].mistake not in _VAGUE] or explanations
    every = (tuple(dict.fromkeys(code.mistake for code in codes)) for codes in explanations)
    distinct = {frozenset(reading): reading for reading in every}
    fewest = min(map(len, distinct), default=0)
    readings = [ids for ids in distinct.values() if len(ids) == fewest]
    if readings and (agreed := frozenset.intersection(*map(frozenset, readings))):
        return [tuple(id for id in readings[0] if id in agreed)]
    return readings


def _is_right_at_first(task: Task, n: int, run: Run) -> bool:
    """Whether a call goes right in a fresh process, where no earlier call has left anything."""
    run.end()
    results = run.results(task.batch.only([n]))
    return results is not None and not task.expected[n].differences(results[0])


def _is_right_in_floats(task: Task, wrong: list[int], run: Run) -> bool:
    calls = [task.probes[n].args for n in wrong]
    if not all(any(_is_integer(part) for _, part in leaves(args)) for args in calls):
        return False
    results = run.results(task.calls([in_floats(args) for args in calls]))
    pairs = zip(wrong, results or (), strict=False)
    return bool(results) and not any(task.expected[n].differences(r) for n, r in pairs)


def _is_right_on_equal_patterns(task: Task, n: int, run: Run) -> bool:
    """Whether a call goes right once every pattern, and every target, is like the first."""
    args = list(task.probes[n].args)
    tables = [m for m, given in enumerate(args) if isinstance(given, np.ndarray) and given.ndim]
    lengths = Counter(len(args[m]) for m in tables)
    for m in tables:
        if lengths[len(args[m])] > 1:
            args[m] = args[m][[0] * len(args[m])]
    if len(lengths) == len(tables) or not (results := run.results(task.calls([args]))):
        return False
    try:
        right = Expected(task.expectations.function(task.name)(*deepcopy(args)), task.probes[n])
    except Exception:  # the solution need not take such arguments
        return False
    return not right.differences(results[0])


def varies(function: FunctionVerdict, run: Run) -> bool:
    """Whether the same calls give other results the second time."""
    again = run.results(function.task.batch) or ()
    return [result.outcome for result in again] != [result.outcome for result in function.results]


def name_endless_loop(function: FunctionVerdict, diagnoser: Diagnoser, run: Run) -> None:
    """After a timeout: whether it is right on just those probes on which a stop rule ends it."""
    task = function.task
    if task.scenario:  # its calls can't be made one by one
        return
    for code in task.expectations.models.wrong_codes_of(task, [task.name]):
        if code.point == ENDLESS:
            ending = [n for n in diagnoser.ordinary if diagnoser.predict(frozenset([code]), n)]
            results = run.results(task.batch.only(ending))
            if results and not any(
                task.expected[n].differences(r) for n, r in zip(ending, results, strict=True)
            ):
                function.readings = [(code.mistake,)]


def _is_integer(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "i"
