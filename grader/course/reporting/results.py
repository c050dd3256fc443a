"""The files that a grading run leaves, each written whole or not at all."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.collecting.submissions import Stray, Submission
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.flags import Flag
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.overrides import start_tables
from backprop_kit.grader.course.grading.store import Store
from backprop_kit.grader.course.reporting.class_report import report_page
from backprop_kit.grader.course.reporting.tally import Tally
from backprop_kit.grader.course.scanned.records import FOLDER as SCANS
from backprop_kit.grader.files.saving import figure, file_name, replacing, save, save_csv

GRADES, FILES, READINGS, REPORT = "grades.csv", "files.csv", "readings.csv", "report.html"
FEEDBACK, FEEDBACK_ZIP = "feedback", "feedback.zip"


class Summary(Struct, frozen=True):
    scores: dict[str, float]  # of those who were graded
    most: float
    missing: int
    review: int  # students, and files that are nobody's
    late: int
    unreadable: int  # graded students with an answer that could not be read
    flags: int
    commonest: list[tuple[str, int]]  # mistakes, with how many made them
    rescued: Path | None  # a grades.csv that had been edited by hand
    hardest: list[tuple[str, float]] = []  # steps, with the share that earned them
    to_review: list[tuple[str, str]] = []  # the first few, with the reasons
    penalised: int = 0  # late students who lost marks for it
    anew: int = 0  # students whose work was marked in this run
    unchanged: int = 0
    uploads: list[str] = []  # what to give back to the LMS
    unused: list[str] = []  # notes on what had no effect, or may not have had the one meant
    boxes: dict[str, int] = {}  # how many scanned answers have each status
    pages_read: int = 0  # in this run


def feedback_path(out: Path, student: str) -> Path:
    return out / FEEDBACK / f"{file_name(student)}.html"


def start(out: Path, kept: Store, students: Sequence[str]) -> None:
    """Make the folder ready, and take out those who are no longer in the class."""
    (out / FEEDBACK).mkdir(exist_ok=True)
    start_tables(out)
    for gone in kept.digests().keys() - set(students):
        feedback_path(out, gone).unlink(missing_ok=True)
        kept.drop(gone)


def write(
    course: Course,
    submissions: Sequence[Submission],
    strays: Sequence[Stray],
    flags: list[Flag],
    kept: Store,
    out: Path,
) -> Summary:
    """Write grades.csv, files.csv, readings.csv and the class report."""
    assignment, students = course.key.assignment, [s.student.id for s in submissions]
    tally = Tally(assignment)
    rows, files = [], [["file", "student", "status", "reason"]]
    readings = [["student", "name", "read", "status", "reason"]]
    for submission in submissions:
        outcome = kept[submission.student.id]
        tally.see(submission, outcome)
        rows.append(_row(submission, outcome, assignment))
        files += ([fate.path, outcome.student, fate.status, fate.reason] for fate in outcome.files)
        readings += (
            [outcome.student, r.name, r.read, r.status, r.reason] for r in outcome.readings
        )
    unowned = list(_unowned(strays, set(students)))
    tally.review += [(signed, "", reason) for signed, reason in unowned]
    files += ([s.path, "", "needs-review" if s.signed else "set-aside", s.reason] for s in strays)
    rescued = _save_grades(_table(assignment, rows, flags, unowned), kept, out)
    save_csv(out / FILES, files)
    if readings[1:] or (out / SCANS).exists():
        save_csv(out / READINGS, readings)
    save(out / REPORT, report_page(tally, flags, course.sound_variant))
    return Summary(
        scores=tally.scores,
        most=assignment.total,
        missing=len(tally.missing),
        review=len(tally.review),
        late=len(tally.late),
        unreadable=tally.unreadable,
        flags=len(flags),
        commonest=[(id, len(who)) for id, who in tally.commonest()[:3]],
        rescued=rescued,
        hardest=tally.hardest()[:3],
        to_review=[(id, reason) for id, _, reason in tally.review[:3]],
        penalised=sum(row.penalty > 0 for row in tally.students.values()),
        boxes=dict(Counter(row[3] for row in readings[1:])),
    )


def _row(submission: Submission, outcome: Outcome, assignment: Assignment) -> list[str]:
    return [
        outcome.student,
        submission.student.name,
        figure(outcome.score),
        figure(assignment.total),
        outcome.status,
        *(figure(part.score) for part in outcome.parts),
        "late" if outcome.late else "",
        outcome.reason,
        outcome.comment,
        " ".join(dict.fromkeys(id for part in outcome.parts for id in part.mistakes())),
    ]


def _table(
    assignment: Assignment, rows: list[list[str]], flags: list[Flag], unowned: list[tuple[str, str]]
) -> Iterator[list[str]]:
    claims = defaultdict[str, dict[str, None]](dict)
    for flag in flags:
        finding = f" ({flag.finding})" if flag.finding else ""
        for student in flag.students:
            claims[student][f"{flag.problem}: {flag.claim}{finding}"] = None
    points, most = assignment.points, figure(assignment.total)
    remarks = ["late", "reason", "comment", "mistakes", "flags"]
    yield ["student", "name", "score", "max", "status", *points, *remarks]
    yield from ([*row, "; ".join(claims.get(row[0], ()))] for row in rows)
    for signed, reason in unowned:
        yield [signed, "", "", most, "needs-review", *[""] * len(points), "", reason, "", "", ""]


def _unowned(strays: Sequence[Stray], students: set[str]) -> Iterator[tuple[str, str]]:
    """A row for each sender of files that are nobody's, under a name that is no student's id."""
    senders = defaultdict(list)
    for stray in strays:
        if stray.signed:
            name = f"({stray.signed})" if stray.signed in students else stray.signed
            senders[name].append(stray.reason)
    for signed, reasons in senders.items():
        yield signed, "; ".join(reasons if len(reasons) <= 3 else [*reasons[:3], "…"])


def _save_grades(table: Iterator[list[str]], kept: Store, out: Path) -> Path | None:
    """Marks that were typed into grades.csv itself are copied aside before it is replaced."""
    path, rescued = out / GRADES, None
    old = path.read_bytes() if path.exists() else b""
    if old and (digest := _digest(old)) not in kept.fact(GRADES):
        rescued = out / f"grades-edited-{digest[:8]}.csv"
        save(rescued, old)
    with replacing(path) as draft:
        save_csv(draft, table)
        kept.note(GRADES, f"{_digest(old)} {_digest(draft.read_bytes())}")
        kept.commit()
    return rescued


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
