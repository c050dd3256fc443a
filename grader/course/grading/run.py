"""A grading run: from what was handed in to results, doing only what has changed."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct, msgpack
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import built_in
from backprop_kit.grader.course.collecting.lateness import late_in_worksheet
from backprop_kit.grader.course.collecting.submissions import Stray, Submission, collect
from backprop_kit.grader.course.directory import Directory, joined
from backprop_kit.grader.course.grading import overrides as decisions
from backprop_kit.grader.course.grading import store
from backprop_kit.grader.course.grading.course import Course as Course
from backprop_kit.grader.course.grading.course import open_course as open_course
from backprop_kit.grader.course.grading.student import StudentGrader, StudentJob, Terms, unmarked
from backprop_kit.grader.course.key import EXPORT, variant_path
from backprop_kit.grader.course.parallel import Progress, spread
from backprop_kit.grader.course.reporting import gradebook, results
from backprop_kit.grader.course.reporting.lms_files import write_for_lms
from backprop_kit.grader.course.roster import Roster, Student, read_roster
from backprop_kit.grader.files.archives import fetch, listed
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.files.saving import locked, save
from backprop_kit.grader.files.tables import TABLES

COLUMN = "column"  # the heading that was filled in last time
SAMPLES = 20  # variants whose answer names a class spreadsheet may use


class Settings(Struct, frozen=True, kw_only=True):
    solutions: bool = False  # show the worked solution in feedback
    unconfined: bool = False  # run code even where the system can't confine it
    workers: int | None = None  # by default, one for each core
    scheduler: str = ""  # a Dask scheduler's address
    column: str = ""  # the assignment's heading in a Canvas gradebook
    progress: Progress = lambda done, total: None


def protection(scheduler: str = "") -> str:
    """A line on the guards that students' code will run under."""
    if scheduler:
        from backprop_kit.grader.course.cluster import protections

        return protections(scheduler)
    from backprop_kit.grader.code.sandbox import processes

    return processes.protection()


def grade(
    course: Course,
    source: Path,
    out: Path,
    roster: Path | None = None,
    settings: Settings | None = None,
) -> results.Summary:
    """Grade a folder, a zip or a class spreadsheet into `out`."""
    language = course.key.assignment.language
    given = read_roster(roster, language) if roster else None
    students = _students(course.key.students, given)
    kept = course.folder and course.folder / EXPORT
    export = given if given and given.lms else read_roster(kept) if kept and kept.exists() else None
    if out.resolve() == source.resolve():
        raise KitError(f"{out} holds the submissions; give --out a folder of its own.")
    own = [out, *([roster] if roster else [])]
    own += [course.folder, course.folder.parent / "handouts"] if course.folder else []
    with listed(source, skip=own) as entries:
        if not entries:
            raise KitError(f"{source}: there are no files in it.")
        owners = decisions.read_owners(out, language)
        submissions, strays = collect(
            entries, students, _answer_names(course), owners, language, source.is_file()
        )
        if source.suffix.lower() in TABLES and [stray.path for stray in strays] == [
            entries[0].path
        ]:
            raise KitError(f"{strays[0].reason}. Nothing was graded.")
        late = late_in_worksheet(export) if export else set()
        submissions = [
            replace(s, late=True) if s.student.lms_id in late else s for s in submissions
        ]
        book = (export, export is given) if export else None
        summary = grade_collected(course, submissions, out, settings, strays, book)
    paths = {stray.path for stray in strays} | {
        path for s in submissions for path in (*s.ignored, *(entry.path for entry in s.entries))
    }
    unfound = [f"{decisions.OWNERS}: no file is called {p}." for p in owners if p not in paths]
    return replace(summary, unused=summary.unused + unfound)


def grade_collected(
    course: Course,
    submissions: Sequence[Submission],
    out: Path,
    settings: Settings | None = None,
    strays: Sequence[Stray] = (),
    book: tuple[Roster, bool] | None = None,
) -> results.Summary:
    """Grade work whose owners are known. `book` is an LMS's table, and whether it is fresh."""
    settings, assignment = settings or Settings(), course.key.assignment
    terms = Terms(assignment, course.key.secret, settings.solutions, settings.unconfined)
    titles, most = [assignment.title, assignment.name], sum(assignment.points.values())
    if settings.column and not (book and book[0].lms == "canvas"):
        raise KitError("--column goes with a Canvas gradebook; give that as --roster.")
    with locked(out), store.opened(out) as kept:
        results.claim(out, kept, assignment.name)
        titles += filter(None, [kept.fact(COLUMN)])  # by now it holds marks, and may be one of many
        target = gradebook.target(book[0], titles, most, settings.column) if book else None
        if target and not target.new:
            kept.note(COLUMN, target.heading)
        decisions.start_tables(out)
        directory = Directory(submission.student for submission in submissions)
        overrides, unused = decisions.read_overrides(
            out, directory, assignment.points, assignment.language, kept.has_known
        )
        jobs = (_job(course, s, overrides.get(s.student.id, [])) for s in submissions)
        done = 0
        for count, anew in enumerate(_run(terms, jobs, kept, out, settings), 1):
            settings.progress(count, len(submissions))
            done += anew
        kept.commit()
        summary = results.write(assignment, course.variant, submissions, strays, kept, out)
        notes = write_for_lms(submissions, summary, book, target, kept, out)
    return replace(
        summary, anew=done, unchanged=len(submissions) - done, uploads=notes, unused=unused
    )


def _run(
    terms: Terms, jobs: Iterator[StudentJob], kept: store.Store, out: Path, settings: Settings
) -> Iterator[bool]:
    """Bring each student up to date, and say of each whether that took work."""
    before, digests, skipped = kept.digests(), dict[str, str](), 0
    common = _kit_digest() + msgpack.encode(terms, order="sorted")

    def changed() -> Iterator[StudentJob]:
        nonlocal skipped
        for job in jobs:
            digest = hashlib.sha256(common + msgpack.encode(job)).hexdigest()
            if before.get(job.student) == digest + _stamp(results.feedback_path(out, job.student)):
                skipped += 1
            else:
                digests[job.student] = digest
                yield job

    def weight(job: StudentJob) -> int:
        return sum(len(upload.data) for upload in job.uploads)

    make = partial(StudentGrader, terms)
    for job, result in spread(make, changed(), settings.workers, settings.scheduler, weight):
        outcome, page = result or unmarked(
            terms, job, "marking this work ended the grader's process"
        )
        path, digest = results.feedback_path(out, job.student), digests.pop(job.student)
        save(path, page)
        kept.put(outcome, digest + _stamp(path) if outcome.lasting else "")
        yield from [True, *[False] * skipped]
        skipped = 0
    yield from [False] * skipped


def _job(course: Course, submission: Submission, overrides: list[decisions.Override]) -> StudentJob:
    student, variant, obstacle = submission.student, "", ""
    if course.folder and course.key.assignment.hand:
        try:
            variant = read_text(variant_path(course.folder, student.id))
        except (OSError, KitError):
            obstacle = "the key has no variant under this id"
    uploads = fetch(submission.entries)
    return StudentJob(
        student.id,
        student.name,
        uploads,
        variant,
        overrides,
        submission.doubt,
        obstacle,
        submission.ignored,
    )


def _students(issued: list[Student], roster: Roster | None) -> list[Student] | None:
    """Everyone who was issued to or is on the roster; None if neither is known."""
    if roster is None:
        return issued or None
    return list(
        ({s.id: s for s in issued} | {s.id: s for s in joined(issued, roster.students)}).values()
    )


def _answer_names(course: Course) -> set[str]:
    names: set[str] = set()
    for student in course.key.students[:SAMPLES] or [Student("")]:
        try:
            variant = course.variant(student.id)
        except (OSError, KitError):
            continue  # this student is listed for review later
        names.update(variant.names() if variant else ())
    return names


def _stamp(page: Path) -> str:
    """Tells whether a page is still the one that was written with its outcome."""
    try:
        status = page.stat()
    except FileNotFoundError:
        return " gone"
    return f" {status.st_size} {status.st_mtime_ns}"


def _kit_digest() -> bytes:
    """Changes with any change to the kit, even one that keeps its version number."""
    from backprop_kit import grader, templates

    folders = [Path(grader.__file__).parent, Path(templates.__file__).parent]
    folders += [path.parent for path in built_in().values()]
    paths = sorted(p for folder in folders for p in folder.rglob("*.*") if p.suffix != ".pyc")
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.is_file())).digest()
