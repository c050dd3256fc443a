"""Running the student's code on the examples, within an allowance of work.

Work is counted, never timed, so that the same code gets the same lines on any machine. Its unit
is about a microsecond.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.comparing import Expected, Result
from backprop_kit.grader.code.loading.statements import CELL
from backprop_kit.grader.code.messages import CallResult
from backprop_kit.grader.code.repair.quick_play import QuickPlay
from backprop_kit.grader.code.repair.routines import CodeLine, Routine
from backprop_kit.grader.code.sandbox.bench import Batch, Bench

# Passes of loops, after which a call counts as endless; sooner if it has run out of time before.
MOST_STEPS, SUSPECT_STEPS, ASIDE_STEPS = 40_000, 3000, 300
SPOT_CHECKS = 2  # the examples of a right function that an edit must not spoil
CHANGED_AN_ARGUMENT = 1 << 62
PER_CALL, PER_STATEMENT, PER_STEP = 60, 10, 5
PER_LINE, PER_PLAIN_LINE = 2.0, 0.6  # with arrays, and without


class Case(NamedTuple):
    """A graded function's public examples, and what the solution gives on them."""

    name: str
    batch: Batch
    expected: list[Expected]
    in_place: int | None
    reach: tuple[str, ...]  # the student's functions that it may call
    timed_out: bool

    @property
    def most_steps(self) -> int:
        return SUSPECT_STEPS if self.timed_out else MOST_STEPS

    @property
    def is_scenario(self) -> bool:
        return bool(self.batch.script)


class OutOfSteps(BaseException):
    pass


@dataclass
class Survey:
    """How the code does on one example before an edit."""

    wrong: int = 0  # a bit for each part of the result
    steps: int = 0
    lines: Counter[CodeLine] = field(default_factory=Counter)
    result: Result = field(default_factory=lambda: Result(CallResult()))
    stuck: list[CodeLine] = field(default_factory=list)  # the stack when the steps ran out


def lines_under_way(frame: FrameType | None) -> Iterator[CodeLine]:
    """The student's lines on the stack, the innermost first."""
    while frame:
        if frame.f_code.co_filename.startswith(CELL):
            yield _line(frame)
        frame = frame.f_back


def _line(frame: FrameType) -> CodeLine:
    return CodeLine(int(frame.f_code.co_filename.removeprefix(CELL)), frame.f_lineno)


class Meter:
    """Runs examples, and counts the work."""

    def __init__(self, bench: Bench, routines: Sequence[Routine]) -> None:
        self.bench = bench
        self._plain = {line for routine in routines if routine.is_plain for line in routine.lines}
        self.spent, self.is_aside = 0.0, False
        self.steps = self._most = 0
        self._stuck: list[CodeLine] = []

    def work_of(self, lines: Counter[CodeLine]) -> float:
        return sum(
            n * (PER_PLAIN_LINE if at in self._plain else PER_LINE) for at, n in lines.items()
        )

    def step(self) -> None:
        self.steps += 1
        if self.steps > self._most:
            self._stuck = self._stuck or list(lines_under_way(sys._getframe()))
            raise OutOfSteps

    def allow(self, steps: int) -> None:
        self.steps, self._most, self._stuck = 0, steps, []

    def aside(self, code: CodeType, space: dict[str, Any]) -> Any:
        """Work out an expression in the middle of a run, with steps of its own."""
        run = self.steps, self._most, self._stuck
        self.allow(ASIDE_STEPS)
        self.is_aside = True
        try:
            return eval(code, space)
        finally:
            self.spent += PER_STEP * self.steps
            self.steps, self._most, self._stuck = run
            self.is_aside = False

    def results(self, case: Case, examples: Sequence[int], most: int) -> Iterator[Result]:
        """Each result when it is asked for. `steps` then tells how many it took."""
        batch = case.batch.only(examples)
        self.allow(most)
        with closing(self.bench.outcomes(batch)) as outcomes:  # type: ignore[type-var]
            for outcome in outcomes:
                yield Result(outcome)
                self.steps = 0

    def survey(self, case: Case) -> list[Survey]:
        """Trace the examples, as far as the first that never ends."""
        surveys, lines = [], Counter[CodeLine]()

        def on_line(frame: FrameType, event: str, _: object) -> Any:
            if event == "line":
                lines[_line(frame)] += 1
            return on_line

        def on_call(frame: FrameType, *_: object) -> Any:
            return on_line if frame.f_code.co_filename.startswith(CELL) else None

        sys.settrace(on_call)
        try:
            for n, result in enumerate(
                self.results(case, range(len(case.expected)), case.most_steps)
            ):
                wrong = wrong_parts(case, n, result)
                stuck = self._stuck if wrong else []
                surveys.append(Survey(wrong, self.steps, lines.copy(), result, stuck))
                self.spent += self.work_of(lines) + lines.total()
                lines.clear()
                if stuck:
                    break
        finally:
            sys.settrace(None)
        return surveys


def wrong_parts(case: Case, n: int, result: Result) -> int:
    right = case.expected[n]
    wrong = right.differences(_NOTHING if result.failure else result) or bool(result.failure)
    changed = result.outcome.changed.keys() - {case.in_place}
    return wrong | CHANGED_AN_ARGUMENT if changed else wrong


_NOTHING = Result(CallResult(["<nothing>"]))  # in which every part is wrong


class Trials:
    """Tells what an edit has done for one faulty function."""

    def __init__(self, meter: Meter, case: Case, surveys: list[Survey]) -> None:
        self.meter, self.case = meter, case
        every = range(len(case.expected))
        self.before = [surveys[n].wrong if n < len(surveys) else -1 for n in every]
        failing = [n for n, survey in enumerate(surveys) if survey.wrong]
        # Most edits are tried on one example alone, the quickest that fails.
        self.first = min(failing, key=lambda n: n if case.is_scenario else surveys[n].lines.total())
        self.survey = surveys[self.first]
        leading = surveys[: self.first + 1] if case.is_scenario else [self.survey]
        self.lines = sum((survey.lines for survey in leading), Counter[CodeLine]())
        steps = sum(survey.steps for survey in leading)
        script, position = case.batch.script, case.batch.calls[self.first]
        self._replay = QuickPlay(script, meter.bench.space, position) if script else None
        self._rest = [n for n in every if script or n != self.first]
        self._most = SUSPECT_STEPS // 3 if self.survey.stuck else 4 * steps + 300
        self._step_prices = [meter.work_of(each.lines) / (each.steps + 1) for each in surveys]
        self._per_step = meter.work_of(self.lines) / (steps + 1)

    @cached_property
    def misshapen(self) -> bool:
        result = self.survey.result
        return bool(result.failure or result.arranged_as(self.case.expected[self.first])[1])

    def run_first(self) -> Result:
        if self._replay:
            self.meter.allow(self._most)
            result = Result(self._replay.outcome())
            self.meter.spent += PER_STATEMENT * self._replay.statements
        else:
            result = next(self.meter.results(self.case, [self.first], self._most))
        self._charge(self._per_step)
        return result

    def _charge(self, per_step: float) -> None:
        self.meter.spent += PER_CALL + per_step * (self.meter.steps + 1)

    def moved(self) -> int | None:
        """The parts of the first example's result that the edit in force changes."""
        if self.misshapen or (result := self.run_first()).failure:
            return None
        right = self.case.expected[self.first]
        before, after = (each.arranged_as(right)[0] for each in (self.survey.result, result))
        shifted = CallResult(right.outline, (right.flat + 100 * (after - before)).tobytes())
        moved = right.differences(Result(shifted))
        is_discrete = bool(np.all(right.flat == right.flat.round()))  # a nudge may not show
        return moved if moved or not is_discrete else None

    def first_wrong(self) -> int:
        return wrong_parts(self.case, self.first, self.run_first())

    def left_wrong(self, first_wrong: int) -> int | None:
        """How many parts of the results are still wrong; None unless the edit is a pure gain."""
        if first_wrong == self.survey.wrong or first_wrong & ~self.survey.wrong:
            return None
        left = 0 if self._replay else first_wrong.bit_count()
        results = self.meter.results(self.case, self._rest, self.case.most_steps)
        for n, result in zip(self._rest, results, strict=True):
            self._charge(self._step_prices[min(n, len(self._step_prices) - 1)])
            self.meter.spent += 20 * PER_STATEMENT if self._replay else 0
            wrong = wrong_parts(self.case, n, result)
            if wrong & ~self.before[n] or self.meter.steps > self.case.most_steps:
                return None
            left += wrong.bit_count()
        return left


class RightFunctions:
    """The functions that were marked right, which a repair has to leave so."""

    def __init__(self, meter: Meter, cases: Sequence[Case]) -> None:
        self.meter = meter
        self.cases = [case for case in cases if self._passes(case)]

    def use(self, routine: Routine) -> list[Case]:
        return [case for case in self.cases if routine.title in case.reach]

    def are_named(self, routine: Routine) -> bool:
        return any(routine.title == case.name for case in self.cases)

    def fail(self, edited: Routine) -> bool:
        """Whether the edit in force spoils one. Any may run `__init__` without naming it."""
        suspects = self.cases if edited.name.startswith("__") else self.use(edited)
        return not all(map(self._passes, suspects))

    def _passes(self, case: Case) -> bool:
        examples = range(min(SPOT_CHECKS, len(case.expected)))
        for n, result in enumerate(self.meter.results(case, examples, MOST_STEPS)):
            self.meter.spent += 4 * PER_CALL + PER_STEP * self.meter.steps
            if wrong_parts(case, n, result):
                return False
        return True
