"""Exporting again: carrying a change of the assignment into the key and the source notebook."""

import json
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.issuing.changes import revised
from backprop_kit.grader.course.key import Key
from backprop_kit.grader.exercises.catalogue import load_exercise, to_toml
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.files.notebooks import CellJson, read_notebook
from backprop_kit.grader.hooks.nbgrader.cells import id_of, role_of
from backprop_kit.grader.hooks.nbgrader.release_file import WITNESS, plain_id, witness
from backprop_kit.grader.hooks.nbgrader.variants import Variants

SAMPLES = 20  # ids that stand for the students who have not been graded yet


def revised_key(variants: Variants, changed: Assignment) -> tuple[Key, dict[str, str]]:
    """The new key, and the variants that it keeps. Refuses a change to anybody's givens."""
    issued, seed, files = variants.assignment, variants.seed, {}
    for student in (f"student {n + 1}" for n in range(SAMPLES if issued.hand else 0)):
        revised(variants.drawn(student), issued, changed, seed, student)
    for path in variants.folder.glob("*.toml"):
        student = unquote(path.stem)
        variant = revised(load_exercise(path), issued, changed, seed, plain_id(student))
        files[student] = to_toml(variant)
    drawn = {WITNESS: witness(changed, seed)}
    return replace(variants.key, assignment=changed, variants=drawn), files


def revised_notebook(path: Path, before: str, after: str) -> tuple[str, list[str]]:
    """The source notebook with the changes from `before` to `after`, where it was not edited.

    Also names the cells that could not be brought up to date.
    """
    old_cells, new_cells = (json.loads(text)["cells"] for text in (before, after))
    if list(map(id_of, old_cells)) != list(map(id_of, new_cells)):
        raise KitError(
            "This change would add or remove cells, and nbgrader keeps its marks by cell. Nothing "
            "was changed. Undo that, or export it as a new assignment under another name."
        )
    if not path.exists():
        return after, []
    read_notebook(path.read_bytes(), str(path))  # for its message, if the file is damaged
    notebook, edited = json.loads(read_text(path)), []
    for old, new in zip(old_cells, new_cells, strict=True):
        if old != new and not _update(notebook["cells"], old, new):
            edited.append(id_of(old) or repr(_text(old).partition("\n")[0]))
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n", edited


def _update(cells: list[CellJson], old: CellJson, new: CellJson) -> bool:
    """Change the cell that still stands as it was exported, and say whether there is one."""
    for each in cells:
        if _content(each) in (_content(old), _content(new)):
            each["source"] = new["source"]
            if "points" in role_of(new):
                each["metadata"]["nbgrader"]["points"] = role_of(new)["points"]
            return True
    return False


def _content(cell: CellJson) -> tuple[str, str, float | None]:
    return id_of(cell), _text(cell), role_of(cell).get("points")


def _text(cell: CellJson) -> str:
    return "".join(cell["source"])
