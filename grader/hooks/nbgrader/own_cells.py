"""The cells that an instructor added to the kit's notebook, which are graded as nbgrader would."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import utils
from nbgrader.preprocessors import Execute, IgnorePattern, LimitOutput

from backprop_kit.grader.files.notebooks import CellJson, notebook
from backprop_kit.grader.hooks.nbgrader.cells import id_of, role_of
from backprop_kit.grader.hooks.nbgrader.config import OWN_KERNEL
from backprop_kit.grader.hooks.nbgrader.source import MARKED, OPEN_ANSWER, SHEET

from_dict: Any = nbformat.from_dict
# Results of a test that look like failure, and that nbgrader takes for full marks.
MISREAD = re.compile(r"False$|np\.(?!True_)|nan$|-\d|-inf$")


def need_a_kernel(cells: Iterable[CellJson]) -> bool:
    return any(each["cell_type"] == "code" and _is_graded(each) for each in cells)


def executed(cells: list[CellJson], metadata: Any, folder: Path, converter: Any) -> list[CellJson]:
    """Run all but the kit's cells in a kernel, with the settings of nbgrader's converter."""
    places = [n for n, each in enumerate(cells) if not id_of(each).startswith((MARKED, SHEET))]
    node = from_dict(notebook([cells[n] for n in places], metadata))
    resources = {"metadata": {"path": str(folder)}}
    with utils.setenv(NBGRADER_EXECUTION="autograde", **{OWN_KERNEL: "1"}):
        for step in (Execute, IgnorePattern, LimitOutput):
            node, resources = step(parent=converter)(node, resources)
    cells = list(cells)
    for n, ran in zip(places, node.cells, strict=True):
        cells[n] = cells[n] | {
            key: ran[key] for key in ("outputs", "execution_count") if key in ran
        }
    return cells


def scores(cells: list[CellJson], ran: bool, in_doubt: bool) -> dict[str, float | None]:
    """By id. None leaves a cell to the instructor, as does a 0 for work that is in doubt."""
    found = {id_of(each): _score(each, ran) for each in cells if _is_graded(each)}
    return {id: None if in_doubt and not score else score for id, score in found.items()}


def unanswered(cells: list[CellJson], master: Mapping[str, CellJson]) -> set[str]:
    """The ids of the answer cells that were left as they were released."""
    answers = {id_of(each): each["source"] for each in cells if role_of(each).get("solution")}
    return {id for id, source in answers.items() if source == master[id]["source"]}


def _is_graded(cell: CellJson) -> bool:
    return bool(role_of(cell).get("grade")) and not id_of(cell).startswith((MARKED, OPEN_ANSWER))


def _score(cell: CellJson, ran: bool) -> float | None:
    is_test = not role_of(cell)["solution"]
    if is_test and (not ran or _seems_to_fail(cell)):
        return None
    try:
        score: float | None = utils.determine_grade(from_dict(cell))[0]
    except (ValueError, KeyError):  # a result above the cell's points, or an empty one
        return None
    return score


def _seems_to_fail(cell: CellJson) -> bool:
    results = (o for o in cell.get("outputs", ()) if o["output_type"] == "execute_result")
    return any(MISREAD.match("".join(r["data"].get("text/plain", ""))) for r in results)
