"""The class is everyone in the key and on any roster that the results folder has been given."""

from pathlib import Path
from typing import NamedTuple

from backprop_kit.grader.course.collecting.lateness import statuses
from backprop_kit.grader.course.directory import merged
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.keeping.received import Received
from backprop_kit.grader.course.key import EXPORT
from backprop_kit.grader.course.reporting.gradebook import FILE_NAMES
from backprop_kit.grader.course.roster import Roster, Student, read_roster


class Enrolment(NamedTuple):
    students: list[Student] | None  # None if the files' names make the roster
    book: tuple[Roster, bool] | None  # an LMS's table, and whether it was given just now


def enrol(course: Course, received: Received, roster: Path | None) -> Enrolment:
    index, key = received.index, course.key
    students = merged(key.students, index.students)
    given = read_roster(roster, key.assignment.language) if roster else None
    if given:
        students = merged(students, given.students)
        index.worksheet |= statuses(given, received.now)
    issued = set(key.students)
    index.students = [student for student in students if student not in issued]
    if given and given.lms:
        received.export = given
        return Enrolment(students, (given, True))
    export = received.export or _earlier_export(received.folder, course.folder)
    if export and not key.assignment.deadline.late:
        # The worksheet that was issued from may be last week's, so no penalty rests on it.
        index.worksheet = statuses(export, None) | index.worksheet
    return Enrolment(students or None, (export, False) if export else None)


def inherit_roster(received: Received, out: Path) -> None:
    """Older results kept no roster, but the LMS's table that they filled in is one."""
    for path in (out / name for name in FILE_NAMES.values()):
        if path.exists():
            received.export = export = read_roster(path)
            received.index.students = export.students
            received.index.worksheet = statuses(export, None)


def _earlier_export(*folders: Path | None) -> Roster | None:
    paths = (folder / EXPORT for folder in folders if folder)
    return next((read_roster(path) for path in paths if path.exists()), None)
