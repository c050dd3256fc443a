"""`grade` on an nbgrader course: every core, no kernel, and the gradebook filled in."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.collecting.doubts import some_of
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.grading import store
from backprop_kit.grader.course.grading.jobs import Settings
from backprop_kit.grader.course.grading.run import grade_collected
from backprop_kit.grader.course.parallel import protection
from backprop_kit.grader.course.reporting.results import Summary
from backprop_kit.grader.course.roster import Student, read_roster
from backprop_kit.grader.hooks.nbgrader.config import (
    KEYS,
    asking_for,
    configured,
    folder_name,
    lines_to_add,
)

if TYPE_CHECKING:
    from backprop_kit.grader.hooks.nbgrader.converter import FastAutograde

AT_ONCE = 200  # students in one transaction


def grade_course(
    assignment: str, course: Path, out: Path, roster: Path | None, settings: Settings
) -> tuple[Summary, list[str]]:
    """Grade `submitted/` into `out`, `autograded/` and the gradebook, and say what was done."""
    exported = Path(assignment).name == assignment and (course / KEYS / assignment).is_dir()
    name = assignment if exported else folder_name(load_assignment(assignment, handouts=False).name)
    out, enrolled = out.resolve(), read_roster(roster).students if roster else []
    if out == course.resolve():
        raise KitError(f"{out} is the course; give --out a folder of its own.")
    with configured(course) as app:  # which says so if nbgrader is not installed
        from backprop_kit.grader.hooks.nbgrader.converter import FastAutograde
        from backprop_kit.grader.hooks.nbgrader.gradebook import Book

        with closing(Book(app.coursedir, app.config, name)) as book:
            if len(book.marked) != 1:
                raise KitError(
                    f"{name} in {course} needs one notebook that `backprop-kit export --to "
                    f"nbgrader` wrote, and has {len(book.marked)}. Use `nbgrader autograde`."
                )
            summary, lines = _grade(FastAutograde(app, book, name), enrolled, out, settings)
        if lacking := lines_to_add(app.config):
            lines.append(asking_for(lacking))
    return summary, lines


def _grade(
    autograde: "FastAutograde", enrolled: list[Student], out: Path, settings: Settings
) -> tuple[Summary, list[str]]:
    grader = autograde.grader
    handed, in_gradebook = grader.folders.students(), grader.book.students()
    if not handed:
        raise KitError(f"{grader.folders.of('submitted', '*')}: nothing has been collected.")
    lines = []
    if grader.variants.assignment.code:
        lines.append(protection(settings.scheduler, settings.sandbox, settings.unconfined))
    unknown = [] if autograde.creates_students else [id for id in handed if id not in in_gradebook]
    lines += [f"{id} is not in the gradebook, so has a mark in {out} alone." for id in unknown]
    entered = [id for id in handed if id not in unknown and autograde.includes(id)]
    lines += autograde.prepare(entered)

    names = dict.fromkeys(handed, "") | {s.id: s.name for s in enrolled} | in_gradebook
    entries = {id: grader.submitted.entries(id) for id in handed}
    for id in names:
        grader.variants.keep(id)
    submissions = [Submission(Student(id, names[id]), entries.get(id, [])) for id in sorted(names)]
    summary = grade_collected(grader.variants.course, submissions, out, settings)

    lines += dict.fromkeys(_hand_back(autograde, entered, out))
    lines += [
        f"Entered {len(entered)} in the gradebook, with its manual scores and late penalties; "
        f"{out / 'grades.csv'} has the kit's marks alone.",
        _on_waiting(grader.book.awaiting_a_grade()),
        "In the course, go on with formgrader, "
        f"`nbgrader generate_feedback {grader.folders.assignment}` and `nbgrader export`.",
    ]
    return summary, lines


def _on_waiting(students: list[str]) -> str:
    if not students:
        return "In the gradebook, nobody waits for a manual grade."
    return (
        "Waiting for a manual grade, which `nbgrader export` would count as 0: "
        f"{some_of(students)}."
    )


def _hand_back(autograde: "FastAutograde", students: list[str], out: Path) -> Iterator[str]:
    with store.opened(out) as kept:
        for start in range(0, len(students), AT_ONCE):
            yield from autograde.hand_back([kept[id] for id in students[start : start + AT_ONCE]])
