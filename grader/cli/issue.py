"""`backprop-kit issue`."""

from pathlib import Path

import click


@click.command()
@click.argument("assignment")
@click.option("--roster", type=Path, required=True, help="A CSV, a workbook, or an LMS's export.")
@click.option("--out", type=Path, required=True, help="The folder for handouts/ and key/.")
@click.option(
    "--secret", default="", help="Draw from this text, to repeat an issue; random by default."
)
@click.option(
    "--workers", type=click.IntRange(1), help="Processes to use; one for each core by default."
)
def issue(assignment: str, roster: Path, out: Path, secret: str, workers: int | None) -> None:
    """Give each student on a roster a variant of their own.

    Run it again with a longer roster to add late joiners: nobody else's variant changes.
    """
    from backprop_kit.grader.course import console, issuing
    from backprop_kit.grader.course.assignment import load_assignment
    from backprop_kit.grader.course.roster import read_roster

    loaded = load_assignment(assignment)
    students = read_roster(roster, loaded.language)
    with console.progress_bar("Issuing") as progress:
        issued = issuing.issue(
            loaded, students, out, secret=secret, workers=workers, progress=progress
        )
    click.echo(console.after_issuing(issued, out))
