"""The cells of a workbook. One far cell would make a reader fill memory with all those between."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import PurePath

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.archives import BROKEN, LARGEST_FILE, MB, inflate

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
MOST_CELLS = 5_000_000
ZIP, OLE = b"PK", b"\xd0\xcf"
XLSX_CELL = rb"""\sr=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]{0,200}(?<!/)>"""
ODS_TAG = rb"<(?:\w{1,20}:)?(table|table-row|(?:covered-)?table-cell|s)(?=[\s/>])([^<>]*+)>"
ODS_REPEATS = rb"""(?:-repeated|:c)\s*=\s*["']\+?(\d{1,20})"""

Cells = Sequence[Sequence[object]]


def is_workbook(name: str, data: bytes) -> bool:
    return PurePath(name).suffix.lower() in WORKBOOKS and data[:2] in (ZIP, OLE)


def read_workbook(name: str, data: bytes) -> list[Cells]:
    """The cells of each sheet, from its first row and column."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if (_zipped_size(data) if data.startswith(ZIP) else _xls_size(data)) > MOST_CELLS:
            raise KitError(
                f"{name}: more than {MOST_CELLS:,} cells, or {LARGEST_FILE // MB} MB unpacked. "
                "Delete any stray cell far from the table, or save it as CSV."
            )
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            book.get_sheet_by_name(n, load_merged_cells=False).to_python(skip_empty_area=False)
            for n in book.sheet_names
        ]
    except (CalamineError, *BROKEN) as error:
        raise KitError(f"{name}: the workbook can't be read ({error}). Save it again.") from None


def _xls_size(data: bytes) -> int:
    """xlrd can keep each row short, where calamine lays out every sheet as it opens the file."""
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, logfile=io.StringIO(), on_demand=True, ragged_rows=True
        )
        cells = 0
        for n in range(book.nsheets):
            cells += book.sheet_by_index(n).nrows * book.sheet_by_index(n).ncols
            book.unload_sheet(n)
    except Exception as error:  # it raises whatever a damaged record leads to
        raise ValueError(error) from None
    return cells


def _zipped_size(data: bytes) -> int:
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        parts = [part for part in book.infolist() if part.filename.lower().endswith(".xml")]
        if "xl/workbook.bin" in book.namelist():
            raise ValueError("it is an .xlsb file")
        if sum(part.file_size for part in parts) > LARGEST_FILE:
            return MOST_CELLS + 1
        return sum(
            sum(_ods_sizes(inflate(book, part)))
            if part.filename.lower() == "content.xml"
            else _xlsx_size(inflate(book, part))
            for part in parts
        )


def _xlsx_size(xml: bytes) -> int:
    height = width = 0
    for found in re.finditer(XLSX_CELL, xml):
        column = reduce(lambda n, letter: 26 * n + letter % 32, found[1], 0)
        height, width = max(height, int(found[2])), max(width, column)
    return height * width


def _ods_sizes(xml: bytes) -> Iterator[int]:
    """An .ods file gives no places: it says how often each row, cell and space is repeated."""
    row = column = height = width = 0
    for found in re.finditer(ODS_TAG, xml):
        tag, attributes = found.groups()
        repeats = int(times[1]) if (times := re.search(ODS_REPEATS, attributes)) else 1
        if tag == b"s":
            yield repeats
        elif tag == b"table":
            yield height * width
            row = height = width = 0
        elif tag == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if re.search(rb"value|formula", attributes):
                height, width = row, max(width, column)
    yield height * width
