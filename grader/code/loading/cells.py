"""The code in a script or a notebook, as text. Nothing here runs or parses it."""

import re
from typing import NamedTuple

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.decoding import decode
from backprop_kit.grader.files.notebooks import Cell, parse_notebook

MAX_FILE_BYTES = 100_000_000  # plots make notebooks large
MAX_CODE_CHARACTERS = 1_000_000

_NOTEBOOK = re.compile(r'\s*\{\s*"(cells|metadata|nbformat\w*|worksheets)"\s*:')
_OTHER_FORMATS = {"%PDF": "a PDF", "{\\rtf": "rich text (RTF)", "<!doctype": "a web page"}
_OTHER_FORMATS |= {"<html": "a web page"}


class CodeCell(NamedTuple):
    number: int  # among all the notebook's cells, from 1; 0 for a script
    source: str
    file: str = ""  # its path from the main file, if it is in another


def code_cells(filename: str, data: bytes, language: str = "en") -> list[CodeCell]:
    """The code cells of a notebook, or a script as one cell. The content decides which it is."""
    if len(data) > MAX_FILE_BYTES:
        raise KitError(f"{filename}: larger than {MAX_FILE_BYTES // 10**6} MB; clear its outputs")
    cells = _cells_in(filename, data, language)
    if sum(len(cell.source) for cell in cells) > MAX_CODE_CHARACTERS:
        raise KitError(f"{filename}: more than {MAX_CODE_CHARACTERS:,} characters of code")
    return [cell._replace(source=re.sub(r"\r\n?", "\n", cell.source)) for cell in cells]


def _cells_in(filename: str, data: bytes, language: str) -> list[CodeCell]:
    text = decode(data, filename, language)
    if not text.strip():
        raise KitError(f"{filename}: the file is empty; save your work and hand it in again")
    for start, what in _OTHER_FORMATS.items():
        if text[:200].lstrip().lower().startswith(start.lower()):
            raise KitError(f"{filename}: this is {what}, not code; hand in the .py or .ipynb file")
    named = filename.lower().endswith(".ipynb")
    if _NOTEBOOK.match(text) or (named and not re.search(r"(?:\A|[\r\n])def \w+\(", text)):
        return _code_of(filename, parse_notebook(text, filename))
    return [CodeCell(0, text)]


def _code_of(filename: str, notebook: list[Cell]) -> list[CodeCell]:
    cells = [
        CodeCell(number, cell.text)
        for number, cell in enumerate(notebook, 1)
        if cell.cell_type == "code"
    ]
    if not any(cell.source.strip() for cell in cells):
        raise KitError(f"{filename}: the notebook holds no code; was it saved before handing in?")
    return cells
