"""Giving each student's job to a worker, unless nothing that it depends on has changed."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path

from msgspec import Struct, field, msgpack
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.collecting.lateness import Lateness
from backprop_kit.grader.course.collecting.submissions import Stray, Submission
from backprop_kit.grader.course.decisions.decided import Decided
from backprop_kit.grader.course.decisions.records import Decision
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.faulty_lines import (
    LineSearcher,
    awaiting_search,
    without_lines,
)
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.overrides import Override
from backprop_kit.grader.course.grading.store import Store
from backprop_kit.grader.course.grading.student import StudentGrader, StudentJob, Terms, unmarked
from backprop_kit.grader.course.keeping.inherited import rescaled
from backprop_kit.grader.course.key import variant_path
from backprop_kit.grader.course.parallel import Progress, spread
from backprop_kit.grader.course.problems import built_in
from backprop_kit.grader.course.reporting.results import feedback_path
from backprop_kit.grader.course.roster import Roster
from backprop_kit.grader.course.scanned.records import StudentScans, with_inks
from backprop_kit.grader.files.archives import fetch
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.files.digests import digest_of
from backprop_kit.grader.files.saving import save

# Ends the digest of an outcome that is not to last, so that no job will match it.
FOR_NOW = " for now"


class Settings(Struct, frozen=True, kw_only=True):
    solutions: bool = False  # show the worked solution in feedback
    unconfined: bool = False  # run code even where the system can't confine it
    sandbox: str = ""  # "native" or "wasm"; by default, the first that works
    workers: int | None = None  # by default, one for each core
    scheduler: str = ""  # a Dask scheduler's address
    column: str = ""  # the assignment's heading in a Canvas gradebook
    withdraw: Sequence[str] = ()  # files or sources that are no longer to count
    force: bool = False  # grade even answers that fit none of the key
    lines: bool = True  # search for faulty lines, once the marks are written
    reading: Progress = lambda done, total: None  # of scanned pages
    progress: Progress = lambda done, total: None
    # Called if there is a search, to give what shows its progress.
    start_search: Callable[[], Progress] = lambda: lambda done, total: None


class Background(Struct, frozen=True):
    """What the results folder knows of a student, beside their files."""

    lateness: dict[str, Lateness] = {}
    links: dict[str, str] = {}
    inherited: Outcome | None = None  # what still stands of `before`
    before: Outcome | None = None  # their outcome under a release that kept no files
    imported: list[Override] = []
    decided: Decided = field(default_factory=Decided)
    scans: StudentScans = field(default_factory=StudentScans)


class ClassWork(Struct, frozen=True):
    submissions: Sequence[Submission]
    strays: Sequence[Stray] = ()
    book: tuple[Roster, bool] | None = None  # an LMS's table, and whether it was given just now
    backgrounds: dict[str, Background] = {}
    notes: list[str] = []  # for the instructor
    folder: Path = Path()  # the results, where the scanned pages are kept
    pictures: dict[str, str] = {}  # for each of those, its path there
    pages_read: int = 0
    on_flags: dict[str, Decision] = {}  # by `flag_name`


class Jobs:
    """Keeps the store and the feedback pages up to date with a class's work."""

    def __init__(
        self,
        course: Course,
        work: ClassWork,
        overrides_of: Callable[[str], list[Override]],
        kept: Store,
        out: Path,
        settings: Settings,
    ) -> None:
        self.course, self.work, self.overrides_of = course, work, overrides_of
        self.kept, self.out, self.settings = kept, out, settings
        self.terms = terms_of(course, settings)
        self.done: set[str] = set()  # the students who were marked in this run
        self._before = kept.digests()
        kit = _kit_digest()
        self._terms_digest = digest_of(kit, msgpack.encode(self.terms, order="sorted"))
        on_code = replace(self.terms, solutions=False, trusted=False)
        self._code_terms = digest_of(kit, msgpack.encode(on_code, order="sorted"))

    def mark_changed(self) -> None:
        total, skipped = len(self.work.submissions), 0

        def changed() -> Iterator[StudentJob]:
            nonlocal skipped
            for job in map(self._job, self.work.submissions):
                if job.student in self._before and self._before[job.student] == self._digest(job):
                    skipped += 1
                else:
                    yield job

        for _ in self._run(changed()):
            self.settings.progress(skipped + len(self.done), total)
        self.settings.progress(total, total)

    def mark_borrowed(self, borrowed: Mapping[str, dict[str, str]]) -> None:
        """Grade again these students, knowing whose variants their answers fit."""
        chosen = (s for s in self.work.submissions if s.student.id in borrowed)
        list(self._run(replace(self._job(s), borrowed=borrowed[s.student.id]) for s in chosen))

    def find_lines(self) -> None:
        """Each student's lines are kept as they come, so that a later run does only the rest."""
        assignment, settings = self.terms.assignment, self.settings
        if not (settings.lines and assignment.code):
            return
        submissions = {each.student.id: each for each in self.work.submissions}
        # Marks that were inherited from older results have no code behind them.
        with_code = (id for id in submissions if (runs := self.kept.code_runs(id)) and runs.reports)
        groups = awaiting_search(map(self.kept.__getitem__, with_code), len(assignment.hand))
        if not groups:
            return
        progress, done, total = settings.start_search(), 0, sum(map(len, groups))
        progress(done, total)
        batches = (
            [replace(self._job(submissions[id]), borrowed=self.kept[id].borrowed) for id in group]
            for group in groups
        )
        make = partial(LineSearcher, self.terms)
        for jobs, results in spread(make, batches, settings.workers, settings.scheduler, most=1):
            for job, result in zip_longest(jobs, results or ()):
                outcome = self.kept[job.student]
                # No search changes a mark.
                if result and without_lines(result.outcome) == without_lines(outcome):
                    outcome = result.outcome
                    save(feedback_path(self.out, job.student), result.page)
                    self.kept.put_code_runs(job.student, self._code_terms, result.runs)
                self._keep(job, replace(outcome, searched=True))
            self.kept.commit()
            progress(done := done + len(jobs), total)

    def _keep(self, job: StudentJob, outcome: Outcome) -> None:
        self.kept.put(outcome, self._digest(job) + ("" if outcome.lasting else FOR_NOW))

    def _is_as_before(self, job: StudentJob, outcome: Outcome) -> bool:
        """Whether a second try has changed nothing, so that any lines found still stand."""
        tried = not outcome.lasting and self._before.get(job.student) == self._digest(job) + FOR_NOW
        return tried and without_lines(self.kept[job.student]) == without_lines(outcome)

    def _run(self, jobs: Iterable[StudentJob]) -> Iterator[None]:
        make, settings = partial(StudentGrader, self.terms), self.settings
        jobs = map(self._with_runs, jobs) if self.terms.assignment.code else jobs
        for job, result in spread(make, jobs, settings.workers, settings.scheduler, _weight):
            died = "marking this work ended the grader's process"
            outcome, page, runs = result or unmarked(self.terms, job, died)
            if not self._is_as_before(job, outcome):
                save(feedback_path(self.out, job.student), page)
                if result and self.terms.assignment.code:
                    self.kept.put_code_runs(job.student, self._code_terms, runs)
                self._keep(job, outcome)
            self.done.add(job.student)
            yield
        self.kept.commit()

    def _with_runs(self, job: StudentJob) -> StudentJob:
        runs = self.kept.code_runs(job.student, self._code_terms)
        return replace(job, runs=runs.certain() if runs else None)

    def _digest(self, job: StudentJob) -> str:
        """Of the job, and of the page that was written with its outcome."""
        try:
            page = feedback_path(self.out, job.student).stat()
        except FileNotFoundError:
            return "no page"
        digest = digest_of(self._terms_digest, replace(job, borrowed={}, runs=None))
        return f"{digest} {page.st_size} {page.st_mtime_ns}"

    def _job(self, submission: Submission) -> StudentJob:
        return job_of(self.course, self.work, submission, self.overrides_of(submission.student.id))


def terms_of(course: Course, settings: Settings) -> Terms:
    key = course.key
    return Terms(
        key.assignment, key.secret, settings.solutions, settings.unconfined, settings.sandbox
    )


def job_of(
    course: Course, work: ClassWork, submission: Submission, overrides: list[Override]
) -> StudentJob:
    student, assignment, variant, obstacle = submission.student, course.key.assignment, "", ""
    if course.folder and assignment.hand:
        try:
            variant = read_text(variant_path(course.folder, student.id))
        except (OSError, KitError):
            obstacle = "the key has no variant under this id"
    known = work.backgrounds.get(student.id, Background())
    try:
        scans = with_inks(known.scans, work.folder)
    except KitError as error:
        scans, obstacle = known.scans, str(error)
    if known.before:
        overrides = [rescaled(each, known.before, assignment.points) for each in overrides]
    return StudentJob(
        student.id,
        student.name,
        fetch(submission.entries),
        variant,
        known.imported + overrides,
        submission.doubt,
        obstacle,
        submission.ignored,
        known.lateness,
        known.links,
        known.inherited,
        decided=known.decided,
        scans=scans,
    )


def _weight(job: StudentJob) -> int:
    crops = (crop for page in job.scans.pages if page.inked for crop in page.inked.crops.values())
    return sum(len(upload.data) for upload in job.uploads) + sum(map(len, crops))


def _kit_digest() -> bytes:
    """Changes with any change to the kit, even one that keeps its version number."""
    from backprop_kit import grader, templates

    digest = hashlib.sha256()
    for top in grader.__file__, templates.__file__, *map(str, built_in().values()):
        for folder, inner, names in os.walk(os.path.dirname(top)):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            for name in sorted(name for name in names if not name.startswith(".")):
                with open(os.path.join(folder, name), "rb", buffering=0) as file:
                    digest.update(file.read())
    return digest.digest()
