"""One spreadsheet of answers for the class, cut into an answer file for each row."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial

from msgspec import Struct

from backprop_kit.grader.core.answers import plain_name
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.archive import Entry
from backprop_kit.grader.course.roster import IDS, NAMES
from backprop_kit.grader.course.tables import Row, Table, read_table

ROW_PATH = re.compile(r", row \d+$")
TIMES = ("timestamp", "completion time", "submitted", "Χρονική σήμανση", "Отметка времени")
MOMENT = re.compile(
    r"(\d+)[-/.](\d+)[-/.](\d+)\D+(\d+):(\d+)(?::(\d+))?[\d.]*\s*(pm|am|μ\.?μ|π\.?μ)?", re.I
)


class SheetRow(Struct, frozen=True):
    signed: list[str]  # whatever the row says of its student, the surest first
    entry: Entry  # of size 0 if the row holds no answer


def sheet_rows(sheet: Entry, names: Collection[str], language: str) -> list[SheetRow]:
    """The rows of a table that has a student column and some of these answer names."""

    def rank(table: Table) -> int:
        return len(_answer_columns(table, names)) if table.column(*IDS, *NAMES) is not None else 0

    table = read_table(sheet.path, sheet.read(), rank, language)
    if table is None:
        return []
    columns = _answer_columns(table, names)
    signatures = [c for c in dict.fromkeys(map(table.column, (*IDS, *NAMES))) if c is not None]
    times = _times([row.at(table.column(*TIMES)) for row in table.rows])
    return [
        SheetRow(
            [row.at(column) for column in signatures if row.at(column)],
            Entry(
                f"{sheet.path}, row {row.line}",
                sum(len(row.at(column)) for column in columns),
                partial(_answer_file, table, row, columns),
                time,
            ),
        )
        for row, time in zip(table.rows, times, strict=True)
    ]


def _answer_columns(table: Table, names: Collection[str]) -> dict[int, str]:
    """A form's heading is often a question with the answer's name in it."""
    known, columns = {plain_name(name): name for name in names}, {}
    for column, heading in enumerate(table.header):
        found = [
            known[p] for p in map(plain_name, [heading, *re.findall(r"\w+", heading)]) if p in known
        ]
        if found:
            columns[column] = max(found, key=len)
    return columns


def _answer_file(table: Table, row: Row, columns: dict[int, str]) -> bytes:
    if table.spills(row):
        raise KitError("more cells than headings, as when a decimal comma is left unquoted")
    return "".join(f"{name} = {row.at(column)}\n" for column, name in columns.items()).encode()


def _times(stamps: list[str]) -> list[float | None]:
    """When each row was sent. If 1/2 may be January or February, only rising times will do."""
    readings = []
    for day_first in (True, False):
        with suppress(ValueError):
            readings.append(list(_moments(stamps, day_first)))
    if len(readings) == 2 and _ranks(readings[0]) != _ranks(readings[1]):
        readings = [times for times in readings if times == sorted(times)]
    return [*readings[0]] if readings else [None] * len(stamps)


def _ranks(times: list[float]) -> list[int]:
    return sorted(range(len(times)), key=times.__getitem__)


def _moments(stamps: list[str], day_first: bool) -> Iterator[float]:
    for stamp in stamps:
        found = MOMENT.match(stamp)
        if not found:
            raise ValueError(stamp)
        a, b, c, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
        year, month, day = (a, b, c) if a > 31 else (c, b, a) if day_first else (c, a, b)
        if half := (found[7] or "").lower():
            hour = hour % 12 + (12 if half[0] in "pμ" else 0)
        yield (datetime(year, month, day, hour, minute, second) - datetime.min).total_seconds()
