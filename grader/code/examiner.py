"""Take one submission from its cells to its report."""

from collections.abc import Sequence

import numpy as np

from backprop_kit.grader.code import evidence, wording
from backprop_kit.grader.code.assignment import CodeAssignment
from backprop_kit.grader.code.cells import Cell
from backprop_kit.grader.code.diagnosis import Diagnoser
from backprop_kit.grader.code.key import Key
from backprop_kit.grader.code.marking import Marker
from backprop_kit.grader.code.runner import Run, Stopped
from backprop_kit.grader.code.sandbox import Sandbox
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.core.voice import Voice, say


class Examiner:
    def __init__(self, assignment: CodeAssignment, seed: str) -> None:
        with np.errstate(all="ignore"):
            self.key = Key(assignment, seed)
        self._diagnosers = {name: Diagnoser(task) for name, task in self.key.tasks.items()}

    def report(self, cells: Sequence[Cell], sandbox: Sandbox, voice: Voice) -> Report:
        assignment, settings = self.key.assignment, self.key.assignment.settings
        sources = [cell.source for cell in cells]
        run = Run(sandbox, sources, assignment.functions, settings.seconds)
        with run, np.errstate(all="ignore"):
            marker = Marker(self.key, self._diagnosers, run)
            try:
                findings = marker.mark()
            except Stopped as stopped:
                cause = wording.why_stopped(stopped.stop, settings.seconds, settings.memory_mib)
                message = voice.text((say("The file could not be loaded."), " ", cause))
                points = assignment.points.items()
                return Report.of(Mark(name, "error", (), 0, most, message) for name, most in points)
            marks = [wording.mark(finding, marker, cells, voice) for finding in findings.values()]
        return Report.of(marks, map(voice.text, evidence.notes(cells, run.loaded)))
