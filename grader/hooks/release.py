"""What students get beside an nbgrader notebook, and what that notebook's cells call."""

import getpass
import os
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from markupsafe import escape
from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import Assignment, derived
from backprop_kit.grader.course.checking import Checked
from backprop_kit.grader.course.collecting.work import read_work
from backprop_kit.grader.course.key import Key
from backprop_kit.grader.course.portable_code import PortableCode
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import prefixed
from backprop_kit.grader.files.archives import Upload
from backprop_kit.grader.files.notebooks import code_notebook
from backprop_kit.grader.hooks.nbgrader.config import asking_for, lines_to_add
from backprop_kit.grader.hooks.notebook import SESSION, cells_run, sheet_html, shown
from backprop_kit.grader.render.terminal import report_text
from backprop_kit.grader.text.blocks import Block
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.answers import plain_name

FILE_NAME = "backprop-kit.json"
SHOWN_TO = "backprop_kit_student"  # in a sheet's metadata, which the notebook saves
OWN_KERNEL = "BACKPROP_KIT_KERNEL"  # set where the kit runs an instructor's cells, and not its own
WITNESS = ""  # an id whose variant tells whether two versions of the kit draw alike
OWN_LINES = re.compile(r"^(?:from backprop_kit\b|kit = Released\(|kit\.(?:sheet|check)\().*", re.M)


class Sheet(Struct, frozen=True):
    html: str
    forms: dict[str, str]  # "number", "formula" or "choice", for each answer's name


class Release(Struct, frozen=True):
    """The assignment with all that is private taken out."""

    assignment: Assignment
    seed: str
    witness: list[str]
    version: str
    printed: dict[int, Sheet]  # problems that are the same for all, whose files may hold answers
    programs: list[PortableCode | None]

    @classmethod
    def of(cls, key: Key) -> "Release":
        assignment, seed = key.assignment, variant_seed(key)
        fixed = [n for n, problem in enumerate(assignment.hand) if problem.fixed is not None]
        hand = [replace(p, fixed={}) if n in fixed else p for n, p in enumerate(assignment.hand)]
        code = [replace(p, program=PortableCode(p.program.name)) for p in assignment.code]
        return cls(
            replace(assignment, hand=hand, code=code),
            seed,
            key.variants[WITNESS],
            version("backprop-kit"),
            {n: _sheet(assignment, n, seed, WITNESS) for n in fixed},
            [problem.program.public() for problem in assignment.code],
        )


def variant_seed(key: Key) -> str:
    """Public. The secret, and so the graded probes, can't be worked out from it."""
    return derived(key.secret, "release")


def plain_id(student: str) -> str:
    return student.strip().casefold()


def witness(assignment: Assignment, seed: str) -> list[str]:
    varying = [n for n, problem in enumerate(assignment.hand) if problem.fixed is None]
    return [assignment.draw(n, seed, WITNESS).code for n in varying]


def prefix_of(assignment: Assignment, index: int) -> str:
    return f"p{index + 1}_" if len(assignment.hand) > 1 else ""


def named(blocks: Sequence[Block], prefix: str) -> list[Block]:
    """A problem's blocks, with its answers under the names that they have in the notebook."""
    return [prefixed(block, prefix) for block in blocks]


def _sheet(assignment: Assignment, index: int, seed: str, student: str) -> Sheet:
    problem: Exercise = assignment.draw(index, seed, plain_id(student))
    prefix, asked = prefix_of(assignment, index), problem.asked(())
    forms = {prefix + q.name: str(q.form) for q in problem.questions if q.name in asked}
    return Sheet(sheet_html(named(problem.sheet(), prefix), problem.locale), forms)


class Shown(Struct, frozen=True):
    """A cell's result. nbgrader reads a test cell's score from `text`."""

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
        if problem - 1 in self._release.printed:
            return Shown(self._assignment.title, self._own(problem).html)
        html = f"<p><strong>{escape(whose)}</strong></p>{self._own(problem).html}"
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
        if program := self._release.programs[problem - 1 - len(self._assignment.hand)]:
            with program.checking("", self._assignment.locale, trusted=True) as (code, check):
                if name in code.functions:
                    return Report.of([check(SESSION, work)[name]])
        return self._text(say("This function is checked only after you hand it in."))

    def _filled(self, problem: int, work: bytes) -> str:
        """Never whether they are right, which would let answers be found by trying."""
        forms, language = self._own(problem).forms, self._assignment.language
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

    def _own(self, problem: int) -> Sheet:
        return self._release.printed.get(problem - 1) or _sheet(
            self._assignment, problem - 1, self._release.seed, self.student
        )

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
