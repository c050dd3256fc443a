"""The commands' jobs as Python functions. Each imports its machinery when it is called."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.exercises import catalogue
from backprop_kit.grader.exercises.catalogue import KINDS
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.hooks.notebook import check, rich
from backprop_kit.grader.trace.answers import Answers, read_answers

if TYPE_CHECKING:
    from backprop_kit.grader.course.issuing.handouts import Issued
    from backprop_kit.grader.course.reporting.results import Summary

__all__ = [
    "KINDS",
    "Exercise",
    "KitError",
    "Mark",
    "Report",
    "check",
    "draw",
    "feedback_html",
    "generate",
    "grade",
    "issue",
    "load_exercise",
    "read_answers",
    "sheet_html",
    "solution_html",
    "verify",
]


def draw(kind: str, seed: int, **options: Any) -> Exercise:
    """The variant that `generate` gives for this kind, seed and options."""
    return rich(catalogue.draw(kind, seed, options))


def load_exercise(path: str | Path) -> Exercise:
    return rich(catalogue.load_exercise(path))


def sheet_html(exercise: Exercise) -> str:
    from backprop_kit.grader.render.sheets import sheet_page

    return sheet_page(exercise)


def solution_html(exercise: Exercise) -> str:
    from backprop_kit.grader.render.html import solution_page

    return solution_page(exercise)


def feedback_html(exercise: Exercise, answers: Answers) -> str:
    from backprop_kit.grader.render.html import feedback_page, marked

    problem = marked(exercise, exercise.mark(answers))
    return feedback_page(exercise.heading, [problem], exercise.locale)


def generate(
    kind: str, out: str | Path, *, seed: int, count: int = 1, format: str = "html", **options: Any
) -> list[Path]:
    """Write each variant's exercise file, sheet and worked solution, and give their paths."""
    from backprop_kit.grader.course.issuing.practice_sets import generate_variants

    if format not in ("html", "pdf"):
        raise KitError(f"format: {format!r} is not known; choose from html, pdf")
    return generate_variants(kind, range(seed, seed + count), options, Path(out), format)


def issue(assignment: str | Path, roster: str | Path, out: str | Path, **settings: Any) -> "Issued":
    """Write `out/handouts` and `out/key`. The settings are `secret` and `workers`."""
    from backprop_kit.grader.course.assignment import load_assignment
    from backprop_kit.grader.course.issuing import handouts
    from backprop_kit.grader.course.key import locale_options
    from backprop_kit.grader.course.roster import read_roster

    options = locale_options(Path(out) / "key", assignment)
    loaded = load_assignment(assignment, options.get("language"), options.get("notation"))
    students = read_roster(Path(roster), loaded.language)
    return handouts.issue(loaded, students, Path(out), locale_options=options, **settings)


def grade(
    issued: str | Path,
    submissions: str | Path | Sequence[str | Path],
    out: str | Path,
    roster: str | Path | None = None,
    **settings: Any,
) -> "Summary":
    """Add one source, several or none to the work in `out`, and grade it all.

    The settings are the command's options, such as `workers`, `withdraw` and `lines`.
    """
    from backprop_kit.grader.course.grading import run
    from backprop_kit.grader.course.grading.course import open_course
    from backprop_kit.grader.course.grading.jobs import Settings

    course = open_course(issued, settings.pop("secret", ""))
    settings["withdraw"] = [path.as_posix() for path in _paths(settings.get("withdraw", ()))]
    listed = Path(roster) if roster else None
    return run.grade(course, _paths(submissions), Path(out), listed, Settings(**settings))


def _paths(given: str | Path | Sequence[str | Path]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | Path) else list(map(Path, given))


def verify(assignment: str | Path | None = None, variants: int = 50, seed: int = 0) -> list[str]:
    """Prove the formulas, or stress-test an assignment. Gives the faults, so none means success."""
    from backprop_kit.grader.verify.run import findings

    return [fault for found in findings(assignment, variants, seed) for fault in found.faults]
