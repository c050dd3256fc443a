"""A worker's whole job for one student: mark, apply the overrides, and write the feedback."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import Assignment, parts_of
from backprop_kit.grader.course.grading.outcome import Fate, Outcome, Part
from backprop_kit.grader.course.grading.overrides import OVERRIDES, OWNERS, TOTAL, Override
from backprop_kit.grader.course.grading.submission import Marking, SubmissionMarker
from backprop_kit.grader.course.reporting.questions import questions_of
from backprop_kit.grader.exercises.catalogue import parse_exercise
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.archives import Upload, unzipped
from backprop_kit.grader.files.records import parse_toml
from backprop_kit.grader.files.saving import figure
from backprop_kit.grader.render.html import Marked, feedback_page
from backprop_kit.grader.text.blocks import Table
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.answers import plain_name

LONG_PAPER = 3  # with so many problems, feedback opens with the score for each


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


class StudentGrader:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.marker = SubmissionMarker(terms.assignment, terms.secret, terms.trusted)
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
            for n, problem in enumerate(parts_of(variant).values()):
                marking.parts[n] = replace(marking.parts[n], questions=questions_of(problem))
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
    points = terms.assignment.points
    parts, total = dict(zip(points, marking.parts, strict=True)), None
    remarks: list[Inline] = [*marking.notes]
    for override in sorted(job.overrides, key=lambda override: override.problem in points):
        if override.score is None:
            pass
        elif override.problem == TOTAL:
            total = override.score
        elif override.problem in points:
            parts[override.problem] = replace(
                parts[override.problem], score=override.score, doubt=""
            )
        else:
            parts = _remarked(parts, override, terms.assignment)
        remarks.append(_remark(override))
    scores = {label: part.score for label, part in parts.items() if part.score is not None}
    lacking = [label for label in parts if label not in scores]
    doubts = [part.doubt for part in parts.values() if part.doubt] + [job.doubt] * bool(lacking)
    reason = "; ".join(dict.fromkeys(filter(None, doubts)))
    outcome = Outcome(job.student, "graded", total, list(parts.values()), files=marking.files)
    if total is not None:
        outcome = replace(outcome, reason="overridden")
    elif reason:
        outcome = replace(outcome, status="needs-review", reason=reason)
        remarks = [say("Your work has not been marked yet. Your instructor will look at it.")]
    elif not scores:
        outcome = replace(outcome, status="missing", reason="nothing was handed in")
        remarks.insert(
            0, say("No work of yours was found. If you handed it in, tell your instructor.")
        )
    else:
        reasons = [f"nothing was handed in for {', '.join(lacking)}"] * bool(lacking)
        reasons += ["overridden"] * any(override.score is not None for override in job.overrides)
        outcome = replace(outcome, score=round(sum(scores.values()), 6), reason="; ".join(reasons))
        remarks += [say("Nothing was handed in for problem {n}.", n=int(p[1:])) for p in lacking]
    if outcome.status == "graded":
        files = [
            Fate(f.path, "graded", "overridden") if f.status == "needs-review" else f
            for f in outcome.files
        ]
        outcome = replace(outcome, files=files)
    comment = " ".join(override.comment for override in job.overrides if override.comment)
    return replace(outcome, comment=comment), _page(terms, job, variant, outcome, remarks)


def _remarked(
    parts: dict[str, Part], override: Override, assignment: Assignment
) -> dict[str, Part]:
    """With a new score for one answer or function, in the points that feedback shows beside it."""
    wanted, score = plain_name(override.problem), override.score or 0
    found = [
        (label, part, part.report, mark)
        for label, part in parts.items()
        if part.report
        for mark in part.report.marks
        if wanted in (plain_name(mark.name), plain_name(f"{label}_{mark.name}"))
    ]
    if len(found) != 1 or score > round(found[0][3].max, 2):
        fault = (
            f"is worth {figure(found[0][3].max)}"
            if len(found) == 1
            else "is not one of their marks"
        )
        doubt = f"{OVERRIDES}: {override.problem} {fault}"
        return {label: replace(part, score=None, doubt=doubt) for label, part in parts.items()}
    label, part, report, mark = found[0]
    new = replace(mark, score=mark.max if score == round(mark.max, 2) else score)
    report = Report.of((new if each is mark else each for each in report.marks), report.notes)
    earned = None if part.doubt else round(assignment.points[label] * report.score / report.max, 6)
    return parts | {label: replace(part, report=report, score=earned)}


def _remark(override: Override) -> Inline:
    if override.score is None:
        said = say("Your instructor comments:")
    elif override.problem == TOTAL:
        said = say("Your instructor has set your mark to {score}.", score=override.score)
    else:
        said = say(
            "Your instructor has set the mark for {name} to {score}.",
            name=override.problem,
            score=override.score,
        )
    return said, " ", override.comment


def _page(
    terms: Terms,
    job: StudentJob,
    variant: Exercise | None,
    outcome: Outcome,
    remarks: Sequence[Inline],
) -> str:
    assignment, name = terms.assignment, f"{job.name} ({job.student})" if job.name else job.student
    if outcome.score is None:
        return feedback_page(assignment.title, [], assignment.locale, name=name, remarks=remarks)
    hand = list(parts_of(variant).values())
    titles = assignment.titles(variant)
    problems, rows = [], list[tuple[Inline, ...]]()
    for n, (part, points) in enumerate(zip(outcome.parts, assignment.points.values(), strict=True)):
        earned = "–" if part.score is None else round(part.score, 2)
        rows.append((n + 1, titles[n], (earned, "\xa0/\xa0", points)))
        if part.report and part.score is not None:
            title = say("Problem {n}. {title}", n=n + 1, title=titles[n]) if len(titles) > 1 else ""
            blocks = hand[n].feedback(part.report) if n < len(hand) else ()
            problems.append(
                Marked(replace(part.report, score=part.score, max=points), blocks, title)
            )
    if problems and len(rows) >= LONG_PAPER:
        overview = Table(("", say("Problem"), say("Marks")), rows)
        problems.insert(0, Marked(Report.of(()), [overview]))
    return feedback_page(
        assignment.title,
        problems,
        assignment.locale,
        name=name,
        remarks=remarks,
        total=(outcome.score, sum(assignment.points.values())),
        solution=variant.solution() if variant and terms.solutions else (),
    )
