"""What grading made of one student."""

import re
from collections.abc import Container
from typing import Literal

from msgspec import Struct

from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.reporting.questions import Asked
from backprop_kit.grader.scans.reading.ink import BoxReading

Status = Literal["graded", "missing", "needs-review"]
DoubtSort = Literal[
    "box",  # a scanned answer that has to be confirmed
    "open",  # an answer that needs points
    "marks",  # these may be let stand
    "attempts",
    "borrowed",
    "unclaimed",
    "late",
    "clash",
    "outdated",
    "table",
]


class Doubt(Struct, frozen=True, array_like=True):
    """One thing that a score waits for."""

    problem: str  # empty for the whole submission
    text: str
    sort: DoubtSort
    names: list[str] = []  # of the marks that it is on, as in the variant


class Fate(Struct, frozen=True, array_like=True):
    """What became of one submitted file."""

    path: str
    status: Literal["graded", "needs-review", "set-aside"]
    reason: str = ""


class FunctionPrint(Struct, frozen=True, array_like=True):
    """A function of a student's, reduced to what renaming and reformatting can't change."""

    name: str
    digest: int
    size: int


class Part(Struct, frozen=True, omit_defaults=True):
    """One problem. It has no report if nothing was handed in for it, or if that is in doubt."""

    report: Report | None = None
    score: float | None = None  # in the assignment's points, after any override
    doubt: str = ""
    # What is compared across the class:
    key_prints: list[int] = []
    answer_prints: list[int] = []
    definitions: list[FunctionPrint] = []
    excerpt: str = ""
    questions: dict[str, Asked] = {}  # what each answer's name stood for, where that varies

    def mistakes(self) -> list[str]:
        marks = self.report.marks if self.report else ()
        return list(dict.fromkeys(id for mark in marks for id in mark.mistakes))


class Outcome(Struct, frozen=True, omit_defaults=True):
    student: str
    status: Status
    score: float | None
    parts: list[Part]
    reason: str = ""
    comment: str = ""
    files: list[Fate] = []
    lasting: bool = True  # False if the fault was the machine's, so that the next run tries again
    late: str = ""  # empty if on time or excused; else "late", or as in "2 days late"
    penalty: float = 0  # the points that lateness cost, which `score` is already without
    links: dict[str, str] = {}  # for each submitted file, its copy's path in the results folder
    borrowed: dict[str, str] = {}  # for a problem, the classmate whose variant the answers fit
    overridden: list[str] = []  # the problems, answers and functions that overrides named
    searched: bool = False  # for faulty lines
    doubts: list[Doubt] = []
    pieces: list[str] = []  # the ids of all that a marker now sees of the work
    readings: list[BoxReading] = []


def file_holding(path: str, files: Container[str]) -> str:
    """The one of `files` that is this path, or holds it as a zip's member or a table's row."""
    ends = [len(path), *(found.start() for found in re.finditer("[/,]", path))]
    return next((path[:end] for end in ends if path[:end] in files), "")
