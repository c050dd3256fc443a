"""A worker's whole job for one student: mark, work out the score, and write the feedback."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment, parts_of
from backprop_kit.grader.course.collecting.lateness import Charge, Lateness, charge
from backprop_kit.grader.course.deadline import DAY
from backprop_kit.grader.course.grading.outcome import Fate, Outcome, Part, file_holding
from backprop_kit.grader.course.grading.overrides import DAYS_LATE, OWNERS, Override
from backprop_kit.grader.course.grading.scoring import as_it_stands, in_points, score
from backprop_kit.grader.course.grading.similarity import answer_prints, wrong_answer_prints
from backprop_kit.grader.course.grading.submission import Marking, SubmissionMarker
from backprop_kit.grader.course.reporting.feedback import remarks_on, student_page
from backprop_kit.grader.course.reporting.questions import questions_of
from backprop_kit.grader.exercises.catalogue import parse_exercise
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.archives import Upload, unzipped
from backprop_kit.grader.files.records import parse_toml


class Terms(Struct, frozen=True):
    """What is the same for every student."""

    assignment: Assignment
    secret: str
    solutions: bool = False  # whether feedback shows the worked solution
    trusted: bool = False  # whether code may run where it can't be confined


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


class StudentGrader:
    def __init__(self, terms: Terms, lines: bool = False) -> None:
        self.terms = terms
        self.marker = SubmissionMarker(terms.assignment, terms.secret, terms.trusted, lines)
        self.close = self.marker.close

    def __call__(self, job: StudentJob) -> tuple[Outcome, str]:
        """The outcome and the feedback page."""
        if job.obstacle:
            return unmarked(self.terms, job, job.obstacle)
        try:
            if job.variant:
                where = f"the key of {job.student}"
                variant: Exercise | None = parse_exercise(parse_toml(job.variant, where), where)
            else:
                variant = self.terms.assignment.variant(self.terms.secret, job.student)
            uploads = [file for file in unzipped(job.uploads) if file.path not in job.ignored]
            marking = self.marker.mark(variant, uploads, job.student)
            marking.files.extend(
                Fate(path, "set-aside", f"set aside in {OWNERS}") for path in job.ignored
            )
            return _conclude(self.terms, job, variant, marking)
        except Exception as error:  # no submission may stop the run
            cause = error if isinstance(error, KitError) else f"marking failed: {error!r}"
            return unmarked(self.terms, job, str(cause)[:300].encode(errors="replace").decode())


def unmarked(terms: Terms, job: StudentJob, reason: str) -> tuple[Outcome, str]:
    """For work that could not be marked, though the instructor may still give it a score."""
    parts = [Part(doubt=reason if job.uploads else job.doubt) for _ in terms.assignment.points]
    files = [Fate(upload.path, "needs-review", reason) for upload in job.uploads]
    outcome, page = _conclude(terms, job, None, Marking(parts, (), files))
    return replace(outcome, lasting=False), page


def _conclude(
    terms: Terms, job: StudentJob, variant: Exercise | None, marking: Marking
) -> tuple[Outcome, str]:
    assignment = terms.assignment
    parts = list(_parts(assignment, job, variant, marking))
    files = [*(job.inherited.files if job.inherited else ()), *marking.files]
    late = _charge(assignment, job, files)
    scored = score(job.student, parts, assignment.points, job.overrides, late, job.doubt)
    code = (part.report for part in marking.parts[len(assignment.hand) :])
    outcome = replace(
        scored.outcome,
        files=[_settled(fate, scored.outcome) for fate in files],
        comment=" ".join(override.comment for override in scored.applied if override.comment),
        lasting=not any(report and report.doubt for report in code),
        links=job.links,
        borrowed=job.borrowed,
        overridden=sorted({override.problem for override in scored.applied}),
    )
    remarks = remarks_on(scored, marking.notes, late.late)
    name = f"{job.name} ({job.student})" if job.name else job.student
    return outcome, student_page(assignment, name, variant, outcome, remarks, terms.solutions)


def _parts(
    assignment: Assignment, job: StudentJob, variant: Exercise | None, marking: Marking
) -> Iterator[Part]:
    """Each problem as it was marked, with what the class is compared and counted by."""
    problems = iter(parts_of(variant).values())
    inherited = iter(job.inherited.parts if job.inherited else ())
    for (label, points), marked in zip(assignment.points.items(), marking.parts, strict=True):
        part, earlier = in_points(marked, points), next(inherited, None)
        if part.report and label in job.borrowed:
            claim = f"{label}: answers fit the variant of {job.borrowed[label]}"
            doubt = f"{claim}; {part.doubt}" if part.doubt else as_it_stands(claim, part.report)
            part = replace(part, score=None, doubt=doubt)
        if earlier and _is_untouched(part) and not _is_untouched(earlier):
            part = in_points(earlier, points)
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
    marks = part.report.marks if part.report else ()
    return not part.doubt and all(mark.verdict == "blank" for mark in marks)


def _charge(assignment: Assignment, job: StudentJob, files: list[Fate]) -> Charge:
    """By the days that the instructor gave, or else by the files that count."""
    stated = [override for override in job.overrides if override.problem == DAYS_LATE]
    if stated:
        days = max(stated, key=lambda override: override.source == "own").amount * DAY
        return charge(assignment.deadline, job.student, [Lateness(days, days)])
    counted = (file_holding(f.path, job.lateness) for f in files if f.status != "set-aside")
    return charge(assignment.deadline, job.student, [job.lateness[f] for f in counted if f])


def _settled(fate: Fate, outcome: Outcome) -> Fate:
    if outcome.status == "graded" and fate.status == "needs-review":
        return Fate(fate.path, "graded", "overridden")
    if outcome.status == "needs-review" and fate.status == "graded":
        return Fate(fate.path, "needs-review", outcome.reason)
    return fate
