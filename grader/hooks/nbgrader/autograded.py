"""From a student's outcome to their autograded notebook and its record in the gradebook."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
from nbgrader import utils
from nbgrader.preprocessors import Execute, IgnorePattern, LimitOutput

from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.files.archives import fetch, is_litter, listed
from backprop_kit.grader.files.notebooks import NOTEBOOK_METADATA, Cell, CellJson, notebook
from backprop_kit.grader.hooks.nbgrader.cells import Mended, mended, read_cells
from backprop_kit.grader.hooks.nbgrader.gradebook import Book, GradebookRecord
from backprop_kit.grader.hooks.nbgrader.marking import TIMESTAMP, CellScore, Keyed
from backprop_kit.grader.hooks.nbgrader.source import MARKED, SHEET
from backprop_kit.grader.hooks.release import OWN_KERNEL
from backprop_kit.grader.render.environment import fill

from_dict: Any = nbformat.from_dict
MISREAD = re.compile(r"False$|np\.(?!True_)|nan$|-\d|-inf$")
LONGEST_SHOWN = 200_000  # characters of a file that is no notebook


class Autograded(NamedTuple):
    notebook: dict[str, Any]
    record: GradebookRecord
    concerns: list[str]  # for the instructor


class Autograder:
    """Serves the kit's notebook of one assignment. `folders` is nbgrader's CourseDirectory."""

    def __init__(self, folders: Any, config: Any, book: Book, assignment: str, name: str) -> None:
        self._folders, self._config, self._assignment = folders, config, assignment
        self.book, self.name, self.file_name = book, name, f"{name}.ipynb"
        source = self.folder("source", ".")
        with listed(source) as entries:
            self.given = [e for e in entries if e.path != self.file_name and not is_litter(e.path)]
        master = _in_order(book.master(name), source / self.file_name)
        self.keyed = Keyed(Path(folders.root), assignment, master, [e.path for e in self.given])
        self._metadata = NOTEBOOK_METADATA | {"kernelspec": book.kernelspec(name)}
        self.needs_kernel = any(
            each["cell_type"] == "code" and _role(each)["grade"] and not id.startswith(MARKED)
            for id, each in master.items()
        )

    def folder(self, step: str, student: str) -> Path:
        directory = getattr(self._folders, f"{step}_directory")
        return Path(self._folders.format_path(directory, student, self._assignment))

    def students(self) -> list[str]:
        """Those who have handed in, by the names of their folders."""
        before, _, after = str(self.folder("submitted", "\0")).partition("\0")
        head, start = os.path.split(before)
        end = after.partition(os.sep)[0]
        names = os.listdir(head) if os.path.isdir(head) else []
        ids = sorted(name.removeprefix(start).removesuffix(end) for name in names)
        excluded = self._folders.student_id_exclude.split(",")
        return [id for id in ids if id not in excluded and self.folder("submitted", id).is_dir()]

    def graded_in_a_kernel(self, student: str) -> bool:
        """Whether nbgrader's own steps wrote the autograded notebook, so that its marks are void.

        The kit gives each of its test cells an output, and runs none. nbgrader clears a cell's
        outputs and numbers the cells that it runs, so no submission can imitate that.
        """
        path = self.folder("autograded", student) / self.file_name
        if not path.is_file():
            return False
        cells = json.loads(path.read_bytes())["cells"]
        tests = [each for each in cells if _id(each).startswith(MARKED)]
        return not tests or any(c.get("execution_count") or not c.get("outputs") for c in tests)

    def finish(self, outcome: Outcome, swapped: str = "") -> Autograded:
        """`swapped` is the evidence, if any, that the answers fit a classmate's variant."""
        student, work = outcome.student, self._work(outcome)
        mistaken = self.keyed.mistaken(outcome, work)
        doubt = outcome.reason * (outcome.status == "needs-review")
        concerns = list(filter(None, [mistaken or doubt, swapped * (not mistaken)]))
        cells = work.cells
        try:
            cells, ran = self._executed(cells, student) if self.needs_kernel else cells, True
        except Exception as error:  # a kernel can be made to die in any number of ways
            concerns.append(f"the kernel failed, so your own cells are not graded: {error!r}"[:300])
            ran = False
        scores, unanswered = _own_scores(cells, ran, sure=not doubt)
        results = self.keyed.results(outcome, mistaken)
        cells = _with_results(cells, results, scores)
        try:
            timestamp = self._timestamp(student)
        except (ValueError, OverflowError, OSError):
            timestamp = None
            concerns.append(f"{TIMESTAMP} can't be read, so no late penalty is worked out")
        record = GradebookRecord(student, timestamp, scores, unanswered, bool(concerns))
        return Autograded(notebook(cells, self._metadata), record, concerns)

    def _work(self, outcome: Outcome) -> Mended:
        """The notebook that was marked; failing that, any notebook; failing that, the text."""
        counted = {fate.path for fate in outcome.files if fate.status == "graded"}
        mine = {fate.path for fate in outcome.files}
        with listed(self.folder("submitted", outcome.student)) as entries:
            entries = [entry for entry in entries if entry.path in mine]
        entries.sort(key=lambda e: (e.path not in counted, e.path != self.file_name))
        scripts: list[Cell] = []
        for entry in entries:
            [upload] = fetch([entry])
            if ".ipynb" in entry.path.lower() and (work := self.keyed.mended(upload.data)):
                if not scripts:
                    return work
                return work._replace(cells=work.cells + mended(scripts, {}).cells)
            if entry.path in counted and entry.path.lower().endswith((".py", ".txt")):
                kind = "code" if entry.path.lower().endswith(".py") else "raw"
                scripts.append(Cell(kind, upload.data[:LONGEST_SHOWN].decode(errors="replace")))
        empty = mended([], self.keyed.master)
        return empty._replace(cells=mended(scripts, {}).cells + empty.cells)

    def _executed(self, cells: list[CellJson], student: str) -> list[CellJson]:
        """Run all but the kit's cells in a kernel, as nbgrader does."""
        theirs = [n for n, c in enumerate(cells) if not _id(c).startswith((MARKED, SHEET))]
        node = from_dict(notebook([cells[n] for n in theirs], self._metadata))
        resources = {"metadata": {"path": str(self.folder("autograded", student))}}
        self.folder("autograded", student).mkdir(parents=True, exist_ok=True)
        with utils.setenv(NBGRADER_EXECUTION="autograde", **{OWN_KERNEL: "1"}):
            for step in (Execute, IgnorePattern, LimitOutput):
                node, resources = step(config=self._config)(node, resources)
        ran = dict(zip(theirs, node.cells, strict=True))
        return [
            each | {key: ran[n][key] for key in ("outputs", "execution_count") if key in each}
            if n in ran
            else each
            for n, each in enumerate(cells)
        ]

    def _timestamp(self, student: str) -> datetime | None:
        path = self.folder("submitted", student) / TIMESTAMP
        text = path.read_text().strip() if path.exists() else ""
        return utils.parse_utc(text) if text else None


def _role(cell: CellJson) -> dict[str, Any]:
    return dict(cell["metadata"].get("nbgrader", {}))


def _id(cell: CellJson) -> str:
    return str(_role(cell).get("grade_id", ""))


def _in_order(master: dict[str, CellJson], source: Path) -> dict[str, CellJson]:
    """The gradebook does not keep the order of the cells."""
    cells = read_cells(source.read_bytes(), "en") if source.is_file() else None
    return {c.grade_id: master[c.grade_id] for c in cells or () if c.grade_id in master} | master


def _own_scores(
    cells: list[CellJson], ran: bool, sure: bool
) -> tuple[dict[str, float | None], set[str]]:
    """What nbgrader gives the instructor's own cells, and the answer cells left as they were."""
    scores: dict[str, float | None] = {}
    unanswered = set()
    for each in (from_dict(each) for each in cells if _id(each)):
        role = each.metadata.nbgrader
        if role.solution and role.checksum == utils.compute_checksum(each):
            unanswered.add(role.grade_id)
        if role.grade and not role.grade_id.startswith(MARKED):
            scores[role.grade_id] = None
            with suppress(ValueError, KeyError):  # a result above the cell's points, or none
                score = utils.determine_grade(each)[0] if ran or role.solution else None
                if (sure or score) and (role.solution or not _seems_to_fail(each)):
                    scores[role.grade_id] = score
    return scores, unanswered


def _seems_to_fail(cell: CellJson) -> bool:
    """Whether a test's result is one of those that nbgrader mistakes for full marks."""
    results = (o for o in cell.get("outputs", ()) if o["output_type"] == "execute_result")
    return any(MISREAD.match("".join(result["data"]["text/plain"])) for result in results)


def _with_results(
    cells: list[CellJson], results: Mapping[str, CellScore], scores: dict[str, float | None]
) -> list[CellJson]:
    """Fill in the kit's test cells, and add their scores to `scores`."""
    filled, styled = [], False
    for each in cells:
        if (id := _id(each)).startswith(MARKED):
            share, html = results.get(id, CellScore(None, ""))
            scores[id] = None if share is None else share * _role(each)["points"]
            if styled:  # one copy of the style sheets serves the whole page
                html = html[: html.find("<style>")] + html.partition("</style>")[2]
            else:
                html = html.replace("</style>", f"{fill('hooks/nbgrader.css')}</style>", 1)
            data = {"text/plain": repr(float(scores[id] or 0)), "text/html": html}
            output: CellJson = {
                "output_type": "execute_result",
                "execution_count": None,
                "metadata": {},
            }
            each, styled = each | {"outputs": [output | {"data": data}]}, styled or bool(html)
        filled.append(each)
    return filled
