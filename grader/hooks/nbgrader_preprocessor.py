"""Steps for nbgrader's own commands. Notebooks that are not the kit's go the usual way."""

import json
import weakref
from contextlib import ExitStack
from typing import Any

from nbconvert.preprocessors import CSSHTMLHeaderPreprocessor
from nbgrader.converters import Autograde, GenerateFeedback
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Bool, List
from traitlets.utils.importstring import import_item

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.grading.student import StudentGrader
from backprop_kit.grader.files.saving import save
from backprop_kit.grader.hooks.nbgrader.autograded import Autograder, from_dict
from backprop_kit.grader.hooks.nbgrader.config import REPLACED, asking_for, lines_to_add
from backprop_kit.grader.hooks.nbgrader.gradebook import Book

Passed = tuple[Any, Any]  # a notebook, and nbconvert's resources


class Command:
    """What lasts for one command. nbgrader makes its preprocessors anew for each notebook."""

    def __init__(self, converter: Any) -> None:
        self._folders, self._config = converter.coursedir, converter.config
        self._stack = ExitStack()
        self._books: dict[str, Book] = {}
        self._graders: dict[tuple[str, str], tuple[Autograder, StudentGrader, list[str]]] = {}
        self.close = weakref.finalize(converter, self._stack.close)

    def book(self, assignment: str) -> Book:
        if assignment not in self._books:
            self._books[assignment] = Book(self._folders, self._config, assignment)
            self._stack.callback(self._books[assignment].close)
        return self._books[assignment]

    def has_graded(self, assignment: str) -> bool:
        return any(name == assignment for name, _ in self._graders)

    def grader(
        self, assignment: str, notebook: str, trusted: bool
    ) -> tuple[Autograder, StudentGrader, list[str]]:
        """With the marker, and everyone whose variant a student could have worked on."""
        if (assignment, notebook) not in self._graders:
            book = self.book(assignment)
            grader = Autograder(self._folders, self._config, book, assignment, notebook)
            assess = grader.keyed.assessor(trusted)
            self._stack.callback(assess.close)
            students = list(dict.fromkeys([*grader.students(), *book.students()]))
            self._graders[assignment, notebook] = grader, assess, students
        return self._graders[assignment, notebook]


_runs = weakref.WeakKeyDictionary[Any, Command]()


class StandIn(NbGraderPreprocessor):  # type: ignore[misc]
    """Stands in for a whole list of nbgrader's preprocessors."""

    usual = List[Any](help="The steps for other notebooks; by default, nbgrader's.").tag(
        config=True
    )
    stands_for: Any

    def preprocess(self, nb: Any, resources: Any) -> Passed:
        converter, about = self.parent.parent, resources["nbgrader"]
        if converter not in _runs:
            while _runs:  # formgrader lives on, and may be slow to collect an earlier command
                _runs.popitem()[1].close()
            _runs[converter] = Command(converter)
        if about["notebook"] in _runs[converter].book(about["assignment"]).marked:
            if isinstance(converter, Autograde) and (
                lacking := lines_to_add(converter.config, "Autograde")
            ):
                raise KitError(asking_for(lacking))
            return self.own(_runs[converter], nb, resources)
        for step in self.usual or self.stands_for[0].default():
            step = import_item(step) if isinstance(step, str) else step
            step = step(parent=self.parent) if isinstance(step, type) else step
            nb, resources = step(nb, resources)
        return nb, resources

    def own(self, run: Command, nb: Any, resources: Any) -> Passed:
        return nb, resources


class KitGrade(StandIn):
    """Mends the notebook, marks it through the confined runner, and enters the scores."""

    stands_for = (Autograde.sanitize_preprocessors,)
    unconfined = Bool(False, help="Run code even where it can't be confined.").tag(config=True)

    def own(self, run: Command, nb: Any, resources: Any) -> Passed:
        about = resources["nbgrader"]
        first = not run.has_graded(about["assignment"])
        grader, assess, students = run.grader(
            about["assignment"], about["notebook"], self.unconfined
        )

        def graded(student: str) -> Any:
            outcome, _ = assess(grader.keyed.job(student, grader.folder("submitted", student)))
            done = grader.finish(outcome, grader.keyed.swaps([outcome], students).get(student, ""))
            grader.book.record(grader.name, [done.record])
            for concern in done.concerns:
                self.log.warning("Flagged %s: %s", student, concern)
            return from_dict(done.notebook)

        # nbgrader skips whoever has a folder in autograded/, as one who forged their marks has.
        for student in filter(grader.graded_in_a_kernel, grader.students() if first else ()):
            save(
                grader.folder("autograded", student) / grader.file_name, json.dumps(graded(student))
            )
            self.log.warning(REPLACED.format(student))
        return graded(about["student"]), resources


class KitSkip(StandIn):
    """KitGrade has left nothing to execute."""

    stands_for = (Autograde.autograde_preprocessors,)


class KitFeedback(StandIn):
    """Reads a student's grades in one go, where nbgrader connects anew and asks for each."""

    stands_for = (GenerateFeedback.preprocessors,)

    def own(self, run: Command, nb: Any, resources: Any) -> Passed:
        about = resources["nbgrader"]
        cells, totals = run.book(about["assignment"]).standing(about["notebook"], about["student"])
        for role in (cell.metadata.get("nbgrader", {}) for cell in nb.cells):
            role.update(cells.get(role.get("grade_id"), {}))
        about.update(totals)
        return CSSHTMLHeaderPreprocessor(parent=self.parent)(nb, resources)  # type: ignore[no-untyped-call,no-any-return]
