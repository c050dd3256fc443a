"""What a student handed in: the files to mark, and the notebook to show in formgrader."""

import re
from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from backprop_kit.grader.course.collecting.work import read_work
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.archives import ListedFile, Upload, fetch
from backprop_kit.grader.files.notebooks import Cell, CellJson
from backprop_kit.grader.files.saving import figure
from backprop_kit.grader.hooks.nbgrader.cells import Mended, mended, read_cells, to_mark
from backprop_kit.grader.hooks.nbgrader.folders import TIMESTAMP, Folders
from backprop_kit.grader.hooks.nbgrader.release_file import FILE_NAME, plain_id
from backprop_kit.grader.hooks.nbgrader.variants import Variants
from backprop_kit.grader.hooks.notebook import SESSION
from backprop_kit.grader.trace.reading.names import plain_name

LONGEST_SHOWN = 200_000  # characters of a file that is no notebook


class Submitted:
    def __init__(
        self, folders: Folders, variants: Variants, file_name: str, master: Mapping[str, CellJson]
    ) -> None:
        """`master` is the graded and locked cells of the kit's notebook, by id."""
        self._folders, self._variants = folders, variants
        self._file_name, self._master = file_name, master
        self._not_work = {*folders.given, TIMESTAMP, FILE_NAME} - {file_name}

    def entries(self, student: str) -> list[ListedFile]:
        """What there is for the kit to mark, under whatever names."""
        own = [
            replace(entry, read=partial(self._prepared, student, entry))
            for path, entry in self._folders.files("submitted", student).items()
            if path not in self._not_work
        ]
        return own + self._given_modules(own)

    def notebook(self, outcome: Outcome) -> Mended:
        """The notebook that was marked, or else any notebook, with the scripts that were marked."""
        status = {fate.path: fate.status for fate in outcome.files}
        files = self._folders.files("submitted", outcome.student)
        paths = [path for path in files if path in status]
        paths.sort(key=lambda path: (status[path] != "graded", path != self._file_name))
        scripts: list[Cell] = []
        for path in paths:
            [upload] = fetch([files[path]])
            if work := self._mended(path, upload.data):
                return work._replace(cells=work.cells + mended(scripts, {}).cells)
            if status[path] == "graded" and path.lower().endswith((".py", ".txt")):
                kind = "code" if path.lower().endswith(".py") else "raw"
                scripts.append(Cell(kind, upload.data[:LONGEST_SHOWN].decode(errors="replace")))
        empty = mended([], self._master)
        return empty._replace(cells=mended(scripts, {}).cells + empty.cells)

    def on_another_sheet(self, outcome: Outcome, notebook: Mended) -> str:
        """Evidence, if there is any, that the work was done on the sheet of another id."""
        if not (other := self._other_variant(outcome.student, notebook)):
            return ""
        names = set(map(plain_name, other.names()))
        work = read_work(Upload(SESSION, to_mark(notebook.cells)), names, other.language)
        there = other.mark(work.answers)
        by_hand = outcome.parts[: len(self._variants.assignment.hand)]
        here = sum(part.report.score for part in by_hand if part.report)
        if there.score <= here + 1e-6:
            return ""
        return (
            f"the notebook shows the variant of {notebook.shown_to}, on which the answers earn "
            f"{figure(there.score)} of {figure(there.max)}, against {figure(here)} on their own"
        )

    def _given_modules(self, own: list[ListedFile]) -> list[ListedFile]:
        """The instructor's Python files, if the student's work names one of them."""
        modules = [entry for path, entry in self._folders.given.items() if path.endswith(".py")]
        if not (modules and self._variants.assignment.code):
            return []
        names = {re.split(r"[/.]", module.path)[0].encode() for module in modules}
        words = {word for upload in fetch(own) for word in re.findall(rb"\w+", upload.data)}
        return modules if names & words else []

    def _mended(self, path: str, data: bytes) -> Mended | None:
        """None if the file is no notebook."""
        language = self._variants.assignment.language
        cells = read_cells(data, language) if ".ipynb" in path.lower() else None
        return mended(cells, self._master) if cells else None

    def _prepared(self, student: str, entry: ListedFile) -> bytes:
        data = entry.read()
        if not (notebook := self._mended(entry.path, data)):
            return data
        other = self._other_variant(student, notebook)
        return to_mark(notebook.cells, other.code if other else "")

    def _other_variant(self, student: str, notebook: Mended) -> Exercise | None:
        """The variant that the notebook shows, if that is not the student's own."""
        own = plain_id(notebook.shown_to) in ("", plain_id(student))
        if own or not self._variants.assignment.varies:
            return None
        return self._variants.drawn(notebook.shown_to)
