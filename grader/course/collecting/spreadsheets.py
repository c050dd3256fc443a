"""Answers in spreadsheets: the class's, cut into a file for each row, or a student's own."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import pairwise

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.roster import IDS, NAMES
from backprop_kit.grader.files.archives import ListedFile
from backprop_kit.grader.files.tables import DataTable, Row, is_workbook, read_table, sheets
from backprop_kit.grader.trace.answers import plain_name

ROW_PATH = re.compile(r", row \d+$")
TIMES = ("timestamp", "completion time", "submitted", "Χρονική σήμανση", "Отметка времени")
MOMENT = re.compile(
    r"(\d+)[-/.](\d+)[-/.](\d+)\D+(\d+):(\d+)(?::(\d+))?[\d.]*\s*(pm|am|μ\.?μ|π\.?μ)?", re.I
)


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
    times = _times([row.at(table.column(*TIMES)) for row in table.rows])
    return [
        SheetRow(
            [row.at(column) for column in signatures if row.at(column)],
            ListedFile(
                f"{sheet.path}, row {row.line}",
                sum(len(row.at(column)) for column in columns),
                partial(_answer_file, table, row, columns),
                order=(time - datetime.min).total_seconds() if time else None,
                batch=sheet.batch,
                sent=time,
            ),
        )
        for row, time in zip(table.rows, times, strict=True)
    ]


def own_sheet(path: str, data: bytes, names: Collection[str], language: str) -> str:
    """One student's table as an answer file: a row under the names, or values beside them."""
    table = read_table(path, data, lambda table: len(_answer_columns(table, names)), language)
    if table and len(table.rows) == 1 and len(columns := _answer_columns(table, names)) > 1:
        return _answer_file(table, table.rows[0], columns).decode()
    rows = [row for sheet in sheets(path, data) for row in sheet] if is_workbook(path, data) else []
    pairs = (pair for row in rows for pair in pairwise(cell for cell in row if cell.strip("=")))
    return "".join(
        f"{name.rstrip('= ')} = {value}\n"
        for name, value in pairs
        if plain_name(name) in names and plain_name(value) not in names
    )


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
    return "".join(f"{name} = {row.at(column)}\n" for column, name in columns.items()).encode()


def _times(stamps: list[str]) -> list[datetime | None]:
    """When each row was sent. If 1/2 may be January or February, only rising times will do."""
    readings = []
    for day_first in (True, False):
        with suppress(ValueError):
            readings.append(list(_moments(stamps, day_first)))
    if len(readings) == 2 and _ranks(readings[0]) != _ranks(readings[1]):
        readings = [times for times in readings if times == sorted(times)]
    return [*readings[0]] if readings else [None] * len(stamps)


def _ranks(times: list[datetime]) -> list[int]:
    return sorted(range(len(times)), key=times.__getitem__)


def _moments(stamps: list[str], day_first: bool) -> Iterator[datetime]:
    for stamp in stamps:
        found = MOMENT.match(stamp)
        if not found:
            raise ValueError(stamp)
        a, b, c, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
        year, month, day = (a, b, c) if a > 31 else (c, b, a) if day_first else (c, a, b)
        if half := (found[7] or "").lower():
            hour = hour % 12 + (12 if half[0] in "pμ" else 0)
        yield datetime(year, month, day, hour, minute, second)
