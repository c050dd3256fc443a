"""The files that a grading run leaves, each written whole or not at all."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct, msgpack

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.collecting.submissions import Stray, Submission
from backprop_kit.grader.course.grading.flags import Comparison, Flag
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.store import Store
from backprop_kit.grader.course.reporting import gradebook
from backprop_kit.grader.course.reporting.class_report import Tally, report_page
from backprop_kit.grader.course.roster import Roster
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.archives import write_zip
from backprop_kit.grader.files.saving import UNSAFE, figure, file_name, replacing, save, save_csv

GRADES, FILES, REPORT, FEEDBACK, FEEDBACK_ZIP = (
    "grades.csv",
    "files.csv",
    "report.html",
    "feedback",
    "feedback.zip",
)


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
    anew: int = 0  # students whose work was marked in this run
    unchanged: int = 0
    uploads: list[str] = []  # what to give back to the LMS
    unused: list[str] = []  # rows of the instructor's two tables that had no effect


def feedback_path(out: Path, student: str) -> Path:
    return out / FEEDBACK / f"{file_name(student)}.html"


def claim(out: Path, kept: Store, assignment: str) -> None:
    """A folder serves one assignment, or its overrides would be applied to another."""
    if (earlier := kept.fact("assignment")) not in ("", assignment):
        raise KitError(f"{out} holds the results of {earlier}; choose another --out.")
    kept.note("assignment", assignment)
    (out / FEEDBACK).mkdir(exist_ok=True)


def write(
    assignment: Assignment,
    variant_of: Callable[[str], Exercise | None],
    submissions: Sequence[Submission],
    strays: Sequence[Stray],
    kept: Store,
    out: Path,
) -> Summary:
    """Write grades.csv, files.csv and the class report."""
    students = [submission.student.id for submission in submissions]
    for gone in kept.digests().keys() - set(students):
        feedback_path(out, gone).unlink(missing_ok=True)
        kept.drop(gone)
    tally, comparison = Tally(assignment), Comparison(assignment)
    rows, files = [], [["file", "student", "status", "reason"]]
    for submission in submissions:
        outcome = kept[submission.student.id]
        tally.see(submission, outcome)
        comparison.see(outcome)
        rows.append(_row(submission, outcome, assignment))
        files += ([fate.path, outcome.student, fate.status, fate.reason] for fate in outcome.files)
    flags = comparison.flags(students, kept.__getitem__, variant_of)
    unowned = list(_unowned(strays, set(students)))
    tally.review += [(signed, "", reason) for signed, reason in unowned]
    files += ([s.path, "", "needs-review" if s.signed else "set-aside", s.reason] for s in strays)
    rescued = _save_grades(_table(assignment, rows, flags, unowned), kept, out)
    save_csv(out / FILES, files)
    save(out / REPORT, report_page(tally, flags, variant_of))
    commonest = [(id, len(who)) for id, who in tally.commonest()[:3]]
    most = sum(assignment.points.values())
    return Summary(
        tally.scores,
        most,
        len(tally.missing),
        len(tally.review),
        len(tally.late),
        tally.unreadable,
        len(flags),
        commonest,
        rescued,
        tally.hardest()[:3],
        [(id, reason) for id, _, reason in tally.review[:3]],
    )


def _row(submission: Submission, outcome: Outcome, assignment: Assignment) -> list[str]:
    return [
        outcome.student,
        submission.student.name,
        figure(outcome.score),
        figure(sum(assignment.points.values())),
        outcome.status,
        *(figure(part.score) for part in outcome.parts),
        "late" * submission.late,
        outcome.reason,
        outcome.comment,
        " ".join(dict.fromkeys(id for part in outcome.parts for id in part.mistakes())),
    ]


def _table(
    assignment: Assignment, rows: list[list[str]], flags: list[Flag], unowned: list[tuple[str, str]]
) -> Iterator[list[str]]:
    claims = defaultdict[str, dict[str, None]](dict)
    for flag in flags:
        for student in flag.students:
            claims[student][f"{flag.problem}: {flag.claim}"] = None
    points, most = assignment.points, figure(sum(assignment.points.values()))
    yield [
        "student",
        "name",
        "score",
        "max",
        "status",
        *points,
        "late",
        "reason",
        "comment",
        "mistakes",
        "flags",
    ]
    yield from ([*row, "; ".join(claims.get(row[0], ()))] for row in rows)
    for signed, reason in unowned:
        yield [signed, "", "", most, "needs-review", *[""] * len(points), "", reason, "", "", ""]


def _unowned(strays: Sequence[Stray], students: set[str]) -> Iterator[tuple[str, str]]:
    """A row for each sender of files that are nobody's, under a name that is no student's id."""
    senders = defaultdict(list)
    for stray in strays:
        if stray.signed:
            senders[f"({stray.signed})" if stray.signed in students else stray.signed].append(
                stray.reason
            )
    for signed, reasons in senders.items():
        yield signed, "; ".join(reasons[:3]) + "; …" * (len(reasons) > 3)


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
    return rescued


def write_for_lms(
    submissions: Sequence[Submission],
    summary: Summary,
    book: tuple[Roster, bool] | None,
    target: gradebook.MarksColumn | None,
    kept: Store,
    out: Path,
) -> list[str]:
    """Fill in the LMS's table and zip the feedback. Gives a line on each file to upload."""
    graded = [submission for submission in submissions if submission.student.id in summary.scores]
    notes, written = [], set()
    if book and target:
        shares = {s.student.lms_id: summary.scores[s.student.id] / summary.most for s in graded}
        path = out / gradebook.FILE_NAMES[book[0].lms]
        save_csv(path, gradebook.filled(book[0], target, shares, book[1]))
        column = f"{'the new column' if target.new else 'the column'} {target.heading!r}"
        advice = " To fill an existing one, name it with --column." * target.new
        notes.append(
            f"Upload {path}: the marks are in {column}, out of {figure(target.out_of)}.{advice}"
        )
        if absent := len(graded) - len(shares.keys() & {s.lms_id for s in book[0].students}):
            notes[-1] += f" It lacks {absent} of those graded: give a fresh export as --roster."
        written.add(path)
    elif book:
        notes.append(
            f"The worksheet has no maximum grade, so it was not filled in: use {out / GRADES}."
        )
    pages = {s.returned_as: s.student.id for s in graded if s.returned_as}
    if pages:
        path, digests = out / FEEDBACK_ZIP, kept.digests()
        digest = _digest(msgpack.encode([(name, digests[id]) for name, id in pages.items()]))
        if not path.exists() or kept.fact(FEEDBACK_ZIP) != digest:
            kept.note(FEEDBACK_ZIP, "")
            files = (
                ("/".join(map(_entry_name, name.split("/"))), feedback_path(out, id).read_bytes())
                for name, id in pages.items()
            )
            with replacing(path) as draft:
                write_zip(draft, files)
            kept.note(FEEDBACK_ZIP, digest)
        notes.append(f"Upload {path} as the assignment's feedback files.")
        written.add(path)
    for stale in {out / name for name in (FEEDBACK_ZIP, *gradebook.FILE_NAMES.values())} - written:
        if kept.fact(f"wrote {stale.name}"):
            stale.unlink(missing_ok=True)  # it would hold marks that have since changed
    for path in written:
        kept.note(f"wrote {path.name}", "yes")
    return notes


def _entry_name(part: str) -> str:
    """Safe to unpack. The LMS goes by the numbers after the name, so only the name is touched."""
    name, _, numbers = part.partition("_")
    return f"{file_name(name)}_{UNSAFE.sub('', numbers)}" if numbers else part


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
