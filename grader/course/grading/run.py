"""A grading run, step by step: from what was handed in to the results."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.decisions.journal import Journal
from backprop_kit.grader.course.grading import store
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.flags import compare, with_findings
from backprop_kit.grader.course.grading.jobs import ClassWork, Jobs, Settings
from backprop_kit.grader.course.grading.overrides import read_owners
from backprop_kit.grader.course.keeping import belonging, last_run
from backprop_kit.grader.course.keeping.class_work import class_work, newly_received
from backprop_kit.grader.course.keeping.inherited import inherit
from backprop_kit.grader.course.keeping.intake import check_apart, receive, withdraw
from backprop_kit.grader.course.keeping.key_copy import check_is_results, keep_key, kept_course
from backprop_kit.grader.course.keeping.key_fit import check_fit
from backprop_kit.grader.course.keeping.override_table import OverrideTable
from backprop_kit.grader.course.keeping.received import Received, receiving
from backprop_kit.grader.course.keeping.rosters import enrol, inherit_roster
from backprop_kit.grader.course.reporting import gradebook, results
from backprop_kit.grader.course.reporting.lms_files import write_for_lms
from backprop_kit.grader.files.saving import locked, writing

COLUMN = "column"  # the heading that was filled in last time


def grade(
    course: Course,
    sources: Sequence[Path],
    out: Path,
    roster: Path | None = None,
    settings: Settings | None = None,
) -> results.Summary:
    """Add folders, zips and tables to the work that `out` holds, and grade it all."""
    check_apart(sources, out)
    with locked(out), writing(out), store.opened(out) as kept:
        return _grade(course, sources, out, roster, settings or Settings(), kept)


def catch_up(out: Path) -> results.Summary:
    """Bring the results up to date with the markers' decisions, as the last run would have."""
    check_is_results(out)
    with writing(out), store.opened(out) as kept:
        return _grade(kept_course(out, kept), (), out, None, last_run.last_settings(kept), kept)


def _grade(
    course: Course,
    sources: Sequence[Path],
    out: Path,
    roster: Path | None,
    settings: Settings,
    kept: store.Store,
) -> results.Summary:
    with receiving(out) as received:
        belonging.check(course, kept, out)
        if received.is_new and belonging.predates_keeping(kept):
            received.index.inherited = inherit(kept, out, course.key.assignment)
            inherit_roster(received, out)
        enrolment = enrol(course, received, roster)
        notes = receive(course, received, sources, enrolment.students, roster)
        owners = read_owners(out, course.key.assignment.language)
        withdraw(received, settings.withdraw, owners)
        work = class_work(course, received, enrolment, owners, Journal(out), settings)
        if not settings.force:
            check_fit(course, newly_received(work, received))
        summary = _grade_class(course, work, kept, out, settings, received)
    return replace(summary, unused=notes + summary.unused, pages_read=work.pages_read)


def grade_collected(
    course: Course, submissions: Sequence[Submission], out: Path, settings: Settings | None = None
) -> results.Summary:
    """Grade a whole class whose work is kept elsewhere, as in an nbgrader course."""
    with locked(out), store.opened(out) as kept:
        belonging.check(course, kept, out)
        return _grade_class(course, ClassWork(submissions), kept, out, settings or Settings())


def _grade_class(
    course: Course,
    work: ClassWork,
    kept: store.Store,
    out: Path,
    settings: Settings,
    received: Received | None = None,
) -> results.Summary:
    assignment, students = course.key.assignment, [s.student for s in work.submissions]
    table = OverrideTable(assignment, students, kept, out)
    target = _marks_column(course, work, kept, settings.column)

    # Whatever refuses a run has done so by now, and nothing has been changed.
    if received:
        received.commit()
    course = belonging.claim(course, kept)
    if received:
        keep_key(course, out)
        last_run.note_settings(kept, settings)
    results.start(out, kept, [student.id for student in students])
    if target and not target.new:
        kept.note(COLUMN, target.heading)
    kept.commit()

    jobs = Jobs(course, work, table.overrides_of, kept, out, settings)
    jobs.mark_changed()
    flags, newly_borrowed = compare(course, [student.id for student in students], kept.__getitem__)
    jobs.mark_borrowed(newly_borrowed)
    flags = list(with_findings(flags, work.on_flags))

    summary = results.write(course, work.submissions, work.strays, flags, kept, out)
    uploads = write_for_lms(work.submissions, summary, work.book, target, kept, out)
    notes = work.notes + table.conclude()
    last_run.note_finished(kept, flags)
    jobs.find_lines()
    unchanged = len(students) - len(jobs.done)
    return replace(summary, anew=len(jobs.done), unchanged=unchanged, uploads=uploads, unused=notes)


def _marks_column(
    course: Course, work: ClassWork, kept: store.Store, asked: str
) -> gradebook.MarksColumn | None:
    assignment = course.key.assignment
    if asked and not (work.book and work.book[0].lms == "canvas"):
        raise KitError("--column goes with a Canvas gradebook; give that as --roster.")
    if not work.book:
        return None
    # Last time's column holds marks by now, and may be one of many.
    titles = [assignment.title, assignment.name, *filter(None, [kept.fact(COLUMN)])]
    return gradebook.target(work.book[0], titles, assignment.total, asked)
