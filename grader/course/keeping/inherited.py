"""Results from before folders kept their files. The marks stand until the work is given again."""

import csv
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.collecting.lms_downloads import Label, labels
from backprop_kit.grader.course.collecting.submissions import Stray
from backprop_kit.grader.course.grading.outcome import Outcome, Part
from backprop_kit.grader.course.grading.overrides import Override
from backprop_kit.grader.course.grading.store import Store
from backprop_kit.grader.course.reporting.results import FILES, GRADES
from backprop_kit.grader.files.archives import ListedFile
from backprop_kit.grader.files.saving import unguarded


class InheritedStudent(Struct, frozen=True):
    outcome: Outcome
    name: str
    late: bool

    @property
    def label(self) -> Label | None:
        """What the LMS put into the name of their last file."""
        found = labels(fate.path for fate in self.outcome.files).values()
        return max(found, key=lambda label: label.attachment, default=None)


class Inheritance(Struct, frozen=True, dict=True):
    students: dict[str, InheritedStudent] = {}
    unowned: dict[str, str] = {}  # files that were nobody's, with the reasons

    @cached_property
    def paths(self) -> set[str]:
        """Of the files as they were handed in."""
        fates = (fate for student in self.students.values() for fate in student.outcome.files)
        return {_handed_in(path) for path in [*(fate.path for fate in fates), *self.unowned]}

    def repeated(self, entries: Iterable[ListedFile]) -> set[str]:
        """The paths that come again, if these entries are the source that was graded then."""
        again = self.paths & {entry.path for entry in entries}
        return again if 2 * len(again) > len(self.paths) else set()

    def strays(self, settled: Collection[str]) -> list[Stray]:
        return [
            Stray(path, f"{reason}; give the file again", PurePosixPath(path).stem)
            for path, reason in self.unowned.items()
            if not {path, _handed_in(path)} & set(settled)
        ]


def inherit(kept: Store, out: Path, assignment: Assignment) -> Inheritance:
    """What the store and the tables of such a folder say."""
    rows = {row.get("student", ""): row for row in _rows(out / GRADES)}
    graded, students = kept.digests(), {}
    for id in dict.fromkeys([*(id for id in rows if id in graded), *graded]):
        outcome, row = kept[id], rows.get(id, {})
        hand, code = outcome.parts[: len(assignment.hand)], outcome.parts[len(assignment.hand) :]
        students[id] = InheritedStudent(
            replace(outcome, parts=list(map(_unsettled, [*hand, *map(_with_all_mistakes, code)]))),
            row.get("name", ""),
            bool(row.get("late")),
        )
    files = (row for row in _rows(out / FILES) if row.get("status") == "needs-review")
    return Inheritance(
        students, {row["file"]: row["reason"] for row in files if not row["student"]}
    )


def standing(outcome: Outcome, given: Collection[str], chosen: Mapping[str, str]) -> Outcome | None:
    """What is left of an outcome once some files are `given` again, or `chosen` for others."""
    counted = [fate.path for fate in outcome.files if fate.status != "set-aside"]
    lacking = [path for path in counted if _handed_in(path) not in given]
    taken = [
        path
        for path in lacking
        if (owner := chosen.get(path) or chosen.get(_handed_in(path)))
        and owner.casefold() != outcome.student.casefold()
    ]
    if taken == lacking:
        return None
    doubt = f"{taken[0]} is no longer theirs; give their other files again" if taken else ""
    return replace(
        outcome,
        parts=[replace(part, doubt=doubt or part.doubt) for part in outcome.parts],
        files=[fate for fate in outcome.files if _handed_in(fate.path) not in given],
    )


def rescaled(override: Override, outcome: Outcome, points: Mapping[str, float]) -> Override:
    """An override of one function that was made then, when functions had points of their own."""
    if "overridden" not in outcome.reason:
        return override
    for (label, most), part in zip(points.items(), outcome.parts, strict=False):
        for mark in part.report.marks if part.report else ():
            named = override.problem in (mark.name.lower(), f"{label}_{mark.name}".lower())
            if part.report and named and override.how == "set" and override.amount == mark.score:
                return replace(override, amount=round(mark.score * most / part.report.max, 6))
    return override


def _unsettled(part: Part) -> Part:
    """An override cleared the doubt that it settled, which has to return if the row is removed."""
    if part.score is None or part.report:
        return part
    return replace(part, doubt="this had only an override; give a mark, or the files again")


def _with_all_mistakes(part: Part) -> Part:
    """Marks did not then say that the several mistakes of a function were all made."""
    if not part.report:
        return part
    marks = (replace(mark, mistakes_are="all-of") for mark in part.report.marks)
    return replace(part, report=Report.of(marks, part.report.notes))


def _handed_in(path: str) -> str:
    """The table or the zip that a path lies in, or else the path itself."""
    path = path.partition(", row ")[0]
    end = path.lower().find(".zip/")
    return path if end < 0 else path[: end + len(".zip")]


def _rows(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return [{k: unguarded(str(v)) for k, v in row.items()} for row in csv.DictReader(file)]
