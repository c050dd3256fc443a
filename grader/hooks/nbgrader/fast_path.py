"""`grade` on an nbgrader course: every core, no kernel, and the gradebook filled in."""

from collections.abc import Iterator
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import msgspec

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.grading import store
from backprop_kit.grader.course.grading.run import Settings, grade_collected, protection
from backprop_kit.grader.course.reporting.results import Summary
from backprop_kit.grader.course.roster import Student, read_roster
from backprop_kit.grader.files.archives import fetch, is_litter, listed
from backprop_kit.grader.files.saving import save
from backprop_kit.grader.hooks.nbgrader.config import (
    KEYS,
    REPLACED,
    asking_for,
    configured,
    folder_name,
    lines_to_add,
)

AT_ONCE = 200  # students in one transaction


def grade_course(
    assignment: str, course: Path, out: Path, roster: Path | None, settings: Settings
) -> tuple[Summary, list[str]]:
    """Grade `submitted/` into `out`, `autograded/` and the gradebook, and say what was done."""
    exported = Path(assignment).name == assignment and (course / KEYS / assignment).is_dir()
    name = assignment if exported else folder_name(load_assignment(assignment).name)
    out, enrolled = out.resolve(), read_roster(roster).students if roster else []
    if out == course.resolve():
        raise KitError(f"{out} is the course; give --out a folder of its own.")
    with configured(course) as app:
        from backprop_kit.grader.hooks.nbgrader.autograded import Autograder
        from backprop_kit.grader.hooks.nbgrader.gradebook import Book

        with closing(Book(app.coursedir, app.config, name)) as book:
            if len(book.marked) != 1:
                raise KitError(
                    f"{name} in {course} needs one notebook that `backprop-kit export --to "
                    f"nbgrader` wrote, and has {len(book.marked)}. Use `nbgrader autograde`."
                )
            grader = Autograder(app.coursedir, app.config, book, name, *book.marked)
            return _grade(app, grader, name, enrolled, out, settings)


def _grade(
    app: Any, grader: Any, name: str, enrolled: list[Student], out: Path, settings: Settings
) -> tuple[Summary, list[str]]:
    from nbgrader.converters import Autograde

    app.coursedir.assignment_id = name
    stock, keyed = Autograde(coursedir=app.coursedir, parent=app), grader.keyed
    names, handed = grader.book.students(), grader.students()
    if not handed:
        raise KitError(f"{grader.folder('submitted', '*')}: nothing has been collected.")
    lines = [protection(settings.scheduler)] if keyed.assignment.code else []
    if void := list(filter(grader.graded_in_a_kernel, handed)):
        lines.append(REPLACED.format(", ".join(void)))
    if lacking := lines_to_add(app.config):
        lines.append(asking_for(lacking))
    unknown = [] if stock.create_student else [id for id in handed if id not in names]
    lines += [f"{id} is not in the gradebook, so has a mark in {out} alone." for id in unknown]
    names = dict.fromkeys(handed, "") | {s.id: s.name for s in enrolled} | names
    entries = {id: keyed.entries(id, grader.folder("submitted", id)) for id in handed}
    for id in names:
        keyed.issue(id)
    submissions = [Submission(Student(id, names[id]), entries.get(id, [])) for id in sorted(names)]
    summary = grade_collected(keyed.course, submissions, out, settings)
    lines += _other_notebooks(stock, grader)
    if grader.needs_kernel:
        lines.append("Your own test cells ran in a kernel, as in nbgrader: that is NOT confined.")
    handed = [id for id in handed if id not in unknown]
    with store.opened(out) as kept:
        swaps = keyed.swaps([kept[id] for id in handed if keyed.assignment.varies], names)
        for start in range(0, len(handed), AT_ONCE):
            outcomes = [kept[id] for id in handed[start : start + AT_ONCE]]
            lines += _hand_back(grader, stock, name, outcomes, swaps)
    lines += [
        f"Entered {len(handed)} in the gradebook, with its manual scores and late penalties; "
        f"{out / 'grades.csv'} has the kit's marks alone.",
        f"In the course, go on with formgrader, `nbgrader generate_feedback {name}` "
        "and `nbgrader export`.",
    ]
    return summary, lines


def _other_notebooks(stock: Any, grader: Any) -> Iterator[str]:
    """nbgrader would pass these over later, once the student has a folder in autograded/."""
    from nbgrader.converters import NbGraderException

    for other in grader.book.notebooks:
        if other != grader.name:
            stock.coursedir.notebook_id = other
            try:
                stock.start()
            except NbGraderException:
                yield f"Not every {other}.ipynb was graded; `nbgrader autograde` says why."
            else:
                yield f"nbgrader graded {other}.ipynb in a kernel: that is NOT confined."


def _hand_back(
    grader: Any, stock: Any, name: str, outcomes: list[Any], swaps: dict[str, str]
) -> Iterator[str]:
    """The gradebook comes first: nbgrader takes a folder in autograded/ for finished work."""
    if grader.needs_kernel:
        for outcome in outcomes:
            _copy_files(grader, stock, name, outcome.student)
    done = [grader.finish(outcome, swaps.get(outcome.student, "")) for outcome in outcomes]
    grader.book.record(grader.name, [each.record for each in done])
    for notebook, record, concerns in done:
        folder = _copy_files(grader, stock, name, record.student)
        save(folder / grader.file_name, msgspec.json.encode(notebook))
        stock.set_permissions(name, record.student)
        yield from (f"Flagged {record.student}: {concern}" for concern in concerns)


def _copy_files(grader: Any, stock: Any, name: str, student: str) -> Path:
    """The student's other files, and over them the instructor's. Links are not followed."""
    folder: Path = grader.folder("autograded", student)
    folder.mkdir(parents=True, exist_ok=True)
    given = [e for e in grader.given if e.path not in stock.exclude_overwriting.get(name, ())]
    with listed(grader.folder("submitted", student)) as entries:
        files = {entry.path: entry for entry in [*entries, *given] if not is_litter(entry.path)}
    ignored = [*stock.coursedir.ignore, "*.ipynb"]
    wanted = [
        entry
        for path, entry in files.items()
        if not any(fnmatch(part, glob) for part in path.split("/") for glob in ignored)
    ]
    for upload in fetch(wanted):
        if not upload.fault:
            (folder / upload.path).parent.mkdir(parents=True, exist_ok=True)
            save(folder / upload.path, upload.data)
    return folder
