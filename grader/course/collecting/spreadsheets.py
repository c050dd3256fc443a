"""Answers in spreadsheets: the class's, cut into a file for each row, or a student's own."""

import re
from collections.abc import Collection
from functools import partial

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.course.collecting.timestamps import read_times
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.roster import IDS, NAMES, is_summary
from backprop_kit.grader.files.archives import ListedFile
from backprop_kit.grader.files.decoding import decode
from backprop_kit.grader.files.documents import Document
from backprop_kit.grader.files.tables import (
    DataTable,
    Row,
    Rows,
    read_table,
    sheets,
    splittings,
)
from backprop_kit.grader.files.workbooks import is_workbook
from backprop_kit.grader.trace.answers import write_answers
from backprop_kit.grader.trace.reading.names import plain_name
from backprop_kit.grader.trace.reading.open_answers import OPEN_NAME

ROW_PATH = re.compile(r", row \d+$")
TIMES = ("timestamp", "completion time", "submitted", "Χρονική σήμανση", "Отметка времени")


class SheetRow(Struct, frozen=True):
    signed: list[str]  # whatever the row says of its student, the surest first
    entry: ListedFile  # of size 0 if the row holds no answer


def sheet_rows(
    sheet: ListedFile, names: Collection[str], directory: Directory, language: str
) -> list[SheetRow]:
    """The rows of a table that has a student column and some of these answer names."""
    table = read_table(sheet.path, sheet.read(), lambda t: len(_answer_columns(t, names)), language)
    if table is None:
        return []
    columns = _answer_columns(table, names)
    signatures = [c for c in dict.fromkeys(map(table.column, (*IDS, *NAMES))) if c is not None]
    # A form may ask "Who are you?", so failing a heading, the cells themselves tell.
    signatures = signatures or [
        column
        for column in range(len(table.header))
        if column not in columns and _holds_students(table, column, directory)
    ]
    if not signatures:
        return []
    times = read_times([row.at(table.column(*TIMES)) for row in table.rows])
    return [
        SheetRow(
            [row.at(column) for column in signatures if row.at(column)],
            ListedFile(
                f"{sheet.path}, row {row.line}",
                sum(len(row.at(column)) for column in columns),
                partial(_answer_file, table, row, columns),
                order=sent.order,
                batch=sheet.batch,
                maybe_sent=sent.times,
            ),
        )
        for row, sent in zip(table.rows, times, strict=True)
        if any(directory.called(row.at(column)) for column in signatures)
        or not any(is_summary(row.at(column)) for column in signatures)
    ]


def own_sheet(path: str, data: bytes, names: Collection[str], language: str) -> Document:
    """One student's table as text, with tabs between its cells."""
    table = read_table(path, data, lambda table: len(_answer_columns(table, names)), language)
    has_picture = is_workbook(path, data) and b"/media/image" in data
    if table and len(table.rows) == 1 and _is_a_form(table, names):
        columns = _answer_columns(table, names)
        return Document(_answer_file(table, table.rows[0], columns).decode(), has_picture)
    if is_workbook(path, data):
        rows = [row for sheet in sheets(path, data) for row in sheet]
    else:
        rows = _split_at_names(path, data, names, language)
    lines = ("\t".join(" ".join(cell.split()) for cell in row) for row in rows)
    return Document("\n".join(lines), has_picture)


def _is_a_form(table: DataTable, names: Collection[str]) -> bool:
    has_values = any(read_number(heading) for heading in table.header)
    return not has_values and len(_answer_columns(table, names)) > 1


def _split_at_names(path: str, data: bytes, names: Collection[str], language: str) -> Rows:
    """The rows of a CSV file, by the separator that leaves most names in cells of their own."""

    def named(rows: Rows) -> int:
        return sum(plain_name(cell) in names for row in rows for cell in row)

    separator, rows = max(splittings(path, data, language).items(), key=lambda s: named(s[1]))
    if not named(rows):
        return [[line] for line in decode(data, path, language).splitlines()]
    headings = next(row for row in rows if named([row]) or sum(map(bool, row)) > 1)
    if separator == "," and (
        len(headings) < 3 or (named([headings]) == 1 and read_number(headings[1]))
    ):
        return [_with_decimal_comma(row) for row in rows]
    return rows


def _with_decimal_comma(row: list[str]) -> list[str]:
    """`u1_1,0,755` has one value. Whether `e1,1,2` has, nobody can tell."""
    number = ",".join(row[1:3])
    is_split = re.fullmatch(r"[-−]?(?:0,\d+|\d+,\d\d+)(?:[eE][-+]?\d+)?", number)
    return [row[0], number, *row[3:]] if is_split else row


def _holds_students(table: DataTable, column: int, directory: Directory) -> bool:
    """Short numbers are passed over: they may be a form's own count of its rows."""
    cells = [cell for row in table.rows if (cell := row.at(column))]
    known = [cell for cell in cells if directory.called(cell)]
    return 2 * len(known) > len(cells) and not all(c.isdigit() and len(c) < 3 for c in known)


def _answer_columns(table: DataTable, names: Collection[str]) -> dict[int, str]:
    """A form's heading is often a question with the answer's name in it."""
    known, columns = {plain_name(name): name for name in names}, {}
    for column, heading in enumerate(table.header):
        found = [
            known[p] for p in map(plain_name, [heading, *re.findall(r"\w+", heading)]) if p in known
        ]
        if found:
            columns[column] = max(found, key=len)
    return columns


def _answer_file(table: DataTable, row: Row, columns: dict[int, str]) -> bytes:
    if table.spills(row):
        raise KitError("more cells than headings, as when a decimal comma is left unquoted")
    answers = (
        {name: row.cells[column].strip() if name.lower().endswith(OPEN_NAME) else row.at(column)}
        for column, name in columns.items()
    )
    return "".join(map(write_answers, answers)).encode()
