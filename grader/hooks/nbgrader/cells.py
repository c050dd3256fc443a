"""A student's notebook, whatever became of its cells, put back into the shape of the release."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.notebooks import Cell, CellJson, new_cell, read_notebook
from backprop_kit.grader.hooks.nbgrader.source import ANSWERS, OPEN_ANSWER, cell
from backprop_kit.grader.trace.reading.open_answers import quoted_lines

SHOWN_TO = "backprop_kit_student"  # in a sheet's metadata, which the notebook saves
OWN_LINES = re.compile(r"^(?:from backprop_kit\b|kit = Released\(|kit\.(?:sheet|check)\().*", re.M)
TYPED_ID = re.compile(r"""^kit = Released\((?:student *= *)?["']?([^"'()]*)["']?\)""", re.M)
FILLED = re.compile(r"^[^\W\d]\w* *= *[^\s#].*", re.M)
STUB = "YOUR ANSWER HERE"  # which nbgrader leaves in a text cell
DELETED = "# This cell was not in the notebook that was handed in."


class Mended(NamedTuple):
    cells: list[CellJson]
    shown_to: str  # the id whose sheet the notebook shows, if it tells


def role_of(cell: CellJson) -> Mapping[str, Any]:
    """nbgrader's metadata: the cell's id, its points, and whether it is graded or locked."""
    role: Mapping[str, Any] = cell["metadata"].get("nbgrader", {})
    return role


def id_of(cell: CellJson) -> str:
    return str(role_of(cell).get("grade_id", ""))


def read_cells(data: bytes, language: str) -> list[Cell] | None:
    """None if this is no notebook."""
    try:
        return read_notebook(data, "", language)
    except KitError:
        return None


def mended(found: list[Cell], master: Mapping[str, CellJson]) -> Mended:
    """Each cell of the master once, among the student's own. Nothing that they wrote is dropped."""
    by_source = {c["source"]: id for id, c in master.items() if role_of(c)["locked"]}
    ids = [f.grade_id if f.grade_id in master else by_source.get(f.text, "") for f in found]
    untouched = [
        bool(id) and f.text == master[id]["source"] for f, id in zip(found, ids, strict=True)
    ]
    # Where a cell was copied, the id stays with the last copy that the student changed.
    keepers = {ids[n]: n for n in sorted(range(len(found)), key=lambda n: not untouched[n])}
    missing = _missing(master, keepers)
    cells = list(missing.get("", ()))
    for n, (each, id) in enumerate(zip(found, ids, strict=True)):
        if id and keepers[id] == n:
            cells += [*_restored(each, master[id]), *missing.get(id, ())]
        elif not untouched[n]:
            cells.append(_plain(each))
    return Mended(cells, _shown_to(found))


def _missing(
    master: Mapping[str, CellJson], present: Mapping[str, int]
) -> dict[str, list[CellJson]]:
    """The deleted cells, under the id of the cell that each comes after."""
    missing: dict[str, list[CellJson]] = {}
    before = ""
    for id, each in master.items():
        if id in present:
            before = id
        else:  # a stub would hide a function that the student wrote in another cell
            source = DELETED if role_of(each)["solution"] else each["source"]
            missing.setdefault(before, []).append(each | {"source": source})
    return missing


def _restored(found: Cell, master: CellJson) -> Iterator[CellJson]:
    """An answer cell keeps the student's text. What they added to a locked one moves above it."""
    role = role_of(master)
    if role["solution"]:
        attached = found.attachments if master["cell_type"] == "markdown" else None
        yield master | {"source": found.text} | ({"attachments": attached} if attached else {})
        return
    if role["grade_id"].startswith("kit-") and (rest := OWN_LINES.sub("", found.text).strip()):
        yield _plain(msgspec.structs.replace(found, source=rest))
    yield dict(master)


def _plain(found: Cell) -> CellJson:
    kind = found.cell_type if found.cell_type in ("code", "markdown") else "raw"
    attached = found.attachments if kind == "markdown" else None
    return cell(kind, found.text) | ({"attachments": attached} if attached else {})


def _shown_to(found: list[Cell]) -> str:
    """The id in the sheets' saved outputs, or else the one typed into the first cell."""
    outputs = (output.metadata for each in found for output in each.outputs or ())
    shown = Counter(str(metadata[SHOWN_TO]) for metadata in outputs if SHOWN_TO in metadata)
    typed = (match[1].strip() for each in found if (match := TYPED_ID.search(each.text)))
    return (shown.most_common(1)[0][0] if shown else next(typed, ""))[:200]


def to_mark(cells: list[CellJson], variant_code: str = "") -> bytes:
    """A notebook of the student's code and open answers alone, whose cells keep their numbers."""
    sources = [OWN_LINES.sub("", c["source"]) if c["cell_type"] == "code" else "" for c in cells]
    ids = list(map(id_of, cells))
    # The last assignment to a name counts, so the answers are repeated at the end. Otherwise a
    # variable called J in a later cell would replace the answer of that name.
    answers = [s for s, id in zip(sources, ids, strict=True) if id.startswith(ANSWERS)]
    filled = [line for source in answers for line in FILLED.findall(source) if '"""' not in line]
    if filled:
        sources.append("\n".join(['r"""', *filled, '"""']))
    if variant_code:
        sources[0] = f"# variant: {variant_code}\n{sources[0]}"
    texts = [
        new_cell("markdown", f"{id.removeprefix(OPEN_ANSWER)} ={quoted_lines(each['source'])}")
        for each, id in zip(cells, ids, strict=True)
        if id.startswith(OPEN_ANSWER) and each["source"].strip() not in ("", STUB, DELETED)
    ]
    return msgspec.json.encode({"cells": [*(new_cell("code", s) for s in sources), *texts]})
