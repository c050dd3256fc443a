"""Check submissions of one code assignment, one after another."""

from collections.abc import Mapping
from typing import Protocol, Self

from msgspec.structs import replace

from backprop_kit.grader.code.assignment import CodeAssignment
from backprop_kit.grader.code.loading.cells import code_cells
from backprop_kit.grader.code.sandbox.processes import Sandbox, protection
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.text.translation import Locale

__all__ = ["Check", "Checker", "protection"]


class Check(Protocol):
    """The type of `Checker.check`."""

    def __call__(self, filename: str, data: bytes, others: Mapping[str, bytes] = ...) -> Report: ...


class Checker:
    """Owns one fork server; give each thread or worker process a Checker of its own.

    `seed` is the course's secret, from which the probes are drawn. `trusted` lets code run
    unconfined where the system can't confine it; where it can, the code is confined regardless.
    `points` is what the whole is worth, if not the sum of the functions' own points.
    """

    protection = staticmethod(protection)

    def __init__(
        self,
        assignment: CodeAssignment,
        seed: str = "",
        locale: Locale | None = None,
        trusted: bool = False,
        points: float | None = None,
    ) -> None:
        self._scale = points / sum(assignment.points.values()) if points else 1
        self.assignment, self.locale = assignment, locale or Locale()
        self._sandbox = Sandbox(assignment.settings.memory_mib << 20, [assignment.folder], trusted)
        try:  # imported only now, so that the server loads its NumPy while this process does
            from backprop_kit.grader.code.examiner import Examiner

            self._examiner = Examiner(assignment, seed)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._sandbox.close()

    def check(self, filename: str, data: bytes, others: Mapping[str, bytes] = {}) -> Report:
        """A mark for each function of a .py or .ipynb file. KitError if it can't be read.

        `others` holds the submission's other files, by paths of the same kind as `filename`.
        """
        cells = code_cells(filename, data, self.locale.language)
        report = self._examiner.report(cells, self._sandbox, self.locale)
        scale = self._scale
        marks = (replace(m, score=m.score * scale, max=m.max * scale) for m in report.marks)
        return Report.of(marks, report.notes)
