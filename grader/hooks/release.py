"""What the cells of a released nbgrader notebook call."""

import getpass
import os
from pathlib import Path
from typing import NoReturn

from markupsafe import escape
from msgspec import DecodeError, Struct, json

from backprop_kit.grader.code.loading.beside import FilesBeside
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.checking import Checked
from backprop_kit.grader.course.collecting.work import read_work
from backprop_kit.grader.files.archives import Upload
from backprop_kit.grader.files.notebooks import code_notebook
from backprop_kit.grader.hooks.nbgrader.cells import OWN_LINES, SHOWN_TO
from backprop_kit.grader.hooks.nbgrader.config import OWN_KERNEL, asking_for, lines_to_add
from backprop_kit.grader.hooks.nbgrader.release_file import FILE_NAME, Release, witness
from backprop_kit.grader.hooks.notebook import SESSION, cells_run, shown
from backprop_kit.grader.render.terminal import report_text
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.reading.names import plain_name


class Shown(Struct, frozen=True):
    """A cell's result, with metadata that the notebook saves."""

    text: str
    html: str
    metadata: dict[str, str] = {}

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, str], dict[str, str]]:
        return {"text/plain": self.text, "text/html": self.html}, self.metadata


class NotYet(AssertionError):
    """How a check fails under `nbgrader validate`, which shows errors alone."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class Released:
    """One student's view of a release."""

    def __init__(self, student: str = "") -> None:
        if os.environ.get("NBGRADER_EXECUTION") == "autograde" and OWN_KERNEL not in os.environ:
            _refuse_to_be_graded()
        try:
            self._release = json.decode(Path(FILE_NAME).read_bytes(), type=Release)
        except (FileNotFoundError, DecodeError):
            raise KitError(
                f"{FILE_NAME} must be beside this notebook, as it was handed out; fetch it again."
            ) from None
        self._assignment = self._release.assignment
        login = os.environ.get("JUPYTERHUB_USER") or getpass.getuser()
        self.student = str(student).strip() or login
        if witness(self._assignment, self._release.seed) != self._release.witness:
            raise KitError(
                "This version of the kit draws other numbers than your instructor's. "
                f"Install version {self._release.version} of backprop-kit."
            )

    def sheet(self, problem: int) -> Shown:
        """A problem with this student's own numbers."""
        whose = self._text(
            say(
                "These numbers are for {student}. If that is not your id in this course, "
                "type your id into the first cell and run the cells again.",
                student=self.student,
            )
        )
        sheet = self._release.sheet(problem - 1, self.student)
        if problem - 1 in self._release.printed:
            return Shown(self._assignment.title, sheet.html)
        html = f"<p><strong>{escape(whose)}</strong></p>{sheet.html}"
        return Shown(whose, html, {SHOWN_TO: self.student})

    def check(self, problem: int, function: str = "") -> object:
        """Diagnose a function, or see that a problem's answers are there and can be read."""
        purpose = os.environ.get("NBGRADER_EXECUTION")
        work = code_notebook([OWN_LINES.sub("", source) for source in cells_run()])
        found = self._function(problem, function, work) if function else self._filled(problem, work)
        if isinstance(found, str):
            print(found)
        elif purpose == "validate" and not found.full:
            raise NotYet(report_text(found, self._assignment.locale))
        elif purpose != "validate":
            return shown(Checked(found, "", self._assignment.locale))
        return None

    def _function(self, problem: int, name: str, work: bytes) -> Report | str:
        index = problem - 1 - len(self._assignment.hand)
        if program := self._release.programs[index]:
            points, locale = self._assignment.code[index].points, self._assignment.locale
            with program.checking("", locale, trusted=True, points=points) as (code, check):
                if name in code.functions:
                    report = check(SESSION, work, FilesBeside(Path(SESSION)), lines=True)
                    return Report.of([report[name]])
        return self._text(say("This function is checked only after you hand it in."))

    def _filled(self, problem: int, work: bytes) -> str:
        """Says nothing of whether answers are right, or they could be found by trying."""
        forms = self._release.sheet(problem - 1, self.student).forms
        if "open" in forms.values():  # in a text cell, which the kernel does not see
            return self._text(say("A person marks this answer after you hand it in."))
        language = self._assignment.language
        answers = read_work(Upload(SESSION, work), set(map(plain_name, forms)), language).answers
        written = {plain_name(name): value for name, value in answers}
        lacking = [
            name
            for name, form in forms.items()
            if not (text := written.get(plain_name(name)))
            or (form == "number" and not read_number(text))
        ]
        if lacking:
            names = ", ".join(lacking)
            raise NotYet(self._text(say("Not answered, or not a number: {names}", names=names)))
        return self._text(say("All the answers are there. They are marked after you hand them in."))

    def _text(self, inline: Inline) -> str:
        return self._assignment.locale.text(inline)


def _refuse_to_be_graded() -> NoReturn:
    """End the kernel, so that nbgrader fails and records nothing. It would score an error as 0."""
    from traitlets.log import get_logger

    get_logger().critical(  # the kernel's log reaches nbgrader's terminal, unlike its stderr
        "backprop-kit refuses to be graded here. %s\nIf that file sets these lists itself, run "
        "`backprop-kit export` again: it prints lines that keep your steps.",
        asking_for(lines_to_add({})),
    )
    os._exit(1)
