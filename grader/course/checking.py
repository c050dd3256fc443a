"""Checking one's own work: answers against an exercise file, or code against an assignment."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from backprop_kit.grader.code.loading.beside import FilesBeside
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.collecting.work import mark_file
from backprop_kit.grader.exercises.catalogue import exercise_answered
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.records import read_toml
from backprop_kit.grader.text.translation import Inline, Language, Locale, say

HANDOUT_SUFFIXES = (".html", ".py", ".ipynb")
_ASSIGNMENT_KEYS = {"problems", "functions"}


class Checked(NamedTuple):
    report: Report
    title: Inline
    locale: Locale
    exercise: Exercise | None = None  # None for code


def check_work(
    target: str | Path,
    file: Path,
    language: Language | None = None,
    others: Mapping[str, bytes] | None = None,
    lines: bool = True,
    sandbox: str = "",
) -> Checked:
    """`target` is an exercise file, an assignment's name or path, or a code handout.

    Code may import `others`, which by default are the files beside it. With `lines`, its
    faulty lines are searched for.
    """
    if Path(target).is_file() and Path(target).suffix.lower() not in HANDOUT_SUFFIXES:
        table = read_toml(Path(target))
        kind = str(table.get("kind", "")).lower()
        if kind != "code" and (kind or not _ASSIGNMENT_KEYS & table.keys()):
            spoken = table | {"language": language} if language else table
            return _check_answers(exercise_answered(spoken, str(target), file), file)
    elif str(target).lower().endswith(".toml"):
        raise KitError(f"{target}: there is no such file")
    return _check_assignment(target, file, language, others, lines, sandbox)


def _check_answers(exercise: Exercise, file: Path) -> Checked:
    return Checked(mark_file(file, exercise), exercise.heading, exercise.locale, exercise)


def _check_assignment(
    target: str | Path,
    file: Path,
    language: Language | None,
    others: Mapping[str, bytes] | None,
    lines: bool,
    sandbox: str,
) -> Checked:
    from backprop_kit.grader.course.assignment import load_assignment
    from backprop_kit.grader.course.issuing.handed_out import handed_out

    handout = handed_out(target, file.parent, language)
    assignment = handout or load_assignment(target, language, handouts=False)
    answers_only = assignment.hand and file.suffix.lower() not in (".py", ".ipynb")
    if answers_only or not assignment.code:
        if assignment.varies or not (exercise := assignment.variant("", "")):
            raise KitError(
                f"{assignment.name} gives each student other numbers; check the answers against "
                "that student's exercise file, which is in the key"
            )
        return _check_answers(exercise, file)
    data, reports = file.read_bytes(), []
    others = FilesBeside(file) if others is None else others
    for problem in assignment.code:
        checking = problem.program.checking("", assignment.locale, True, problem.points, sandbox)
        with checking as (_, check):
            reports.append(check(file.as_posix(), data, others, lines=lines))
    # Of several code problems, a file is checked for those that it attempts.
    tried = [r for r in reports if any(mark.verdict != "blank" for mark in r.marks)] or reports
    marks, notes = [m for r in tried for m in r.marks], [n for r in tried for n in r.notes]
    if handout and any(problem.program.files for problem in handout.code):
        said = say("This was checked on the handout's examples. It is graded on other inputs.")
        notes.append(assignment.locale.text(said))
    title = assignment.title if assignment.hand or reports[1:] else assignment.code[0].title
    return Checked(Report.of(marks, dict.fromkeys(notes)), title, assignment.locale)
