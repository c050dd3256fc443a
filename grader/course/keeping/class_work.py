"""Laying out by student all that a results folder holds: files, lateness and earlier marks."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from functools import cache

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.collecting import lateness
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.decisions.decided import decided_about, decided_flags
from backprop_kit.grader.course.decisions.journal import Journal
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.jobs import Background, ClassWork, Settings
from backprop_kit.grader.course.grading.outcome import file_holding
from backprop_kit.grader.course.grading.overrides import OWNERS, SET_ASIDE
from backprop_kit.grader.course.keeping.batches import Gathered, gather, with_students
from backprop_kit.grader.course.keeping.inherited import standing
from backprop_kit.grader.course.keeping.received import FOLDER, Index, Received
from backprop_kit.grader.course.keeping.rosters import Enrolment
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.course.scanned.records import StudentScans
from backprop_kit.grader.course.scanned.routing import Routed, check_page_rows, route, scans_among
from backprop_kit.grader.course.scanned.shelf import Shelf
from backprop_kit.grader.files.tables import TABLES
from backprop_kit.grader.scans import printing


def class_work(
    course: Course,
    received: Received,
    enrolment: Enrolment,
    owners: Mapping[str, str],
    journal: Journal,
    settings: Settings | None = None,
) -> ClassWork:
    """With `settings`, the scanned pages that have not been read are read first."""
    index, assignment = received.index, course.key.assignment
    chosen = dict(_decided_owners(journal, index, enrolment.students))
    chosen |= dict.fromkeys(index.withdrawn, SET_ASIDE) | dict(owners)
    names = cache(course.answer_names)  # many variants are read for them, and only a table asks
    found = gather(received, enrolment.students, names, chosen, assignment.language)
    lone_tables = _lone_tables(index) & received.added
    for stray in found.strays:
        if stray.signed and stray.path in lone_tables:
            raise KitError(f"{stray.reason}. Nothing was graded.")
    routed = _with_pages(course, received, found, chosen, owners, settings)
    found = routed.gathered
    others = [Student(id, old.name) for id, old in index.inherited.students.items()]
    others += [Student(mark.student) for mark in index.marks]
    submissions = [_returnable(s, index) for s in with_students(found.submissions, others)]
    given_again = {file.path for file in index.files if file.batch == 0}
    backgrounds = {}
    for each in submissions:
        background = _background(each, routed, index, assignment.deadline.due)
        backgrounds[each.student.id] = _with_inherited(background, each, index, given_again, chosen)
    for id in backgrounds.keys() & journal.students():
        backgrounds[id] = replace(backgrounds[id], decided=decided_about(journal, id))
    ids = {id.casefold(): id for id in backgrounds}
    for mark in index.marks:
        backgrounds[ids[mark.student.casefold()]].imported.append(mark.override)
    strays = [
        replace(s, reason="withdrawn") if s.path in index.withdrawn else s for s in found.strays
    ]
    strays += index.inherited.strays(given_again | chosen.keys())
    known = index.names()
    notes = [f"{OWNERS}: no file is called {p}." for p in owners if not file_holding(p, known)]
    counting = (path for background in backgrounds.values() for path in background.links)
    if earlier := [path for path in counting if found.origins[path].file.replaced]:
        notes.append(f"Replaced, but still counting until withdrawn: {'; '.join(earlier[:3])}.")
    return ClassWork(
        submissions,
        strays,
        enrolment.book,
        backgrounds,
        notes + routed.notes,
        received.folder.parent,
        routed.pictures,
        routed.pages_read,
        decided_flags(journal),
    )


def newly_received(work: ClassWork, received: Received) -> Iterator[Submission]:
    """The submissions that this command added to, with only what it added."""
    for submission in work.submissions:
        if entries := [e for e in submission.entries if file_holding(e.path, received.added)]:
            yield replace(submission, entries=entries)


def _with_pages(
    course: Course,
    received: Received,
    found: Gathered,
    chosen: Mapping[str, str],
    owners: Mapping[str, str],
    settings: Settings | None,
) -> Routed:
    """Only a key that has printed papers can have their pages among its files."""
    if not (course.folder and (course.folder / printing.FOLDER).is_dir()):
        return Routed(found, {}, {}, [])
    shelf = Shelf(received, printing.Printings(course.folder))
    files = [origin.file for origin in scans_among(found, chosen).values()]
    if files and settings:
        shelf.read(files, settings.workers, settings.reading)
    check_page_rows(owners, shelf)
    return route(found, chosen, shelf)


def _decided_owners(
    journal: Journal, index: Index, students: list[Student] | None
) -> Iterator[tuple[str, str]]:
    """Each stays with the version of the file that the marker saw, even once that is replaced."""
    decisions = [d for d in decided_about(journal, "").standing if d.matter.sort == "owner"]
    if not decisions:
        return
    directory, shown = Directory(students or ()), {file.shown: file for file in index.files}
    versions = {(file.name, file.digest): file for file in index.files}
    for decision in decisions:
        path, owner = decision.matter.name, decision.value or SET_ASIDE
        if students and owner != SET_ASIDE and len(directory.called(owner)) != 1:
            continue
        if not (decision.seen and (name := file_holding(path, shown))):
            yield path, owner
        elif seen := versions.get((shown[name].name, decision.seen[0])):
            yield seen.shown + path.removeprefix(name), owner


def _lone_tables(index: Index) -> set[str]:
    """Those that were given as sources, and so should hold the class's answers."""
    sources = (s for place, s in index.sources.items() if place.lower().endswith(tuple(TABLES)))
    return {index.files[n].name for source in sources for n in source.holds.values()}


def _status(submission: Submission, index: Index) -> lateness.WorksheetStatus | None:
    sender = submission.sender
    return index.worksheet.get(sender.number if sender else submission.student.lms_id)


def _background(
    submission: Submission, routed: Routed, index: Index, due: datetime | None
) -> Background:
    scans = routed.scans.get(submission.student.id, StudentScans())
    status, background = _status(submission, index), Background(scans=scans)
    sent = {entry.path: entry.maybe_sent for entry in submission.entries}
    for path in [*sent, *(page.path for page in scans.pages)]:
        file, label = routed.gathered.origins[path]
        if file.copy:
            background.links[path] = routed.pictures.get(path, f"{FOLDER}/{file.copy}")
        if late := lateness.of_file(
            file.path, label, status, file.received, sent.get(path, ()), due
        ):
            background.lateness[path] = late
    return background


def _with_inherited(
    background: Background,
    submission: Submission,
    index: Index,
    given_again: Collection[str],
    chosen: Mapping[str, str],
) -> Background:
    old = index.inherited.students.get(submission.student.id)
    if old is None:
        return background
    outcome = standing(old.outcome, given_again, chosen)
    if outcome and old.late:
        late = lateness.of_earlier_file(_status(submission, index))
        background.lateness.update({fate.path: late for fate in outcome.files})
    return replace(background, inherited=outcome, before=old.outcome)


def _returnable(submission: Submission, index: Index) -> Submission:
    """Feedback on work whose files were not kept still goes back to the LMS."""
    old = index.inherited.students.get(submission.student.id)
    if submission.sender or not old or not (label := old.label):
        return submission
    return replace(submission, returned_as=label.returned_as, sender=label.sender)
