"""What run_autograder runs: one submission, marked into results.json."""

import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.deadline import after
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.student import StudentGrader, StudentJob, Terms
from backprop_kit.grader.course.key import Key, read_key, variant_path
from backprop_kit.grader.files.archives import Upload, fetch, is_litter, listed
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.files.saving import save
from backprop_kit.grader.hooks.classmates import Classmates
from backprop_kit.grader.hooks.shares import doubt_to_show, functions_of, shares
from backprop_kit.grader.render.terminal import diagnosis, report_text
from backprop_kit.grader.text.translation import say

REVIEW = "needs-review"


class Dates(Struct):
    due_date: datetime | None = None


class User(Struct):
    email: str | None = None
    sid: str | int | None = None
    assignment: Dates | None = None  # with any extension that was given in Gradescope

    @property
    def ids(self) -> list[str]:
        """What a roster may call them. Not their name, which students can change."""
        login = (self.email or "").partition("@")[0]
        return [str(id) for id in (self.email, self.sid, login) if id]


class Metadata(Struct):
    users: list[User] = []
    created_at: datetime | None = None
    assignment: Dates | None = None


def results(root: Path, unconfined: bool) -> dict[str, Any]:
    folder = root / "source" / "key"
    course = Course(read_key(folder), folder)
    assignment, metadata = course.key.assignment, Metadata()
    if assignment.varies or assignment.deadline.late:
        metadata = json.decode((root / "submission_metadata.json").read_bytes(), type=Metadata)
    with listed(root / "submission") as entries:
        uploads = fetch([entry for entry in entries if not is_litter(entry.path)])
    outcome = _marked(course, uploads, metadata.users, unconfined)
    tests = list(_tests(assignment, outcome))
    earned = sum(test.get("score", 0) for test in tests)
    if percent := _late_cost(course.key, metadata):
        tests.append(_late_penalty(assignment, earned, percent))
    return {
        "score": round(sum(test.get("score", 0) for test in tests), 6),
        "output": _summary(assignment, outcome),
        "output_format": "text",
        "tests": tests,
        "extra_data": {"status": outcome.status, "reason": outcome.reason},
    }


def _marked(course: Course, uploads: list[Upload], users: list[User], unconfined: bool) -> Outcome:
    key, job = course.key, StudentJob("", "", uploads)
    if key.assignment.varies:
        if course.folder and len(users) == 1 and (student := _on_roster(key, users[0])):
            job = StudentJob(student, "", uploads, read_text(variant_path(course.folder, student)))
        else:
            job = replace(job, obstacle="the roster does not tell whose variant to mark")
    classmates = Classmates(key.assignment, [s.id for s in key.students], course.variant)
    terms = Terms(key.assignment, key.secret, trusted=unconfined)
    with closing(StudentGrader(terms, lines=True)) as grader:
        return classmates.grade(grader, job)


def _on_roster(key: Key, user: User) -> str:
    """The id that the roster gives this account; empty if it has none."""
    directory = Directory(key.students)
    found = (directory.identified(id) for id in user.ids)
    return next((min(ids) for ids in found if len(ids) == 1), "")


def _late_cost(key: Key, metadata: Metadata) -> float:
    """The percentage that lateness costs. A group has as long as any of its members."""
    deadline = key.assignment.deadline
    due = (metadata.assignment and metadata.assignment.due_date) or deadline.due
    if not (deadline.late and due and metadata.created_at):
        return 0
    usual = after(due, metadata.created_at)
    delays = [usual]
    for user in metadata.users:
        if user.assignment and user.assignment.due_date:
            delays.append(after(user.assignment.due_date, metadata.created_at))
        for id in [*user.ids, _on_roster(key, user)]:
            extension = deadline.extension(id)
            delays.append(timedelta() if extension is None else usual - extension)
    return deadline.late.cost(min(delays))


def _summary(assignment: Assignment, outcome: Outcome) -> str:
    if outcome.status != REVIEW:
        return outcome.reason
    if outcome.doubts and all(doubt.sort == "open" for doubt in outcome.doubts):
        waits = assignment.locale.text(say("A person marks this answer after you hand it in."))
        return f"{REVIEW}: {', '.join(doubt.problem for doubt in outcome.doubts)}: {waits}"
    unmarked = say(
        "Some of your work could not be marked, so this score is not final. Check that you "
        "handed in the right files and that they open. If so, tell your instructor."
    )
    return f"{REVIEW}: {assignment.locale.text(unmarked)}"


def _tests(assignment: Assignment, outcome: Outcome) -> Iterator[dict[str, Any]]:
    """One for each function, and for each problem by hand. A test in doubt has no score."""
    functions, points = functions_of(assignment), assignment.points
    earned = shares(outcome, list(points.values()), functions)
    for n, (label, part, weights) in enumerate(zip(points, outcome.parts, functions, strict=True)):
        for function, share in earned[n].items():
            most = points[label] * weights[function] / sum(weights.values())
            name = f"{label} {function}".strip() if len(points) > 1 else function
            test = {
                "name": name or assignment.title,
                "max_score": round(most, 6),
                "status": "passed" if share == 1 else "failed",
                "output_format": "text",
                # With verdicts at each resubmission, answers by hand could be found by trying.
                "visibility": "visible" if function else "after_published",
            }
            if share is None:
                yield test | {"output": f"{REVIEW}: {doubt_to_show(outcome, n)}", "tags": [REVIEW]}
            else:
                output = _feedback(part.report, function, assignment) if part.report else ""
                yield test | {"score": round(share * most, 6), "output": output}


def _feedback(report: Report, function: str, assignment: Assignment) -> str:
    if not function:
        return report_text(report, assignment.locale)
    notes = () if report[function].full else report.notes
    return "\n".join([diagnosis(report[function], assignment.locale), *notes])


def _late_penalty(assignment: Assignment, earned: float, percent: float) -> dict[str, Any]:
    return {
        "name": assignment.locale.text(say("Late work loses {share}% of its mark.", share=percent)),
        "score": round(-earned * percent / 100, 6),
        "max_score": 0,
        "status": "failed",
        # The size of the penalty would give away the hidden scores.
        "visibility": "after_published" if assignment.hand else "visible",
    }


if __name__ == "__main__":
    root = Path(sys.argv[1])
    try:
        found = results(root, "--unconfined" in sys.argv[2:])
    except KitError as error:  # with no results, Gradescope says that the autograder failed
        sys.exit(f"Error: {error}")
    if found["extra_data"]["status"] == REVIEW:  # only the staff see standard output
        print(f"{REVIEW}: {found['extra_data']['reason']}")
    (root / "results").mkdir(exist_ok=True)
    save(root / "results" / "results.json", json.format(json.encode(found)))
