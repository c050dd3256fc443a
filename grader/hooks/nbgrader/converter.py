"""What `nbgrader autograde` does around the marking, for many students at once.

nbgrader opens the gradebook anew for each step of each student, which takes most of its time.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from fnmatch import fnmatchcase
from typing import Any

from nbconvert.writers.files import FilesWriter
from nbgrader.converters import Autograde
from nbgrader.utils import rmtree

from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.files.archives import ListedFile, fetch
from backprop_kit.grader.files.digests import digest_of
from backprop_kit.grader.hooks.nbgrader.autograded import REPLACED, Autograded, Autograder
from backprop_kit.grader.hooks.nbgrader.gradebook import Book


class FastAutograde:
    """Call `prepare`, mark the work, and then call `hand_back`."""

    def __init__(self, app: Any, book: Book, assignment: str) -> None:
        app.coursedir.assignment_id = assignment
        self._stock = stock = Autograde(coursedir=app.coursedir, parent=app)
        stock.writer = FilesWriter(parent=stock, config=stock.config)  # type: ignore[no-untyped-call]
        stock.exporter = stock.exporter_class(parent=stock, config=stock.config)
        self.grader = Autograder(stock, book, assignment, *book.marked)
        self.creates_students: bool = stock.create_student
        self._folders, self._book = self.grader.folders, book
        given = (e for e in self._folders.given.values() if not e.path.endswith(".ipynb"))
        self._edition = _digest(given, book.edition())
        self._due_dates = book.due_dates()
        self._inputs: dict[str, str] = {}  # for each student, a digest of what is being graded
        self._outdated: set[str] = set()  # those whose autograded folder was made from other inputs

    def includes(self, student: str) -> bool:
        return fnmatchcase(student, self._stock.coursedir.student_id)

    def prepare(self, students: Sequence[str]) -> Iterator[str]:
        """Find whose work is new. The course's hook may change it before it is read."""
        if forged := list(filter(self.grader.graded_in_a_kernel, students)):
            yield REPLACED.format(", ".join(forged))
        for student in students:
            self._inputs[student] = self._digest_of(student)
            if self._stock.force or self._inputs[student] != self.grader.saved_inputs(student):
                self._outdated.add(student)
                if self._stock.pre_convert_hook:
                    yield from self._run_hook("pre_convert_hook", student, "*")
                    self._inputs[student] = self._digest_of(student)

    def hand_back(self, outcomes: Sequence[Outcome]) -> Iterator[str]:
        """Write the gradebook and autograded/, and say what the instructor should know."""
        if self.grader.needs_kernel:
            yield "Your own test cells ran in a kernel, as in nbgrader: that is NOT confined."
        students = [outcome.student for outcome in outcomes]
        with self._folders_for(students) as unfinished:
            finished = [self.grader.finish(outcome) for outcome in outcomes]
            changed = self.grader.record(finished)
            for done in finished:
                student = done.record.student
                yield from (f"Flagged {student}: {concern}" for concern in done.concerns)
                yield from self._write(done)
                unfinished.discard(student)
                if student in self._outdated or student in changed:
                    yield from self._run_hook("post_convert_hook", student, *self._book.notebooks)

    @contextmanager
    def _folders_for(self, students: Sequence[str]) -> Iterator[set[str]]:
        """Make new autograded folders. None is left half done, since nbgrader would skip it."""
        unfinished = self._outdated.intersection(students)
        try:
            for student in unfinished:
                self._remove(student)
            for student in students if self.grader.needs_kernel else unfinished:
                self._folders.copy_to_autograded(student)
            yield unfinished
        finally:
            for student in unfinished:
                self._remove(student)

    def _remove(self, student: str) -> None:
        if (folder := self._folders.of("autograded", student)).exists():
            rmtree(str(folder))

    def _write(self, done: Autograded) -> Iterator[str]:
        student = done.record.student
        inputs = self._inputs[student]
        others = [name for name in self._book.notebooks if name != self.grader.name]
        for name in others if student in self._outdated else ():
            yield f"nbgrader graded {name}.ipynb in a kernel: that is NOT confined."
            if fault := self._grade_in_kernel(name, student):
                yield f"Flagged {student}: {name}.ipynb has no marks, since {fault}"
                inputs = ""  # so that the next run tries again
        self.grader.save(done, inputs)
        self._stock.set_permissions(self._folders.assignment, student)

    def _grade_in_kernel(self, name: str, student: str) -> str:
        """Grade a notebook that is not the kit's, through the course's own steps. "" on success."""
        path = self._folders.of("submitted", student) / f"{name}.ipynb"
        if not path.exists():
            self._book.score_all(name, student, 0)
            return ""
        try:
            with chdir(self._folders.root):
                self._stock.convert_single_notebook(str(path))
        except Exception as error:  # a damaged notebook, a dead kernel, or a step of the course's
            self._book.score_all(name, student, None)
            return f"nbgrader failed on it: {error!r}"[:300]
        return ""

    def _run_hook(self, option: str, student: str, *names: str) -> Iterator[str]:
        """With nbgrader's arguments: `student` is the pattern of ids, and `names` are globs."""
        if hook := getattr(self._stock, option):
            course, folder = self._stock.coursedir, self._folders.of("submitted", student)
            notebooks = sorted(str(p) for name in names for p in folder.glob(f"{name}.ipynb"))
            try:
                with chdir(self._folders.root):
                    ids = {"assignment": course.assignment_id, "student": course.student_id}
                    hook(**ids, notebooks=notebooks)
            except Exception as error:  # nbgrader goes on too
                yield f"The course's {option} failed for {student}: {error!r}"[:300]

    def _digest_of(self, student: str) -> str:
        files = self._folders.files("submitted", student).values()
        return _digest(files, (self._edition, self._due_dates[student]))


def _digest(files: Iterable[ListedFile], settings: object) -> str:
    return digest_of([(upload.path, upload.data) for upload in fetch(list(files))], settings)
