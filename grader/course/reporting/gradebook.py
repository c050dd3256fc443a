"""Filling in the instructor's own Canvas gradebook or Moodle worksheet."""

import re
from collections.abc import Mapping

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.roster import NUMBER, Roster, enrolled, maximum_column
from backprop_kit.grader.files.saving import figure
from backprop_kit.grader.files.tables import DataTable, Rows, squashed

ASSIGNMENT = re.compile(r"(.*) \((\d+)\)")
FILE_NAMES = {"canvas": "canvas-gradebook.csv", "moodle": "moodle-worksheet.csv"}


class MarksColumn(Struct, frozen=True):
    """The column that takes the marks."""

    column: int
    heading: str
    out_of: float
    comma: bool = False  # whether the table writes decimal commas
    new: bool = False


def target(roster: Roster, titles: list[str], most: float, asked: str = "") -> MarksColumn | None:
    """Where this assignment's marks go; None if the table has no place for a number."""
    table = roster.table
    if roster.lms == "moodle" and (column := maximum_column(table)):
        maximum = table.rows[0].cells[column]
        return MarksColumn(column - 1, table.header[column - 1], _number(maximum), "," in maximum)
    if roster.lms != "canvas":
        return None
    offered = {
        c: found for c, text in enumerate(table.header) if (found := ASSIGNMENT.fullmatch(text))
    }
    wanted = set(map(squashed, [asked] if asked else titles))
    fitting = [
        c
        for c, found in offered.items()
        if wanted & set(map(squashed, (found[0], *found.groups())))
    ]
    if asked and len(fitting) != 1:
        headings = ", ".join(found[0] for found in offered.values()) or "none"
        raise KitError(
            f"--column {asked}: must name one of the gradebook's assignments: {headings}."
        )
    if len(offered) == 1 and not any(row.at(min(offered)) for row, _ in enrolled(table, "canvas")):
        fitting = list(offered)  # the only assignment, and no mark of another's can be lost
    if len(fitting) != 1:
        return MarksColumn(_first_assignment(table), titles[0], most, new=True)
    points = [row.at(fitting[0]) for row in table.rows if squashed(row.at(0)) == "pointspossible"]
    out_of = _number(points[0]) if points and NUMBER.fullmatch(points[0]) else 0
    return MarksColumn(fitting[0], table.header[fitting[0]], out_of or most, "," in "".join(points))


def filled(roster: Roster, place: MarksColumn, shares: Mapping[str, float], fresh: bool) -> Rows:
    """The table with each share of full marks, by LMS id. Other students' cells stay as they were.

    An export that is not `fresh` loses Canvas's other assignments, whose marks may be out of date.
    """
    table = roster.table
    marks = {row.line: shares.get(student.lms_id) for row, student in enrolled(table, roster.lms)}
    rows = [list(table.header), *(list(row.cells) for row in table.rows)]
    if place.new:
        for cells in rows:
            cells.insert(place.column, "")
        rows[0][place.column] = place.heading
    for row, cells in zip(table.rows, rows[1:], strict=True):
        share = 1 if place.new and squashed(cells[0]) == "pointspossible" else marks.get(row.line)
        if share is not None and cells[place.column].upper() != "EX":  # excused in Canvas
            cells[place.column] = figure(share * place.out_of).replace(
                ".", "," if place.comma else "."
            )
    if roster.lms == "canvas" and not fresh:
        people = (table.column("section") or 0) + 1
        return [[*cells[:people], cells[place.column]] for cells in rows]
    return rows


def _first_assignment(table: DataTable) -> int:
    """After Section and any custom columns, which Canvas counts among the student's."""
    columns = (c for c, text in enumerate(table.header) if ASSIGNMENT.fullmatch(text))
    return next(columns, (table.column("section") or 0) + 1)


def _number(text: str) -> float:
    return float(text.replace(",", "."))
