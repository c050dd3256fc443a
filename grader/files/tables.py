"""Tables as people save them: CSV with any separator, or a workbook, under any title rows."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from pathlib import Path

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.archives import read_file
from backprop_kit.grader.files.decoding import decode
from backprop_kit.grader.files.saving import unguarded
from backprop_kit.grader.files.workbooks import WORKBOOKS, is_workbook, read_workbook

TABLES = WORKBOOKS | {".csv", ".tsv"}
TITLE_ROWS = 50
END = "\x04"  # put after the text, where a quote that is never closed swallows it
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))

Rows = list[list[str]]


class Row(Struct, frozen=True):
    line: int
    cells: list[str]  # at least as many as the header has

    def at(self, column: int | None) -> str:
        return "" if column is None else " ".join(self.cells[column].split())


class DataTable(Struct, frozen=True):
    header: list[str]
    rows: list[Row]

    def column(self, *headings: str) -> int | None:
        """The column under the first of these headings that the table has."""
        own = [squashed(cell) for cell in self.header]
        return next((own.index(h) for h in map(squashed, headings) if h in own), None)

    def spills(self, row: Row) -> bool:
        """Whether a row runs past the last heading, as when a separator was left unquoted."""
        return any(row.cells[len(self.header) :])


def words(text: str) -> list[str]:
    """The words and numbers in a text, without case or accents."""
    if not text.isascii():
        text = "".join(
            c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)
        )
    return re.findall(r"[^\W_]+", text.casefold())


@lru_cache(maxsize=2**10)  # headings are looked up again and again
def squashed(text: str) -> str:
    return "".join(words(text))


def read_table(
    name: str, data: bytes, rank: Callable[[DataTable], int], language: str = "en"
) -> DataTable | None:
    """The table under the row that `rank` likes best as a header; None if it ranks all as 0."""
    workbook = is_workbook(name, data)
    best: tuple[int, int] = (0, 0)
    found = None
    for rows in sheets(name, data) if workbook else splittings(name, data, language).values():
        for top in islice((n for n, row in enumerate(rows) if any(row)), TITLE_ROWS):
            merit = rank(_under(rows[: top + TITLE_ROWS], top)), sum(map(bool, rows[top]))
            if merit[0] and merit > best:
                best, found = merit, _under(rows, top)
            elif workbook and found and rows[top] == found.header:
                found.rows.extend(_under(rows, top).rows)  # a sheet for each section
                break
    if found and found.rows and END in "".join(found.rows[-1].cells):
        raise KitError(f"{name}, line {found.rows[-1].line}: a quote is opened and never closed.")
    return found


def open_table(path: Path, rank: Callable[[DataTable], int], language: str) -> DataTable | None:
    """As `read_table`, for a table of the instructor's."""
    return read_table(str(path), read_file(path), rank, language)


def _under(rows: Rows, top: int) -> DataTable:
    header = rows[top]
    return DataTable(
        header,
        [
            Row(line, row + [""] * (len(header) - len(row)))
            for line, row in enumerate(rows[top + 1 :], top + 2)
            if any(row) and row != header
        ],
    )


def splittings(name: str, data: bytes, language: str) -> dict[str, Rows]:
    """The rows of a CSV file, under each separator that it could have."""
    found = {}
    text = f"{decode(data, name, language).translate(INVISIBLE)}\n{END}"
    for separator in [mark for mark in ",;\t|" if mark in text] or [","]:
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            rows = [[_text(cell) for cell in row] for row in reader]
        except csv.Error as error:
            raise KitError(
                f"{name}, line {reader.line_num}: {error}; is a quote left open?"
            ) from None
        found[separator] = rows[:-1] if rows[-1] == [END] else rows
    return found


def sheets(name: str, data: bytes) -> list[Rows]:
    return [[list(map(_text, row)) for row in sheet] for sheet in read_workbook(name, data)]


def _text(cell: object) -> str:
    text = f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()
    if text.startswith('="') and text.endswith('"'):  # how exports protect leading zeros
        text = text[2:-1]
    return unicodedata.normalize("NFC", unguarded(text))
