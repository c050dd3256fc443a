"""Check submissions of one code assignment, one after another.

The modules that need NumPy are imported only once the fork server has started, so that both
processes load it at once. That saves a tenth of a single check's time.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, Self

from backprop_kit.grader.code.assignment import CodeAssignment
from backprop_kit.grader.code.loading.sources import Sources, gather
from backprop_kit.grader.code.sandbox.choosing import SandboxChoice
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.text.translation import Locale

if TYPE_CHECKING:
    from backprop_kit.grader.code.repair.finder import LineFinder
    from backprop_kit.grader.code.sandbox.runner import Run


class Check(Protocol):
    """The type of `Checker.check`."""

    def __call__(
        self, filename: str, data: bytes, others: Mapping[str, bytes] = ..., *, lines: bool = ...
    ) -> Report: ...


class Checker:
    """Owns one sandbox; give each thread or worker process a Checker of its own.

    `seed` is the course's secret, from which the probes are drawn. `trusted` lets code run
    unconfined where the system can't confine it; where it can, the code is confined regardless.
    `points` is what the whole is worth, if not the sum of the functions' own points.
    `sandbox` is "native" or "wasm"; by default it is the first of them that works here.
    """

    def __init__(
        self,
        assignment: CodeAssignment,
        seed: str = "",
        locale: Locale | None = None,
        trusted: bool = False,
        points: float | None = None,
        sandbox: str = "",
    ) -> None:
        self.assignment, self.locale = assignment, locale or Locale()
        scale = points / sum(assignment.points.values()) if points else 1
        self.points = {name: own * scale for name, own in assignment.points.items()}
        memory = assignment.settings.memory_mib << 20
        self._choice = SandboxChoice(memory, [assignment.folder], trusted, sandbox)
        try:
            from backprop_kit.grader.code.diagnosis.search import Diagnoser
            from backprop_kit.grader.code.expectations import Expectations

            self.expectations = Expectations(assignment, seed)
        except BaseException:
            self.close()
            raise
        self._diagnosers = {name: Diagnoser(t) for name, t in self.expectations.tasks.items()}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._choice.close()

    def check(
        self, filename: str, data: bytes, others: Mapping[str, bytes] = {}, *, lines: bool = False
    ) -> Report:
        """A mark for each function of a .py or .ipynb file. KitError if it can't be read.

        `others` holds the submission's other files, by paths of the same kind as `filename`.
        With `lines`, the faulty lines are searched for once the marks are fixed.
        """
        from backprop_kit.grader.code.marking.feedback import write_report
        from backprop_kit.grader.code.marking.functions import mark_functions

        unfit = self._unfit
        with self._running(gather(filename, data, others, self.locale.language)) as run:
            verdicts = mark_functions(self._diagnosers, run)
            report = write_report(verdicts, run, self.points, self.locale, unfit)
            if not (lines and any(mark.may_have_lines for mark in report.marks)):
                return report
            stopped = [v.task.name for v in verdicts if v.stop and v.stop.cause == "time"]
            return self._finder.with_lines(report, run, stopped)

    @contextmanager
    def _running(self, sources: Sources) -> Iterator["Run"]:
        import numpy as np

        from backprop_kit.grader.code.sandbox.runner import Run

        functions, seconds = self.assignment.functions, self.assignment.settings.seconds
        sandbox = self._choice.proved()
        with Run(sandbox, sources, functions, seconds) as run, np.errstate(all="ignore"):
            yield run

    @cached_property
    def _unfit(self) -> set[str]:
        """A sandbox with another Python than the grader's is first tried on the solution."""
        if not self._choice.proved().is_foreign:
            return set()
        from backprop_kit.grader.code.marking.functions import mark_functions
        from backprop_kit.grader.code.marking.shortfalls import unfit_for

        sources = gather("solution.py", self.assignment.solution.encode(), {}, "en")
        with self._running(sources) as run:
            return unfit_for(mark_functions(self._diagnosers, run), run)

    @cached_property
    def _finder(self) -> "LineFinder":
        from backprop_kit.grader.code.repair.finder import LineFinder

        return LineFinder(self.expectations.examples, self.locale)
