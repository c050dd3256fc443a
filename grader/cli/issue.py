"""`backprop-kit issue`."""

from pathlib import Path

import click

from backprop_kit.grader.cli import shared
from backprop_kit.grader.core.errors import KitError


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
@shared.language
@shared.notation
def issue(
    assignment: str,
    roster: Path,
    out: Path,
    secret: str,
    workers: int | None,
    form: str,
    **locale: str | None,
) -> None:
    """Give each student on a roster a variant of their own.

    Run it again with a longer roster to add late joiners: nobody else's variant changes.
    """
    from backprop_kit.grader.course.assignment import load_assignment
    from backprop_kit.grader.course.issuing import handouts
    from backprop_kit.grader.course.reporting import console
    from backprop_kit.grader.course.roster import read_roster

    loaded = load_assignment(assignment, **locale)
    if form == "pdf" and not loaded.hand:
        raise KitError(f"{assignment}: it is all code, with no paper to print; leave --format out")
    students = read_roster(roster, loaded.language)
    with console.progress_bar("Issuing") as progress:
        issued = handouts.issue(
            loaded, students, out, secret=secret, workers=workers, progress=progress
        )
    click.echo(console.after_issuing(issued, out))
    if form == "pdf":
        from backprop_kit.grader.course.issuing.papers import print_papers

        with console.progress_bar("Typesetting") as progress:
            papers, keys = print_papers(out, progress)
        click.echo(f"To print, on both sides: {', '.join(map(str, papers))}")
        click.echo(f"For the marker: {', '.join(map(str, keys))}")
