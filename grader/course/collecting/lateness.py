"""Recognising work that came late."""

import re

from backprop_kit.grader.course.collecting.lms_downloads import Label
from backprop_kit.grader.course.roster import Roster, enrolled

LATE = re.compile(r"(?<![^\W_])LATE(?![^\W_])")


def is_late(path: str, label: Label | None) -> bool:
    """Canvas puts LATE into a file's name, and an instructor may do the same."""
    return label.late if label else bool(LATE.search(path))


def late_in_worksheet(roster: Roster) -> set[str]:
    """The LMS ids that an English Moodle worksheet says were late."""
    status = roster.table.column("status") if roster.lms == "moodle" else None
    rows = enrolled(roster.table, roster.lms) if status is not None else ()
    return {student.lms_id for row, student in rows if re.search(r"\blate\b", row.at(status))}
