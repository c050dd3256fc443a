"""Marking code, which is run only if no report on those very files is at hand."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property, partial

from msgspec import Struct

from backprop_kit.grader.code.checker import Check
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import Assignment, derived
from backprop_kit.grader.course.collecting.choosing import Choice, in_code
from backprop_kit.grader.course.collecting.work import Work
from backprop_kit.grader.files.digests import digest_of


class CodeRuns(Struct, frozen=True):
    """The reports on one student's code, each under a digest of the files that were run."""

    reports: dict[str, Report] = {}
    searched: bool = False  # for faulty lines

    def certain(self) -> "CodeRuns":
        """Without those in which the grader fell short, for it may do better now."""
        return CodeRuns({k: r for k, r in self.reports.items() if not r.doubt}, self.searched)


class CodeMarker:
    """Starts no sandbox until one is needed. Close it."""

    def __init__(
        self, assignment: Assignment, secret: str, trusted: bool, lines: bool, sandbox: str
    ) -> None:
        self.assignment, self.secret, self.lines = assignment, secret, lines
        self.trusted, self.sandbox = trusted, sandbox
        self._checks: dict[int, Check] = {}
        self._stack = ExitStack()
        self.close = self._stack.close

    @cached_property
    def functions(self) -> list[list[str]]:
        """Of each code problem."""
        found = []
        for problem in self.assignment.code:
            with problem.program.opened() as code:
                found.append(list(code.functions))
        return found

    def start(self) -> None:
        for n in range(len(self.assignment.code)):
            self._checker(n)

    def mark(self, works: list[Work], earlier: CodeRuns) -> tuple[list[Choice], CodeRuns]:
        reports: dict[str, Report] = {}

        def check(n: int, name: str, data: bytes, others: Mapping[str, bytes]) -> Report:
            key = digest_of(n, name, data, others)
            known = earlier.reports.get(key)
            reports[key] = known or self._checker(n)(name, data, others, lines=self.lines)
            return reports[key]

        choices = [
            in_code(partial(check, n), [name.rpartition(".")[2] for name in names], works)
            for n, names in enumerate(self.functions)  # a method is defined without its class
        ]
        searched = self.lines or (earlier.searched and reports.keys() == earlier.reports.keys())
        return choices, CodeRuns(reports, searched)

    def _checker(self, n: int) -> Check:
        if n not in self._checks:
            problem, seed = self.assignment.code[n], derived(self.secret, "probes")
            checking = problem.program.checking(
                seed, self.assignment.locale, self.trusted, problem.points, self.sandbox
            )
            _, self._checks[n] = self._stack.enter_context(checking)
        return self._checks[n]
