"""Finding this assignment's column in the instructor's Canvas gradebook or Moodle worksheet."""

import re

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.reporting.lms_marks import read_figure
from backprop_kit.grader.course.roster import Roster, enrolled, maximum_column
from backprop_kit.grader.files.tables import DataTable, Row, squashed

ASSIGNMENT = re.compile(r"(.*) \((\d+)\)")
FILE_NAMES = {"canvas": "canvas-gradebook.csv", "moodle": "moodle-worksheet.csv"}


class MarksColumn(Struct, frozen=True):
    """The column that takes the marks."""

    column: int
    heading: str
    out_of: float
    comma: bool = False  # whether the table writes decimal commas
    new: bool = False
    guessed: bool = False  # it bears another title, and was taken for being the only one


def target(roster: Roster, titles: list[str], most: float, asked: str = "") -> MarksColumn | None:
    """Where this assignment's marks go; None if the table has no place for a number.

    A new column gets the first of the `titles`. Of columns that bear one, the last title's wins.
    """
    table = roster.table
    if roster.lms == "moodle" and (column := maximum_column(table)):
        return _existing(table, column - 1, table.rows[0].at(column), most)
    if roster.lms != "canvas":
        return None
    offered = {
        c: found for c, text in enumerate(table.header) if (found := ASSIGNMENT.fullmatch(text))
    }
    points = next(filter(is_points_row, table.rows), Row(0, [""] * len(table.header)))
    for title in [asked] if asked else reversed(titles):
        fitting = [
            c
            for c, found in offered.items()
            if squashed(title) in map(squashed, (found[0], *found.groups()))
        ]
        if len(fitting) == 1:
            return _existing(table, fitting[0], points.at(fitting[0]), most)
    if asked:
        headings = ", ".join(found[0] for found in offered.values()) or "none"
        raise KitError(
            f"--column {asked}: must name one of the gradebook's assignments: {headings}."
        )
    if len(offered) == 1:
        (only,) = offered
        if not any(row.at(only) for row, _ in enrolled(table, "canvas")):
            return _existing(table, only, points.at(only), most, guessed=True)
    return MarksColumn(len(table.header), titles[0], most, new=True)


def is_points_row(row: Row) -> bool:
    return squashed(row.at(0)) == "pointspossible"


def _existing(
    table: DataTable, column: int, maximum: str, most: float, guessed: bool = False
) -> MarksColumn:
    out_of, _ = read_figure(maximum) or (0, 0)
    comma = bool(re.search(r",\d+$", maximum))
    return MarksColumn(column, table.header[column], out_of or most, comma, guessed=guessed)
