"""The table to upload. It holds no cell that could undo what was done in the LMS meanwhile."""

import re
from datetime import UTC, datetime

from backprop_kit.grader.course.reporting.gradebook import MarksColumn, is_points_row
from backprop_kit.grader.course.reporting.lms_marks import Exported, UploadPlan
from backprop_kit.grader.course.roster import Roster, enrolled
from backprop_kit.grader.files.saving import figure
from backprop_kit.grader.files.tables import Rows

SECONDS_TO_UPLOAD = 24 * 60 * 60
_DATE = re.compile(r"-|(?=.*(?<![\d.,])\d{4}(?!\d)).*\d[:.h]\d\d(?!\d).*")  # a year, and a time


def exported_cells(roster: Roster, place: MarksColumn) -> dict[str, Exported]:
    """By the LMS's number for each student."""
    marks, dates = None if place.new else place.column, date_column(roster, place)
    return {
        student.lms_id: Exported(row.at(marks), row.at(dates))
        for row, student in enrolled(roster.table, roster.lms)
    }


def date_column(roster: Roster, place: MarksColumn) -> int | None:
    """Moodle's "Last modified (grade)" in any language: the last column of dates and dashes."""
    if roster.lms != "moodle":
        return None
    table = roster.table
    dated = (
        column
        for column in range(len(table.header) - 1, place.column, -1)
        if all(_DATE.fullmatch(row.at(column)[:100]) for row in table.rows)
    )
    return table.column("Last modified (grade)") or next(dated, None)


def canvas_table(roster: Roster, place: MarksColumn, upload: UploadPlan) -> Rows:
    """Canvas posts each cell that differs from its own, even an empty one. So only marks go in."""
    table = roster.table
    people = (table.column("section") or 0) + 1
    points = _written(figure(place.out_of), place)
    rows = [[*table.header[:people], place.heading]]
    rows += [
        [*row.cells[:people], points if place.new else row.cells[place.column]]
        for row in filter(is_points_row, table.rows)
    ]
    return rows + [
        [*row.cells[:people], _written(upload.marks[student.lms_id], place)]
        for row, student in enrolled(table, "canvas")
        if student.lms_id in upload.marks
    ]


def moodle_table(roster: Roster, place: MarksColumn, upload: UploadPlan) -> Rows:
    """Moodle skips a row if it has touched that student's grade since the row's date.

    So a new mark is dated a day ahead. One that an earlier file held gets the date of that file,
    and cannot undo a later change. The comments, which follow the date, would overwrite newer
    ones, and are left out.
    """
    table, dates = roster.table, date_column(roster, place)
    end = len(table.header) if dates is None else dates + 1
    rows = [table.header[:end]]
    for row, student in enrolled(table, "moodle"):
        cells, number = row.cells[:end], student.lms_id
        if number in upload.marks:
            cells[place.column] = _written(upload.marks[number], place)
            if dates is not None:
                ahead = SECONDS_TO_UPLOAD if number in upload.new else 0
                # Moodle writes dates in the user's language, but reads them only in English or ISO.
                moment = datetime.fromtimestamp(upload.history[number].written_at + ahead, UTC)
                cells[dates] = moment.isoformat()
        rows.append(cells)
    return rows


def _written(mark: str, place: MarksColumn) -> str:
    return mark.replace(".", ",") if place.comma else mark
