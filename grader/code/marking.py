"""Mark the functions of one running submission, each after the helpers that it calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from backprop_kit.grader.code.comparing import Result, hold_no_work, leaves, like
from backprop_kit.grader.code.diagnosis.search import Diagnoser, is_fixed_shape
from backprop_kit.grader.code.diagnosis.wrong_code import WrongCodes
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.following import FollowThrough
from backprop_kit.grader.code.messages import CallResult
from backprop_kit.grader.code.probes import Objection, Probe
from backprop_kit.grader.code.sandbox.runner import Run, Stop, Stopped
from backprop_kit.grader.core.report import Verdict
from backprop_kit.grader.mistakes.in_code import PASSED_ON


@dataclass
class FunctionVerdict:
    """What was found of one function, before it is put into words."""

    task: Task
    verdict: Verdict = "correct"
    results: Sequence[Result] = ()
    stop: Stop | None = None
    wrong: list[int] = field(default_factory=list)  # the probes that it fails
    changed: list[int] = field(default_factory=list)  # the arguments that it should have left
    helpers: list["FunctionVerdict"] = field(default_factory=list)  # the graded ones that it calls
    # All that gives its results, with its helpers'; None if that is not known.
    wrong_codes: WrongCodes | None = ()
    readings: list[tuple[str, ...]] = field(default_factory=list)  # any one explains its numbers
    faults: list[str] = field(default_factory=list)  # mistakes beside those
    objection: Objection | None = None
    undecided: bool = False  # its judge would object to right code too, given these helpers

    @property
    def faulty_helpers(self) -> list["FunctionVerdict"]:
        return [helper for helper in self.helpers if helper.verdict != "correct"]

    @property
    def ordinary(self) -> list[tuple[Result, Probe]]:
        return [p for p in zip(self.results, self.task.probes, strict=False) if not p[1].extreme]

    @property
    def returns(self) -> bool:
        return bool(self.results) and not any(result.failure for result, _ in self.ordinary)

    @property
    def is_sound(self) -> bool:
        """Whether it does real work, so that a caller which is right given it has earned a mark."""
        return self.verdict == "carried" or (self.returns and not hold_no_work(self.ordinary))


def mark_functions(diagnosers: Mapping[str, Diagnoser], run: Run) -> list[FunctionVerdict]:
    """Probe every function, and then follow through and explain those that fail."""
    tasks = [diagnoser.task for diagnoser in diagnosers.values()]
    try:
        answers = run.ask([task.batch for task in tasks])
    except Stopped as stopped:
        return [FunctionVerdict(task, "error", stop=stopped.stop) for task in tasks]
    found = {t.name: _compare(t, answer, run) for t, answer in zip(tasks, answers, strict=True)}
    uses = {name: set(definition.uses) for name, definition in run.loaded.functions.items()}
    done: list[FunctionVerdict] = []
    # What a function uses includes all that its helpers use, so this puts helpers first.
    for name in sorted(found, key=lambda name: (len(uses[name]), len(found[name].task.helpers))):
        function = found[name]
        if function.verdict in ("wrong", "error"):
            function.helpers = [other for other in done if other.task.name in uses[name]]
            if function.results and _follow_through(function, diagnosers[name], run):
                _name_mistakes(function, diagnosers[name], found, run)
        done.append(function)
    for function in done:
        if any(code.mistake in PASSED_ON for code in function.wrong_codes or ()):
            for helper in function.faulty_helpers:
                helper.readings = [tuple(PASSED_ON.get(i, i) for i in r) for r in helper.readings]
    return list(found.values())


def _compare(task: Task, answer: list[CallResult] | Stop, run: Run) -> FunctionVerdict:
    state = run.loaded.functions[task.name].state
    if state != "written":
        return FunctionVerdict(task, "error" if state == "broken" else "blank", wrong_codes=None)
    if isinstance(answer, Stop):
        return FunctionVerdict(task, "error", stop=answer, wrong_codes=None)
    results = [Result(outcome) for outcome in answer]
    function = FunctionVerdict(task, results=results)
    changed = {n for outcome in answer for n in outcome.changed}
    function.changed = sorted(changed.intersection(range(len(task.arguments))) - {task.in_place})
    raised = [n for n, result in enumerate(results) if result.failure]
    if not task.judge:
        function.wrong = task.wrong(results)
    elif raised:
        function.wrong = raised
    elif objection := _judge(task, results):
        function.objection, function.wrong = objection, list(range(len(results)))
    if raised:
        function.verdict = "error"
    elif function.wrong or function.changed:
        function.verdict = "wrong"
    return function


def _judge(task: Task, results: Sequence[Result]) -> Objection | None:
    """Give the judge results of the right shapes, so that it need only look at their numbers."""
    assert task.judge
    calls = []
    for n, (result, right) in enumerate(zip(results, task.expected, strict=True)):
        if result.arranged_as(right)[1]:
            return Objection("")
        own = task.expectations.solution[task.name](*task.unpack(task.batch.calls[n]))
        calls.append((task.probes[n].args, like(result.value, own)))
    try:
        return task.judge(calls)
    except Exception as error:
        raise task.expectations.assignment.fault(error, "probes.py") from error


def _follow_through(function: FunctionVerdict, diagnoser: Diagnoser, run: Run) -> bool:
    """Settle whether its helpers account for its results, and say if a mistake is left to name."""
    task, results, faulty = function.task, function.results, function.faulty_helpers
    if all(r.failure and r.failure.kind == "NotImplementedError" for r in results):
        function.verdict = "error" if any(h.verdict == "blank" for h in faulty) else "blank"
        return False
    wrong = [n for n in function.wrong if not task.probes[n].extreme]
    overflows = [n for n in function.wrong if n not in wrong and _overflows(results[n])]
    if function.changed and not any(helper.changed for helper in faulty):
        function.faults.append("mutates-input")
    if overflows and not any("overflow" in helper.faults for helper in faulty):
        function.faults.append("overflow")
    inherited = _inherited(function)
    follows = bool(wrong and inherited) and not task.judge and diagnoser.fits(inherited, results)
    function.wrong_codes = inherited if follows or not wrong else None
    # A helper with many right results leads a right caller away from the solution's, too.
    diverting = faulty or [helper for helper in function.helpers if helper.task.judge]
    if diverting and all(helper.is_sound for helper in faulty):
        carried = follows and function.returns
        # An unknown fault may be contrived, so that one constant is right given it.
        if not carried and not hold_no_work(function.ordinary, in_all_calls=True):
            carried = _follows(function, [n for n in function.wrong if n not in overflows], run)
        follows = follows or carried
        if carried and not function.faults:
            function.verdict = "carried" if faulty else "correct"
    if not follows and function.objection and function.objection.mistake:
        function.faults.append(function.objection.mistake)
    # Behind a helper that raises or is not understood, a name would be a guess.
    understood = all(helper.wrong_codes is not None and helper.returns for helper in faulty)
    return bool(wrong) and understood and not (follows or task.judge)


def _inherited(function: FunctionVerdict) -> WrongCodes:
    return tuple(code for helper in function.faulty_helpers for code in helper.wrong_codes or ())


def _overflows(result: Result) -> bool:
    if result.failure:
        return result.failure.kind in ("OverflowError", "FloatingPointError", "ZeroDivisionError")
    return not np.isfinite(result.flat).all()


def _follows(function: FunctionVerdict, probes: list[int], run: Run) -> bool:
    """Whether the solution gives the same results when it calls the student's own helpers."""
    task, helpers = function.task, function.helpers
    differing = [h.task.name for h in helpers if h.wrong or h.changed or h.task.judge]
    every = [helper.task.name for helper in helpers]
    ways = [FollowThrough(task, differing, run)]
    if every != differing:  # a right helper may hide a faulty one from the student's code alone
        ways.append(FollowThrough(task, every, run))
    if any(("integer-dtype",) in helper.readings for helper in helpers):
        ways.append(FollowThrough(task, every, run, integers=True))
    if any(way.gives(function.results, probes) for way in ways):
        return True
    if any(helper.wrong_codes is None and _varies(helper, run) for helper in helpers):
        # A helper that shuffles, or keeps something, repeats itself only from a fresh start.
        run.end()
        results = run.results(task.batch)
        run.end()
        if results and FollowThrough(task, differing, run).gives(results, range(len(results))):
            return True
    if function.objection and (solved := FollowThrough(task, every, run).results()):
        function.undecided = _judge(task, solved) == function.objection
    return False


def _varies(function: FunctionVerdict, run: Run) -> bool:
    """Whether the same calls give other results the second time."""
    again = run.results(function.task.batch) or ()
    return [result.outcome for result in again] != [result.outcome for result in function.results]


def _name_mistakes(
    function: FunctionVerdict, diagnoser: Diagnoser, found: Mapping[str, FunctionVerdict], run: Run
) -> None:
    task, results = function.task, function.results
    wrong = [n for n in function.wrong if not task.probes[n].extreme]
    uses = found.keys() & run.loaded.functions[task.name].uses
    # An earlier step that no known wrong code explained is most likely in this function too.
    pairs = not any(found[name].wrong and found[name].wrong_codes is None for name in task.helpers)
    for base in dict.fromkeys([_inherited(function), ()]):
        if explanations := diagnoser.explanations(results, base, uses, pairs):
            function.wrong_codes = base + explanations[0]
            function.readings = _readings(explanations)
            return
    if any(helper.wrong for helper in function.faulty_helpers):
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
    results = run.results(task.batch._replace(calls=[task.packed[n]]))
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
