"""From a student's outcome to their autograded notebook and its record in the gradebook."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import DecodeError, json

from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.overrides import DAYS_LATE
from backprop_kit.grader.files.notebooks import NOTEBOOK_METADATA, CellJson, notebook
from backprop_kit.grader.files.saving import save
from backprop_kit.grader.hooks.nbgrader import kit_cells, own_cells
from backprop_kit.grader.hooks.nbgrader.cells import read_cells
from backprop_kit.grader.hooks.nbgrader.folders import TIMESTAMP, Folders
from backprop_kit.grader.hooks.nbgrader.gradebook import Book, GradebookRecord
from backprop_kit.grader.hooks.nbgrader.submitted import Submitted
from backprop_kit.grader.hooks.nbgrader.variants import Variants
from backprop_kit.grader.hooks.shares import functions_of, shares

INPUTS = "backprop_kit_inputs"  # in an autograded notebook's metadata
REPLACED = (
    "nbgrader had graded {} without the kit's steps, so the kit's marks were worked out again. "
    "Their code ran as you, and could have read the key or changed the gradebook."
)


class Autograded(NamedTuple):
    notebook: dict[str, Any]
    record: GradebookRecord
    concerns: list[str]  # for the instructor


class Autograder:
    """The kit's notebook of one assignment. `converter` is nbgrader's Autograde."""

    def __init__(self, converter: Any, book: Book, assignment: str, name: str) -> None:
        self._converter, self.book = converter, book
        self.name, self.file_name = name, f"{name}.ipynb"
        self.folders = Folders(converter, assignment)
        self.variants = Variants(self.folders.root, assignment)
        source = self.folders.of("source") / self.file_name
        self._master = master = _in_order(book.master(name), source)
        self.submitted = Submitted(self.folders, self.variants, self.file_name, master)
        self.needs_kernel = own_cells.need_a_kernel(master.values())
        self._metadata = NOTEBOOK_METADATA | {"kernelspec": book.kernelspec(name)}
        self._functions = functions_of(self.variants.assignment)

    def finish(self, outcome: Outcome) -> Autograded:
        """If it needs a kernel, the student's files must be in autograded/ by now."""
        student, assignment = outcome.student, self.variants.assignment
        work = self.submitted.notebook(outcome)
        other_sheet = self.submitted.on_another_sheet(outcome, work)
        in_doubt = outcome.status == "needs-review"
        concerns = [other_sheet or outcome.reason] if other_sheet or in_doubt else []

        cells, ran = work.cells, True
        try:
            if self.needs_kernel:
                folder = self.folders.of("autograded", student)
                cells = own_cells.executed(cells, self._metadata, folder, self._converter)
        except Exception as error:  # a kernel can be made to die in any number of ways
            concerns.append(f"the kernel failed, so your own cells are not graded: {error!r}"[:300])
            ran = False

        earned = shares(outcome, list(assignment.points.values()), self._functions)
        variant = self.variants.of(student)
        results = kit_cells.results(assignment, variant, outcome, earned, other_sheet)
        cells, scores = kit_cells.filled(cells, dict(results))
        scores |= own_cells.scores(cells, ran, in_doubt)

        try:
            timestamp = self.folders.timestamp(student)
        except (ValueError, OverflowError, OSError):
            timestamp = None
            concerns.append(f"{TIMESTAMP} can't be read, so no late penalty is worked out")
        unanswered = own_cells.unanswered(cells, self._master)
        late = _stated_penalty(outcome)
        record = GradebookRecord(student, timestamp, scores, unanswered, bool(concerns), late)
        return Autograded(notebook(cells, self._metadata), record, concerns)

    def record(self, finished: Sequence[Autograded], regraded: bool = False) -> set[str]:
        """Enter the marks in the gradebook, and give the students whose marks have changed."""
        records = [done.record._replace(regraded=regraded) for done in finished]
        return self.book.record(self.name, records, self.variants.assignment.deadline)

    def save(self, done: Autograded, inputs: str = "") -> None:
        """`inputs` is a digest of all that the student's autograded folder was made from."""
        metadata = self._metadata | {INPUTS: inputs}
        save(self._path(done.record.student), json.encode(done.notebook | {"metadata": metadata}))

    def saved_inputs(self, student: str) -> object:
        return self._saved(student).get("metadata", {}).get(INPUTS)

    def graded_in_a_kernel(self, student: str) -> bool:
        """Whether nbgrader graded the kit's cells itself, so that their marks may be forged."""
        saved = self._saved(student)
        return bool(saved) and not kit_cells.were_filled(saved["cells"])

    def _saved(self, student: str) -> dict[str, Any]:
        try:
            return json.decode(self._path(student).read_bytes(), type=dict[str, Any])
        except (FileNotFoundError, DecodeError):
            return {}

    def _path(self, student: str) -> Path:
        return self.folders.of("autograded", student) / self.file_name


def _stated_penalty(outcome: Outcome) -> float | None:
    """The percentage that lateness cost, if overrides.csv gives the days."""
    if DAYS_LATE not in outcome.overridden:
        return None
    return outcome.penalty and 100 * outcome.penalty / ((outcome.score or 0) + outcome.penalty)


def _in_order(master: dict[str, CellJson], source: Path) -> dict[str, CellJson]:
    """The cells in the order of the source notebook, which the gradebook does not keep."""
    cells = read_cells(source.read_bytes(), "en") if source.is_file() else None
    return {c.grade_id: master[c.grade_id] for c in cells or () if c.grade_id in master} | master
