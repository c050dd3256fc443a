"""One notebook's records in nbgrader's gradebook. What the instructor entered is never changed."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import selectinload

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.notebooks import CellJson
from backprop_kit.grader.hooks.nbgrader.source import MARKED, cell

NO_RESPONSE = "No response."  # nbgrader's own words


class GradebookRecord(NamedTuple):
    student: str
    timestamp: datetime | None
    scores: Mapping[str, float | None]  # by cell; None leaves a cell to the instructor
    unanswered: set[str]
    flagged: bool


class Book:
    def __init__(self, folders: Any, config: Any, assignment: str) -> None:
        self._config = config
        with _plainly(folders.db_url):
            self._book = api.Gradebook(folders.db_url, folders.course_id)
            self._db = self._book.db()
            self._db.expire_on_commit = False
            try:
                self._assignment = self._book.find_assignment(assignment)
            except api.MissingEntry:
                self.close()
                raise KitError(
                    f"{assignment} is not in the gradebook: run `nbgrader generate_assignment "
                    f"{assignment}` in {folders.root} first."
                ) from None
            notebooks = self._assignment.notebooks
            self.notebooks: list[str] = [notebook.name for notebook in notebooks]
            self.marked = {
                notebook.name: notebook
                for notebook in notebooks
                if any(each.name.startswith(MARKED) for each in notebook.grade_cells)
            }

    def close(self) -> None:
        self._book.close()

    def students(self) -> dict[str, str]:
        """Everyone's name, by id."""
        rows = self._db.query(api.Student.id, api.Student.first_name, api.Student.last_name)
        return {id: " ".join(filter(None, names)) for id, *names in rows}

    def kernelspec(self, notebook: str) -> dict[str, Any]:
        return dict(json.loads(self.marked[notebook].kernelspec or "{}"))

    def master(self, name: str) -> dict[str, CellJson]:
        """The graded and locked cells as `generate_assignment` recorded them, hidden tests too."""
        notebook = self.marked[name]
        graded = {each.name: each.max_score for each in notebook.grade_cells}
        tasks = {each.name: each.max_score for each in notebook.task_cells}
        solutions, points = {each.name for each in notebook.solution_cells}, graded | tasks
        return {
            each.name: cell(
                each.cell_type,
                each.source,
                each.name,
                grade=each.name in graded,
                solution=each.name in solutions,
                task=each.name in tasks,
                locked=each.locked,
                checksum=each.checksum,
                **({"points": points[each.name]} if each.name in points else {}),
            )
            for each in notebook.source_cells
        }

    def record(self, name: str, records: Sequence[GradebookRecord]) -> None:
        """Enter them all in one transaction."""
        notebook, ids = self.marked[name], [record.student for record in records]
        cells = {each.id: each.name for each in notebook.grade_cells + notebook.solution_cells}
        with _plainly(self._book.engine.url):
            known = self._db.query(api.Student.id).filter(api.Student.id.in_(ids))
            self._db.add_all(api.Student(id=id) for id in set(ids) - {id for (id,) in known})
            submissions = self._submissions(ids)
            handed = []
            for record in records:
                submission = submissions.get(record.student) or self._new(record.student)
                submission.timestamp = record.timestamp or submission.timestamp
                [own] = (each for each in submission.notebooks if each.notebook_id == notebook.id)
                _enter(own, record, cells)
                handed.append((submission, own))
            self._db.flush()
            for submission, own in handed:
                own.late_submission_penalty = self._penalty(submission, own)
            self._db.commit()

    def standing(
        self, name: str, student: str
    ) -> tuple[dict[str, dict[str, Any]], dict[str, float]]:
        """What nbgrader's feedback page takes from the gradebook: for each cell, and in all."""
        notebook, master = self.marked[name], self.master(name)
        graded = notebook.grade_cells + notebook.solution_cells + notebook.task_cells
        names = {each.id: each.name for each in graded}
        submission = self._submissions([student])[student]
        [own] = (each for each in submission.notebooks if each.notebook_id == notebook.id)
        cells: dict[str, dict[str, Any]] = {name: {} for name in names.values()}
        for grade in own.grades:
            points = master[names[grade.cell_id]]["metadata"]["nbgrader"]["points"]
            cells[names[grade.cell_id]] |= {"score": grade.score, "points": points}
        for comment in own.comments:
            cells[names[comment.cell_id]]["comment"] = comment.comment
        score, most = (sum(c.get(key, 0) for c in cells.values()) for key in ("score", "points"))
        penalty = own.late_submission_penalty or 0
        return cells, {"score": score - penalty, "max_score": most, "late_penalty": penalty}

    def _submissions(self, students: list[str]) -> dict[str, Any]:
        submitted, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        parts = selectinload(notebook.grades), selectinload(notebook.comments)
        query = (
            self._db.query(submitted)
            .filter(submitted.assignment_id == self._assignment.id)
            .filter(submitted.student_id.in_(students))
            .options(selectinload(submitted.notebooks).options(*parts))
            .populate_existing()
        )
        return {submission.student_id: submission for submission in query}

    def _new(self, student: str) -> Any:
        """What Gradebook.add_submission makes, without its commit for each student."""
        notebooks = [
            api.SubmittedNotebook(
                notebook_id=each.id,
                grades=[api.Grade(cell_id=c.id) for c in each.grade_cells + each.task_cells],
                comments=[api.Comment(cell_id=c.id) for c in each.solution_cells + each.task_cells],
            )
            for each in self._assignment.notebooks
        ]
        submission = api.SubmittedAssignment(
            assignment_id=self._assignment.id, student_id=student, notebooks=notebooks
        )
        self._db.add(submission)
        return submission

    @cached_property
    def _late(self) -> Any:
        step = AssignLatePenalties(config=self._config)
        step.init_plugin()
        return step.plugin_inst

    def _penalty(self, submission: Any, notebook: Any) -> float | None:
        if not (self._assignment.duedate and (seconds := submission.total_seconds_late) > 0):
            return None
        self._db.expire(notebook, ["score"])
        penalty = self._late.late_submission_penalty(submission.student_id, notebook.score, seconds)
        return None if penalty is None else float(min(max(penalty, 0), notebook.score))


def _enter(notebook: Any, record: GradebookRecord, cells: Mapping[str, str]) -> None:
    for grade in notebook.grades:
        if (name := cells.get(grade.cell_id, "")) not in record.scores:
            continue
        score = record.scores[name]
        if grade.manual_score is None:
            grade.needs_manual_grade = score is None
        elif score != grade.auto_score:  # the instructor's score stands, but deserves a look
            grade.needs_manual_grade = True
        grade.auto_score = score
    for comment in notebook.comments:
        comment.auto_comment = (
            NO_RESPONSE if cells.get(comment.cell_id) in record.unanswered else None
        )
    notebook.flagged = bool(notebook.flagged or record.flagged)


@contextmanager
def _plainly(url: object) -> Iterator[None]:
    try:
        yield
    except SQLAlchemyError as error:
        raise KitError(f"{url}: {str(error).splitlines()[0]}") from None
