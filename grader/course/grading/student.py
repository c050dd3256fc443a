"""A worker's whole job for one student: mark, work out the score, and write the feedback."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from backprop_kit.grader.core.errors import GraderError, KitError
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.collecting.doubts import is_blank
from backprop_kit.grader.course.collecting.lateness import Charge, Lateness, charge
from backprop_kit.grader.course.collecting.pieces import piece_id, worths_of
from backprop_kit.grader.course.collecting.submissions import IGNORED
from backprop_kit.grader.course.deadline import DAY
from backprop_kit.grader.course.decisions.decided import Decided
from backprop_kit.grader.course.grading import waiting
from backprop_kit.grader.course.grading.code_marks import CodeRuns
from backprop_kit.grader.course.grading.outcome import Doubt, Fate, Outcome, Part, file_holding
from backprop_kit.grader.course.grading.overrides import DAYS_LATE, Override
from backprop_kit.grader.course.grading.scoring import (
    SOURCES,
    Scored,
    as_it_stands,
    in_points,
    score,
)
from backprop_kit.grader.course.grading.similarity import answer_prints, wrong_answer_prints
from backprop_kit.grader.course.grading.submission import (
    NOT_RUN,
    Marking,
    SubmissionMarker,
    without,
)
from backprop_kit.grader.course.reporting.feedback import remarks_on, student_page, with_comments
from backprop_kit.grader.course.reporting.questions import questions_of
from backprop_kit.grader.course.scanned.records import StudentScans
from backprop_kit.grader.exercises.catalogue import parse_exercise
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.files.archives import Upload, unzipped
from backprop_kit.grader.files.records import parse_toml


class Terms(Struct, frozen=True):
    """What is the same for every student."""

    assignment: Assignment
    secret: str
    solutions: bool = False  # whether feedback shows the worked solution
    trusted: bool = False  # whether code may run where it can't be confined
    sandbox: str = ""


class StudentJob(Struct, frozen=True):
    """All else that one student's outcome depends on."""

    student: str
    name: str
    uploads: list[Upload]
    variant: str = ""  # their exercise file; if empty, it is drawn from the secret
    overrides: list[Override] = []
    doubt: str = ""  # why work that may be theirs is not among the uploads
    obstacle: str = ""  # why they can't be marked at all
    ignored: list[str] = []  # paths inside their zips
    lateness: dict[str, Lateness] = {}  # of the files that may be late
    links: dict[str, str] = {}  # where the copy of each file is
    inherited: Outcome | None = None  # the marks of earlier work whose files were not kept
    borrowed: dict[str, str] = {}  # for a problem, the classmate whose variant the answers fit
    decided: Decided = field(default_factory=Decided)
    scans: StudentScans = field(default_factory=StudentScans)
    runs: CodeRuns | None = None  # of their code, when they were last graded on these terms


class Graded(NamedTuple):
    outcome: Outcome
    page: str  # the feedback
    runs: CodeRuns


class StudentGrader:
    """Without `feedback`, it saves the time of writing the page."""

    def __init__(self, terms: Terms, lines: bool = False, feedback: bool = True) -> None:
        self.terms, self.feedback = terms, feedback
        self.marker = SubmissionMarker(
            terms.assignment, terms.secret, terms.trusted, lines, terms.sandbox
        )
        self.close = self.marker.close

    def __call__(self, job: StudentJob) -> Graded:
        if job.runs is None:  # an assignment that can't be run stops the whole run
            self.marker.code.start()
        if job.obstacle:
            return unmarked(self.terms, job, job.obstacle)
        try:
            variant = _variant(self.terms, job)
            marking = self.marker.mark(
                variant, files_of(job), job.student, job.decided, job.runs or NOT_RUN, job.scans
            )
            marking.files.extend(Fate(path, "set-aside", IGNORED) for path in job.ignored)
            return _conclude(self.terms, job, variant, marking, self.feedback)
        except GraderError:  # it says nothing of this student, and would strike the next one too
            raise
        except Exception as error:  # no submission may stop the run
            cause = error if isinstance(error, KitError) else f"marking failed: {error!r}"
            return unmarked(self.terms, job, str(cause)[:300].encode(errors="replace").decode())


def files_of(job: StudentJob) -> list[Upload]:
    """With their zips opened, and without what was set aside or has been read as pages."""
    apart, unread = {*job.ignored, *job.scans.opened}, job.scans.unread
    files = (file for file in unzipped(job.uploads) if file.path not in apart)
    return [replace(f, fault=unread[f.path]) if f.path in unread else f for f in files]


def unmarked(terms: Terms, job: StudentJob, reason: str) -> Graded:
    """For work that could not be marked, though a person may still give it a score."""
    paths = [upload.path for upload in job.uploads] + [page.path for page in job.scans.pages]
    parts = [Part(doubt=reason if paths else job.doubt) for _ in terms.assignment.points]
    files = [Fate(path, "needs-review", reason) for path in paths]
    piece = piece_id([u.data for u in job.uploads], [page.id for page in job.scans.pages])
    worths = worths_of(terms.assignment, None)
    outdated = job.decided.outdated({piece: []}, worths)
    marking = Marking(parts, (), files, [piece, *worths], without(job.decided, outdated), outdated)
    graded = _conclude(terms, job, None, marking)
    return graded._replace(outcome=replace(graded.outcome, lasting=False))


def _variant(terms: Terms, job: StudentJob) -> Exercise | None:
    if not job.variant:
        return terms.assignment.variant(terms.secret, job.student)
    where = f"the key of {job.student}"
    return terms.assignment.illustrated(parse_exercise(parse_toml(job.variant, where), where))


def _conclude(
    terms: Terms, job: StudentJob, variant: Exercise | None, marking: Marking, feedback: bool = True
) -> Graded:
    scored, late = _scored(terms.assignment, job, variant, marking)
    outcome, page = scored.outcome, ""
    if feedback:
        remarks = remarks_on(scored, marking.notes, late.late)
        name = f"{job.name} ({job.student})" if job.name else job.student
        shown = with_comments(scored)
        page = student_page(
            terms.assignment, name, variant, shown, remarks, terms.solutions, marking.crops
        )
    return Graded(outcome, page, marking.runs)


def _scored(
    assignment: Assignment, job: StudentJob, variant: Exercise | None, marking: Marking
) -> tuple[Scored, Charge]:
    decided, points = marking.decided, assignment.points
    parts = list(_parts(assignment, job, variant, marking))
    files = [*(job.inherited.files if job.inherited else ()), *marking.files]
    overrides = [*job.overrides, *decided.awards]
    late = _charge(assignment, job, overrides, files)
    unclaimed = "" if decided.accepts("", job.doubt) else job.doubt
    held = [Doubt("", t, "unclaimed") for t in job.scans.disputed if not decided.accepts("", t)]
    held += waiting.about_decisions(decided, marking.outdated)
    scored = score(job.student, parts, points, overrides, late, unclaimed, held)
    outcome, doubts = scored.outcome, []
    if outcome.status == "needs-review":
        problems = dict(zip(points, outcome.parts, strict=True))
        boxes = {reading.name for reading in marking.readings if reading.status == "doubtful"}
        doubts = [*waiting.about_problems(problems, variant, job.borrowed, boxes), *outcome.doubts]
    code = (part.report for part in marking.parts[len(assignment.hand) :])
    outcome = replace(
        outcome,
        files=[_settled(fate, outcome) for fate in files],
        comment=" ".join(override.comment for override in scored.applied if override.comment),
        lasting=not any(report and report.doubt for report in code),
        links=job.links,
        borrowed=job.borrowed,
        overridden=sorted({override.problem for override in scored.applied}),
        searched=marking.runs.searched,
        doubts=doubts,
        pieces=marking.pieces,
        readings=waiting.as_decided(marking.readings, doubts),
    )
    return scored._replace(outcome=outcome), late


def _parts(
    assignment: Assignment, job: StudentJob, variant: Exercise | None, marking: Marking
) -> Iterator[Part]:
    """Each problem as it was marked, with what the class is compared and counted by."""
    problems = iter(parts_of(variant).values())
    inherited = iter(job.inherited.parts if job.inherited else ())
    for (label, points), marked in zip(assignment.points.items(), marking.parts, strict=True):
        part = in_points(waiting.as_accepted(marked, label, marking.decided), points)
        earlier = next(inherited, None)
        claim = waiting.borrowing_claim(label, job.borrowed.get(label, ""))
        if part.report and label in job.borrowed and not marking.decided.accepts(label, claim):
            doubt = f"{claim}; {part.doubt}" if part.doubt else as_it_stands(claim, part.report)
            part = replace(part, score=None, doubt=doubt)
        if earlier and _is_untouched(part) and not _is_untouched(earlier):
            part = in_points(waiting.as_accepted(earlier, label, marking.decided), points)
        if problem := next(problems, None):
            marks = part.report.marks if part.report else ()
            part = replace(
                part,
                key_prints=answer_prints(problem.solve()),
                answer_prints=wrong_answer_prints(marks),
                questions=questions_of(problem),
            )
        yield part


def _is_untouched(part: Part) -> bool:
    return not part.doubt and (not part.report or is_blank(part.report))


def _charge(
    assignment: Assignment, job: StudentJob, overrides: list[Override], files: list[Fate]
) -> Charge:
    """By the days that the instructor gave, or else by the files that count."""
    stated = [override for override in overrides if override.problem == DAYS_LATE]
    if stated:
        days = max(stated, key=lambda override: SOURCES.index(override.source)).amount * DAY
        return charge(assignment.deadline, job.student, [Lateness(days, days)])
    counted = (file_holding(f.path, job.lateness) for f in files if f.status != "set-aside")
    return charge(assignment.deadline, job.student, [job.lateness[f] for f in counted if f])


def _settled(fate: Fate, outcome: Outcome) -> Fate:
    if outcome.status == "graded" and fate.status == "needs-review":
        return Fate(fate.path, "graded", "overridden")
    if outcome.status == "needs-review" and fate.status == "graded":
        return Fate(fate.path, "needs-review", outcome.reason)
    return fate
