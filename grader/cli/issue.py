"""`backprop-kit issue`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from backprop_kit.grader.cli import shared
from backprop_kit.grader.core.errors import KitError

if TYPE_CHECKING:
    from backprop_kit.grader.course.issuing.handouts import Issued
    from backprop_kit.grader.course.issuing.papers import PrintedFiles
    from backprop_kit.grader.render.pdf import PaperSize

FEW_PAPERS = 20  # that are worth naming one by one


@click.command()
@click.argument("assignment")
@click.option("--roster", type=Path, required=True, help="A CSV, a workbook, or an LMS's export.")
@click.option("--out", type=Path, required=True, help="The folder for handouts/ and key/.")
@click.option(
    "--secret", default="", help="Draw from this text, to repeat an issue; random by default."
)
@shared.workers
@click.option(
    "--format",
    "form",
    type=click.Choice(["html", "pdf"], False),
    default="html",
    help="pdf adds a paper for each student, one file for the printer, and a marker's key.",
)
@click.option(
    "--paper",
    type=click.Choice(["a4", "letter"], False),
    help="The size of the PDFs: a4 at first, and then as it was last time.",
)
@shared.language
@shared.notation
def issue(
    assignment: str,
    roster: Path,
    out: Path,
    secret: str,
    workers: int | None,
    form: str,
    paper: "PaperSize | None",
    **locale: str | None,
) -> None:
    """Give each student on a roster a variant of their own.

    Run it again to add late joiners, or after a change to the points, the text or the policy:
    nobody's numbers change.
    """
    from backprop_kit.grader.course.assignment import load_assignment
    from backprop_kit.grader.course.issuing import handouts
    from backprop_kit.grader.course.key import locale_options
    from backprop_kit.grader.course.reporting import console
    from backprop_kit.grader.course.roster import read_roster

    folder = out / "key"
    options = locale_options(folder, assignment)
    options |= {option: value for option, value in locale.items() if value}
    loaded = load_assignment(assignment, options.get("language"), options.get("notation"))
    on_paper = form == "pdf" or paper is not None
    if on_paper and not loaded.hand:
        raise KitError(f"{assignment}: it is all code, with no paper to print; leave --format out")
    students = read_roster(roster, loaded.language)
    with console.progress_bar("Issuing") as progress:
        issued = handouts.issue(
            loaded,
            students,
            out,
            secret=secret,
            workers=workers,
            on_paper=on_paper,
            size=paper,
            locale_options=options,
            progress=progress,
        )
    keep = f"Keep {folder} private, and keep a copy: grading needs it."
    if printed := issued.printed:
        steps = [
            f"{_printing(printed, issued)} To be done at home instead: {_posting(issued, out)}",
            f"{keep} The marker's key is {_listed(printed.keys)}.",
            f"When the work is in: backprop-kit grade {out} SCANS --out RESULTS",
        ]
    else:
        grade = f"When the work is in: backprop-kit grade {out} SUBMISSIONS --out RESULTS"
        steps = [_posting(issued, out), keep, grade]
    click.echo(console.with_steps(_account(issued), steps))


def _account(issued: "Issued") -> list[str]:
    students = "student" if issued.new == 1 else "students"
    if not issued.kept:
        lines = [f"Issued to {issued.new} {students}."]
    elif issued.new:
        lines = [f"Issued to {issued.new} new {students}; the others keep their numbers."]
    else:
        lines = ["Nobody is new, and everyone keeps their numbers."]
    if issued.changes:
        lines += ["The key and the handouts now have these changes:"]
        lines += [f"  {change}" for change in issued.changes]
        lines += ["Sheets that were handed out still fit. Grade again to apply the changes."]
    if issued.shared:
        lines.append(
            f"Some share a variant of {', '.join(issued.shared)}: the options allow too few."
        )
    if issued.new or issued.changes:
        lines += [
            f"{table} has been typed in, so it was left as it is: add any new row or column."
            for table in issued.typed_in
        ]
    return lines


def _posting(issued: "Issued", out: Path) -> str:
    first, *others = issued.to_post
    post = f"Post {_listed([out / 'handouts' / first, *others])}"
    post += " again." if issued.kept else " for the class."
    if issued.example_id:
        post += f" A student opens their sheet with their id, such as {issued.example_id}."
    return post


def _printing(printed: "PrintedFiles", issued: "Issued") -> str:
    whole = f"Print {_listed(printed.papers)}, on both sides."
    if 0 < len(printed.changed) <= min(FEW_PAPERS, issued.new + issued.kept - 1):
        return f"{whole} If you have done so, print only {_listed(printed.changed)}."
    if printed.changed and issued.kept:
        return f"{whole} Pages with codes that you printed before can still be graded."
    return whole


def _listed(files: Iterable[Path | str]) -> str:
    return ", ".join(map(str, files))
