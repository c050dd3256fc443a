"""Steps for nbgrader's own commands. Notebooks that are not the kit's go the usual way."""

import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from nbconvert.preprocessors import CSSHTMLHeaderPreprocessor
from nbgrader.converters import Autograde, GenerateFeedback
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Bool, List
from traitlets.utils.importstring import import_item

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.grading.student import StudentGrader, StudentJob, Terms
from backprop_kit.grader.files.archives import fetch
from backprop_kit.grader.hooks.classmates import Classmates
from backprop_kit.grader.hooks.nbgrader.autograded import REPLACED, Autograded, Autograder
from backprop_kit.grader.hooks.nbgrader.config import asking_for, lines_to_add
from backprop_kit.grader.hooks.nbgrader.gradebook import Book
from backprop_kit.grader.hooks.nbgrader.own_cells import from_dict

Passed = tuple[Any, Any]  # a notebook, and nbconvert's resources


class OneAtATime:
    """Grades one of the kit's notebooks for each student that nbgrader comes to."""

    def __init__(self, grader: Autograder, trusted: bool, log: Any) -> None:
        self._grader, self._log = grader, log
        key, handed = grader.variants.key, grader.folders.students()
        self._student_grader = StudentGrader(Terms(key.assignment, key.secret, trusted=trusted))
        self.close = self._student_grader.close
        everyone = list(dict.fromkeys([*handed, *grader.book.students()]))
        self._classmates = Classmates(key.assignment, everyone, grader.variants.of)
        # nbgrader skips a student who has a folder in autograded/, whatever graded it.
        for student in filter(grader.graded_in_a_kernel, handed):
            self.grade_and_save(student)
            log.warning(REPLACED.format(student))

    def grade(self, student: str) -> Autograded:
        grader = self._grader
        uploads = fetch(grader.submitted.entries(student))
        job = StudentJob(student, "", uploads, grader.variants.text_of(student))
        outcome = self._classmates.grade(self._student_grader, job)
        done = grader.finish(outcome)
        grader.record([done], regraded=True)
        for concern in done.concerns:
            self._log.warning("Flagged %s: %s", student, concern)
        if outcome.status == "needs-review":
            self._log.warning(
                "Mark it in formgrader, or mend the cause and autograde with --force."
            )
        return done

    def grade_and_save(self, student: str) -> None:
        """For a notebook that nbgrader is not going to write."""
        self._grader.save(self.grade(student))


class Command:
    """What lasts for one command. nbgrader makes its preprocessors anew for each notebook."""

    def __init__(self, converter: Any) -> None:
        # A copy, since a reference to the converter itself would keep the command open for ever.
        self._settings = Autograde(coursedir=converter.coursedir, config=converter.config)
        self._log = converter.log
        self._stack = ExitStack()
        self._books: dict[str, Book] = {}
        self._graders: dict[tuple[str, str], OneAtATime] = {}
        self.close = weakref.finalize(converter, self._stack.close)

    def book(self, assignment: str) -> Book:
        if assignment not in self._books:
            book = Book(self._settings.coursedir, self._settings.config, assignment)
            self._stack.callback(book.close)
            self._books[assignment] = book
        return self._books[assignment]

    def grader(self, assignment: str, notebook: str, trusted: bool) -> OneAtATime:
        if (assignment, notebook) not in self._graders:
            autograder = Autograder(self._settings, self.book(assignment), assignment, notebook)
            grader = OneAtATime(autograder, trusted, self._log)
            self._stack.callback(grader.close)
            self._graders[assignment, notebook] = grader
        return self._graders[assignment, notebook]


_commands = weakref.WeakKeyDictionary[Any, Command]()


class StandIn(NbGraderPreprocessor):  # type: ignore[misc]
    """Stands in for a whole list of nbgrader's preprocessors."""

    usual = List[Any](help="The steps for other notebooks; by default, nbgrader's.").tag(
        config=True
    )
    stands_for: Any

    def preprocess(self, nb: Any, resources: Any) -> Passed:
        about = resources["nbgrader"]
        if about["notebook"] in self.command.book(about["assignment"]).marked:
            return self.own(nb, resources)
        for step in self.usual or self.stands_for[0].default():
            step = import_item(step) if isinstance(step, str) else step
            step = step(parent=self.parent) if isinstance(step, type) else step
            nb, resources = step(nb, resources)
        return nb, resources

    def own(self, nb: Any, resources: Any) -> Passed:
        """The step for a notebook of the kit's."""
        raise NotImplementedError

    @property
    def converter(self) -> Any:
        return self.parent.parent

    @property
    def command(self) -> Command:
        if self.converter not in _commands:
            while _commands:  # formgrader lives on, and may be slow to collect an earlier command
                _commands.popitem()[1].close()
            _commands[self.converter] = Command(self.converter)
        return _commands[self.converter]


class KitGrade(StandIn):
    """Mends the notebook, marks it through the confined runner, and enters the scores."""

    stands_for = (Autograde.sanitize_preprocessors,)
    unconfined = Bool(False, help="Run code even where it can't be confined.").tag(config=True)

    def preprocess(self, nb: Any, resources: Any) -> Passed:
        """nbgrader gives 0 for a notebook that it does not find, as when it has been renamed."""
        about, paths = resources["nbgrader"], list(map(Path, self.converter.notebooks))
        if paths and about["notebook"] == paths[0].stem:  # once for each student
            for name in self.command.book(about["assignment"]).marked:
                if not paths[0].with_name(f"{name}.ipynb").exists():
                    self._grader(about["assignment"], name).grade_and_save(about["student"])
        return super().preprocess(nb, resources)

    def own(self, nb: Any, resources: Any) -> Passed:
        about = resources["nbgrader"]
        done = self._grader(about["assignment"], about["notebook"]).grade(about["student"])
        return from_dict(done.notebook), resources

    def _grader(self, assignment: str, notebook: str) -> OneAtATime:
        _require_both_steps(self.converter)
        return self.command.grader(assignment, notebook, self.unconfined)


class KitSkip(StandIn):
    """KitGrade has left nothing to execute."""

    stands_for = (Autograde.autograde_preprocessors,)

    def own(self, nb: Any, resources: Any) -> Passed:
        _require_both_steps(self.converter)
        return nb, resources


class KitFeedback(StandIn):
    """Reads a student's grades in one go, where nbgrader connects anew and asks for each."""

    stands_for = (GenerateFeedback.preprocessors,)

    def own(self, nb: Any, resources: Any) -> Passed:
        about = resources["nbgrader"]
        book = self.command.book(about["assignment"])
        cells, totals = book.standing(about["notebook"], about["student"])
        for role in (cell.metadata.get("nbgrader", {}) for cell in nb.cells):
            role.update(cells.get(role.get("grade_id"), {}))
        about.update(totals)
        return CSSHTMLHeaderPreprocessor(parent=self.parent)(nb, resources)  # type: ignore[no-untyped-call,no-any-return]


def _require_both_steps(converter: Any) -> None:
    if lacking := lines_to_add(converter.config, only="Autograde"):
        raise KitError(asking_for(lacking))
