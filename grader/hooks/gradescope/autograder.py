"""What run_autograder runs: one submission, marked into results.json."""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import Struct, json

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.student import StudentGrader, StudentJob, Terms
from backprop_kit.grader.course.key import Key, read_key, variant_path
from backprop_kit.grader.files.archives import fetch, is_litter, listed
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.files.saving import save
from backprop_kit.grader.hooks.shares import functions_of, shares
from backprop_kit.grader.render.terminal import diagnosis, report_text
from backprop_kit.grader.text.translation import say


class User(Struct):
    email: str | None = None
    sid: str | int | None = None
    name: str | None = None


class Metadata(Struct):
    users: list[User] = []


def results(root: Path, unconfined: bool) -> dict[str, Any]:
    folder = root / "source" / "key"
    key = read_key(folder)
    with listed(root / "submission") as entries:
        uploads = fetch([entry for entry in entries if not is_litter(entry.path)])
    job = StudentJob("", "", uploads)
    if key.assignment.varies:
        users = json.decode((root / "submission_metadata.json").read_bytes(), type=Metadata).users
        if student := _student(key, users):
            job = StudentJob(student, "", uploads, read_text(variant_path(folder, student)))
        else:
            job = StudentJob(
                "", "", uploads, obstacle="the roster does not tell whose variant to mark"
            )
    with closing(StudentGrader(Terms(key.assignment, key.secret, trusted=unconfined))) as assess:
        outcome, _ = assess(job)
    waiting = say("Your work has not been marked yet. Your instructor will look at it.")
    summary = f"{key.assignment.locale.text(waiting)}\n{outcome.reason}"
    return {
        "output": summary if outcome.status == "needs-review" else outcome.reason,
        "output_format": "text",
        "tests": list(_tests(key.assignment, outcome)),
        "extra_data": {"status": outcome.status, "reason": outcome.reason},
    }


def _student(key: Key, users: list[User]) -> str:
    """By address or number. A name won't do, since students can change theirs."""
    directory = Directory(key.students)
    for user in users if len(users) == 1 else ():
        for sign in filter(None, [user.email, user.sid, (user.email or "").partition("@")[0]]):
            if len(found := directory.identified(str(sign))) == 1:
                return min(found)
    return ""


def _tests(assignment: Assignment, outcome: Outcome) -> Iterator[dict[str, Any]]:
    functions, points = functions_of(assignment), assignment.points
    earned = shares(outcome, list(points.values()), functions)
    for label, part, weights, own in zip(points, outcome.parts, functions, earned, strict=True):
        for name, share in own.items():
            most = points[label] * weights[name] / sum(weights.values())
            report = None if share is None else part.report
            yield {
                "name": f"{label} {name}".strip() if len(points) > 1 else name or assignment.title,
                "score": round((share or 0) * most, 6),
                "max_score": round(most, 6),
                "status": "passed" if share == 1 else "failed",
                "output": _told(report, name, assignment) if report else part.doubt,
                "output_format": "text",
                # With verdicts at each resubmission, answers by hand could be found by trying.
                "visibility": "visible" if name else "after_published",
            }


def _told(report: Report, function: str, assignment: Assignment) -> str:
    if not function:
        return report_text(report, assignment.locale)
    notes = report.notes * (not report[function].full)
    return "\n".join([diagnosis(report[function]), *notes])


if __name__ == "__main__":
    root = Path(sys.argv[1])
    try:
        found = results(root, "--unconfined" in sys.argv[2:])
    except KitError as error:  # no results at all, so that Gradescope reports a failure, not a 0
        sys.exit(f"Error: {error}")
    (root / "results").mkdir(exist_ok=True)
    save(root / "results" / "results.json", json.format(json.encode(found)))
