"""Check submissions of one code assignment, one after another."""

from typing import Self

import numpy as np

from backprop_kit.grader.code import evidence, wording
from backprop_kit.grader.code.assignment import CodeAssignment
from backprop_kit.grader.code.cells import code_cells
from backprop_kit.grader.code.diagnosis import Diagnoser
from backprop_kit.grader.code.key import Key
from backprop_kit.grader.code.marking import Marker
from backprop_kit.grader.code.runner import Run, Stopped
from backprop_kit.grader.code.sandbox import Sandbox, protection
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.core.voice import Voice, say

__all__ = ["Checker", "protection"]


class Checker:
    """Owns one fork server; give each thread or worker process a Checker of its own.

    `seed` is the course's secret, from which the probes are drawn. `trusted` lets code run
    unconfined where the system can't confine it; where it can, the code is confined regardless.
    """

    protection = staticmethod(protection)

    def __init__(
        self,
        assignment: CodeAssignment,
        seed: str = "",
        voice: Voice | None = None,
        trusted: bool = False,
    ) -> None:
        self.assignment, self.voice = assignment, voice or Voice()
        self._sandbox = Sandbox(assignment.settings.memory_mib << 20, [assignment.folder], trusted)
        try:
            with np.errstate(all="ignore"):
                self._key = Key(assignment, seed)
        except BaseException:
            self.close()
            raise
        self._diagnosers = {name: Diagnoser(task) for name, task in self._key.tasks.items()}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._sandbox.close()

    def check(self, filename: str, data: bytes) -> Report:
        """A mark for each function of a .py or .ipynb file. KitError if it can't be read."""
        assignment, voice, settings = self.assignment, self.voice, self.assignment.settings
        cells = code_cells(filename, data, voice.language)
        sources = [cell.source for cell in cells]
        run = Run(self._sandbox, sources, assignment.functions, settings.seconds)
        with run, np.errstate(all="ignore"):
            marker = Marker(self._key, self._diagnosers, run)
            try:
                findings = marker.mark()
            except Stopped as stopped:
                cause = wording.why_stopped(stopped.stop, settings.seconds, settings.memory_mib)
                message = voice.text((say("The file could not be loaded."), " ", cause))
                points = assignment.points.items()
                return Report.of(Mark(name, "error", (), 0, most, message) for name, most in points)
            marks = [wording.mark(finding, marker, cells, voice) for finding in findings.values()]
        return Report.of(marks, map(voice.text, evidence.notes(cells, run.loaded)))
