"""A results folder, opened again for a marker. It is only read, so `grade` may run meanwhile."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.decisions.decided import Decided
from backprop_kit.grader.course.decisions.journal import Journal
from backprop_kit.grader.course.grading import store
from backprop_kit.grader.course.grading.jobs import job_of, terms_of
from backprop_kit.grader.course.grading.outcome import Outcome, file_holding
from backprop_kit.grader.course.grading.overrides import Override, read_owners
from backprop_kit.grader.course.grading.student import StudentGrader, StudentJob, files_of
from backprop_kit.grader.course.keeping import last_run
from backprop_kit.grader.course.keeping.class_work import class_work
from backprop_kit.grader.course.keeping.key_copy import check_is_results, kept_course
from backprop_kit.grader.course.keeping.override_table import OverrideTable
from backprop_kit.grader.course.keeping.received import KeptFile, Received
from backprop_kit.grader.course.keeping.rosters import enrol
from backprop_kit.grader.course.scanned.records import picture_name
from backprop_kit.grader.files.archives import Upload, fetch, unzipped
from backprop_kit.grader.scans.printing import Box, Printing


class PageView(NamedTuple):
    """One scan of a page."""

    path: str  # as in files.csv
    number: int
    picture: Path  # the whole page, straightened
    printing: Printing
    boxes: list[Box]
    id: str


class Reopened:
    """The work, the owners and the tables are as they were when this was made."""

    def __init__(self, out: Path) -> None:
        check_is_results(out)
        self.out = out
        with store.opened(out) as kept:
            self._run = kept.fact(last_run.FINISHED)
            self.course, self.flags = kept_course(out, kept), last_run.last_flags(kept)
            self._terms = terms_of(self.course, last_run.last_settings(kept))
            assignment, self._received = self.course.key.assignment, Received(out)
            self.table_owners = read_owners(out, assignment.language)
            enrolment = enrol(self.course, self._received, None)
            work = class_work(
                self.course, self._received, enrolment, self.table_owners, Journal(out)
            )
            everyone = [submission.student for submission in work.submissions]
            self._table = OverrideTable(assignment, everyone, kept, out)
            graded = kept.digests()
        self._work, self.strays = work, list(work.strays)
        self._submissions = {s.student.id: s for s in work.submissions}
        self.students = {student.id: student for student in everyone if student.id in graded}

    def is_stale(self) -> bool:
        """Whether a run has finished since."""
        with store.opened(self.out) as kept:
            return kept.fact(last_run.FINISHED) != self._run

    def outcome(self, student: str) -> Outcome:
        """As the last run left it."""
        with store.opened(self.out) as kept:
            return kept[student]

    def table_overrides(self, student: str) -> list[Override]:
        return self._table.overrides_of(student)

    def regrade(self, student: str, decided: Decided) -> Outcome:
        """What the next run will make of these decisions. Code that has been run is not rerun."""
        with store.opened(self.out) as kept:
            borrowed, runs = kept[student].borrowed, kept.code_runs(student)
        job = replace(self._job(student), decided=decided, borrowed=borrowed, runs=runs)
        with closing(StudentGrader(self._terms, feedback=False)) as grader:
            return grader(job).outcome

    def uploads(self, student: str) -> list[Upload]:
        """With the contents of their zips in place of the zips, and without the pages read."""
        return files_of(self._job(student))

    def pages(self, student: str) -> list[PageView]:
        """In the paper's order, and of one page the latest scan first."""
        scans = self._work.backgrounds[student].scans
        found = []
        for page in sorted(scans.pages, key=lambda page: (page.number, -page.batch)):
            printing, picture = scans.printings[page.printing], self.out / picture_name(page.id)
            boxes = printing.boxes_on(page.number)
            found.append(PageView(page.path, page.number, picture, printing, boxes, page.id))
        return found

    def file(self, path: str) -> Upload:
        """By its name in files.csv. A page gives a JPEG, and a table's row the whole table."""
        if picture := self._work.pictures.get(path):
            return Upload(path, (self.out / picture).read_bytes())
        kept = self._kept(path)
        files = fetch([replace(self._received.entry(kept), path=kept.shown)])
        inside = unzipped(files) if path != kept.shown else []
        return next((file for file in inside if file.path == path), files[0])

    def version(self, path: str) -> str:
        """What a decision on a file's owner has to have seen, so that it stays with this file."""
        return self._kept(path).digest

    def _job(self, student: str) -> StudentJob:
        submission = self._submissions[student]
        return job_of(self.course, self._work, submission, self.table_overrides(student))

    def _kept(self, path: str) -> KeptFile:
        files = {file.shown: file for file in self._received.index.files}
        if not (name := file_holding(path, files)):
            raise KitError(f"{path}: no copy of it was kept; give the file again.")
        return files[name]
