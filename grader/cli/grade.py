"""`backprop-kit grade`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from backprop_kit.grader.cli import shared

if TYPE_CHECKING:
    from backprop_kit.grader.course.grading.jobs import Settings
    from backprop_kit.grader.course.parallel import Progress


@click.command()
@click.argument("issued", metavar="DIR|ASSIGNMENT")
@click.argument("submissions", type=Path, nargs=-1)
@click.option("--out", type=Path, required=True, help="The folder for the results.")
@click.option(
    "--roster", type=Path, help="A class list, or the LMS's gradebook or worksheet to fill in."
)
@click.option("--column", default="", help="This assignment's heading in a Canvas gradebook.")
@click.option(
    "--withdraw",
    multiple=True,
    metavar="FILE",
    help="Stop counting a file, or a whole source, that was given earlier.",
)
@click.option("--force", is_flag=True, help="Grade even if the answers fit none of the key.")
@click.option("--solutions", is_flag=True, help="Show the worked solution in the feedback.")
@shared.lines
@shared.sandbox
@shared.workers
@click.option(
    "--scheduler", default="", metavar="ADDRESS", help="Spread the work over a Dask cluster."
)
@click.option(
    "--secret", default="", help="For code that was not issued: draw its probes from this text."
)
@click.option(
    "--unconfined", is_flag=True, help="Run students' code even where it can't be confined."
)
@shared.language
@shared.notation
def grade(
    issued: str,
    submissions: tuple[Path, ...],
    out: Path,
    roster: Path | None,
    secret: str,
    **options: Any,
) -> None:
    """Grade a class, from folders, an LMS's zips, scans, spreadsheets or tables of marks.

    DIR is the folder that `issue` wrote. A code assignment needs none: give its name.
    The results folder keeps all the work that it is given: later SUBMISSIONS add to it, and with
    none it is graded again. SUBMISSIONS may be an nbgrader course, whose gradebook is filled in.
    """
    from backprop_kit.grader.course.grading.course import open_course
    from backprop_kit.grader.course.reporting import console
    from backprop_kit.grader.hooks.nbgrader.config import is_course

    language, notation = options.pop("language"), options.pop("notation")
    if any(map(is_course, submissions)):
        from backprop_kit.grader.hooks.nbgrader.fast_path import grade_course

        if len(submissions) > 1 or options["withdraw"]:
            raise click.UsageError("an nbgrader course holds all its work; give it alone")
        if secret or language or notation:
            raise click.UsageError(
                "an nbgrader course holds its own --secret, --language and --notation"
            )
        with _showing_progress(options) as settings:
            summary, lines = grade_course(issued, submissions[0], out, roster, settings)
        click.echo(console.after_grading_a_course(summary, lines))
        return
    course = open_course(issued, secret, language, notation)
    if course.key.assignment.code:
        click.echo(_protection(options))
    from backprop_kit.grader.course.grading import run

    with _showing_progress(options) as settings:
        summary = run.grade(course, submissions, out, roster, settings)
    click.echo(console.after_grading(summary, out))


def _protection(options: dict[str, Any]) -> str:
    """Proving a sandbox is mostly a wait, in which the rest of the grader is loaded."""
    from concurrent.futures import ThreadPoolExecutor

    from backprop_kit.grader.course.parallel import protection

    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(import_module, "backprop_kit.grader.course.grading.run")
        return protection(options["scheduler"], options["sandbox"], options["unconfined"])


@contextmanager
def _showing_progress(options: dict[str, Any]) -> Iterator["Settings"]:
    """A bar for each stage in turn: the scanned pages, the marking, and the search."""
    from backprop_kit.grader.course.grading.jobs import Settings
    from backprop_kit.grader.course.reporting.console import progress_bar

    with ExitStack() as bars:

        @cache
        def bar(doing: str) -> "Progress":
            bars.close()
            return bars.enter_context(progress_bar(doing))

        def start_search() -> "Progress":
            bars.close()
            click.echo(
                "The marks are written. Now finding faulty lines for the feedback.", err=True
            )
            return bar("Finding lines")

        yield Settings(
            reading=lambda done, total: bar("Reading pages")(done, total),
            progress=lambda done, total: bar("Grading")(done, total),
            start_search=start_search,
            **options,
        )
