"""Marks that a person gave, in a table of students and p1, p2 and so on."""

import re
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.collecting.lms_downloads import labels
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.grading.overrides import TOTAL, Override, check_range, one_student
from backprop_kit.grader.course.roster import IDS, is_summary
from backprop_kit.grader.files.tables import TABLES, DataTable, open_table

HEADING = re.compile(r"(p\d+)\s*(?:[(/].*)?", re.IGNORECASE)  # "p2", or "p2 (10)"


class ImportedMark(Struct, frozen=True):
    table: str  # where the table was
    student: str
    problem: str
    score: float | None  # None for a comment
    comment: str = ""

    @property
    def override(self) -> Override:
        if self.score is None:
            return Override(self.problem, "comment", 0, self.comment, "imported")
        return Override(self.problem, "set", self.score, source="imported")


class MarksTable(NamedTuple):
    location: str
    students: set[str]  # who have a row, even an empty one
    marks: list[ImportedMark]


def read_marks(path: Path, directory: Directory, assignment: Assignment) -> MarksTable | None:
    """None if this is no table of marks.

    A file that bears a student's name is their work, whatever it holds: nobody marks themselves.
    """
    if not path.is_file() or path.suffix.lower() not in TABLES:
        return None
    if directory.mentioned(path.stem) or labels([path.name]):
        return None
    table = open_table(path, _rank, assignment.language)
    if table is None:
        return None
    problems, points, location = _problem_columns(table), assignment.points, str(path.resolve())
    if unknown := [label for label in problems.values() if label not in points]:
        raise KitError(f"{path}: the problems are {', '.join(points)}, and not {unknown[0]}.")
    marks: dict[tuple[str, str], ImportedMark] = {}
    for row in table.rows:
        where, comment = f"{path}, line {row.line}", row.at(table.column("comment"))
        if table.spills(row):
            raise KitError(
                f"{where}: more cells than headings. Put quotes around 7,5 and the like."
            )
        cells = {label: row.at(column) for column, label in problems.items() if row.at(column)}
        who = row.at(table.column(*IDS))
        if not (cells or comment) or (is_summary(who) and not directory.called(who)):
            continue
        student = who if who and not directory.students else one_student(who, directory, where)
        for label, text in cells.items():
            score = _score(text, points[label], f"{where}, {label}")
            mark = ImportedMark(location, student, label, score)
            if marks.setdefault((student, label), mark) != mark:
                raise KitError(f"{where}: an earlier line gives {who} another {label}. Keep one.")
        if comment:
            marks[student, TOTAL] = ImportedMark(location, student, TOTAL, None, comment)
    ids = [row.at(table.column(*IDS)) for row in table.rows]
    students = {id for who in ids for id in directory.called(who) or [who]}
    return MarksTable(location, students, list(marks.values()))


def updated(marks: list[ImportedMark], table: MarksTable) -> list[ImportedMark]:
    """With a table as it now reads. A cell that has changed goes last, and so counts.

    A student who no longer has a row keeps their marks: this may be the table of the next pile.
    """
    now, before = set(table.marks), set(marks)
    stay = [
        mark
        for mark in marks
        if mark in now or mark.table != table.location or mark.student not in table.students
    ]
    return stay + [mark for mark in table.marks if mark not in before]


def _problem_columns(table: DataTable) -> dict[int, str]:
    headings = enumerate(map(HEADING.fullmatch, table.header))
    return {column: found[1].lower() for column, found in headings if found}


def _rank(table: DataTable) -> int:
    return 0 if table.column(*IDS) is None else len(_problem_columns(table))


def _score(text: str, most: float, where: str) -> float:
    reading = None if "/" in text else read_number(text)
    if reading is None:
        raise KitError(f"{where}: {text[:40]!r} is no mark. Write the points, or leave it empty.")
    check_range(float(reading.value), most, where)
    return float(reading.value)
