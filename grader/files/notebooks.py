"""Reading and writing Jupyter notebooks."""

import json
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.decoding import decode

CellJson = dict[str, Any]
NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


class _Output(Struct):
    metadata: dict[str, Any] = {}


class Cell(Struct):
    """A cell as it was read, without what its outputs show."""

    cell_type: str = "raw"
    source: str | list[str] | None = None
    metadata: Any = None
    attachments: dict[str, dict[str, str | list[str]]] | None = None
    outputs: list[_Output] | None = None

    @property
    def text(self) -> str:
        return "".join(self.source or "")

    @property
    def grade_id(self) -> str:
        """The name that nbgrader knows it by, if any."""
        match self.metadata:
            case {"nbgrader": {"grade_id": str(grade_id)}}:
                return grade_id
        return ""


class _Notebook(Struct):
    cells: list[Cell]


def read_notebook(data: bytes, where: str, language: str = "en") -> list[Cell]:
    return parse_notebook(decode(data, where, language), where)


def parse_notebook(text: str, where: str) -> list[Cell]:
    try:
        return msgspec.json.decode(text, type=_Notebook).cells
    except (msgspec.DecodeError, RecursionError) as error:
        raise KitError(
            f"{where}: not a readable notebook ({error}); open it in Jupyter and save it again"
        ) from None


def new_cell(kind: str, source: str, **metadata: object) -> CellJson:
    unrun: CellJson = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "metadata": metadata, "source": source, **unrun}


def notebook(cells: Iterable[CellJson], metadata: Any = NOTEBOOK_METADATA) -> dict[str, Any]:
    numbered = [cell | {"id": f"cell-{n}"} for n, cell in enumerate(cells, 1)]
    return {"cells": numbered, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def notebook_text(cells: Iterable[CellJson]) -> str:
    return json.dumps(notebook(cells), indent=1, ensure_ascii=False) + "\n"


def code_notebook(sources: Iterable[str]) -> bytes:
    return notebook_text(new_cell("code", source) for source in sources).encode()
