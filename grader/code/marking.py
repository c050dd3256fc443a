"""Mark the functions of one running submission, each after the helpers that it calls."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from backprop_kit.grader.code.comparing import Result, hold_no_work, like
from backprop_kit.grader.code.diagnosis.search import Diagnoser, is_fixed_shape
from backprop_kit.grader.code.diagnosis.wrong_code import WrongCodes
from backprop_kit.grader.code.expectations import Expectations, Task
from backprop_kit.grader.code.messages import CallResult
from backprop_kit.grader.code.probes import Objection, Probe
from backprop_kit.grader.code.sandbox.runner import Batch, Run, Stop, Stopped
from backprop_kit.grader.core.report import Verdict
from backprop_kit.grader.mistakes.in_code import PASSED_ON

MOST_HELPER_CALLS = 3000  # in following one function through


@dataclass
class FunctionVerdict:
    """What was found of one function, before it is put into words."""

    task: Task
    verdict: Verdict = "correct"
    results: Sequence[Result] = ()
    stop: Stop | None = None
    wrong: list[int] = field(default_factory=list)  # the probes that it fails
    changed: list[int] = field(default_factory=list)  # the arguments that it should have left
    faulty_helpers: list["FunctionVerdict"] = field(default_factory=list)
    # All that gives its results, with its helpers'; None if that is not known.
    wrong_codes: WrongCodes | None = ()
    readings: list[tuple[str, ...]] = field(default_factory=list)  # any one explains its numbers
    faults: list[str] = field(default_factory=list)  # mistakes beside those
    objection: Objection | None = None

    @property
    def ordinary(self) -> list[tuple[Result, Probe]]:
        return [p for p in zip(self.results, self.task.probes, strict=False) if not p[1].extreme]

    @property
    def returns(self) -> bool:
        return bool(self.results) and not any(result.failure for result, _ in self.ordinary)

    @cached_property
    def is_sound(self) -> bool:
        """Whether it does real work, so that a caller which is right given it has earned a mark."""
        return self.returns and not hold_no_work(self.ordinary)


class FunctionMarker:
    def __init__(self, key: Expectations, diagnosers: Mapping[str, Diagnoser], run: Run) -> None:
        self.key, self.diagnosers, self.run = key, diagnosers, run
        self.findings: dict[str, FunctionVerdict] = {}
        self._allowance = 0

    def ask(self, batch: Batch) -> list[Result] | None:
        """Further calls, once the submission has been through its probes."""
        try:
            [answer] = self.run.ask([batch])
        except Stopped:
            return None
        return None if isinstance(answer, Stop) else [Result(outcome) for outcome in answer]

    def mark(self) -> dict[str, FunctionVerdict]:
        tasks = list(self.key.tasks.values())
        answers = self.run.ask([task.batch for task in tasks])
        self.findings = {t.name: self._compare(t, a) for t, a in zip(tasks, answers, strict=True)}
        uses = {name: set(found.uses) for name, found in self.run.loaded.functions.items()}
        # What a function uses includes all that its helpers use, so this puts helpers first.
        done: list[FunctionVerdict] = []
        for name in sorted(
            uses, key=lambda name: (len(uses[name]), len(self.key.tasks[name].helpers))
        ):
            finding = self.findings[name]
            if finding.verdict in ("wrong", "error"):
                finding.faulty_helpers = [other for other in done if other.task.name in uses[name]]
                if finding.results:
                    self._explain(finding, uses[name].intersection(uses))
            if finding.verdict != "correct":
                done.append(finding)
        for finding in done:
            passed_on = {code.mistake for code in finding.wrong_codes or ()} & PASSED_ON.keys()
            for helper in finding.faulty_helpers if passed_on else ():
                helper.readings = [tuple(PASSED_ON.get(i, i) for i in r) for r in helper.readings]
        return self.findings

    def _compare(self, task: Task, answer: list[CallResult] | Stop) -> FunctionVerdict:
        state = self.run.loaded.functions[task.name].state
        if state != "written":
            return FunctionVerdict(
                task, "error" if state == "broken" else "blank", wrong_codes=None
            )
        if isinstance(answer, Stop):
            return FunctionVerdict(task, "error", stop=answer, wrong_codes=None)
        results = [Result(outcome) for outcome in answer]
        finding = FunctionVerdict(task, results=results)
        changed = {n for outcome in answer for n in outcome.changed}
        finding.changed = sorted(changed.intersection(range(len(task.arguments))) - {task.in_place})
        if task.judge and not any(result.failure for result in results):
            finding.objection = _judge(task, results)
            finding.wrong = list(range(len(results))) if finding.objection else []
        elif task.judge:
            finding.wrong = [n for n, result in enumerate(results) if result.failure]
        else:
            finding.wrong = task.wrong(results)
        if any(result.failure for result in results):
            finding.verdict = "error"
        elif finding.wrong or finding.changed:
            finding.verdict = "wrong"
        return finding

    def _explain(self, finding: FunctionVerdict, uses: set[str]) -> None:
        task, results, helpers = finding.task, finding.results, finding.faulty_helpers
        diagnoser = self.diagnosers[task.name]
        wrong = [n for n in finding.wrong if not task.probes[n].extreme]
        overflows = [n for n in finding.wrong if n not in wrong and _overflows(results[n])]
        inherited = tuple(code for helper in helpers for code in helper.wrong_codes or ())
        if all(r.failure and r.failure.kind == "NotImplementedError" for r in results):
            finding.verdict = "error" if any(h.verdict == "blank" for h in helpers) else "blank"
            return
        if finding.changed and not any(helper.changed for helper in helpers):
            finding.faults.append("mutates-input")
        if overflows and not any("overflow" in helper.faults for helper in helpers):
            finding.faults.append("overflow")
        if task.judge:
            finding.wrong_codes = None
            finding.faults += filter(None, [finding.objection and finding.objection.mistake])
            return
        follows = bool(wrong and inherited) and diagnoser.fits(inherited, results)
        finding.wrong_codes = inherited if follows or not wrong else None
        sound = bool(helpers) and all(other.is_sound for other in (*helpers, finding))
        if sound:
            others = [n for n in finding.wrong if n not in overflows]
            follows = follows or self._follows(finding, others)
            if follows and not finding.faults:
                finding.verdict = "carried"
        # Behind a helper that raises or is not understood, a name would be a guess.
        if wrong and not follows and all(h.wrong_codes is not None and h.returns for h in helpers):
            self._name(finding, wrong, inherited, uses)

    def _name(
        self, finding: FunctionVerdict, wrong: list[int], inherited: WrongCodes, uses: set[str]
    ) -> None:
        task, results = finding.task, finding.results
        # An earlier step that no known wrong code explained is most likely in this function too.
        earlier = (self.findings[name] for name in task.helpers)
        pairs = not any(other.wrong and other.wrong_codes is None for other in earlier)
        for base in dict.fromkeys([inherited, ()]):
            if found := self.diagnosers[task.name].explanations(results, base, uses, pairs):
                finding.wrong_codes = base + found[0]
                readings = (tuple(dict.fromkeys(code.mistake for code in codes)) for codes in found)
                distinct = {frozenset(reading): reading for reading in readings}
                fewest = min(map(len, distinct))
                finding.readings = [ids for ids in distinct.values() if len(ids) == fewest]
                # Where the readings agree on one mistake, the rest of them is guesswork.
                if agreed := frozenset.intersection(*map(frozenset, finding.readings)):
                    finding.readings = [tuple(id for id in finding.readings[0] if id in agreed)]
                return
        if any(helper.wrong for helper in finding.faulty_helpers):
            return
        if self._is_right_at_first(task, wrong[-1]):
            finding.readings = [("stale-value",)]
        elif self._is_right_in_floats(task, wrong):
            finding.readings = [("integer-dtype",)]
        elif is_fixed_shape(task, results, wrong):
            finding.readings = [("fixed-shape",)]

    def _is_right_at_first(self, task: Task, n: int) -> bool:
        """Whether a call goes right in a fresh process, where no earlier call has left anything."""
        self.run.end()
        results = self.ask(task.batch._replace(calls=[task.packed[n]]))
        return results is not None and not task.expected[n].differences(results[0])

    def _is_right_in_floats(self, task: Task, wrong: list[int]) -> bool:
        calls = [task.probes[n].args for n in wrong]
        if not all(any(map(_is_integer, args)) for args in calls):
            return False
        floats = [[a.astype(float) if _is_integer(a) else a for a in args] for args in calls]
        results = self.ask(task.calls(floats))
        pairs = zip(wrong, results or (), strict=False)
        return bool(results) and not any(task.expected[n].differences(r) for n, r in pairs)

    def _follows(self, finding: FunctionVerdict, wrong: list[int]) -> bool:
        """Whether the solution gives the same results when it calls the student's own helpers."""
        names = [h.task.name for h in finding.faulty_helpers if h.wrong or h.changed]
        # A right helper may hide a faulty one from the student's code, but not from the solution's.
        right = set(self.run.loaded.functions[finding.task.name].uses) - set(names)
        choices = [names, names + sorted(right.intersection(self.key.tasks))] if right else [names]
        self._allowance = MOST_HELPER_CALLS
        for chosen in choices:
            solution = self.key.solution_with({name: self._remote(name) for name in chosen})
            try:
                if not any(
                    finding.task.solve(n, solution).differences(finding.results[n]) for n in wrong
                ):
                    return True
            except Exception:  # what the helper returned is not fit to work with
                continue
        return False

    def _remote(self, name: str) -> Callable[..., Any]:
        """The student's function, as something that the solution can call."""
        task, own = self.key.tasks[name], self.key.solution[name]

        def remote(*args: Any, **named: Any) -> Any:
            self._allowance -= 1
            args = inspect.signature(own).bind(*args, **named).args if named else args
            batch = task.calls([args])
            results = self.ask(batch) if self._allowance > 0 else None
            if not results or results[0].failure:
                raise ValueError(f"{name} gave no result")
            for n, numbers in results[0].outcome.changed.items():
                if numbers:
                    args[n][...] = np.frombuffer(numbers).reshape(args[n].shape)
            return like(results[0].value, own(*task.unpack(batch.calls[0])))

        return remote


def _judge(task: Task, results: Sequence[Result]) -> Objection | None:
    """Give the judge results of the right shapes, so that it need only look at their numbers."""
    assert task.judge
    calls = []
    for n, (result, right) in enumerate(zip(results, task.expected, strict=True)):
        if result.arranged_as(right)[1]:
            return Objection("")
        own = task.key.solution[task.name](*task.unpack(task.batch.calls[n]))
        calls.append((task.probes[n].args, like(result.value, own)))
    try:
        return task.judge(calls)
    except Exception as error:
        raise task.key.assignment.fault(error, "probes.py") from error


def _overflows(result: Result) -> bool:
    if result.failure:
        return result.failure.kind in ("OverflowError", "FloatingPointError", "ZeroDivisionError")
    return not np.isfinite(result.flat).all()


def _is_integer(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "i"
