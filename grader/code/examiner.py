"""Take one submission from its cells to its report."""

from collections.abc import Sequence

import numpy as np

from backprop_kit.grader.code import evidence, feedback
from backprop_kit.grader.code.assignment import CodeAssignment
from backprop_kit.grader.code.diagnosis.search import Diagnoser
from backprop_kit.grader.code.expectations import Expectations
from backprop_kit.grader.code.loading.cells import CodeCell
from backprop_kit.grader.code.marking import FunctionMarker
from backprop_kit.grader.code.sandbox.processes import Sandbox
from backprop_kit.grader.code.sandbox.runner import Run, Stopped
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.text.translation import Locale, say


class Examiner:
    def __init__(self, assignment: CodeAssignment, seed: str) -> None:
        with np.errstate(all="ignore"):
            self.key = Expectations(assignment, seed)
        self._diagnosers = {name: Diagnoser(task) for name, task in self.key.tasks.items()}

    def report(self, cells: Sequence[CodeCell], sandbox: Sandbox, locale: Locale) -> Report:
        assignment, settings = self.key.assignment, self.key.assignment.settings
        sources = [cell.source for cell in cells]
        run = Run(sandbox, sources, assignment.functions, settings.seconds)
        with run, np.errstate(all="ignore"):
            marker = FunctionMarker(self.key, self._diagnosers, run)
            try:
                findings = marker.mark()
            except Stopped as stopped:
                cause = feedback.why_stopped(stopped.stop, settings.seconds, settings.memory_mib)
                message = locale.text((say("The file could not be loaded."), " ", cause))
                points = assignment.points.items()
                return Report.of(Mark(name, "error", (), 0, most, message) for name, most in points)
            marks = [feedback.mark(finding, marker, cells, locale) for finding in findings.values()]
        return Report.of(marks, map(locale.text, evidence.notes(cells, run.loaded)))
