"""`backprop-kit export`."""

from importlib import import_module
from pathlib import Path

import click

from backprop_kit.grader.cli import shared

# Each target's function is export_<target>, in this module of hooks/.
MODULES = {
    "nbgrader": "nbgrader.export",
    "gradescope": "gradescope.export",
    "moodle": "quiz.moodle",
    "canvas": "quiz.canvas",
}
QUIZZES = ("moodle", "canvas")
MAX_VARIANTS = 500


@click.command()
@click.argument("assignment")
@click.option("--to", "target", type=click.Choice(list(MODULES), False), required=True)
@click.option("--out", type=Path, required=True, help="The file or folder to write.")
@click.option(
    "--count",
    type=click.IntRange(1, MAX_VARIANTS),
    help="For Moodle and Canvas: how many variants of each problem.",
)
@click.option("--seed", help="For Moodle and Canvas: any word, to draw the same variants again.")
@click.option("--unconfined", is_flag=True, help="For Gradescope: run code that it can't confine.")
@shared.language
@shared.notation
def export(
    assignment: str,
    target: str,
    out: Path,
    unconfined: bool,
    language: str | None,
    notation: str | None,
    **pool: int | str | None,
) -> None:
    """Write an assignment in the form that another system takes.

    For Gradescope, ASSIGNMENT may be the folder that `issue` wrote.
    """
    from backprop_kit.grader.course.assignment import load_assignment
    from backprop_kit.grader.course.key import key_folder

    given = {key: value for key, value in pool.items() if value is not None}
    if given and target not in QUIZZES:
        raise click.UsageError(f"--{next(iter(given))} is for moodle and canvas; leave it out")
    if unconfined and target != "gradescope":
        raise click.UsageError("--unconfined is for gradescope; leave it out")
    issued = target == "gradescope" and key_folder(Path(assignment))
    if issued and (language or notation):
        raise click.UsageError("an issued folder keeps its language and notation; leave them out")
    given |= {"unconfined": True} if unconfined else {}
    module = import_module(f"backprop_kit.grader.hooks.{MODULES[target]}")
    source = issued or load_assignment(assignment, language, notation)
    for line in getattr(module, f"export_{target}")(source, out, **given):
        click.echo(line)
