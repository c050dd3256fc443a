"""Taking in what one command gives, and laying out all the work that the folder then holds."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.collecting import lateness
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.directory import joined
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.jobs import Background, ClassWork
from backprop_kit.grader.course.grading.outcome import file_holding
from backprop_kit.grader.course.grading.overrides import OWNERS, SET_ASIDE, read_owners
from backprop_kit.grader.course.keeping import inherited, marks_table
from backprop_kit.grader.course.keeping.batches import Gathered, gather, with_students
from backprop_kit.grader.course.keeping.received import FOLDER, Received
from backprop_kit.grader.course.key import EXPORT
from backprop_kit.grader.course.reporting.gradebook import FILE_NAMES
from backprop_kit.grader.course.roster import Roster, Student, read_roster
from backprop_kit.grader.files.archives import listed
from backprop_kit.grader.files.tables import TABLES


class Intake:
    """One command's additions to a results folder. Its methods are called in this order."""

    def __init__(self, course: Course, received: Received, out: Path) -> None:
        self.course, self.received, self.index, self.out = course, received, received.index, out
        self.language = course.key.assignment.language
        self.students: list[Student] | None = None  # None if the files' names make the roster
        self.book: tuple[Roster, bool] | None = None
        self.notes: list[str] = []
        self._own = [out]  # what may lie among the submissions, and is none
        self._given: Roster | None = None
        self._lone_tables: set[str] = set()

    def enrol(self, roster: Path | None) -> None:
        """The class is everyone in the key, and on this or any earlier roster."""
        index, issued = self.index, self.course.key.students
        if self.received.is_new and index.inherited.students:
            # Older results kept no roster, but the LMS's table that they filled in is one.
            filled = [self.out / name for name in FILE_NAMES.values()]
            for export in map(read_roster, filter(Path.exists, filled)):
                index.students, self.received.export = export.students, export
        students = _merged(issued, index.students)
        if roster:
            self._given = read_roster(roster, self.language)
            students = _merged(students, self._given.students)
            self._own.append(roster)
        self.students, as_issued = students or None, set(issued)
        index.students = [student for student in students if student not in as_issued]
        exports = list(self._earlier_exports())
        for export in exports:
            for id, text in lateness.statuses(export).items():
                index.worksheet.setdefault(id, lateness.WorksheetStatus(text, None))
        if self._given and self._given.lms:
            self.book, self.received.export = (self._given, True), self._given
        elif exports:
            self.book = exports[0], False

    def receive(self, sources: Sequence[Path]) -> None:
        """Each source is a later batch than those before it."""
        if folder := self.course.folder:
            self._own += [folder, folder.parent / "handouts"]
        for source in sources:
            if source.resolve() in (self.out.resolve(), self.received.folder.resolve()):
                raise KitError(f"{source} holds the results; give --out a folder of its own.")
            self._receive(source, str(source.resolve()))
        index = self.index
        if not (sources or index.sources or index.marks or index.inherited.students):
            raise KitError(f"{self.out} holds no work yet; give the submissions.")
        # A worksheet speaks for the files that came with it or before it.
        statuses, now = lateness.statuses(self._given) if self._given else {}, datetime.now(UTC)
        index.worksheet |= {id: lateness.WorksheetStatus(s, now) for id, s in statuses.items()}

    def withdraw(self, names: Sequence[str]) -> None:
        """A file, by its place on disk or its name in files.csv; or a whole source."""
        index = self.index
        for name in names:
            place = Path(name).resolve()
            if str(place) in index.sources or any(m.table == str(place) for m in index.marks):
                index.sources.pop(str(place), None)
                index.marks = [mark for mark in index.marks if mark.table != str(place)]
            elif (found := self.received.name_of(place) or name) not in index.withdrawn:
                if not file_holding(found, {f.shown for f in index.files} | index.inherited.paths):
                    raise KitError(
                        f"--withdraw {name}: no such file was graded here. Name a source as it "
                        f"was given, or a file as {self.out / 'files.csv'} does."
                    )
                index.withdrawn.append(found)

    def class_work(self) -> ClassWork:
        """Everything that the folder has been given, by student."""
        index, owners = self.index, read_owners(self.out, self.language)
        chosen = dict.fromkeys(index.withdrawn, SET_ASIDE) | owners
        names = self.course.answer_names()
        found = gather(self.received, self.students, names, chosen, self.language)
        for stray in found.strays:
            if stray.signed and stray.path in self._lone_tables:
                raise KitError(f"{stray.reason}. Nothing was graded.")
        others = [Student(id, old.name) for id, old in index.inherited.students.items()]
        submissions = with_students(found.submissions, others)
        submissions = with_students(submissions, (Student(m.student) for m in index.marks))
        given_again = {file.path for file in index.files if file.batch == 0}
        backgrounds = {
            s.student.id: self._background(s, found, given_again, chosen) for s in submissions
        }
        ids = {id.casefold(): id for id in backgrounds}
        for mark in index.marks:
            backgrounds[ids[mark.student.casefold()]].imported.append(mark.override)
        strays = [
            replace(stray, reason="withdrawn") if stray.path in index.withdrawn else stray
            for stray in found.strays
        ] + index.inherited.strays(given_again | chosen.keys())
        known = {file.shown for file in index.files} | index.inherited.paths
        unfound = [
            f"{OWNERS}: no file is called {p}." for p in owners if not file_holding(p, known)
        ]
        submissions = list(map(self._returnable, submissions))
        return ClassWork(submissions, strays, self.book, backgrounds, self.notes + unfound)

    def new_work(self, work: ClassWork) -> Iterator[Submission]:
        """The submissions that this command added to, with only what it added."""
        for submission in work.submissions:
            entries = [e for e in submission.entries if file_holding(e.path, self.received.added)]
            if entries:
                yield replace(submission, entries=entries)

    def _earlier_exports(self) -> Iterator[Roster]:
        """The LMS's tables that were given to `grade` and to `issue`, in that order."""
        if self.received.export:
            yield self.received.export
        for folder in self.received.folder, self.course.folder:
            if folder and (folder / EXPORT).exists():
                yield read_roster(folder / EXPORT)

    def _receive(self, source: Path, location: str) -> None:
        index, points = self.index, self.course.key.assignment.points
        is_known = location in index.sources or any(m.table == location for m in index.marks)
        if is_known and not source.exists():
            self.notes.append(f"{source} is gone; what it held still counts.")
            return
        marks = marks_table.read_marks(source, self.students, points, self.language)
        if marks is not None:
            index.marks = marks_table.updated(index.marks, location, marks)
            return
        with listed(source, skip=self._own) as entries:
            if not entries and not is_known:
                raise KitError(f"{source}: there are no files in it.")
            self.received.add(location, source.is_file(), entries)
        holds, present = index.sources[location].holds, {entry.path for entry in entries}
        names = {path: index.files[n].name for path, n in holds.items()}
        if source.suffix.lower() in TABLES:
            self._lone_tables.update(names.values())
        gone = [n for p, n in names.items() if p not in present and n not in index.withdrawn]
        if gone:
            more = f" and {len(gone) - 1} more" if len(gone) > 1 else ""
            self.notes.append(f"No longer in {source}, and kept until withdrawn: {gone[0]}{more}.")

    def _background(
        self, submission: Submission, found: Gathered, given_again: set[str], chosen: dict[str, str]
    ) -> Background:
        due = self.course.key.assignment.deadline.due
        status = self.index.worksheet.get(submission.student.lms_id)
        late, links = dict[str, lateness.Lateness](), dict[str, str]()
        for entry in submission.entries:
            file, label = found.origins[entry.path]
            if file.copy:
                links[entry.path] = f"{FOLDER}/{file.copy}"
            told = lateness.of_file(file.path, label, status, file.received, entry.sent, due)
            if told:
                late[entry.path] = told
        old = self.index.inherited.students.get(submission.student.id)
        if old is None:
            return Background(late, links)
        standing = inherited.standing(old.outcome, given_again, chosen)
        if standing and old.late:
            late |= {fate.path: lateness.of_earlier_file(status) for fate in standing.files}
        return Background(late, links, standing, old.outcome)

    def _returnable(self, submission: Submission) -> Submission:
        """Feedback on work whose files were not kept still goes back to the LMS."""
        old = self.index.inherited.students.get(submission.student.id)
        if submission.sender or not old or not (label := old.label):
            return submission
        return replace(submission, returned_as=label.returned_as, sender=label.sender)


def _merged(known: list[Student], roster: list[Student]) -> list[Student]:
    return list(({s.id: s for s in known} | {s.id: s for s in joined(known, roster)}).values())
